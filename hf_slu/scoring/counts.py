"""Counts that add up, so that a rate is always summed errors over summed lengths."""

from dataclasses import dataclass
from typing import Self

from hf_slu.scoring.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Alignment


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
    def of(cls, alignment: Alignment) -> Self:
        return cls(*map(alignment.count, (CORRECT, SUBSTITUTION, DELETION, INSERTION)))

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def reference_length(self) -> int:
        return self.correct + self.substitutions + self.deletions

    @property
    def rate(self) -> float | None:
        return ratio(self.errors, self.reference_length)
