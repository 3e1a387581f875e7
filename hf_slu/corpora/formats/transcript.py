"""The words of a whole recording, with the segments and concepts over them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.formats.spans import Span, tag
from hf_slu.corpora.items import NO_AUDIO, OPERATOR, Item, Note, Repaired, Skipped
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import located


@dataclass(slots=True)
class Segment:
    """`words[first:stop]`, said from `start` to `end`. `fault` is the reason to skip it."""

    start: float
    end: float
    first: int
    stop: int
    turn: int
    speaker: str | None
    origin: str
    fault: str | None = None


@dataclass(slots=True)
class Transcript:
    """`spoken` gives what was said for the written words that the transcriber glossed."""

    words: list[str] = field(default_factory=list)
    spoken: dict[int, list[str]] = field(default_factory=dict)
    segments: list[Segment] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    language: str | None = None

    def utterances(self, name: str, recording: Path | None, channel: int | None = None) -> Iterator[Item]:
        """Yield each segment. Those of one turn that a concept runs across are joined."""
        yield from self.notes
        spans_from = defaultdict(list)
        for span in self.spans:
            spans_from[span.start].append(span)
        prompt = None
        running: list[Span] = []
        for number, segment in self._joined_segments():
            positions = range(segment.first, segment.stop)
            running = [span for span in running if span.stop > segment.first]
            running += (span for position in positions for span in spans_from.get(position, ()))
            if segment.fault == OPERATOR:
                prompt = " ".join(self.words[segment.first : segment.stop]) or prompt
            if segment.fault or recording is None:
                yield Skipped(segment.fault or NO_AUDIO, segment.origin)
                continue
            if any(span.start < segment.first or span.stop > segment.stop for span in running):
                yield Repaired("concept cut at the edge of its utterance", segment.origin)
            with located(segment.origin):
                text = tag(self.words[segment.first : segment.stop], (_within(s, segment) for s in running))
            yield Utterance(
                id=f"{name}_{number:04d}",
                audio=AudioSource(recording, segment.start, segment.end, channel),
                text=text.reword(self.spoken.get(at, [self.words[at]]) for at in positions),
                speaker=segment.speaker,
                language=self.language,
                extra={"prompt": prompt, "conversation": name},
                origin=segment.origin,
            )

    def _joined_segments(self) -> list[tuple[int, Segment]]:
        inside_concept = {position for span in self.spans for position in range(span.start + 1, span.stop)}
        joined: list[tuple[int, Segment]] = []
        for number, segment in enumerate(self.segments, 1):
            last = joined[-1][1] if joined else None
            same_turn = last and last.turn == segment.turn and not (last.fault or segment.fault)
            if last and same_turn and segment.first in inside_concept:
                last.end, last.stop = segment.end, segment.stop
            else:
                joined.append((number, replace(segment)))
        return joined


def _within(span: Span, segment: Segment) -> Span:
    start = max(span.start, segment.first)
    stop = min(span.stop, segment.stop)
    return span._replace(start=start - segment.first, stop=stop - segment.first)
