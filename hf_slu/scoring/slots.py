"""Concepts of both sides laid on one axis, so that their boundaries compare even when the words differ."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from hf_slu.scoring.alignment import DELETION, INSERTION, SUBSTITUTION, align
from hf_slu.text.tagged import TaggedText

_ERROR_RUN = re.compile("[SDI]{2,}")


class Slot(NamedTuple):
    """A concept on the shared axis. It is empty if none of its words has a counterpart on the other side."""

    label: str
    start: int
    stop: int
    depth: int
    components: tuple["Slot", ...] = ()

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.stop


def place(reference: TaggedText, hypothesis: TaggedText, words: str) -> tuple[list[Slot], list[Slot]]:
    """Give each side's slots in opening order. `words` is the alignment of their words.

    The axis counts the words that are paired, so a word inserted or deleted at a boundary does not move it.
    """
    if DELETION not in words and INSERTION not in words:
        return _slots(reference, range(len(words) + 1)), _slots(hypothesis, range(len(words) + 1))
    if "".join(reference.words) == "".join(hypothesis.words):  # Only spaces differ.
        return _slots(reference, _character_offsets(reference)), _slots(
            hypothesis, _character_offsets(hypothesis)
        )
    words = _ERROR_RUN.sub(lambda run: _paired_by_label(run, reference, hypothesis), words)
    return (
        _slots(reference, _paired_before(words.replace(INSERTION, ""))),
        _slots(hypothesis, _paired_before(words.replace(DELETION, ""))),
    )


def _slots(text: TaggedText, axis: Sequence[int]) -> list[Slot]:
    slots: list[Slot] = []
    for label, start, stop, parent, _ in text.concepts:
        slots.append(Slot(label, axis[start], axis[stop], 0 if parent is None else slots[parent].depth + 1))
    return slots


def _character_offsets(text: TaggedText) -> list[int]:
    return [0, *accumulate(map(len, text.words))]


_IS_PAIRED = bytes.maketrans(b"CSDI", b"\1\1\0\0")


def _paired_before(operations: str) -> list[int]:
    return [0, *accumulate(operations.encode().translate(_IS_PAIRED))]


def _paired_by_label(run: re.Match[str], reference: TaggedText, hypothesis: TaggedText) -> str:
    """Where two wrong words stand for three, any may be the odd one out: pair those under the same label."""
    operations = run[0]
    if operations.count(SUBSTITUTION) in (0, len(operations)):
        return operations
    return _align_labels(_labels_in(run, reference, INSERTION), _labels_in(run, hypothesis, DELETION))


def _labels_in(run: re.Match[str], text: TaggedText, skipping: str) -> tuple[str | None, ...]:
    """Give the innermost label of each word that `text` has in the run."""
    first, last = (end - run.string.count(skipping, 0, end) for end in run.span())
    labels: list[str | None] = [None] * (last - first)
    for label, start, stop, _, _ in text.concepts:
        if start < last and stop > first:
            for position in range(max(start, first), min(stop, last)):
                labels[position - first] = label
    return tuple(labels)


def _align_labels(reference: tuple[str | None, ...], hypothesis: tuple[str | None, ...]) -> str:
    """Labels are numbered as they come, which leaves few patterns to align."""
    numbers: dict[str | None, int] = {}
    numbered = (
        tuple([numbers.setdefault(label, len(numbers)) for label in side]) for side in (reference, hypothesis)
    )
    return _align_pattern(*numbered)


_align_pattern = lru_cache(maxsize=4096)(align)
