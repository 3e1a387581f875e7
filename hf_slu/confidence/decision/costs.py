"""What errors cost, and how one kind trades against the other."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hf_slu.errors import SLUError

_MOST_POINTS = 101


@dataclass(frozen=True, slots=True)
class Costs:
    """The price of accepting a wrong result, and that of rejecting a right one. Only their ratio matters."""

    false_accept: float = 1.0
    false_reject: float = 1.0

    def __post_init__(self) -> None:
        for name, cost in (("accept", self.false_accept), ("reject", self.false_reject)):
            if not 0 < cost < math.inf:
                raise SLUError(f"the cost of a false {name} must be a number above 0, not {cost}")

    @property
    def log_odds(self) -> float:
        """The log odds of being right from which accepting is the cheaper."""
        return math.log(self.false_accept) - math.log(self.false_reject)

    def incurred(self, accepted: ArrayLike, right: ArrayLike) -> np.ndarray:
        accepted = np.asarray(accepted, bool)
        right = np.asarray(right, bool)
        return np.where(accepted, self.false_accept * ~right, self.false_reject * right)


class Point(NamedTuple):
    """Accepting from that probability up gives these errors, as shares of all the utterances."""

    threshold: float
    false_accepts: float
    false_rejects: float


def trade_off(probabilities: ArrayLike, right: ArrayLike) -> list[Point]:
    """Give the curve from accepting all to rejecting all."""
    probabilities = np.asarray(probabilities, float)
    right = np.asarray(right, bool)
    if not len(right):
        return []
    thresholds = np.unique(np.quantile(probabilities, np.linspace(0, 1, _MOST_POINTS), method="lower"))
    decisions = [(float(each), probabilities >= each) for each in thresholds] + [(1.0, np.zeros_like(right))]
    return [
        Point(threshold, float((accepted & ~right).mean()), float((~accepted & right).mean()))
        for threshold, accepted in decisions
    ]
