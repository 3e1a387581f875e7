"""Normalised cross-entropy: how much confidences tell, beyond the share of items that are right."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log2

from hf_slu.scoring.counts import Counts

_LEAST_PROBABILITY = 1e-7  # sclite's


@dataclass(frozen=True)
class ConfidenceCounts(Counts):
    """`log_likelihood` is in bits: that of the truth, had each confidence been a probability."""

    correct: int = 0
    total: int = 0
    log_likelihood: float = 0

    @property
    def nce(self) -> float | None:
        """1 for perfect confidences, 0 for useless ones. Undefined if all items, or none, are right."""
        wrong = self.total - self.correct
        if not (self.correct and wrong):
            return None
        entropy = -self.correct * log2(self.correct / self.total) - wrong * log2(wrong / self.total)
        return 1 + self.log_likelihood / entropy


def confidence_row(correct: Iterable[bool], confidences: Iterable[float | None]) -> tuple[int, int, float]:
    """An item with no confidence, such as an optional word left out, counts but adds no likelihood."""
    right = total = 0
    log_likelihood = 0.0
    for is_right, confidence in zip(correct, confidences, strict=True):
        right += is_right
        total += 1
        if confidence is not None:
            probability = confidence if is_right else 1 - confidence
            log_likelihood += log2(min(max(probability, _LEAST_PROBABILITY), 1 - _LEAST_PROBABILITY))
    return right, total, log_likelihood
