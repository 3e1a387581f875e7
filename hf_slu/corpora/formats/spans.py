"""Labelled spans of words, which is how most corpora give their concepts."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from hf_slu.text.tagged import Concept, TaggedText

EMPTY_CONCEPT = "concept with no word removed"
UNCLOSED_CONCEPT = "unclosed concept ended"
STRAY_CLOSER = "closing mark with no concept removed"

_ANGLE_QUOTES = str.maketrans("<>", "\u2039\u203a")


class Span(NamedTuple):
    label: str
    start: int
    stop: int
    value: str | None = None


def tag(words: Sequence[str], spans: Iterable[Span]) -> TaggedText:
    """Nest `spans` over `words`. The first of equal spans is outside; one that crosses another is clipped."""
    in_order = sorted(spans, key=lambda span: (span.start, -span.stop))
    return TaggedText.nested(
        words, (Concept(label, start, stop, None, value) for label, start, stop, value in in_order)
    )


def plain_word(word: str) -> str:
    """Keep a word that holds angle brackets from reading as a tag."""
    return word.translate(_ANGLE_QUOTES)


def tag_characters(text: str, spans: Sequence[Span]) -> TaggedText:
    """Like `tag`, for spans that count characters. A word is split where a span starts or ends inside it."""
    edges = sorted({0, len(text)}.union(*((span.start, span.stop) for span in spans)))
    words: list[str] = []
    position = {0: 0}
    for start, stop in pairwise(edges):
        words += plain_word(text[start:stop]).split()
        position[stop] = len(words)
    return tag(words, (span._replace(start=position[span.start], stop=position[span.stop]) for span in spans))
