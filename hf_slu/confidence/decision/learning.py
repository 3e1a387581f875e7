"""Two ways to learn a tree. Both start from the score and only correct it, so that few data change little."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.cross_fitting import Mask
from hf_slu.confidence.decision.measures import FREE, LISTED, OF_DECODERS, OF_LISTS, SCORE
from hf_slu.confidence.decision.rules import THRESHOLD, Leaf, Rule, Tree

Cases = Sequence[Mapping[str, float]]

_DEPTH, _SMALLEST_LEAF, _LIMITS_TRIED = 3, 15, 15
# A rule's gain is a chi-square of one degree, and the best of some hundreds. A further decoder must add more.
_LEAST_GAIN, _GAIN_FOR_A_DECODER = 7.0, 2.0
_RIDGE = 1.0
_NEWTON_STEPS = 30


def grow(cases: Cases, right: Mask, depth: int = _DEPTH, run: frozenset[str] = frozenset()) -> Tree:
    """Split on the decoders' agreement and margins. Each leaf has its own threshold on the score.

    `run` names the decoders that earlier rules have already paid for.
    """
    odds = _column(cases, SCORE)
    (shift,) = _correction(odds, np.ones((len(cases), 1)), right)
    expected = expit(odds + shift)
    surprises = right - expected
    spreads = expected * (1 - expected)
    best_gain, best = _LEAST_GAIN, None
    for name in (*FREE, *OF_DECODERS) if depth and cases else ():
        values = _column(cases, name)
        price = 0 if name in FREE or name.split()[0] in run else _GAIN_FOR_A_DECODER
        quantiles = np.quantile(values, np.linspace(0, 1, _LIMITS_TRIED + 2)[1:-1])
        for limit in np.union1d(quantiles.round(1), 0).tolist():
            sides = (values < limit, values >= limit)
            gain = sum(surprises[side].sum() ** 2 / (spreads[side].sum() + _RIDGE) for side in sides) - price
            if gain > best_gain and min(map(np.sum, sides)) >= _SMALLEST_LEAF:
                best_gain, best = gain, (name, limit, sides)
    if best is None:
        return THRESHOLD if depth == _DEPTH else Leaf(float(shift), THRESHOLD.weights)
    name, limit, sides = best
    branches = (grow(among(cases, side), right[side], depth - 1, run | {name.split()[0]}) for side in sides)
    return Rule(name, limit, *branches)


def weigh(cases: Cases, right: Mask) -> Tree:
    """Where there is a listed value, add up the score and its standing among its neighbours."""
    is_listed = _column(cases, LISTED) > 0
    if not is_listed.any():
        return THRESHOLD
    names = (SCORE, *OF_LISTS)
    table = np.column_stack([_column(among(cases, is_listed), name) for name in names])
    mean = table.mean(0)
    spread = np.maximum(table.std(0), 1)
    design = np.column_stack([np.ones(len(table)), (table - mean) / spread])
    bias, *slopes = _correction(table[:, 0], design, right[is_listed])
    added = slopes / spread
    weights = {name: float(weight + (name == SCORE)) for name, weight in zip(names, added, strict=True)}
    return Rule(LISTED, 1, THRESHOLD, Leaf(float(bias - added @ mean), weights))


def among(cases: Cases, chosen: Mask) -> Cases:
    return [cases[index] for index in np.flatnonzero(chosen).tolist()]


def _column(cases: Cases, name: str) -> Numbers:
    return np.array([case[name] for case in cases], float)


def _correction(odds: Numbers, design: Numbers, right: Mask) -> Numbers:
    """Fit what a logistic regression should add to `odds`. scikit-learn's takes no such offset."""
    weights = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        expected = expit(odds + design @ weights)
        curvature = (design.T * expected * (1 - expected)) @ design + _RIDGE * np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (right - expected) - _RIDGE * weights)
        weights += step / max(np.abs(step).max(), 1)  # A full step can overshoot from a sure, wrong start.
    return weights
