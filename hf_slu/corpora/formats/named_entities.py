"""The `.ne` files of QUAERO and ETAPE, and how their entities are laid on a timed transcript."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, compress, pairwise
from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats.conventions import spoken_words
from hf_slu.corpora.formats.spans import EMPTY_CONCEPT, STRAY_CLOSER, UNCLOSED_CONCEPT, Span
from hf_slu.corpora.formats.transcript import Segment, Transcript
from hf_slu.corpora.formats.word_mapping import Match, counterparts, equal_words
from hf_slu.corpora.items import Note, Repaired
from hf_slu.corpora.text_files import read_text
from hf_slu.errors import located

_TAG = re.compile(r"<(/?)([A-Za-z][\w.-]*)(?:\s[^<>]*)?>")
_NOT_AN_ENTITY = "noisy-entities"
# The two files split words differently, so they are compared by runs of letters or digits, and by units.
_ATOM = re.compile(r"[^\W\d_]+|\d+|[%€$£°]")


class _Entities(NamedTuple):
    atoms: list[str]
    spans: list[tuple[Span, str]]  # Over `atoms`, each with its origin.
    notes: list[Note]


class _Atom(NamedTuple):
    text: str
    word: int
    offset: int


def add_entities(transcript: Transcript, path: Path) -> Transcript:
    """Give the transcript the entities of a `.ne` file, in place of its own.

    A word is split where an entity starts or ends inside it. A segment that the file lacks is skipped,
    since its entities are not known.
    """
    entities = _read_entities(path)
    by_segment = [list(_atoms_of(segment, transcript.words)) for segment in transcript.segments]
    with located(path):
        matches = equal_words(entities.atoms, [atom.text for atoms in by_segment for atom in atoms])
        covered = list(_covered(by_segment, matches))
        atoms = [atom for atoms in compress(by_segment, covered) for atom in atoms]
        texts = [atom.text for atom in atoms]
        if not all(covered):  # Again without those segments, which may have drawn words by chance.
            matches = equal_words(entities.atoms, texts)
        targets = counterparts(entities.atoms, texts, matches)
    spans, notes = [], [*entities.notes]
    for span, origin in entities.spans:
        if span.start == span.stop:
            notes.append(Repaired(EMPTY_CONCEPT, origin))
        elif (start := targets[span.start].start) < (stop := targets[span.stop - 1].stop):
            spans.append(span._replace(start=start, stop=stop))
        else:
            notes.append(Repaired("entity not in the transcript removed", origin))
    annotated = _split_words(replace(transcript, notes=notes), atoms, spans)
    for segment, is_covered in zip(annotated.segments, covered, strict=True):
        segment.fault = segment.fault or (None if is_covered else "words not in the .ne file")
    return annotated


def _atoms_of(segment: Segment, words: list[str]) -> Iterator[_Atom]:
    for position in range(segment.first, segment.stop):
        yield from (
            _Atom(found[0].casefold(), position, found.start()) for found in _ATOM.finditer(words[position])
        )


def _covered(by_segment: list[list[_Atom]], matches: list[Match]) -> Iterator[bool]:
    """Tell whether the annotation holds at least half of each segment."""
    matched = {position for _, position in matches}
    for first, stop in pairwise([0, *accumulate(map(len, by_segment))]):
        yield 2 * len(matched.intersection(range(first, stop))) >= stop - first


def _read_entities(path: Path) -> _Entities:
    atoms: list[str] = []
    spans: list[tuple[Span, str]] = []
    notes: list[Note] = []
    open_spans: dict[str, list[int]] = defaultdict(list)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        origin, first_span = f"{path}, line {number}", len(spans)
        pieces = _TAG.split(line)  # text, slash, label, text, ...
        atoms += _atoms(pieces[0])
        for slash, label, text in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            if label == _NOT_AN_ENTITY:
                pass
            elif not slash:
                open_spans[label].append(len(spans))
                spans.append((Span(label, len(atoms), -1), origin))
            elif open_spans[label]:
                _end(spans, open_spans[label].pop(), len(atoms))
            else:
                notes.append(Repaired(STRAY_CLOSER, origin))
            atoms += _atoms(text)
        for index in range(first_span, len(spans)):
            if spans[index][0].stop < 0:  # It ends with its line, unless a later line closes it.
                _end(spans, index, len(atoms))
    notes += (Repaired(UNCLOSED_CONCEPT, spans[index][1]) for left in open_spans.values() for index in left)
    return _Entities(atoms, spans, notes)


def _atoms(text: str) -> list[str]:
    return [atom.casefold() for atom in _ATOM.findall(" ".join(spoken_words(text)))]


def _end(spans: list[tuple[Span, str]], index: int, stop: int) -> None:
    span, origin = spans[index]
    spans[index] = span._replace(stop=stop), origin


def _split_words(transcript: Transcript, atoms: list[_Atom], spans: list[Span]) -> Transcript:
    """Turn spans over atoms into spans over words, splitting the words that an edge falls inside."""
    cuts = defaultdict(list)
    for edge in sorted({edge for span in spans for edge in (span.start, span.stop)} - {0, len(atoms)}):
        if atoms[edge - 1].word == atoms[edge].word and atoms[edge].word not in transcript.spoken:
            cuts[atoms[edge].word].append(atoms[edge].offset)
    pieces = [
        [word[start:stop] for start, stop in pairwise([0, *cuts.get(position, ()), len(word)])]
        for position, word in enumerate(transcript.words)
    ]
    moved = [0, *accumulate(map(len, pieces))]

    def word_of(atom: _Atom) -> int:
        return moved[atom.word] + sum(cut <= atom.offset for cut in cuts.get(atom.word, ()))

    return replace(
        transcript,
        words=[piece for word in pieces for piece in word],
        spoken={moved[position]: words for position, words in transcript.spoken.items()},
        segments=[replace(s, first=moved[s.first], stop=moved[s.stop]) for s in transcript.segments],
        spans=[s._replace(start=word_of(atoms[s.start]), stop=word_of(atoms[s.stop - 1]) + 1) for s in spans],
    )
