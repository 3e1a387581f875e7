"""Taggers as users of CRFsuite write them: one for written text, and one for a recogniser's words."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pycrfsuite

from hf_slu.corpora.data import load_split
from hf_slu.tagger.levels import from_levels, to_levels
from hf_slu.text.tagged import TaggedText


@dataclass(frozen=True)
class Crf:
    features: Callable[[Sequence[str]], list[list[str]]]
    settings: dict[str, float]

    def train(self, texts: Iterable[TaggedText], model: Path) -> None:
        trainer = pycrfsuite.Trainer("lbfgs", self.settings, verbose=False)
        for text in texts:
            trainer.append(self.features(text.words), to_levels(text, "concatenated")["all"])
        trainer.train(str(model))

    def tag(self, model: Path, texts: Iterable[TaggedText]) -> Iterator[tuple[TaggedText, float]]:
        """Tag each text's words afresh, and give the probability of its least sure label."""
        tagger = pycrfsuite.Tagger()
        tagger.open(str(model))
        for text in texts:
            labels = tagger.tag(self.features(text.words))
            score = min(map(tagger.marginal, labels, range(len(labels))), default=1.0)
            yield TaggedText(text.words, tuple(from_levels([labels]))), score

    def train_on(self, data: Path, model: Path) -> None:
        """The job of `train_tagger`."""
        self.train((row.text for row in load_split(data, "train")), model)

    def predict(self, model: Path, data: Path, output: Path) -> list[dict]:
        """The job of `predict`, but for values and the intent: a file in; concepts and scores out."""
        given = load_split(data, "test")
        tagged = zip(given, self.tag(model, (row.text for row in given)), strict=True)
        rows = [{"id": row.id, "text": str(text), "score": score} for row, (text, score) in tagged]
        output.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return rows


def _window_and_shape(words: Sequence[str]) -> list[list[str]]:
    around = ["", "", *(word.lower() for word in words), "", ""]
    return [
        [f"{offset}={around[at + offset]}" for offset in range(5)]
        + [f"^{word[:3].lower()}", f"${word[-3:].lower()}", f"T{word.istitle()}", f"D{word.isdigit()}"]
        for at, word in enumerate(words)
    ]


def _window_and_bigrams(words: Sequence[str]) -> list[list[str]]:
    around = ["^", "^", *words, "$", "$"]
    return [
        [
            "bias",
            *(f"{offset}={around[at + offset]}" for offset in range(5)),
            *(f"pair{offset}={around[at + offset : at + offset + 2]}" for offset in (1, 2)),
            *(f"prefix={word[:size]}" for size in (2, 3)),
            *(f"suffix={word[-size:]}" for size in (2, 3)),
        ]
        for at, word in enumerate(words)
    ]


WRITTEN_CRF = Crf(_window_and_shape, {"c2": 0.1, "max_iterations": 60})
SPOKEN_CRF = Crf(_window_and_bigrams, {"c1": 0.01, "c2": 0.01, "max_iterations": 100})
