"""sclite's markup: alternations `{ a / b c / @ }`, optional words `(uh)` and fragments `nei-`.

A text with markup is a network of words, so the alignment is widened here to follow several paths.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hf_slu.errors import SLUError
from hf_slu.scoring.alignment import CORRECT, DELETION, INSERTION, SCLITE, SUBSTITUTION, Step, check_size

NOTHING = "@"
MAX_LENGTH = 15_000  # The table takes five bytes a cell.
MAX_LINKS = 4 * MAX_LENGTH  # Each cell tries every word that may come before its own.
MAX_NESTING = 32

_GAP_OVER_NOTHING = 0.001
_GAP_OVER_OPTIONAL = 2
_MARKUP = re.compile(r"[{(@*;\\]")
_FRAGMENT = re.compile(r"(?<!\S)-\S|\S-(?!\S)")
_WORD = re.compile(r"\{|[^\s{]+")
_WORD_IN_ALTERNATION = re.compile(r"[{}/]|[^\s{}/]+")
_NOTES = re.compile(r"(?<!\\);.*|\\")


@dataclass(frozen=True)
class Markup:
    """sclite's -D and -F."""

    optional_words: bool = True
    fragments: bool = False

    def is_in(self, text: str) -> bool:
        return bool(_MARKUP.search(text) or (self.fragments and _FRAGMENT.search(text)))


class Arc(NamedTuple):
    """A word, and the arcs that may come just before it. `offset` is its place in the text."""

    word: str
    optional: bool
    after: tuple[int, ...]
    offset: int


def parse_network(text: str, markup: Markup) -> list[Arc]:
    """The first and last arcs hold no word: they stand for the start and the end."""
    arcs = [Arc(NOTHING, False, (), 0)]
    last: tuple[int, ...] = (0,)
    # For each open alternation, the arcs that lead in, and those that lead out.
    alternations: list[tuple[tuple[int, ...], list[int]]] = []
    position = 0
    while token := (_WORD_IN_ALTERNATION if alternations else _WORD).search(text, position):
        position = token.end()
        if token[0] == "{":
            if len(alternations) == MAX_NESTING:
                raise SLUError(f"alternations are nested more than {MAX_NESTING} deep")
            alternations.append((last, []))
        elif alternations and token[0] in "/}":
            entries, exits = alternations[-1] if token[0] == "/" else alternations.pop()
            exits += last if last is not entries else ()
            last = entries if token[0] == "/" or not exits else tuple(exits)
        else:
            word = _NOTES.sub("", token[0])
            word = word.removesuffix("*") or word
            optional = markup.optional_words and word.startswith("(") and word.endswith(")")
            arcs.append(Arc(word[1:-1] if optional else word, optional, last, token.start()))
            last = (len(arcs) - 1,)
    if alternations:
        raise SLUError("an alternation opens with { and never closes")
    return [*arcs, Arc(NOTHING, False, last, len(text))]


def align_networks(reference: list[Arc], hypothesis: list[Arc], markup: Markup) -> list[Step]:
    """Follow the cheapest path through both. An optional word left out is correct, with one side only."""
    from hf_slu.scoring.network_table import cheapest_path  # Numba is slow to import.

    check_size(len(reference) - 2, len(hypothesis) - 2, MAX_LENGTH)
    if any(sum(len(arc.after) for arc in side) > MAX_LINKS for side in (reference, hypothesis)):
        raise SLUError(f"its alternations allow more than {MAX_LINKS:,} pairs of neighbouring words")
    same = _same_words([arc.word for arc in reference], [arc.word for arc in hypothesis], markup)
    path = cheapest_path(_packed(reference), _packed(hypothesis), same, SCLITE.substitution)
    steps = []
    for row, column in path.tolist():
        if row and column:
            steps.append(Step(CORRECT if same[row, column] else SUBSTITUTION, row, column))
        elif (arc := reference[row] if row else hypothesis[column]).word != NOTHING:
            gap = DELETION if row else INSERTION
            steps.append(Step(CORRECT if arc.optional else gap, row or None, column or None))
    return steps


def _packed(arcs: list[Arc]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    gaps = [
        _GAP_OVER_NOTHING if arc.word == NOTHING else _GAP_OVER_OPTIONAL if arc.optional else SCLITE.gap
        for arc in arcs
    ]
    before = [index for arc in arcs for index in arc.after]
    return np.array(gaps, np.float32), np.array(before), np.cumsum([0, *(len(arc.after) for arc in arcs)])


def _same_words(said: Sequence[str], heard: Sequence[str], markup: Markup) -> np.ndarray:
    numbers = {word: number for number, word in enumerate(said) if word != NOTHING}
    same = np.equal.outer([numbers.get(word, -1) for word in said], [numbers.get(word, -2) for word in heard])
    if markup.fragments:
        for table, fragments, words in ((same.T, heard, said), (same, said, heard)):
            for index, fragment in enumerate(fragments):
                if _FRAGMENT.search(fragment):
                    table[index] = [_completes(word, fragment) for word in words]
    return same


def _completes(word: str, fragment: str) -> bool:
    return word.endswith(fragment[1:]) if fragment.startswith("-") else word.startswith(fragment[:-1])
