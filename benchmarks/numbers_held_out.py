"""Errors on numbers that the language model's text lacks, with the number class and without.

    HF_SLU_DATA=... python benchmarks/numbers_held_out.py [--an4 MODEL] [--french MODEL]

The French model is that of `make demo`, as it is and then trained for a minute on other prices. Its test
sentences are voiced by espeak-ng. Each language model is tuned on validation.
Errors are edits between the lists of numbers said and heard.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import soundfile
from common.paths import EXAMPLES, public_data
from inputs.sounds import RATE, samples_of
from rapidfuzz.distance import Levenshtein

import hf_slu
from hf_slu.audio.reading import AudioSource
from hf_slu.audio.voices import espeak_voices
from hf_slu.corpora.data import load_split
from hf_slu.corpora.manifest import write_manifest
from hf_slu.corpora.utterance import Utterance
from hf_slu.files import PathLike
from hf_slu.model.loading import SpeechModel
from hf_slu.text.normalization import normalize
from hf_slu.text.number_grammar import find_numbers, number_value
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.fitting.decoder import choose_decoder, hear, searches, trained_candidates
from hf_slu.workflows.fitting.lessons import Lesson
from hf_slu.workflows.synthesize import say

PRICES = ("pas plus de <{0}> {1} </{0}> euros la chambre", "je cherche à moins de <{0}> {1} </{0}> euros")
TAUGHT_PRICES = 300


def numbers(text: TaggedText, language: str) -> list[str | None]:
    words = normalize(text, language).words
    return [number_value(words[start:stop], language) for start, stop in find_numbers(words, language)]


def compare(
    name: str,
    folder: PathLike,
    language: str,
    train: Sequence[Utterance],
    validation: Sequence[Utterance],
    test: Sequence[Utterance],
) -> None:
    model = SpeechModel.load(folder)
    held_out = {number for row in test for number in numbers(row.text, language)}
    kept = [row for row in train if held_out.isdisjoint(numbers(row.text, language))]
    recordings = hear(model, test)
    said = [numbers(reference, language) for reference, _ in recordings]
    print(f"{name}: {sum(map(len, said))} numbers; {len(kept)} of {len(train)} sentences have none of them")
    trials = [("without the class", kept, False), ("with the class", kept, True)]
    trials += [("with no class and nothing held out", train, False)] if len(kept) < len(train) else []
    for title, rows, has_class in trials:
        lesson = Lesson.of_rows(rows, model.tokenizer, model.network.config.transform)
        candidates = searches(model, trained_candidates(lesson, numbers=has_class))
        decoder = choose_decoder(model, candidates, validation)
        heard = [numbers(decoder.decode(scores)[0].text, language) for _, scores in recordings]
        print(f"  {title}: {sum(map(Levenshtein.distance, said, heard))} errors")


def prices_said(prices: Sequence[int], label: str, seed: int) -> Iterator[Utterance]:
    for price, voice in zip(prices, espeak_voices(len(prices), seed=seed), strict=True):
        text = TaggedText.parse(PRICES[price % 2].format(label, price))
        yield Utterance(str(price), AudioSource(say(text, voice, "fr", RATE)), text, language="fr")


def teach_number_words(folder: str, label: str, output: Path) -> None:
    """Train the network further on prices from 101 to 999, so that it has heard each word of a number."""
    (data := output.with_name("prices")).mkdir()
    rows = []
    for row in prices_said(random.Random(1).sample(range(101, 1000), TAUGHT_PRICES), label, seed=6):
        soundfile.write(path := data / f"{row.id}.wav", samples_of(row.audio), RATE)
        rows.append({"id": row.id, "audio": path, "text": str(row.text)})
    write_manifest(data / "train.jsonl", rows[20:])
    write_manifest(data / "validation.jsonl", rows[:20])
    stage = {"name": "prices", "init": str(folder), "head": "carry", "epochs": 8, "learning_rate": 0.004}
    hf_slu.train({"stages": [stage]}, data=data, output=output, language="fr")


def french(folder: str, scratch: Path) -> None:
    hf_slu.prepare("media", EXAMPLES / "hotel_calls", scratch / "corpus")
    train = load_split(scratch / "corpus", "train")
    labels = SpeechModel.load(folder).tokenizer.labels
    label = next(label for label in labels if label.startswith("paiement-montant"))
    seen = {number for row in train for number in numbers(row.text, "fr")}
    prices = random.Random(0).sample([price for price in range(21, 100) if str(price) not in seen], 70)
    rows = list(prices_said(prices, label, seed=5))
    compare("French, the demo's network", folder, "fr", train, rows[:20], rows[20:])
    teach_number_words(folder, label, scratch / "model")
    compare("French, once it has heard number words", scratch / "model", "fr", train, rows[:20], rows[20:])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--an4", metavar="MODEL")
    parser.add_argument("--french", metavar="MODEL")
    options = parser.parse_args()
    if options.an4:
        splits = (load_split(public_data() / "an4", split) for split in ("train", "validation", "test"))
        compare("AN4", options.an4, "en", *splits)
    if options.french:
        with tempfile.TemporaryDirectory() as scratch:
            french(options.french, Path(scratch))
