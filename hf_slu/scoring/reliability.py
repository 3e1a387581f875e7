"""Whether confidences can be read as probabilities: the reliability diagram and its calibration error."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hf_slu.scoring.counts import ratio


class Bin(NamedTuple):
    """The items with a confidence above `low`, up to `high`: its mean, and the share that are right."""

    low: float
    high: float
    size: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class Reliability:
    """`bins` leaves out the empty ones."""

    bins: tuple[Bin, ...]

    @property
    def calibration_error(self) -> float | None:
        """The expected calibration error (ECE): the mean gap between confidence and accuracy, over items."""
        gaps = sum(each.size * abs(each.confidence - each.accuracy) for each in self.bins)
        return ratio(gaps, sum(each.size for each in self.bins))


def reliability(correct: ArrayLike, confidences: ArrayLike, bins: int = 10) -> Reliability:
    """Group items by confidence, in bins of equal width. The first bin also takes a confidence of 0.

    >>> reliability([True, True, False, True], [1.0, 1.0, 0.75, 0.75]).calibration_error
    0.125
    """
    scores = np.asarray(confidences, float)
    edges = np.arange(bins + 1) / bins
    places = np.searchsorted(edges[1:-1], scores)
    sizes, sums, right = (
        np.bincount(places, weights, bins).tolist() for weights in (None, scores, np.asarray(correct, float))
    )
    return Reliability(
        tuple(
            Bin(index / bins, (index + 1) / bins, size, sums[index] / size, right[index] / size)
            for index, size in enumerate(sizes)
            if size
        )
    )
