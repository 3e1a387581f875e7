"""Put each concept error of an utterance down to one cause, by laying both sides over their aligned words."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hf_slu.analysis.mistakes import Cause
from hf_slu.scoring.alignment import CORRECT, DELETION, INSERTION, Alignment
from hf_slu.scoring.fillers import Filler
from hf_slu.text.tagged import TaggedText


class Span(NamedTuple):
    """A concept, over the `steps` of the word alignment. `filler` is what CVER compares."""

    position: int
    filler: Filler
    words: tuple[str, ...]
    steps: range

    @property
    def label(self) -> str:
        return self.filler[0]


class Side:
    """One text's concepts. `skipped` is the operation that reads no word of this text."""

    def __init__(self, text: TaggedText, fillers: Sequence[Filler], words: Alignment, skipped: str) -> None:
        self.step_of_word = [step for step, operation in enumerate(words) if operation != skipped]
        self.spans = [
            Span(
                position,
                filler,
                text.words[start:stop],
                range(self.step_of_word[start], self.step_of_word[stop - 1] + 1),
            )
            for position, ((_, start, stop, _, _), filler) in enumerate(
                zip(text.concepts, fillers, strict=True)
            )
        ]
        self._at_step: list[list[Span]] = [[] for _ in words]
        for span in self.spans:
            for step in span.steps:
                self._at_step[step].append(span)

    def over(self, steps: range) -> Iterator[Span]:
        for step in steps:
            yield from (span for span in self._at_step[step] if step in (steps.start, span.steps.start))

    def holds_a_neighbour(self, holder: Span, span: Span) -> bool:
        """Whether `holder`, of the other side, covers a whole concept of this side that is beside `span`."""
        return any(
            _covers(holder, other) and not _shared(other.steps, span.steps)
            for other in self.over(holder.steps)
        )

    def wrong(self, correct: Sequence[bool], other: "Side") -> list[Span]:
        """Of equal concepts, the scorer may blame any. Blame those that the other side lacks there."""
        wrong = [span for span, is_right in zip(self.spans, correct, strict=True) if not is_right]
        owed = Counter(span.filler for span in wrong)
        equal = [span for span in self.spans if span.filler in owed]
        if len(equal) == len(wrong):
            return wrong
        blamed = []
        for span in sorted(equal, key=lambda s: any(o.filler == s.filler for o in other.over(s.steps))):
            if owed[span.filler]:
                owed[span.filler] -= 1
                blamed.append(span)
        return sorted(blamed)


@dataclass(frozen=True)
class Diagnosis:
    """`stray_closers` counts the hypothesis's words before each closer that had no opener."""

    said: Side
    heard: Side
    words: Alignment
    stray_closers: Collection[int] = ()
    star: bool = False

    def errors(self, concepts: Alignment) -> Iterator[tuple[Cause, Span | None, Span | None]]:
        """Give as many errors as the concepts' alignment has: a cause, what was said, what was found."""
        surplus = {s.position: s for s in self.heard.wrong(concepts.correct_in_hypothesis(), self.said)}
        accounted_for = set()
        for expected in self.said.wrong(concepts.correct_in_reference(), self.heard):
            found = _closest(expected, self._rivals(expected, surplus))
            cause = self._why_missed(expected, found)
            if found and cause.family == "words" and self._stands_for_another(found, expected):
                found = None
            if found:
                accounted_for.add(found.position)
            yield cause, expected, found
        # The scorer pairs wrong concepts wherever they are. The insertions are those in no other's place.
        unpaired_first = sorted(surplus.values(), key=lambda span: span.position in accounted_for)
        for found in unpaired_first[: concepts.count(INSERTION)]:
            yield self._why_inserted(found), None, found

    def _rivals(self, expected: Span, wrong: Collection[int]) -> list[Span]:
        """Give the concepts found over `expected`, but for those that stand for one around or inside it."""
        relatives = {span.label for span in self.said.over(expected.steps) if span != expected}
        return [
            span
            for span in self.heard.over(expected.steps)
            if span.label not in relatives or (span.label == expected.label and span.position in wrong)
        ]

    def _stands_for_another(self, found: Span, expected: Span) -> bool:
        """Garbled words may align one concept with several, though it is confused with none."""
        return found.label != expected.label and found.label in (s.label for s in self.said.over(found.steps))

    def _why_missed(self, expected: Span, found: Span | None) -> Cause:
        if found and found.label == expected.label and found.words == expected.words:
            return Cause.SHIFTED if found.filler == expected.filler else Cause.WRONG_VALUE
        if not self._is_all(CORRECT, expected):
            is_hidden = self.star and (not found or _is_part(found, expected) or _is_part(expected, found))
            if is_hidden:
                return Cause.UNDER_A_STAR
            return Cause.UNHEARD if self._is_all(DELETION, expected) else Cause.MISHEARD
        if found is None:
            return Cause.NO_OPENER if self._has_stray_closer(expected) else Cause.UNTAGGED
        if found.label == expected.label and not self._is_all(CORRECT, found):
            return Cause.UNDER_A_STAR if self.star else Cause.MISHEARD
        if _covers(found, expected) and self.said.holds_a_neighbour(found, expected):
            return Cause.ABSORBED
        if found.label != expected.label:
            return Cause.WRONG_LABEL
        return Cause.SPLIT if self.heard.holds_a_neighbour(expected, found) else Cause.SHIFTED

    def _why_inserted(self, found: Span) -> Cause:
        if not self._is_all(CORRECT, found):
            return Cause.UNDER_A_STAR if self.star else Cause.MISHEARD
        relatives = {span.label for span in self.heard.over(found.steps) if span != found}
        hosts = [span for span in self.said.over(found.steps) if span.label not in relatives]
        if any(span.filler == found.filler and span.steps == found.steps for span in hosts):
            return Cause.SHIFTED  # Nested the other way round.
        return Cause.SPLIT if hosts else Cause.NEEDLESS

    def _is_all(self, operation: str, span: Span) -> bool:
        return self.words.count(operation, span.steps.start, span.steps.stop) == len(span.steps)

    def _has_stray_closer(self, expected: Span) -> bool:
        return any(
            self.heard.step_of_word[words - 1] in expected.steps for words in self.stray_closers if words
        )


def _closest(expected: Span, rivals: Sequence[Span]) -> Span | None:
    def likeness(span: Span) -> tuple[bool, float]:
        shared = _shared(span.steps, expected.steps)
        return span.label == expected.label, shared / (len(span.steps) + len(expected.steps) - shared)

    return max(rivals, key=likeness, default=None)


def _shared(first: range, second: range) -> int:
    return max(0, min(first.stop, second.stop) - max(first.start, second.start))


def _covers(outer: Span, inner: Span) -> bool:
    return _shared(outer.steps, inner.steps) == len(inner.steps)


def _is_part(part: Span, whole: Span) -> bool:
    size = len(part.words)
    return part.label == whole.label and part.words in (whole.words[:size], whole.words[-size:])
