"""A linear-chain CRF on named features.

CRFsuite fits it. Only the weights are kept, since CRFsuite trusts its binary files and a damaged one
crashes the process.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from itertools import accumulate, chain, count, pairwise, repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray
from safetensors.numpy import load_file, save
from scipy.sparse import csr_array

from hf_slu.errors import SLUError, loading
from hf_slu.learners.chain import Chain, Scores

Features = Sequence[str] | dict[str, float]
"""What holds at one position: names, or names with real values."""
Bundle = str
"""Names that hold together at many positions, such as those of one word: one a line."""

_NAMES_FILE, _WEIGHTS_FILE = "crf.json", "crf.safetensors"


class Labelling(NamedTuple):
    """The best path, and the marginal probability of each of its labels."""

    labels: Sequence[str]
    probabilities: Sequence[float]

    @classmethod
    def best(cls, model: Chain, emissions: Scores, names: Sequence[str]) -> "Labelling":
        path = model.best_path(emissions)
        probabilities = model.marginals(emissions)[np.arange(len(path)), path]
        return cls([names[label] for label in path.tolist()], probabilities.tolist())


class CRF:
    """`weights` has a row for each of `features`, and a column for each of `labels`."""

    def __init__(
        self, labels: Sequence[str], features: Sequence[str], weights: csr_array, transitions: NDArray
    ) -> None:
        self.labels = labels
        self._rows = dict(zip(features, range(len(features)), strict=True))
        self._weights, self._chain = weights, Chain(transitions)

    @classmethod
    def fit(
        cls,
        examples: Iterable[tuple[Sequence[Features], Sequence[str]]],
        *,
        l1: float = 0.0,
        l2: float = 0.1,
        iterations: int = 100,
    ) -> "CRF":
        """Learn by L-BFGS from pairs of a sequence's features and its labels."""
        import pycrfsuite

        # CRFsuite is given numbers for names, since its dump of the weights cannot hold every string.
        features, labels = _Numbering(), _Numbering()
        settings = {"c1": l1, "c2": l2, "max_iterations": iterations, "feature.possible_transitions": True}
        trainer = pycrfsuite.Trainer("lbfgs", settings, verbose=False)
        for sequence, path in examples:
            if path:
                trainer.append([features.of(each) for each in sequence], [labels[label] for label in path])
        if not labels:
            raise SLUError("a CRF needs at least one labelled word")
        with TemporaryDirectory() as scratch:
            trainer.train(f"{scratch}/model")
            with (tagger := pycrfsuite.Tagger()).open(f"{scratch}/model"):
                fitted = tagger.info()
        transitions = np.zeros((len(labels), len(labels)))
        for (before, after), weight in fitted.transitions.items():
            transitions[int(before), int(after)] = weight
        rows, columns = np.array(list(fitted.state_features), int).reshape(-1, 2).T
        used, rows = np.unique(rows, return_inverse=True)
        values = np.array(list(fitted.state_features.values()), np.float32)
        names = list(features)
        weights = csr_array((values, (rows, columns)), shape=(len(used), len(labels)))
        return cls(list(labels), [names[row] for row in used], weights, transitions)

    @classmethod
    def load(cls, folder: Path) -> "CRF":
        with loading(folder):
            names = json.loads((folder / _NAMES_FILE).read_bytes())
            arrays = load_file(folder / _WEIGHTS_FILE)
            labels, features = names["labels"], names["features"]
            weights = csr_array(
                (arrays["data"], arrays["indices"], arrays["indptr"]), shape=(len(features), len(labels))
            )
            weights.check_format()
            return cls(labels, features, weights, arrays["transitions"].reshape(len(labels), len(labels)))

    def save(self, folder: Path) -> None:
        names = {"labels": list(self.labels), "features": list(self._rows)}
        (folder / _NAMES_FILE).write_text(json.dumps(names))
        arrays = {name: getattr(self._weights, name) for name in ("data", "indices", "indptr")}
        (folder / _WEIGHTS_FILE).write_bytes(save(arrays | {"transitions": self._chain.transitions}))

    def label(self, sequences: Sequence[Sequence[Features]]) -> list[Labelling]:
        return [Labelling.best(self._chain, each, self.labels) for each in self._emissions(sequences)]

    def label_bundles(self, sequences: Sequence[Sequence[Sequence[Bundle]]]) -> list[Labelling]:
        """Label as if each position had all its bundles' names. Each distinct bundle is scored once."""
        positions = list(chain.from_iterable(sequences))
        bundles: dict[Bundle, int] = defaultdict(count().__next__)
        ends = _ends(map(len, positions))
        numbers = np.fromiter(map(bundles.__getitem__, chain.from_iterable(positions)), int, ends[-1])
        held = csr_array((np.ones(len(numbers), np.float32), numbers, ends), (len(positions), len(bundles)))
        scores = self._scores(names_in(bundles), _ends(bundle.count("\n") + 1 for bundle in bundles))
        emissions = _cut(held @ scores, sequences)
        return [Labelling.best(self._chain, each, self.labels) for each in emissions]

    def marginals(self, sequences: Sequence[Sequence[Features]]) -> list[Scores]:
        """Give each sequence's probabilities, with a row for each position and a column for each label."""
        return [self._chain.marginals(each) for each in self._emissions(sequences)]

    def _emissions(self, sequences: Sequence[Sequence[Features]]) -> Iterator[Scores]:
        positions = list(chain.from_iterable(sequences))
        values = chain.from_iterable(
            each.values() if isinstance(each, dict) else repeat(1, len(each)) for each in positions
        )
        names = chain.from_iterable(positions)
        ends = _ends(map(len, positions))
        return _cut(self._scores(names, ends, np.fromiter(values, np.float32)), sequences)

    def _scores(self, names: Iterable[str], ends: NDArray, values: NDArray | None = None) -> NDArray:
        """Give a row of scores for each group of names, whose `values` are 1 by default."""
        rows = np.fromiter(map(self._rows.get, names, repeat(-1)), int, ends[-1])
        scores = np.zeros((len(ends) - 1, len(self.labels)), np.float32)
        weights = self._weights
        values = np.ones(len(rows), np.float32) if values is None else values
        _add_weights(scores, rows, values, ends, weights.indptr, weights.indices, weights.data)
        return scores


def names_in(bundles: Iterable[Bundle]) -> list[str]:
    return "\n".join(bundles).split("\n")


@njit(cache=True, nogil=True)
def _add_weights(
    scores: NDArray,
    rows: NDArray,
    values: NDArray,
    ends: NDArray,
    starts: NDArray,
    labels: NDArray,
    weights: NDArray,
) -> None:
    for group in range(len(scores)):
        for at in range(ends[group], ends[group + 1]):
            row, value = rows[at], values[at]
            if row >= 0:
                for entry in range(starts[row], starts[row + 1]):
                    scores[group, labels[entry]] += value * weights[entry]


def _ends(lengths: Iterable[int]) -> NDArray[np.int64]:
    return np.fromiter(accumulate(lengths, initial=0), int)


def _cut(scores: NDArray[np.float32], sequences: Sequence[Sized]) -> Iterator[Scores]:
    spans = pairwise(accumulate(map(len, sequences), initial=0))
    return (scores[start:stop].astype(np.float64) for start, stop in spans)


class _Numbering(dict[str, str]):
    def __missing__(self, name: str) -> str:
        return self.setdefault(name, str(len(self)))

    def of(self, features: Features) -> dict[str, float]:
        valued = features if isinstance(features, dict) else Counter(features)
        return {self[name]: float(value) for name, value in valued.items()}
