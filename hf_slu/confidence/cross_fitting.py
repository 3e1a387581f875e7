"""Scoring each item with a model that saw no copy of its recording, to choose and calibrate on few data."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hf_slu.confidence.calibration import Calibrator, Numbers
from hf_slu.scoring.nce import ConfidenceCounts, confidence_row

Mask = NDArray[np.bool_]

FOLDS = 5
_WORTHWHILE_NCE = 0.01


class Choice(NamedTuple):
    """The best candidate, its calibrator and its calibrated scores, and the NCE of every candidate."""

    name: str
    calibrator: Calibrator
    scores: Numbers
    nce: dict[str, float | None]


def out_of_fold(groups: ArrayLike, score: Callable[[Mask, Mask], ArrayLike], folds: int = FOLDS) -> Numbers:
    """Give every item a score. `score(seen, held_out)` fits on the first items, and scores the second."""
    fold_of = np.unique(np.asarray(groups), return_inverse=True)[1] % folds
    scores = np.zeros(len(fold_of))
    for fold in np.unique(fold_of):
        scores[fold_of == fold] = score(fold_of != fold, fold_of == fold)
    return scores


def calibrated(scores: Numbers, right: Mask, groups: ArrayLike) -> Numbers:
    return out_of_fold(
        groups, lambda seen, held_out: Calibrator.fit(scores[seen], right[seen])(scores[held_out])
    )


def choose(candidates: Mapping[str, Numbers], right: ArrayLike, groups: ArrayLike) -> Choice:
    """Compare out-of-fold scores, given cheapest first: a later one must do clearly better."""
    right = np.asarray(right, bool)
    scores = {name: calibrated(raw, right, groups) for name, raw in candidates.items()}
    figures = {name: nce(right, each) for name, each in scores.items()}
    best = max(figure or 0 for figure in figures.values())
    name = next(name for name, figure in figures.items() if (figure or 0) >= best - _WORTHWHILE_NCE)
    return Choice(name, Calibrator.fit(candidates[name], right), scores[name], figures)


def nce(right: ArrayLike, probabilities: ArrayLike) -> float | None:
    return ConfidenceCounts(
        *confidence_row(np.asarray(right).tolist(), np.asarray(probabilities).tolist())
    ).nce
