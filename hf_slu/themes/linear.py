"""The linear classifier: a support-vector machine on n-grams of words, labels and letters."""

from __future__ import annotations

import json
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hf_slu.text.intents import usual_spellings
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.counting import LetterRuns, Numbering, frequencies, numbered

Ngrams = Callable[[TaggedText], list[str]]

_NAMES_FILE, _WEIGHTS_FILE = "names.json", "weights.npy"
_INVERSE_PENALTY = 2
_LETTER_ORDERS = (3, 4, 5)
_LONG_SENTENCE = 16
_MAX_WEIGHTS = 10_000_000


def word_ngrams(text: TaggedText) -> list[str]:
    tokens = list(text.tokens())
    sequences = (tokens, text.words) if text.concepts else (tokens,)
    bigrams = [f"{a} {b}" for sequence in sequences for a, b in pairwise(["^", *sequence, "$"])]
    return [*tokens, *bigrams, f"length {min(len(text.words), _LONG_SENTENCE)}"]


def letter_ngrams(text: TaggedText) -> list[str]:
    """Some outlive a misheard word."""
    letters = _letters(text)
    return [letters[at : at + order] for order in _LETTER_ORDERS for at in range(len(letters) - order + 1)]


def _letters(text: TaggedText) -> str:
    """Capitals keep their runs apart from words, which are in lower case."""
    return f"_{'_'.join(text.words).upper()}_"


ALL_NGRAMS = (word_ngrams, letter_ngrams)


@dataclass(frozen=True, eq=False)
class IntentClassifier:
    """`weights` has a row for each feature, then one of biases, and a column for each intent."""

    intents: Sequence[str]
    features: Numbering
    weights: NDArray[np.float32]

    @classmethod
    def fit(
        cls, examples: Iterable[tuple[str, TaggedText]], kinds: Sequence[Ngrams] = ALL_NGRAMS
    ) -> IntentClassifier:
        examples = list(examples)
        usual = usual_spellings(intent for intent, _ in examples)
        repeats = Counter((usual[intent], text) for intent, text in examples)
        labels, texts = zip(*repeats, strict=True)
        if len(intents := set(labels)) == 1:
            return cls(labels[:1], {}, np.zeros((1, 1), np.float32))
        from sklearn.svm import LinearSVC  # Slow to import; only fitting needs it.

        seen: Numbering = {}
        vectors = _vectors([frequencies(map(kind, texts), seen, grow=True) for kind in kinds])
        uses = np.bincount(vectors.indices, minlength=len(seen))
        kept = np.sort(np.argsort(-uses, kind="stable")[: _MAX_WEIGHTS // len(intents)])
        rarities = 1 + np.log(len(texts) / uses[kept])
        vectors = vectors[:, kept] @ sparse.diags_array(rarities)
        scale = np.sqrt(len(texts)) / np.linalg.norm(vectors.data)
        model = LinearSVC(C=_INVERSE_PENALTY, dual=True, tol=0.01, random_state=0)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Few examples are usual.
            model.fit(vectors * scale, labels, list(repeats.values()))
        weights = np.vstack([(model.coef_ * rarities * scale).T, model.intercept_])
        if len(intents) == 2:  # scikit-learn then keeps the second one's scores alone.
            weights = np.hstack([-weights, weights])
        names = list(seen)
        return cls(model.classes_.tolist(), numbered(names[at] for at in kept), weights.astype(np.float32))

    @classmethod
    def load(cls, folder: Path) -> IntentClassifier:
        names = json.loads((folder / _NAMES_FILE).read_bytes())
        weights = np.load(folder / _WEIGHTS_FILE)
        features = numbered(names["features"])
        return cls(names["intents"], features, weights.reshape(len(features) + 1, len(names["intents"])))

    def save(self, folder: Path) -> None:
        names = {"intents": list(self.intents), "features": list(self.features)}
        (folder / _NAMES_FILE).write_text(json.dumps(names, ensure_ascii=False), encoding="utf-8")
        np.save(folder / _WEIGHTS_FILE, self.weights)

    def scores(self, texts: Sequence[TaggedText]) -> NDArray[np.float32]:
        words = frequencies(map(word_ngrams, texts), self.features)
        letters = self._letter_runs.frequencies([*map(_letters, texts)])
        return _vectors([words, letters]) @ self.weights[:-1] + self.weights[-1]

    def classify(self, text: TaggedText) -> str:
        return self.intents[int(self.scores([text]).argmax())]

    @cached_property
    def _letter_runs(self) -> LetterRuns:
        return LetterRuns(self.features, _LETTER_ORDERS)


def _vectors(parts: Sequence[sparse.csr_array]) -> sparse.csr_array:
    """Give the root of each n-gram's share of its kind, so that a sentence and an hour's talk weigh alike."""
    for part in parts:
        part.resize(parts[-1].shape)
    return sum(parts[1:], parts[0]).sqrt()
