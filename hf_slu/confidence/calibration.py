"""The one calibrator: a rising, piecewise-linear map from any score to the log odds of being right."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, logit

Numbers = NDArray[np.float64]

# No set of recordings is large enough to warrant more certainty, which rounding would turn into 0 or 1.
_LEAST_DOUBT = 5e-4
_MOST_PIECES, _ERRORS_A_PIECE = 6, 30
_STIFFNESS = 2.0


@dataclass(frozen=True)
class Calibrator:
    """Scores at `knots` have those `log_odds`. Beyond the outer knots, the map is flat."""

    knots: list[float]
    log_odds: list[float]

    @classmethod
    def fit(cls, scores: ArrayLike, right: ArrayLike) -> "Calibrator":
        """Scores that are probabilities are best given as `log_odds_of` them."""
        from scipy.optimize import minimize  # Slow to import; only fitting needs it.

        scores = np.asarray(scores, float)
        right = np.asarray(right, bool)
        hits, misses = right.sum(), (~right).sum()
        # Platt's targets: a set with no error does not prove that there will be none.
        targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
        knots = _knots(scores, right)
        if len(knots) < 2:
            return cls([0.0], [float(logit((hits + 1) / (hits + misses + 2)))])
        ramps = np.clip((scores[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
        design = np.column_stack([np.ones(len(scores)), ramps])
        bends = np.diff(np.diag(scores.std() / np.diff(knots)), axis=0)

        def loss(rises: Numbers) -> tuple[float, Numbers]:
            odds, bent = design @ rises, bends @ rises[1:]
            gradient = design.T @ (expit(odds) - targets)
            gradient[1:] += _STIFFNESS * bends.T @ bent
            likelihood = targets @ log_expit(odds) + (1 - targets) @ log_expit(-odds)
            return _STIFFNESS * bent @ bent / 2 - likelihood, gradient

        bounds = [(None, None)] + [(0, None)] * (len(knots) - 1)
        rises = minimize(loss, np.zeros(len(knots)), jac=True, bounds=bounds).x
        return cls(knots.tolist(), rises.cumsum().tolist())

    def __call__(self, scores: ArrayLike) -> Numbers:
        odds = np.interp(np.asarray(scores, float), self.knots, self.log_odds)
        return expit(odds).clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)


def log_odds_of(probabilities: ArrayLike) -> Numbers:
    return logit(np.clip(np.asarray(probabilities, float), 1e-7, 1 - 1e-7))


def _knots(scores: Numbers, right: NDArray[np.bool_]) -> Numbers:
    """Each piece holds as many of the rarer outcome, since those are what its slope is learned from."""
    if not len(scores):
        return scores
    rarer = scores[right if right.mean() < 0.5 else ~right]
    pieces = min(len(rarer) // _ERRORS_A_PIECE, _MOST_PIECES)
    inner: Iterable[float] = np.quantile(rarer, np.arange(1, pieces) / pieces) if pieces > 1 else []
    return np.unique(np.round([scores.min(), *inner, scores.max()], 6))
