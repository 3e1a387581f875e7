"""`adapt` on domain files: the coffee benchmark in kitchen noise, off-topic sound, and the example domains.

HF_SLU_DATA=... python benchmarks/templates.py [coffee] [off-topic] [examples] [wording] [--split validation]
"""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from common.adapting import adapted_to_domain
from common.cache import understand
from common.paths import EXAMPLES, public_data
from inputs.sounds import PICOVOICE_DECIBELS, RATE, in_noise, kitchen_noise, samples_of
from inputs.voices import voiced

from hf_slu import SLUPipeline
from hf_slu.corpora.data import load_split
from hf_slu.model.loading import SpeechModel
from hf_slu.model.recognisers import load_recogniser
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.adapt import DEFAULT_BASE

SENTENCES_A_DOMAIN = 40
OFF_TEMPLATE = (
    "a <size> medium </size> <coffeeDrink> cappuccino </coffeeDrink> please",
    "<coffeeDrink> americano </coffeeDrink> with <milkAmount> cream </milkAmount>",
    "one <size> large </size> <coffeeDrink> iced coffee </coffeeDrink>",
    "<coffeeDrink> espresso </coffeeDrink> please",
    "hello i'll take a <roast> dark roast </roast> <coffeeDrink> coffee </coffeeDrink>",
    "could i please have a <size> small </size> <coffeeDrink> cappuccino </coffeeDrink>",
    "i need a <numberOfShots> triple shot </numberOfShots> <coffeeDrink> americano </coffeeDrink> thank you",
    "a <coffeeDrink> house coffee </coffeeDrink> with <sugarAmount> brown sugar </sugarAmount> for me",
    "i think i'll go for a <size> large </size> <coffeeDrink> americano </coffeeDrink>",
    "good morning a <size> twelve ounce </size> <coffeeDrink> drip coffee </coffeeDrink>",
    "how about an <coffeeDrink> iced coffee </coffeeDrink> with <milkAmount> almond milk </milkAmount>",
    "fix me a <size> small </size> <coffeeDrink> espresso </coffeeDrink> now",
)


class Verdict(NamedTuple):
    """Right is the intent and every labelled slot; strictly right is that, with no other slot."""

    is_right: bool
    is_strictly_right: bool
    is_turned_away: bool


def coffee_maker(base: SpeechModel) -> SLUPipeline:
    return adapted_to_domain(base, public_data() / "coffee/coffee_maker.yaml")[1]


def condition(decibels: int | None) -> str:
    return "clean" if decibels is None else f"{decibels} dB"


def judge(result: dict, intent: str, text: TaggedText) -> Verdict:
    said = {(concept.label, concept.value or text.words_of(concept)) for concept in text.concepts}
    found = [(concept["label"], concept["value"]) for concept in result["concepts"]]
    is_right = result["intent"] == intent and said <= set(found)
    return Verdict(is_right, is_right and len(found) == len(text.concepts), not result["accepted"])


def report(title: str, verdicts: Sequence[Verdict]) -> None:
    right, strict, refused = np.sum(verdicts, axis=0)
    count = len(verdicts)
    print(
        f"{title:<24}{right}/{count} right ({right / count:.1%}), {strict} strictly, {refused} turned away",
        flush=True,
    )


def coffee(base: SpeechModel, options: argparse.Namespace) -> None:
    slu = coffee_maker(base)
    rows = load_split(public_data() / "coffee", options.split)[: options.orders]
    orders = [(row, samples_of(row.audio)) for row in rows]
    noise = kitchen_noise()
    in_all = []
    for decibels in (None, *options.decibels):
        verdicts = []
        for row, samples in orders:
            heard = samples if decibels is None else in_noise(samples, noise, decibels, row.id)
            verdicts.append(judge(understand(slu, options.base, heard), "orderDrink", row.text))
        report(f"coffee, {condition(decibels)}", verdicts)
        in_all += [] if decibels is None else verdicts
    report("coffee, mean in noise", in_all)


def off_topic(base: SpeechModel, options: argparse.Namespace) -> None:
    slu = coffee_maker(base)
    noise, rng = kitchen_noise(), np.random.default_rng(0)
    sounds = {
        "AN4": [samples_of(row.audio) for row in load_split(public_data() / "an4", options.split)],
        "kitchen noise": [
            noise[start : start + 3 * RATE] for start in rng.integers(len(noise) - 3 * RATE, size=10)
        ],
        "silence and hiss": [
            rng.normal(0, level, 2 * RATE).astype(np.float32) for level in (0, 1e-5, 1e-3, 0.1)
        ],
    }
    for name, clips in sounds.items():
        found = sum(bool(understand(slu, options.base, clip)["concepts"]) for clip in clips)
        print(f"{name:<24}a concept in {found} of {len(clips)} clips", flush=True)


def wording(base: SpeechModel, options: argparse.Namespace) -> None:
    """Orders that no template has. The last four are not of the usual courtesy either."""
    slu = coffee_maker(base)
    verdicts = []
    for text in map(TaggedText.parse, OFF_TEMPLATE):
        verdicts.append(judge(result := understand(slu, options.base, voiced(text)), "orderDrink", text))
        if options.errors and not verdicts[-1].is_strictly_right:
            print(f"  said {text}\n  got  {result['text']}")
    report("coffee, other wording", verdicts)


def examples(base: SpeechModel, options: argparse.Namespace) -> None:
    noise = kitchen_noise()
    for name in ("smart_home", "phone_bank"):
        domain, slu = adapted_to_domain(base, EXAMPLES / f"{name}.yaml")
        is_test = options.split == "test"
        sentences = list(domain.sentences(SENTENCES_A_DOMAIN if is_test else 12, seed=2 if is_test else 1))
        for decibels in (None, 6) if is_test else (6,):
            verdicts = []
            for intent, text in sentences:
                heard = in_noise(voiced(text), noise, decibels, str(text)) if decibels else voiced(text)
                verdicts.append(judge(result := understand(slu, options.base, heard), intent, text))
                if options.errors and not verdicts[-1].is_strictly_right:
                    print(f"  said {text}\n  got  {result['text']} ({result['intent']})")
            report(f"{name}, {condition(decibels)}", verdicts)


if __name__ == "__main__":
    parts = {"coffee": coffee, "off-topic": off_topic, "examples": examples, "wording": wording}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--split", default="test")
    parser.add_argument("--base", default=DEFAULT_BASE)
    parser.add_argument("--orders", type=int, help="Hear only the first ones.")
    parser.add_argument("--decibels", type=int, nargs="+", default=PICOVOICE_DECIBELS)
    parser.add_argument("--errors", action="store_true", help="Show the errors on synthetic speech.")
    options = parser.parse_args()
    base = load_recogniser(options.base, "en")
    for part in options.parts:
        parts[part](base, options)
