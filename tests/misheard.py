"""A made-up recogniser whose errors leave one chosen trace, so that a test knows what can be learned."""

import numpy as np

from hf_slu.confidence.words.passage import NO_SOUND, Labelled, Passage

FRUITS = ["apple", "mango", "peach", "lemon", "melon", "grape"]
TOOLS = ["drill", "spade", "level", "clamp"]
RATE = 8000


def passage(rng, trace, size=8):
    """Give a passage and its verdicts. But for the `trace`, wrong words look like right ones."""
    right = rng.random(size) > 0.3
    words = [str(rng.choice(TOOLS if trace == "word" and not ok else FRUITS)) for ok in right]
    posteriors = rng.normal(size=size) + (2 * right - 1) * (trace == "posterior")
    if trace == "left":  # The word before gives the error away.
        posteriors[:-1] += 4 * right[1:] - 2
    starts = 0.3 * np.arange(size)
    ends = starts + np.where(right | (trace != "duration"), 0.25, 0.1) + rng.uniform(0, 0.03, size)
    sound = hum(np.where(right, 120, 200)) if trace == "pitch" else NO_SOUND
    tags = {"pos": np.where(right, "NOUN", "X").tolist()} if trace == "tag" else {}
    governors = np.where(right, "apple", "mango").tolist() if trace == "governor" else ()
    return Passage(words, starts, ends, posteriors, sound, RATE, {}, tags, governors), right.tolist()


def hum(pitches, seconds=0.3):
    return 0.3 * np.sin(2 * np.pi * np.repeat(pitches, round(seconds * RATE)).cumsum() / RATE).astype("f4")


def labelled(trace, count=80, seed=0):
    rng = np.random.default_rng(seed)
    return [Labelled(*passage(rng, trace), group) for group in range(count)]
