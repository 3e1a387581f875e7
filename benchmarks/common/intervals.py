"""95% bootstrap intervals."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from hf_slu.scoring.summary import Scores


class Resamples:
    """Items drawn by `groups`, so that a recording comes with all its noisy copies."""

    def __init__(self, groups: np.ndarray, count: int) -> None:
        members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
        draws = np.random.default_rng(0).integers(len(members), size=(count, len(members)))
        self._everything = np.arange(len(groups))
        self._draws = [np.concatenate([members[group] for group in draw]) for draw in draws]

    def describe(self, figure: Callable[[np.ndarray], float], decimals: int) -> str:
        """Give a figure with its interval. `figure` takes the indices of the items."""
        low, high = bounds([figure(draw) for draw in self._draws])
        return f"{figure(self._everything):.{decimals}f} ({low:.{decimals}f} to {high:.{decimals}f})"


def bounds(draws: ArrayLike) -> np.ndarray:
    return np.quantile(np.asarray(draws), (0.025, 0.975))


def concept_error_cells(scores: Scores) -> str:
    """Give CER and CVER on words, in percent with the intervals of `score`, as cells of a Markdown table."""
    return " | ".join(
        "{:.1%} ({:.1%}–{:.1%})".format(scores[key], *scores["intervals"][key]).replace("%", "")
        for key in ("cer", "u_cver")
    )
