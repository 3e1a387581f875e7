"""Logistic regression, kept as plain numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hf_slu.confidence.calibration import Numbers

_INVERSE_PENALTY = 0.05


@dataclass(frozen=True)
class LogOdds:
    """Gives the log odds that each row of features is of something right."""

    weights: Sequence[float]
    bias: float

    @classmethod
    def fit(cls, features: Numbers, right: ArrayLike, lead: float = 1) -> "LogOdds":
        """The first feature's weight may grow `lead` times as large as the others' for the same penalty."""
        from sklearn.linear_model import LogisticRegression  # Slow to import; only fitting needs it.

        if len(np.unique(np.asarray(right))) < 2:
            return cls([0.0] * features.shape[1], 0.0)
        mean, spread = features.mean(0), np.maximum(features.std(0), 0.3)  # A rare flag is not blown up.
        spread[0] /= lead
        model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=500).fit((features - mean) / spread, right)
        weights = model.coef_[0] / spread
        return cls(weights.tolist(), float(model.intercept_[0] - weights @ mean))

    def __call__(self, features: Numbers) -> Numbers:
        return features @ np.asarray(self.weights) + self.bias
