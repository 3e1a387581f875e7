"""The table that compares word error detectors."""

import numpy as np
from numpy.typing import ArrayLike

from common.intervals import bounds
from hf_slu.confidence.cross_fitting import nce
from hf_slu.scoring.reliability import reliability

RESAMPLES = 1000


class Truth:
    """Which test words are right. Intervals resample whole recordings, with all their noisy copies."""

    def __init__(self, right: ArrayLike, groups: ArrayLike) -> None:
        self.right = np.asarray(right)
        self._groups = np.unique(groups, return_inverse=True)[1]
        size = self._groups.max() + 1
        self._draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
        print(f"\n{len(self.right)} test words, {(~self.right).sum()} wrong\n")
        print("| Detector | NCE | Precision | Recall | Misclassified | ECE |\n|---|---|---|---|---|---|")

    def _resampled(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the NCE and the number of misclassified words of each resample."""
        likelihoods = np.log(np.where(self.right, scores, 1 - scores).clip(1e-7))
        columns = (self.right, ~self.right, likelihoods, (scores >= 0.5) != self.right)
        hits, misses, likelihood, mistakes = (self._draws @ np.bincount(self._groups, c) for c in columns)
        entropy = -hits * np.log(hits / (hits + misses)) - misses * np.log(misses / (hits + misses))
        return 1 + likelihood / entropy, mistakes

    def report(self, name: str, scores: np.ndarray) -> np.ndarray:
        flagged, (nces, mistakes) = scores < 0.5, self._resampled(scores)
        found = (flagged & ~self.right).sum()
        cells = (
            name,
            f"{nce(self.right, scores):.3f} {_interval(nces, 2)}",
            f"{found / max(flagged.sum(), 1):.0%}",
            f"{found / (~self.right).sum():.0%}",
            f"{(flagged == self.right).sum()} {_interval(mistakes, 0)}",
            f"{reliability(self.right, scores).calibration_error:.1%}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)
        return scores

    def compare(self, name: str, first: np.ndarray, second: np.ndarray) -> None:
        nces, mistakes = np.subtract(self._resampled(first), self._resampled(second))
        print(f"{name}: NCE {_interval(nces, 3)}, misclassified {_interval(mistakes, 0)}")


def _interval(draws: np.ndarray, decimals: int) -> str:
    return "[{:.{n}f}, {:.{n}f}]".format(*bounds(draws), n=decimals)
