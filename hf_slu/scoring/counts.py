"""Counts that add up, so that a rate is always summed errors over summed lengths."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import chain, repeat
from typing import Self

import numpy as np

from hf_slu.scoring.alignment import OPERATIONS


def ratio(part: float, whole: float) -> float | None:
    """A rate over nothing is undefined."""
    return part / whole if whole else None


@dataclass(frozen=True)
class Counts:
    """Adds field by field, with `+` or `sum`."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(value + getattr(other, name) for name, value in vars(self).items()))

    def __radd__(self, zero: int) -> Self:
        return self if zero == 0 else NotImplemented


@dataclass(frozen=True)
class ErrorCounts(Counts):
    correct: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    @classmethod
    def of(cls, alignment: str) -> Self:
        return cls(*map(alignment.count, OPERATIONS))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_length(self) -> int:
        return self.correct + self.substitutions + self.deletions

    @property
    def rate(self) -> float | None:
        return ratio(self.errors, self.reference_length)


@dataclass(frozen=True)
class CostCounts(Counts):
    """Errors that are not told apart by kind, and may cost a fraction each."""

    errors: float = 0
    reference_length: int = 0

    @property
    def rate(self) -> float | None:
        return ratio(self.errors, self.reference_length)


@dataclass(frozen=True)
class AccuracyCounts(Counts):
    correct: int = 0
    total: int = 0

    @property
    def rate(self) -> float | None:
        return ratio(self.correct, self.total)


@dataclass(frozen=True)
class MatchCounts(Counts):
    true_positives: int = 0
    false_positives: float = 0
    false_negatives: float = 0

    @property
    def precision(self) -> float | None:
        return ratio(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> float | None:
        return ratio(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def f1(self) -> float | None:
        doubled = 2 * self.true_positives
        return ratio(doubled, doubled + self.false_positives + self.false_negatives)


@dataclass(frozen=True)
class Tally:
    """One kind of counts for a whole corpus: a row for each utterance, a column for each field."""

    kind: type[Counts]
    rows: np.ndarray

    @classmethod
    def of(cls, kind: type[Counts], rows: Iterable[Sequence[float]]) -> Self:
        return cls(kind, np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(fields(kind))))

    @classmethod
    def of_alignments(cls, alignments: Sequence[str]) -> Self:
        columns = [list(map(str.count, alignments, repeat(operation))) for operation in OPERATIONS]
        return cls(ErrorCounts, np.array(columns, float).T)

    def column(self, name: str) -> np.ndarray:
        return self.rows[:, [field.name for field in fields(self.kind)].index(name)]

    def select(self, utterances: Sequence[int]) -> Self:
        return type(self)(self.kind, self.rows[utterances])

    def total(self, weights: np.ndarray | None = None) -> Counts:
        """Add up the rows, each as many times as its weight says."""
        sums = self.rows.sum(axis=0) if weights is None else weights @ self.rows
        return self.kind(*(int(value) if value.is_integer() else value for value in sums.tolist()))
