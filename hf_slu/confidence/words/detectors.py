"""The detectors. Each gives a score that rises with a word's chance of being right."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np
from safetensors.numpy import load_file, save

from hf_slu.confidence.calibration import Numbers, log_odds_of
from hf_slu.confidence.cross_fitting import Mask
from hf_slu.confidence.words.features import REACH, Table
from hf_slu.confidence.words.vectors import Matrix
from hf_slu.learners.crf import CRF

WEIGHTS_FILE = "detector.safetensors"

_INVERSE_PENALTY = 0.1
_NEIGHBOUR_SCALE = 0.3  # So that the penalty falls harder on the neighbours' weights than on the word's own.
_BIN_EDGES = np.array([-2, -1.25, -0.75, -0.25, 0.25, 0.75, 1.25, 2])  # In standard deviations.
_CRF_PENALTY = 50.0
_RIGHT, _WRONG = "right", "wrong"


class Detector(Protocol):
    @classmethod
    def fit(cls, table: Table, vectors: Matrix, right: Mask) -> Self: ...

    @classmethod
    def load(cls, folder: Path) -> Self: ...

    def save(self, folder: Path) -> None: ...

    def scores(self, table: Table, vectors: Matrix) -> Numbers: ...


class Posterior:
    """The recogniser's own confidence, which leaves all the work to the calibrator."""

    @classmethod
    def fit(cls, table: Table, vectors: Matrix, right: Mask) -> Self:
        return cls()

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls()

    def save(self, folder: Path) -> None:
        pass

    def scores(self, table: Table, vectors: Matrix) -> Numbers:
        return table.numbers[:, 0].astype(float)


@dataclass(frozen=True, eq=False)
class Logistic:
    """A regression on the word's features and vector, and on the mean features of its neighbours."""

    weights: Numbers

    @classmethod
    def fit(cls, table: Table, vectors: Matrix, right: Mask) -> Self:
        from sklearn.linear_model import LogisticRegression  # Slow to import; only fitting needs it.

        regression = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500, tol=1e-3)
        regression.fit(cls._inputs(table, vectors), right)
        return cls(np.append(regression.coef_, regression.intercept_))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_file(folder / WEIGHTS_FILE)["weights"])

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS_FILE).write_bytes(save({"weights": self.weights}))

    def scores(self, table: Table, vectors: Matrix) -> Numbers:
        return (self._inputs(table, vectors) @ self.weights[:-1] + self.weights[-1]).astype(float)

    @staticmethod
    def _inputs(table: Table, vectors: Matrix) -> Matrix:
        padded = np.concatenate([table.numbers, np.zeros_like(table.numbers[:1])])
        neighbours = padded[table.windows()].sum(axis=1) - table.numbers
        terms = vectors[table.terms].reshape(len(neighbours), -1)
        return np.hstack([table.numbers, _NEIGHBOUR_SCALE * neighbours, terms])


@dataclass(frozen=True, eq=False)
class Chained:
    """The paper's baseline: a CRF on the words themselves and on binned features, over the same window."""

    crf: CRF

    @classmethod
    def fit(cls, table: Table, vectors: Matrix, right: Mask) -> Self:
        labels = (each.tolist() for each in np.split(np.where(right, _RIGHT, _WRONG), cls._cuts(table)))
        return cls(CRF.fit(zip(cls._sequences(table), labels, strict=True), l2=_CRF_PENALTY, iterations=60))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(CRF.load(folder))

    def save(self, folder: Path) -> None:
        self.crf.save(folder)

    def scores(self, table: Table, vectors: Matrix) -> Numbers:
        marginals = np.concatenate(self.crf.marginals(self._sequences(table)))
        return log_odds_of(marginals[:, self.crf.labels.index(_RIGHT)])

    @classmethod
    def _sequences(cls, table: Table) -> list[list[list[str]]]:
        bins = np.hstack([np.digitize(table.numbers, _BIN_EDGES), table.terms]).tolist()
        own = [[f"{column}={value}" for column, value in enumerate(row)] for row in bins] + [["edge"]]
        features = [
            [f"{offset} {name}" for offset, row in enumerate(window, -REACH) for name in own[row]]
            for window in table.windows().tolist()
        ]
        cuts = cls._cuts(table)
        return [features[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]

    @staticmethod
    def _cuts(table: Table) -> list[int]:
        return (np.flatnonzero(np.diff(table.passages)) + 1).tolist()
