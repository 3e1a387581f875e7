"""The plain intent classifier: logistic regression on the words, labels and bigrams of tagged text."""

import json
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hf_slu.text.tagged import TaggedText

_NAMES_FILE, _WEIGHTS_FILE = "names.json", "weights.npy"
_INVERSE_PENALTY = 50
_STEM_LETTERS = 4
_LONG_SENTENCE = 16
_MAX_WEIGHTS = 5_000_000


@dataclass(frozen=True, eq=False)
class IntentClassifier:
    """`weights` has a row for each feature, then one of biases, and a column for each intent."""

    intents: Sequence[str]
    features: Mapping[str, int]
    weights: NDArray[np.float32]

    @classmethod
    def fit(cls, examples: Iterable[tuple[str, TaggedText]]) -> "IntentClassifier":
        labels, texts = zip(*examples, strict=True)
        if len(intents := set(labels)) == 1:
            return cls(labels[:1], {}, np.zeros((1, 1), np.float32))
        from sklearn.feature_extraction.text import TfidfVectorizer  # Slow to import; only fitting needs it.
        from sklearn.linear_model import LogisticRegression

        counter = TfidfVectorizer(
            analyzer=_features, use_idf=False, max_features=_MAX_WEIGHTS // len(intents)
        )
        model = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=500)
        with warnings.catch_warnings(
            action="ignore", category=UserWarning
        ):  # Few examples an intent are usual.
            model.fit(counter.fit_transform(texts), labels)
        weights = np.vstack([model.coef_.T, model.intercept_])
        if len(intents) == 2:  # scikit-learn then keeps the second one's scores alone.
            weights = np.hstack([np.zeros_like(weights), weights])
        features = {name: row for row, name in enumerate(counter.get_feature_names_out())}
        return cls(model.classes_.tolist(), features, weights.astype(np.float32))

    @classmethod
    def load(cls, folder: Path) -> "IntentClassifier":
        names, weights = json.loads((folder / _NAMES_FILE).read_bytes()), np.load(folder / _WEIGHTS_FILE)
        features = {name: row for row, name in enumerate(names["features"])}
        return cls(names["intents"], features, weights.reshape(len(features) + 1, len(names["intents"])))

    def save(self, folder: Path) -> None:
        names = {"intents": list(self.intents), "features": list(self.features)}
        (folder / _NAMES_FILE).write_text(json.dumps(names, ensure_ascii=False), encoding="utf-8")
        np.save(folder / _WEIGHTS_FILE, self.weights)

    def classify(self, text: TaggedText) -> str:
        rows = [self.features[name] for name in _features(text) if name in self.features]
        scores = self.weights[rows].sum(axis=0) / np.sqrt(len(rows) or 1) + self.weights[-1]
        return self.intents[int(scores.argmax())]


def _features(text: TaggedText) -> list[str]:
    tokens = list(text.tokens())
    bigrams = (
        " ".join(pair) for sequence in (tokens, text.words) for pair in pairwise(["^", *sequence, "$"])
    )
    stems = (f"{word[:_STEM_LETTERS]}-" for word in text.words if len(word) >= _STEM_LETTERS)
    return sorted({*tokens, *bigrams, *stems, f"length {min(len(text.words), _LONG_SENTENCE)}"})
