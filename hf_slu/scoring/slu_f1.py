"""SLU-F1 (Bastianelli et al. 2020): an F1 in which a concept with nearly the right words is nearly right."""

from collections.abc import Iterator, Sequence
from itertools import chain, takewhile
from operator import eq

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from hf_slu.scoring.counts import MatchCounts, Tally
from hf_slu.scoring.fillers import Filler

_ROWS_AT_ONCE = 256


def slu_f1_tallies(expected: Sequence[list[Filler]], found: Sequence[list[Filler]]) -> dict[str, Tally]:
    """Give the counts under the word distance, under the character distance, and their sum."""
    rows = np.fromiter(chain.from_iterable(map(_near_matches, expected, found)), float).reshape(-1, 5)
    unweighted, penalties = rows[:, :3], rows[:, 3:]
    # A pair's distance counts both as a false positive and as a false negative.
    by_word, by_character = (unweighted + np.outer(penalty, [0, 1, 1]) for penalty in penalties.T)
    tallies = {"slu_word_f1": by_word, "slu_character_f1": by_character, "slu_f1": by_word + by_character}
    return {name: Tally(MatchCounts, counts) for name, counts in tallies.items()}


def _near_matches(expected: list[Filler], found: list[Filler]) -> tuple[int, int, int, float, float]:
    """Count the concepts paired, extra and missed. Then sum the pairs' word and character distances."""
    if expected == found:
        return len(found), 0, 0, 0, 0
    sides: dict[str, tuple[list[str], list[str]]] = {label: ([], []) for label, _ in expected}
    for label, words in expected:
        sides[label][0].append(words)
    for label, words in found:
        if label in sides:
            sides[label][1].append(words)
    paired, by_word, by_character = 0, 0.0, 0.0
    for said, heard in sides.values():
        del heard[len(said) :]  # The first to come take them all.
        paired += len(heard)
        alike = sum(takewhile(bool, map(eq, said, heard)))
        if alike == len(heard):
            continue
        said, heard = said[alike:], heard[alike:]
        if len(said) == 1:
            by_word += Levenshtein.distance(gold := said[0].split(), heard[0].split()) / max(len(gold), 1)
            by_character += Levenshtein.normalized_distance(said[0], heard[0])
        else:
            as_words = list(map(str.split, said)), list(map(str.split, heard))
            by_word += _take_nearest(_distances(*as_words, over_longer=False), len(said))
            by_character += _take_nearest(_distances(said, heard, over_longer=True), len(said))
    return paired, len(found) - paired, len(expected) - paired, by_word, by_character


def _distances(
    said: Sequence[Sequence[str]], heard: Sequence[Sequence[str]], over_longer: bool
) -> Iterator[np.ndarray]:
    """Yield each heard item's edits to all those said, over their length or over the longer of the two."""
    lengths = np.array([len(item) or 1 for item in said])
    for first in range(0, len(heard), _ROWS_AT_ONCE):
        items = heard[first : first + _ROWS_AT_ONCE]
        for item, edits in zip(items, cdist(items, said, scorer=Levenshtein.distance), strict=True):
            yield edits / (np.maximum(lengths, len(item)) if over_longer else lengths)


def _take_nearest(rows: Iterator[np.ndarray], width: int) -> float:
    """Each row in turn takes its nearest unused column, the first on ties. Sum those distances."""
    used, total = np.zeros(width), 0.0
    for distances in rows:
        nearest = (distances + used).argmin()
        total += distances[nearest]
        used[nearest] = np.inf
    return total
