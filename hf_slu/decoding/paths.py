"""The steps by which the search reached a reading, and the words and concepts that they spell."""

import math
from collections.abc import Sequence

import numpy as np

from hf_slu.decoding.compiled import entry_point
from hf_slu.decoding.greedy import FrameScores
from hf_slu.decoding.hypothesis import Emission
from hf_slu.decoding.ngrams import Records
from hf_slu.decoding.tables import NONE, Tables
from hf_slu.text.tagged import Concept

STEP = np.dtype(
    [
        ("kept_stack", "i8"),
        ("stack", "i8"),
        ("previous", "i4"),
        ("symbol", "i4"),
        ("start", "i4"),
        ("begins_word", "?"),
        ("is_filler", "?"),
    ],
    align=True,
)
_WORD = np.dtype(
    [
        ("start", "i4"),
        ("stop", "i4"),
        ("probability", "f4"),
        ("is_filler", "?"),
        ("first_letter", "i4"),
        ("stop_letter", "i4"),
        ("kept_stack", "i8"),  # The labels that stayed open since the word before.
        ("stack", "i8"),
    ],
    align=True,
)


class Paths:
    """The steps of one search through `scores`, which begin at `first_frame` of their recording."""

    def __init__(
        self, steps: Records, scores: FrameScores, first_frame: int, tables: Tables, labels: Sequence[str]
    ) -> None:
        self._steps, self._scores, self._first_frame = steps, scores, first_frame
        self._tables, self._labels = tables, labels
        self._words = np.empty(len(scores), _WORD)
        self._letters = np.empty(len(scores) * tables.longest_symbol, np.int32)

    def read(self, last_step: int) -> tuple[list[Emission], list[Concept]]:
        tables, shift = self._tables, self._first_frame
        first_word, used = _trace_back(
            self._steps,
            last_step,
            self._scores,
            tables.symbols,
            tables.letters,
            tables.blank,
            self._words,
            self._letters,
        )
        backwards = self._letters[:used].tobytes().decode("utf-32-le")
        words: list[Emission] = []
        concepts: list[Concept] = []
        enclosing: list[int] = []
        open_stack = 0
        traced = self._words[first_word:].tolist()
        for start, stop, probability, is_filler, first, last, kept, stack in traced:
            while open_stack > kept:
                open_stack //= tables.radix
                _close(concepts, enclosing.pop(), len(words))
            if stack != kept:
                for label in self._labels_above(stack, kept):
                    concepts.append(Concept(label, len(words), NONE, enclosing[-1] if enclosing else None))
                    enclosing.append(len(concepts) - 1)
                open_stack = stack
            words.append(
                Emission(backwards[first:last][::-1], shift + start, shift + stop, probability, is_filler)
            )
        for index in enclosing:
            _close(concepts, index, len(words))
        return words, concepts

    def _labels_above(self, stack: int, kept: int) -> list[str]:
        labels: list[str] = []
        while stack > kept:
            stack, digit = divmod(stack, self._tables.radix)
            labels.insert(0, self._labels[digit - 1])
        return labels


def _close(concepts: list[Concept], index: int, stop: int) -> None:
    label, start, _, parent, _ = concepts[index]
    concepts[index] = Concept(label, start, stop, parent)


@entry_point
def _trace_back(
    steps: Records,
    last: int,
    scores: FrameScores,
    symbols: Records,
    letters: Records,
    blank: int,
    words: Records,
    backwards: Records,
) -> tuple[int, int]:
    """Fill the end of `words`, and `backwards` with their letters. Give the first word and the letter count.

    A word is as probable as its weakest symbol.
    """
    first_word, used, limit, is_whole = len(words), 0, len(scores), True
    while last != NONE:
        step = steps[last]
        symbol = symbols[step.symbol]
        stop = step.start + 1
        peak = scores[step.start, step.symbol]
        while stop < limit and scores[stop, step.symbol] > scores[stop, blank]:
            stop, peak = stop + 1, max(peak, scores[stop, step.symbol])
        if symbol.first_letter < symbol.stop_letter:
            if is_whole:
                first_word -= 1
                word = words[first_word]
                word.stop, word.probability, word.is_filler = stop, 1, step.is_filler
                word.first_letter, word.stack, word.kept_stack = used, step.stack, step.stack
            word = words[first_word]
            for index in range(symbol.stop_letter - 1, symbol.first_letter - 1, -1):
                backwards[used] = letters[index]
                used += 1
            word.start, word.stop_letter, is_whole = step.start, used, step.begins_word
            word.probability = min(word.probability, math.exp(peak))
        if first_word < len(words):
            words[first_word].kept_stack = min(words[first_word].kept_stack, step.kept_stack)
        last, limit = step.previous, step.start
    return first_word, used
