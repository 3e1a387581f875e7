"""Transcriber XML, with ESTER's entity events or PORTMEDIA's `SemDebut` and `SemFin`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.conventions import spoken_words
from hf_slu.corpora.formats.safe_xml import Element, place, read_xml
from hf_slu.corpora.formats.spans import EMPTY_CONCEPT, STRAY_CLOSER, UNCLOSED_CONCEPT, Span
from hf_slu.corpora.formats.transcript import Segment, Transcript
from hf_slu.corpora.items import OPERATOR, Repaired
from hf_slu.errors import SLUError, located

# Given the name of each speaker by id, in the file's order, gives the ids of the operators.
FindOperators = Callable[[dict[str, str]], set[str]]

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_SPOKEN_FORM = re.compile(r"\([^()]*:\)\s*(\S.*)")
_UNTRANSCRIBED = "not transcribed"
_CONCEPT = "concept"


def read_transcriber(path: Path, find_operators: FindOperators | None = None) -> tuple[Transcript, str]:
    """Give the transcript and the name of its audio. A dialogue with an operator keeps its turns whole."""
    root = read_xml(path)
    turns = list(root.iter("Turn"))
    if not turns and root.tag != "Trans":
        raise SLUError(f"{path}: not a Transcriber file: looked for Trans and Turn elements")
    speakers = list(root.iter("Speaker"))
    names = {speaker.get("id"): speaker.get("name", "") for speaker in speakers}
    operators = find_operators(names) if find_operators else set()
    # A local name such as "speaker#1" is someone else in each file.
    names |= {s.get("id"): f"{path.stem}/{s.get('name')}" for s in speakers if s.get("scope") == "local"}
    transcript = Transcript(language=root.get(_XML_LANG) or None)
    for number, turn in enumerate(turns):
        ids = turn.get("speaker", "").split()
        speaker = names.get(ids[0]) or f"{path.stem}/{ids[0]}" if ids else None
        origin = place(path, turn)
        with located(origin):
            start, end = (fields.seconds(turn.get(name), name) for name in ("startTime", "endTime"))
        first = len(transcript.words)
        whole = Segment(start, end, first, first, number, speaker, origin, _fault(turn, ids, operators))
        _TurnReader(transcript, path, [whole], cut_at_sync=find_operators is None).read(turn)
    return transcript, root.get("audio_filename", "")


def _fault(turn: Element, speakers: list[str], operators: set[str]) -> str | None:
    if any(section.get("type") == "nontrans" for section in turn.iterancestors("Section")):
        return _UNTRANSCRIBED
    if len(speakers) != 1:
        return "overlapping speech" if speakers else "no speaker"
    return OPERATOR if speakers[0] in operators else None


class _Mark(NamedTuple):
    """Where an event or a concept begins: at which word, in which of the turn's segments."""

    kind: str
    description: str
    value: str | None
    word: int
    segment: int
    origin: str


@dataclass
class _TurnReader:
    transcript: Transcript
    path: Path
    segments: list[Segment]
    cut_at_sync: bool
    # A span's place is kept from its opening, since that order tells which of two equal spans is outside.
    spans: dict[int, Span] = field(default_factory=dict)
    open_marks: dict[int, _Mark] = field(default_factory=dict)
    awaiting_word: dict[int, _Mark] = field(default_factory=dict)

    def read(self, turn: Element) -> None:
        fault = self.segments[0].fault
        self._add_words(turn.text)
        for order, element in enumerate(turn):
            origin = place(self.path, element)
            with located(origin):
                if element.tag == "Sync" and self.cut_at_sync:
                    self._cut(fields.seconds(element.get("time"), "time"), origin, fault)
                elif element.tag == "Event":
                    self._event(order, element, origin)
                elif element.tag in ("SemDebut", "SemFin"):
                    self._concept(order, element, origin)
            self._add_words(element.tail)
        self._end_open_marks()
        self.transcript.segments += self.segments
        self.transcript.spans += (self.spans[order] for order in sorted(self.spans))

    def _add_words(self, text: str | None) -> None:
        if words := spoken_words(text or ""):
            first = len(self.transcript.words)
            self.transcript.words += words
            self.segments[-1].stop = len(self.transcript.words)
            for order, mark in self.awaiting_word.items():
                self._apply(order, mark._replace(segment=len(self.segments) - 1), first + 1)
            self.awaiting_word.clear()

    def _cut(self, time: float, origin: str, fault: str | None) -> None:
        last = self.segments[-1]
        if time > last.start or last.stop > last.first:
            self.segments.append(
                Segment(time, last.end, last.stop, last.stop, last.turn, last.speaker, origin, fault)
            )
            last.end = time

    def _mark(self, kind: str, description: str, value: str | None, origin: str) -> _Mark:
        return _Mark(kind, description, value, len(self.transcript.words), len(self.segments) - 1, origin)

    def _concept(self, order: int, element: Element, origin: str) -> None:
        """Concepts are flat, so one that is still open ends at the next."""
        opening = element.tag == "SemDebut"
        closed = self._close(_CONCEPT, None)
        if closed == opening:
            self.transcript.notes.append(Repaired(UNCLOSED_CONCEPT if opening else STRAY_CLOSER, origin))
        if opening:
            self.open_marks[order] = self._mark(
                _CONCEPT, element.get("concept", ""), element.get("valeur"), origin
            )

    def _event(self, order: int, event: Element, origin: str) -> None:
        mark = self._mark(event.get("type", "noise"), event.get("desc", "").strip(), None, origin)
        extent = event.get("extent", "instantaneous")
        if extent == "begin":
            self.open_marks[order] = mark
        elif extent == "end":
            if not self._close(mark.kind, mark.description) and mark.kind == "entities":
                self.transcript.notes.append(Repaired(STRAY_CLOSER, origin))
        elif extent == "next" and mark.description not in ("nontrans", "conv"):
            self.awaiting_word[order] = mark
        elif extent == "previous":
            self._apply(order, mark._replace(word=max(self.segments[0].first, mark.word - 1)), mark.word)
        else:
            self._apply(order, mark, mark.word)

    def _close(self, kind: str, description: str | None) -> bool:
        for order, mark in reversed(self.open_marks.items()):
            if mark.kind == kind and description in (None, mark.description):
                self._apply(order, self.open_marks.pop(order), len(self.transcript.words))
                return True
        return False

    def _end_open_marks(self) -> None:
        for order, mark in self.awaiting_word.items():
            self._apply(order, mark, mark.word)
        for order, mark in self.open_marks.items():
            if mark.kind in ("entities", _CONCEPT):
                self.transcript.notes.append(Repaired(UNCLOSED_CONCEPT, mark.origin))
                self._apply(order, mark, self.segments[mark.segment].stop)
            elif mark.kind != "pronounce":
                self._apply(order, mark, len(self.transcript.words))

    def _apply(self, order: int, mark: _Mark, stop: int) -> None:
        """Act on a mark that covers the words up to `stop`."""
        if mark.kind in ("entities", _CONCEPT):
            if mark.description == "null":
                return
            if stop == mark.word or not mark.description.strip():
                self.transcript.notes.append(Repaired(EMPTY_CONCEPT, mark.origin))
            else:
                self.spans[order] = Span(fields.label(mark.description), mark.word, stop, mark.value or None)
        elif mark.description in ("nontrans", "conv"):
            self._exclude(mark, _UNTRANSCRIBED)
        elif mark.kind == "language" and stop - mark.word > 1:
            self._exclude(mark, "foreign language")
        elif mark.kind == "pronounce" and (form := _SPOKEN_FORM.fullmatch(mark.description)):
            for position in range(mark.word, stop):
                self.transcript.spoken[position] = spoken_words(form[1]) if position == mark.word else []

    def _exclude(self, mark: _Mark, reason: str) -> None:
        for segment in self.segments[mark.segment :]:
            segment.fault = segment.fault or reason
