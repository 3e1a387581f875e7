"""Sentences about journeys, for the taggers' tests."""

import random

TOWNS = ["Lyon", "Arles", "Le Mans", "Nice", "Brest", "La Baule", "Metz", "Pau"]
_FLAT = [
    ("book", "Book {count} seats from <from> {a} </from> to <to> {b} </to> ."),
    ("book", "to <to> {b} </to> for {count} people, please"),
    ("times", "When do trains leave <from> {a} </from> ?"),
    ("times", "how long is it from <from> {a} </from> to <to> {b} </to>"),
]
_COUNTS = ["two", "three", "four", "five", "six", "seven", "eight", "nine"]


def flat(count, seed=0):
    rng, rows = random.Random(seed), []
    for intent, pattern in rng.choices(_FLAT, k=count):
        (a, b), number = rng.sample(TOWNS, 2), rng.choice(_COUNTS)
        rows.append({"text": pattern.format(a=a, b=b, count=f"<count> {number} </count>"), "intent": intent})
    return rows


def nested(count, seed=0):
    """Five concepts deep."""
    rng = random.Random(seed)
    deep = (
        "ask <func> <kind> {0} </kind> of <org> <kind> council </kind> for <site> port of "
        "<loc> <name> {1} </name> </loc> </site> </org> </func> now"
    )
    patterns = [deep, "go to <loc> <name> {1} </name> </loc>", "see <func> {0} </func> now"]
    return [
        {"text": rng.choice(patterns).format(rng.choice(["head", "clerk"]), rng.choice(TOWNS))}
        for _ in range(count)
    ]
