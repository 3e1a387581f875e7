"""Tagged text, the one notation: `a <size> twelve ounce </size> latte`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import NamedTuple

from hf_slu.errors import SLUError

CLOSER = ">"
STAR = "*"
MAX_DEPTH = 32

_LABEL = r"[^\s<>/][^\s<>]*"
_FLAT_CONCEPT = re.compile(rf"<({_LABEL}+)>([^<>]*+)(?:</\1>|>)")
_TOKEN = re.compile(r"[^\s<>]+|<[^\s<>]+>|[<>]")
_new = tuple.__new__  # Builds a named tuple in a third of its constructor's time.


class Concept(NamedTuple):
    """A label over `words[start:stop]`. `parent` is the index of the enclosing concept."""

    label: str
    start: int
    stop: int
    parent: int | None = None
    value: str | None = None


@dataclass(frozen=True, slots=True)
class TaggedText:
    """Words, and the concepts over them in opening order. Every concept has at least one word.

    `stray_closers` counts the words before each closer that `repair` dropped, for error analysis.
    """

    words: tuple[str, ...] = ()
    concepts: tuple[Concept, ...] = ()
    stray_closers: tuple[int, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def parse(cls, text: str, values: Sequence[str | None] = ()) -> TaggedText:
        """Read a reference, which must be well formed. `values` go to its tags, in opening order."""
        if flat := _read_flat(text, values):
            return flat
        words, tags, _ = _read(_TOKEN.findall(text), values, MAX_DEPTH, _refuse)
        for tag in tags:
            if tag.stop is None:
                _refuse(f"<{tag.label}> is never closed")
            if tag.stop == tag.start:
                _refuse(f"<{tag.label}> holds no word")
        return cls.nested(words, _closed(tags, len(words)))

    @classmethod
    def repair(cls, text: str, values: Sequence[str | None] = (), max_depth: int = MAX_DEPTH) -> TaggedText:
        """Read a hypothesis, however malformed.

        A concept that is never closed ends where the next one opens, or else with its parent or the text.
        A closer with nothing to close is dropped, and so is a concept with no word.
        """
        if flat := _read_flat(text, values):
            return flat
        words, tags, strays = _read(_TOKEN.findall(text), values, max_depth, lambda fault: None)
        return replace(cls.nested(words, _closed(tags, len(words))), stray_closers=tuple(strays))

    @classmethod
    def nested(cls, words: Sequence[str], concepts: Iterable[Concept]) -> TaggedText:
        """Find the parents of concepts in opening order. An empty one goes; one that crosses is clipped."""
        kept: list[Concept] = []
        enclosing: list[int] = []
        for label, start, stop, _, value in concepts:
            if start == stop:
                continue
            while enclosing and kept[enclosing[-1]].stop <= start:
                enclosing.pop()
            if len(enclosing) == MAX_DEPTH:
                raise SLUError(f"concepts are nested more than {MAX_DEPTH} deep")
            parent = enclosing[-1] if enclosing else None
            enclosing.append(len(kept))
            stop = stop if parent is None else min(stop, kept[parent].stop)
            kept.append(_new(Concept, (label, start, stop, parent, value)))
        return cls(tuple(words), tuple(kept))

    @property
    def transcript(self) -> str:
        return " ".join(self.words)

    def words_of(self, concept: Concept) -> str:
        return " ".join(self.words[concept.start : concept.stop])

    def tokens(self, shared_closer: bool = False) -> Iterator[str]:
        """Yield words and tags in reading order."""
        enclosing: list[int] = []
        upcoming = 0
        for position, word in enumerate(self.words):
            while upcoming < len(self.concepts) and self.concepts[upcoming].start == position:
                yield opener(self.concepts[upcoming].label)
                enclosing.append(upcoming)
                upcoming += 1
            yield word
            while enclosing and self.concepts[enclosing[-1]].stop == position + 1:
                label = self.concepts[enclosing.pop()].label
                yield CLOSER if shared_closer else f"</{label}>"

    def relabel(self, labels: Iterable[str | None]) -> TaggedText:
        """Give each concept its new label. `None` removes the concept and keeps what is inside it."""
        pairs = zip(self.concepts, labels, strict=True)
        return self.nested(
            self.words, (Concept(label, *old[1:]) for old, label in pairs if label is not None)
        )

    def revalue(self, values: Iterable[str | None]) -> TaggedText:
        """Give each concept its new value."""
        pairs = zip(self.concepts, values, strict=True)
        return TaggedText(
            self.words, tuple(old._replace(value=value) for old, value in pairs), self.stray_closers
        )

    def reword(self, replacements: Iterable[Sequence[str]]) -> TaggedText:
        """Put any number of words in place of each word. A concept left with none is removed."""
        replacements = list(replacements)
        if len(replacements) != len(self.words):
            raise ValueError(f"{len(replacements)} replacements for {len(self.words)} words")
        words = tuple(chain.from_iterable(replacements))
        if not self.concepts or (len(words) == len(self.words) and all(replacements)):
            return TaggedText(words, self.concepts)
        offsets = [0, *accumulate(map(len, replacements))]
        moved = [
            _new(Concept, (label, offsets[start], offsets[stop], parent, value))
            for label, start, stop, parent, value in self.concepts
            if offsets[start] < offsets[stop]
        ]
        if len(moved) == len(self.concepts):
            return TaggedText(words, tuple(moved))
        return self.nested(words, moved)

    def __str__(self) -> str:
        return " ".join(self.tokens())


def opener(label: str) -> str:
    return f"<{label}>"


def is_label(name: str) -> bool:
    return re.fullmatch(_LABEL, name) is not None


@dataclass(slots=True)
class _Tag:
    label: str
    start: int
    value: str | None
    stop: int | None = None


def _refuse(fault: str) -> None:
    raise SLUError(f"malformed tagged text: {fault}")


def _read_flat(text: str, values: Sequence[str | None]) -> TaggedText | None:
    """Read the usual text, well formed and not nested, several times faster. Give `None` for any other."""
    pieces = _FLAT_CONCEPT.split(text)  # outside, label, inside, outside, ...
    outside = "".join(pieces[::3])
    if "<" in outside or ">" in outside:
        return None
    words = pieces[0].split()
    concepts: list[Concept] = []
    for index in range(1, len(pieces), 3):
        start = len(words)
        words += pieces[index + 1].split()
        if len(words) == start:
            return None
        value = values[len(concepts)] if values and len(concepts) < len(values) else None
        concepts.append(_new(Concept, (pieces[index], start, len(words), None, value)))
        words += pieces[index + 2].split()
    return TaggedText(tuple(words), tuple(concepts))


def _read(
    tokens: Iterable[str], values: Sequence[str | None], max_depth: int, report: Callable[[str], None]
) -> tuple[list[str], list[_Tag], list[int]]:
    """Match closers to openers. A tag that no closer matches has no `stop`."""
    words: list[str] = []
    tags: list[_Tag] = []
    enclosing: list[_Tag] = []
    strays: list[int] = []
    for token in tokens:
        if token[0] not in "<>":
            words.append(token)
        elif token in ("<", "</>"):
            report(f"a stray {token!r} follows word {len(words)}; a tag is <label>, with no space inside")
        elif token == CLOSER or token[1] == "/":
            label = token[2:-1]
            if label and enclosing and enclosing[-1].label != label:
                report(f"{token} comes while <{enclosing[-1].label}> is open")
                if all(tag.label != label for tag in enclosing):
                    strays.append(len(words))
                    continue
                while enclosing[-1].label != label:
                    if enclosing.pop() is tags[-1]:  # No later tag ends it, so its parent does.
                        tags[-1].stop = len(words)
            if enclosing:
                enclosing.pop().stop = len(words)
            else:
                report(f"{token} closes nothing")
                strays.append(len(words))
        else:
            if len(enclosing) == max_depth:
                report(f"tags are nested more than {max_depth} deep")
                enclosing.pop()
            value = values[len(tags)] if len(tags) < len(values) else None
            tags.append(_Tag(token[1:-1], len(words), value))
            enclosing.append(tags[-1])
    return words, tags, strays


def _closed(tags: Sequence[_Tag], length: int) -> Iterator[Concept]:
    """A tag with no closer ends where the next one opens, or else with the text."""
    for following, tag in enumerate(tags, 1):
        next_start = tags[following].start if following < len(tags) else length
        yield Concept(tag.label, tag.start, next_start if tag.stop is None else tag.stop, None, tag.value)
