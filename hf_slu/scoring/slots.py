"""Concepts of both sides laid on one axis, so that their boundaries compare even when the words differ."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, filterfalse
from operator import attrgetter
from typing import NamedTuple

from hf_slu.scoring.alignment import DELETION, INSERTION, SUBSTITUTION, align
from hf_slu.text.tagged import TaggedText

_ERROR_RUN = re.compile("[SDI]{2,}")
_UNEVEN_ERRORS = re.compile("[DI]S|S[DI]")
_START = attrgetter("start")

_Span = tuple[str, int, int, int | None]  # A concept's label, start, stop and parent.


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


class Placement(NamedTuple):
    """Each side's slots, in opening order, but for those `agreed`: flat ones that both sides have."""

    references: tuple[Slot, ...]
    hypotheses: tuple[Slot, ...]
    agreed: int


def place(reference: TaggedText, hypothesis: TaggedText, words: str) -> Placement:
    """`words` is the alignment of the two sides' words.

    The axis counts the words that are paired, so a word inserted or deleted at a boundary does not move it.
    """
    if DELETION not in words and INSERTION not in words:
        said = _spans(reference, "", DELETION)
        heard = _spans(hypothesis, "", INSERTION)
    elif "".join(reference.words) == "".join(hypothesis.words):  # Only spaces differ.
        said = _character_spans(reference)
        heard = _character_spans(hypothesis)
    else:
        if _UNEVEN_ERRORS.search(words):
            words = _ERROR_RUN.sub(lambda run: _paired_by_label(run, reference, hypothesis), words)
        said = _spans(reference, words.replace(INSERTION, ""), DELETION)
        heard = _spans(hypothesis, words.replace(DELETION, ""), INSERTION)
    for _, _, _, parent in said + heard:
        if parent is not None:
            return Placement(_slots(said), _slots(heard), 0)
    # A flat slot that both sides have overlaps no other, so it has no bearing on how those pair.
    agreed = {span for span in said if span[1] < span[2]}.intersection(heard)
    if len(agreed) == len(said) == len(heard):
        return Placement((), (), len(agreed))
    return Placement(
        _slots(filterfalse(agreed.__contains__, said)),
        _slots(filterfalse(agreed.__contains__, heard)),
        len(agreed),
    )


def _spans(text: TaggedText, operations: str, unpaired: str) -> list[_Span]:
    """`operations` has one for each word of `text`."""
    count = operations.count
    return [
        (label, start - count(unpaired, 0, start), stop - count(unpaired, 0, stop), parent)
        for label, start, stop, parent, _ in text.concepts
    ]


def _character_spans(text: TaggedText) -> list[_Span]:
    offsets = [0, *accumulate(map(len, text.words))]
    return [(label, offsets[start], offsets[stop], parent) for label, start, stop, parent, _ in text.concepts]


def _slots(spans: Iterable[_Span]) -> tuple[Slot, ...]:
    slots: list[Slot] = []
    for label, start, stop, parent in spans:
        slots.append(Slot(label, start, stop, 0 if parent is None else slots[parent].depth + 1))
    return tuple(slots)


def _paired_by_label(run: re.Match[str], reference: TaggedText, hypothesis: TaggedText) -> str:
    """Where two wrong words stand for three, any may be the odd one out: pair those under the same label."""
    operations = run[0]
    if operations.count(SUBSTITUTION) in (0, len(operations)):
        return operations
    return _align_labels(_labels_in(run, reference, INSERTION), _labels_in(run, hypothesis, DELETION))


def _labels_in(run: re.Match[str], text: TaggedText, skipping: str) -> tuple[str | None, ...]:
    """Give the innermost label of each word that `text` has in the run."""
    first, last = (end - run.string.count(skipping, 0, end) for end in run.span())
    labels: list[str | None] = []
    for position in range(first, last):
        # The last concept to have opened holds the word, or else one of those around it does, or none.
        opened = bisect_right(text.concepts, position, key=_START)
        index = opened - 1 if opened else None
        while index is not None and text.concepts[index].stop <= position:
            index = text.concepts[index].parent
        labels.append(None if index is None else text.concepts[index].label)
    return tuple(labels)


def _align_labels(reference: tuple[str | None, ...], hypothesis: tuple[str | None, ...]) -> str:
    """Labels are numbered as they come, which leaves few patterns to align."""
    numbers: dict[str | None, int] = {}
    numbered = (
        tuple([numbers.setdefault(label, len(numbers)) for label in side]) for side in (reference, hypothesis)
    )
    return _align_pattern(*numbered)


_align_pattern = lru_cache(maxsize=4096)(align)
