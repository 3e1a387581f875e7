"""How much a figure owes to the choice of utterances: intervals and a paired test, by resampling them."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hf_slu.scoring.counts import Tally
from hf_slu.scoring.figures import figures_of

_QUANTILES = (0.025, 0.975)


class Difference(NamedTuple):
    """The first system's figure less the second's. `p_value` is two-sided."""

    interval: list[float]
    p_value: float


def intervals(tallies: Mapping[str, Tally], samples: int) -> dict[str, list[float]]:
    """Give each figure's 95% percentile interval."""
    return {
        name: _interval(defined)
        for name, draws in _resample(tallies, samples).items()
        if len(defined := _defined(draws))
    }


def paired_test(
    first: Mapping[str, Tally], second: Mapping[str, Tally], samples: int
) -> dict[str, Difference]:
    """Both systems' rows are the same utterances, in the same order."""
    ours = _resample(first, samples)
    theirs = _resample(second, samples)
    tests = {}
    for name in filter(theirs.__contains__, ours):
        if len(differences := _defined(ours[name] - theirs[name]).round(12)):
            rarer_side = int(min((differences <= 0).sum(), (differences >= 0).sum()))
            tests[name] = Difference(
                _interval(differences), min(1.0, 2 * (rarer_side + 1) / (len(differences) + 1))
            )
    return tests


def _resample(tallies: Mapping[str, Tally], samples: int) -> dict[str, np.ndarray]:
    """The seed is fixed: results repeat, and two systems get the same draws."""
    generator = np.random.default_rng(0)
    size = max((len(tally.rows) for tally in tallies.values()), default=0)
    draws = defaultdict(list)
    for _ in range(samples if size else 0):
        weights = np.bincount(generator.integers(size, size=size), minlength=size).astype(float)
        totals = {name: tally.total(weights) for name, tally in tallies.items()}
        for name, value in figures_of(totals).items():
            draws[name].append(value)
    return {name: np.array(values, float) for name, values in draws.items()}


def _defined(draws: np.ndarray) -> np.ndarray:
    return draws[~np.isnan(draws)]


def _interval(draws: np.ndarray) -> list[float]:
    return np.quantile(draws, _QUANTILES).tolist()
