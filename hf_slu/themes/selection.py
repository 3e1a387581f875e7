"""Comparing methods on documents that they have not seen, and making their scores probabilities."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from hf_slu.errors import SLUError
from hf_slu.progress import track
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.classifier import ThemeClassifier
from hf_slu.themes.counting import numbered
from hf_slu.themes.documents import Document
from hf_slu.themes.methods import Model, fit_each

logger = logging.getLogger(__name__)

MAX_THEMES = 2_000
FOLDS = 5
ENOUGH_HELD_OUT = 1_000
_FEW_HELD_OUT = 30
_LUCKY_DOCUMENTS = 2.5  # A lead that small over `ngrams`, usually the best, is chance.
_SHARPNESS_BOUNDS = (0.01, 50.0)

Unit = tuple[str, TaggedText | int]


class Fold(NamedTuple):
    train: list[Document]
    held_out: list[Document]


class Trial(NamedTuple):
    """One method's `model` of the last fold. Its scores times `sharpness` are log probabilities."""

    accuracy: float
    sharpness: float
    model: Model


def best_classifier(
    methods: Sequence[str], train: Sequence[Document], validation: Sequence[Document], seed: int
) -> ThemeClassifier:
    """Keep the most accurate method, or the first of equals. Without `validation`, cross-validate."""
    themes = Counter(document.theme for document in train)
    check_themes(themes)
    if lone := sorted(theme for theme, count in themes.items() if count == 1):
        logger.warning(
            "Themes with one example, which will seldom be given: %d, such as %r.", len(lone), lone[0]
        )
    if unknown := sorted({document.theme for document in validation} - themes.keys()):
        logger.warning(
            "Validation themes with no training example: %d, such as %r.", len(unknown), unknown[0]
        )
    if not (folds := [Fold([*train], [*validation])] if validation else list(_cut_folds(train, seed))):
        logger.warning("No example can be held out: the method is %s, and scores are rough.", methods[0])
        return ThemeClassifier(next(fit_each(methods, train, seed)), methods[0])
    trials = _compare(methods, folds, seed)
    held_out = sum(len(fold.held_out) for fold in folds)
    head_start = _LUCKY_DOCUMENTS / held_out
    best = max(methods, key=lambda method: trials[method].accuracy + head_start * (method == "ngrams"))
    model = trials[best].model if validation else next(fit_each([best], train, seed))
    accuracies = {method: trial.accuracy for method, trial in trials.items()}
    if held_out < _FEW_HELD_OUT:
        logger.warning(
            "Only %d documents could be held out, so the accuracies and scores say little.", held_out
        )
    if accuracies[best] < max(accuracies.values()):
        logger.info("%s is kept, since another method's lead of one or two documents may be chance.", best)
    return ThemeClassifier(model, best, trials[best].sharpness, validation=accuracies)


def check_themes(themes: Counter[str]) -> None:
    if not themes:
        raise SLUError(
            "no training row has both words and a theme; give an `intent` column, or --themes TABLE"
        )
    if len(themes) == 1:
        raise SLUError(f"every training row has the theme {next(iter(themes))!r}; give at least two themes")
    if len(themes) > MAX_THEMES:
        raise SLUError(
            f"there are {len(themes)} themes, and at most {MAX_THEMES} can be learned; check the column"
        )


def _cut_folds(documents: Sequence[Document], seed: int) -> Iterator[Fold]:
    """Hold out a fifth of each theme, then other fifths until enough documents have been held out.

    A theme's only example is never held out.
    """
    units = _units(documents)
    by_theme: dict[str, list[Unit]] = defaultdict(list)
    for unit in dict.fromkeys(units):
        by_theme[unit[0]].append(unit)
    rng, turns = random.Random(seed), cycle(range(FOLDS))
    fold_of: dict[Unit, int] = {}
    for _, own in sorted(by_theme.items()):
        if len(own) > 1:
            fold_of |= {unit: next(turns) for unit in rng.sample(own, len(own))}
    numbers = list(map(fold_of.get, units))
    held_out = 0
    for number in range(min(FOLDS, len(fold_of))):
        fold = Fold([], [])
        for document, own_number in zip(documents, numbers, strict=True):
            (fold.held_out if own_number == number else fold.train).append(document)
        yield fold
        if (held_out := held_out + len(fold.held_out)) >= ENOUGH_HELD_OUT:
            return


def _units(documents: Sequence[Document]) -> list[Unit]:
    """Name what must stay on one side: a call's parts, or else copies. A theme's only call may be cut."""
    calls = Counter(theme for theme, _ in {(each.theme, each.call) for each in documents})
    return [
        (each.theme, (each.true or each.text) if each.call is None or calls[each.theme] == 1 else each.call)
        for each in documents
    ]


def _compare(methods: Sequence[str], folds: Sequence[Fold], seed: int) -> dict[str, Trial]:
    """Every fold must train on every theme."""
    scores, models = defaultdict(list), {}
    fitted = (
        (fold, method, model)
        for fold in folds
        for method, model in zip(methods, fit_each(methods, fold.train, seed), strict=True)
    )
    for fold, method, model in track(fitted, "Comparing methods", len(folds) * len(methods)):
        scores[method].append(model.scores([document.text for document in fold.held_out]))
        models[method] = model
    themes = [document.theme for fold in folds for document in fold.held_out]
    return {method: _trial(model, np.vstack(scores[method]), themes) for method, model in models.items()}


def _trial(model: Model, scores: NDArray[np.float32], themes: Sequence[str]) -> Trial:
    columns = numbered(model.intents)
    is_true = np.array([columns.get(theme, -1) for theme in themes])[:, None] == np.arange(len(columns))
    accuracy = is_true[np.arange(len(themes)), scores.argmax(axis=1)].mean()
    # As in Platt's method, a few right answers are no proof of certainty.
    doubt = 1 / (len(themes) + 2)
    targets = np.where(is_true, 1 - doubt, doubt / (len(columns) - 1))
    best = minimize_scalar(
        lambda sharpness: -(targets * log_softmax(sharpness * scores, axis=1)).sum(), bounds=_SHARPNESS_BOUNDS
    )
    return Trial(float(accuracy), float(best.x), model)
