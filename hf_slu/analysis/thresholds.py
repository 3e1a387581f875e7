"""What a threshold on the confidence keeps, and whether the confidence can be taken at its word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hf_slu.analysis.ledgers import Ledger, Unit
from hf_slu.scoring.reliability import Reliability, reliability

_CURVE_POINTS = 300
_WANTED_PRECISIONS = (0.9, 0.95, 0.99)


class Threshold(NamedTuple):
    """The precision and recall of the items that score `least` or more."""

    least: float
    precision: float
    recall: float


@dataclass(frozen=True)
class Confidence:
    """`curve` goes from the strictest threshold to none. `choices` keep the most at some precisions."""

    unit: Unit
    curve: Sequence[Threshold]
    choices: Sequence[Threshold]
    reliability: Reliability


def confidence_of(ledger: Ledger) -> Confidence | None:
    if not (ledger.scores and ledger.references):
        return None
    scores = np.array(ledger.scores, float)
    correct = np.array([right for each in ledger.alignments for right in each.correct_in_hypothesis()])
    order = np.argsort(-scores)
    last_of_each_score = np.flatnonzero(np.diff(scores[order], append=-1))
    right = np.cumsum(correct[order])[last_of_each_score]
    precisions = right / (last_of_each_score + 1)
    points = np.stack([scores[order][last_of_each_score], precisions, right / ledger.references.total()], 1)
    # Evenly spaced in items kept, since scores crowd near 1.
    drawn = np.searchsorted(last_of_each_score, np.linspace(0, len(scores) - 1, _CURVE_POINTS))
    chosen = {
        int(enough[-1])
        for wanted in _WANTED_PRECISIONS
        if len(enough := np.flatnonzero(precisions >= wanted))
    }
    return Confidence(
        ledger.unit,
        [Threshold(*point) for point in points[np.unique(drawn)].tolist()],
        [Threshold(*point) for point in points[sorted({*chosen, len(points) - 1}, reverse=True)].tolist()],
        reliability(correct, scores),
    )
