"""Intents and themes: accuracy on SNIPS and on badly recognised SLURP, and the speed of `predict`.

    HF_SLU_DATA=... python benchmarks/themes.py [snips] [slurp] [--layers]

`slurp` first voices and recognises its sentences, once: see inputs/noisy_slurp.py. Times are CPU times.
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common.costs import timed
from common.paths import public_data
from inputs.noisy_slurp import transcripts
from numpy.typing import ArrayLike
from peers.svm import text_svm

import hf_slu
from hf_slu.corpora.data import load_split
from hf_slu.corpora.manifest import write_manifest
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.documents import Document, joined
from hf_slu.themes.methods import METHODS, fit_each

OTHER_LAYERS = (
    *("autoencoder:2", "denoising:2", "stacked:1", "stacked:3", "stacked:4"),
    *("deep-denoising:2", "deep-denoising:3", "deep-denoising:4"),
    *("whole-bridge:1", "whole-bridge:3", "whole-bridge:4"),
)
ON_TRUE_TEXT = ("ngrams", "words", "raw", "autoencoder")


def accuracy(guesses: ArrayLike, intents: ArrayLike) -> float:
    return np.mean(np.array(guesses) == np.array(intents))


def snips(folder: Path) -> None:
    data = public_data() / "snips"
    train, test = (load_split(data, split) for split in ("train", "test"))
    texts, test_texts = ([row.text.transcript for row in rows] for rows in (train, test))
    truth = [row.intent for row in test]
    summary, seconds = timed(hf_slu.train_themes, data, folder / "snips")
    guesses = [row["intent"] for row in hf_slu.predict(folder / "snips", data)]
    _, predicting = timed(hf_slu.predict, folder / "snips", data / "train.jsonl")
    print(f"SNIPS: validation {summary['validation']}")
    report = "{:44} {:.2%}, trained in {:.0f} s, {:,.0f} sentences a second".format
    print(
        report(
            f"train-themes ({summary['method']})", accuracy(guesses, truth), seconds, len(train) / predicting
        )
    )
    for name, model in (("words", text_svm()), ("words and letters", text_svm(letters=True))):
        _, seconds = timed(model.fit, texts, [row.intent for row in train])
        rate = len(train) / timed(model.predict, texts)[1]
        print(
            report(f"scikit-learn's SVM on {name}", accuracy(model.predict(test_texts), truth), seconds, rate)
        )


def slurp(folder: Path, methods: Sequence[str]) -> None:
    train, test = transcripts("devel"), transcripts("test")
    for name, rows in (("devel", train), ("test", test)):
        sides = ([{"text": row[column]} for row in rows] for column in ("text", "recognised"))
        print(f"SLURP {name}: {len(rows)} sentences, WER {hf_slu.score(*sides)['wer']:.1%}")
    truth = [row["intent"] for row in test]
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    for column, names in (("recognised", methods), ("text", ON_TRUE_TEXT)):
        documents = [document(row, column) for row in train]
        texts = [document(row, column).text for row in test]
        for name, model in zip(names, fit_each(names, documents, seed=0), strict=True):
            figures[name][column] = accuracy(np.array(model.intents)[model.scores(texts).argmax(1)], truth)
        model = text_svm().fit([row[column] for row in train], [row["intent"] for row in train])
        figures["scikit-learn's SVM"][column] = accuracy(model.predict([row[column] for row in test]), truth)
    both = [(row[column], row["intent"]) for row in train for column in ("text", "recognised")]
    model = text_svm(letters=True).fit(*zip(*both, strict=True))
    figures["SVM, letters, both"]["recognised"] = accuracy(
        model.predict([row["recognised"] for row in test]), truth
    )
    print(f"{'':20}{'recognised':>12}{'true':>12}")
    for name, row in figures.items():
        print(f"{name:20}" + "".join(f"{figure:12.1%}" for figure in row.values()), flush=True)

    write_manifest(folder / "train.jsonl", train)
    summary, seconds = timed(hf_slu.train_themes, folder / "train.jsonl", folder / "model")
    results = hf_slu.predict(folder / "model", [{"text": row["recognised"]} for row in test])
    default = accuracy([result["intent"] for result in results], truth)
    low, high = figures["scikit-learn's SVM"].values()
    print(
        f"The default, {summary['method']} of {summary['validation']}, in {seconds:.0f} s: {default:.1%}, "
        f"{(default - low) / (high - low):.0%} of the SVM's gap to true text; "
        f"mean score {np.mean([result['score'] or 0 for result in results]):.3f}"
    )


def document(row: dict[str, str], column: str) -> Document:
    true, recognised = (joined([TaggedText.parse(row[name])], None) for name in ("text", "recognised"))
    return Document(row["intent"], true, recognised if column == "recognised" else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["snips", "slurp"])
    parser.add_argument("--layers", action="store_true", help="Read every layer of the networks too.")
    options = parser.parse_args()
    methods = METHODS + OTHER_LAYERS * options.layers
    with tempfile.TemporaryDirectory() as scratch:
        if "snips" in options.parts:
            snips(Path(scratch))
        if "slurp" in options.parts:
            slurp(Path(scratch), methods)


if __name__ == "__main__":
    main()
