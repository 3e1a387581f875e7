"""SLU-F1 (Bastianelli et al. 2020): an F1 in which a concept with nearly the right words is nearly right."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import repeat

from rapidfuzz.distance import Levenshtein

from hf_slu.scoring.counts import MatchCounts, Tally
from hf_slu.scoring.fillers import Filler


def slu_f1_tallies(expected: Sequence[list[Filler]], found: Sequence[list[Filler]]) -> dict[str, Tally]:
    """Give the counts under the word distance, under the character distance, and their sum."""
    by_word, by_character = (
        Tally.of(MatchCounts, map(_near_matches, expected, found, repeat(distance)))
        for distance in (_word_distance, Levenshtein.normalized_distance)
    )
    both = Tally(MatchCounts, by_word.rows + by_character.rows)
    return {"slu_word_f1": by_word, "slu_character_f1": by_character, "slu_f1": both}


def _word_distance(expected: str, found: str) -> float:
    words = expected.split()
    return Levenshtein.distance(words, found.split()) / max(len(words), 1)


def _near_matches(
    expected: list[Filler], found: list[Filler], distance: Callable[[str, str], float]
) -> tuple[int, float, float]:
    """Each concept found takes the nearest unused one of its label; their distance counts as both errors."""
    if expected == found:
        return len(found), 0, 0
    unused = defaultdict(list)
    for label, words in expected:
        unused[label].append(words)
    paired, penalty = 0, 0.0
    for label, words in found:
        if not (candidates := unused.get(label)):
            continue
        paired += 1
        if words in candidates:
            candidates.remove(words)
        else:
            distances = [distance(candidate, words) for candidate in candidates]
            penalty += (nearest := min(distances))
            del candidates[distances.index(nearest)]
    return paired, len(found) - paired + penalty, len(expected) - paired + penalty
