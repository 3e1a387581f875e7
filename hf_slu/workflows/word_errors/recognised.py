"""Another recogniser's output, as a CTM file or a manifest: read, judged, and written with new scores."""

import math
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hf_slu.audio.reading import AudioSource
from hf_slu.confidence.judging import right_words
from hf_slu.corpora.formats.stm import channel_number
from hf_slu.corpora.manifest import write_manifest
from hf_slu.corpora.nist import Segment, read_ctm, read_stm, read_trn
from hf_slu.corpora.records import COLUMNS, to_utterances
from hf_slu.corpora.source import Source, audio_stem, fold
from hf_slu.corpora.tables import TABLE_SUFFIXES, Row, read_table
from hf_slu.corpora.text_files import read_text
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike, atomic_path, suffix_of
from hf_slu.scoring.networks import Markup
from hf_slu.scoring.transcripts import align_transcripts
from hf_slu.tagger.syntax import syntax_of
from hf_slu.text.normalization import normalize, normalize_word
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.score.nist import has_tags, pair_ctm
from hf_slu.workflows.score.rows import Rows, pair_rows, read_rows

Verdicts = list[bool | None]
"""Whether each word is right; `None` where the reference does not say."""


class SpeakerTrack(NamedTuple):
    """One speaker's side of a recording, or one row. `origin` names it in messages."""

    origin: str
    audio: AudioSource | None


@dataclass(frozen=True, slots=True)
class Word:
    """Times are in seconds from the start of the audio file. A missing confidence is NaN."""

    track: SpeakerTrack
    text: str
    start: float
    end: float
    confidence: float
    syntax: Mapping[str, str] = field(default_factory=dict)


class CtmFile:
    def __init__(self, path: Path, audio: PathLike | None, with_audio: bool) -> None:
        self.path, self._lines = path, read_ctm(path)
        source = Source(path, None if audio is None else Path(audio))
        self._from_zero = any(line.channel == "0" for line in self._lines)

        @cache
        def track(file: str, channel: str) -> SpeakerTrack:
            recording = source.recording(file, path) if with_audio else None
            sound = (
                AudioSource(recording, channel=channel_number(channel, self._from_zero))
                if recording
                else None
            )
            return SpeakerTrack(f"{path}, file {file!r}, channel {channel!r}", sound)

        self._timed = [line for line in self._lines if line.start is not None]
        self.words = [
            Word(track(file, channel), text, start or 0, (start or 0) + seconds, _known(confidence))
            for file, channel, start, seconds, text, confidence in self._timed
        ]

    def verdicts(self, reference: PathLike, split: str, language: str | None) -> Verdicts:
        if suffix_of(reference) == ".stm":
            return self._by_sclite(read_stm(reference))
        if suffix_of(reference) == ".trn":
            channels = {line.file.lower(): line.channel for line in self._timed}
            return self._by_sclite(
                [
                    Segment(name, channels[name.lower()], "", 0, math.inf, text, origin)
                    for name, text, origin in read_trn(reference)
                    if name.lower() in channels
                ]
            )
        return self._by_rows(read_rows(reference, split, read_audio=True).utterances, language)

    def _by_sclite(self, segments: list[Segment]) -> Verdicts:
        if has_tags(segments):
            segments = [replace(each, text=TaggedText.repair(each.text).transcript) for each in segments]
        # Each word's number goes through the alignment where its confidence would.
        numbers = iter(range(len(self._timed)))
        lines = [
            line if line.start is None else line._replace(confidence=next(numbers)) for line in self._lines
        ]
        verdicts: Verdicts = [None] * len(self._timed)
        for path in align_transcripts(pair_ctm(segments, lines, self.path)[0], Markup()):
            for number, right in zip(
                path.confidences or (), path.operations.correct_in_hypothesis(), strict=True
            ):
                if number is not None:
                    verdicts[int(number)] = right
        return verdicts

    def _by_rows(self, rows: Sequence[Utterance], language: str | None) -> Verdicts:
        """A row has the words of the file that its id or its audio names, within its times and channel."""
        middles = [line.middle for line in self._timed]
        numbers_of = defaultdict(list)
        for number in sorted(range(len(middles)), key=middles.__getitem__):
            numbers_of[fold(audio_stem(self._timed[number].file))].append(number)
        verdicts: Verdicts = [None] * len(self.words)
        unmatched = dict(numbers_of)
        for row in rows:
            name, part = fold(audio_stem(row.id)), AudioSource(b"")
            if row.audio and isinstance(row.audio.file, Path) and fold(row.audio.file.stem) in numbers_of:
                name = fold(row.audio.file.stem)
                part = row.audio
            unmatched.pop(name, None)
            numbers = numbers_of.get(name, [])
            times = (part.start or 0, part.end or math.inf)
            first, last = (bisect_left(numbers, time, key=middles.__getitem__) for time in times)
            own = [
                number
                for number in numbers[first:last]
                if part.channel in (None, channel_number(self._timed[number].channel, self._from_zero))
            ]
            for number, right in zip(own, _judged(row, [self.words[n] for n in own], language), strict=True):
                verdicts[number] = right
        for first, *_ in unmatched.values():
            raise SLUError(
                f"{self.path}: no id or audio of the reference is named {self._timed[first].file!r}"
            )
        return verdicts

    def write(self, output: Path, scores: Sequence[float]) -> None:
        """Keep comments, alternations and further columns."""
        parsed, remaining, lines = iter(self._lines), iter(scores), []
        for line in read_text(self.path).rstrip("\n").split("\n"):
            cells = line.split()
            if cells and not cells[0].startswith(";;") and next(parsed).start is not None:
                line = " ".join([*cells[:5], f"{next(remaining):.4f}", *cells[6:]])
            lines.append(f"{line}\n")
        with atomic_path(output) as draft:
            draft.write_text("".join(lines), encoding="utf-8")


class ManifestFile:
    """Rows as `predict` writes them: `words` has each word's `text`, `start`, `end` and maybe `score`."""

    def __init__(self, path: Path) -> None:
        self._rows = list(read_table(path, (*COLUMNS, "words")))
        copies = (Row(dict(fields), origin) for fields, origin in self._rows)
        self._utterances = to_utterances(copies, path.absolute().parent, hypotheses=True)
        self._words_of = []
        for row in self._utterances:
            with located(row.origin):
                self._words_of.append(list(_words_in(row)))
        self.words = [word for words in self._words_of for word in words]

    def verdicts(self, reference: PathLike, split: str, language: str | None) -> Verdicts:
        if suffix_of(reference) == ".stm":
            raise SLUError(
                "an .stm reference goes with a .ctm file; for a manifest, give a manifest or a .trn"
            )
        references = read_rows(reference, split)
        paired = zip(references.utterances, pair_rows(references, Rows(self._utterances)), strict=True)
        said = {heard.id: row for row, heard in paired if heard}
        return [
            verdict
            for row, words in zip(self._utterances, self._words_of, strict=True)
            for verdict in _judged(said[row.id], words, language or row.language)
        ]

    def write(self, output: Path, scores: Sequence[float]) -> None:
        remaining = iter(scores)

        def rescored(fields: dict[str, Any], row: Utterance) -> dict[str, Any]:
            words = [word | {"score": round(next(remaining), 4)} for word in row.extra["words"]]
            return fields | {"id": row.id, "words": words} | ({"audio": row.audio.file} if row.audio else {})

        write_manifest(output, map(rescored, (row.fields for row in self._rows), self._utterances))


def read_recognised(path: PathLike, audio: PathLike | None, with_audio: bool) -> CtmFile | ManifestFile:
    if suffix_of(path) == ".ctm":
        return CtmFile(Path(path), audio, with_audio)
    if suffix_of(path) not in TABLE_SUFFIXES:
        raise SLUError(f"{path}: the recognised words must be a .ctm file, or a manifest with `words`")
    if audio is not None:
        raise SLUError("--audio is for a .ctm file; a manifest's rows name their own audio")
    return ManifestFile(Path(path))


def _words_in(row: Utterance) -> Iterator[Word]:
    try:
        entries = row.extra["words"]
        texts = [unicodedata.normalize("NFC", entry["text"].strip()) for entry in entries]
        times = [(float(entry["start"]), float(entry["end"])) for entry in entries]
        scores = [_known(entry.get("score")) for entry in entries]
        channels = [int(entry["channel"]) if "channel" in entry else None for entry in entries]
    except (LookupError, TypeError, ValueError, AttributeError):
        raise SLUError(
            'the row needs `text`, and `words` such as [{"text": "hi", "start": 0.2, "end": 0.5}]'
        ) from None
    syntax = syntax_of(row.extra, texts)
    for index, channel in enumerate(channels):
        audio = row.audio if channel is None or not row.audio else replace(row.audio, channel=channel)
        tags = {name: cells[index] for name, cells in syntax.items() if name != "lemmas"}
        yield Word(SpeakerTrack(row.origin, audio), texts[index], *times[index], scores[index], tags)


def _known(confidence: float | None) -> float:
    return math.nan if confidence is None else float(confidence)


def _judged(row: Utterance, words: Sequence[Word], language: str | None) -> Verdicts:
    """Compare as `score` compares manifests. "21" is right if all its spoken words are."""
    if row.text is None:
        raise SLUError(f"{row.origin}: the reference has no `text`")
    language = language or row.language
    spoken = [normalize_word(word.text, language) for word in words]
    right = iter(
        right_words(normalize(row.text, language).words, [each for parts in spoken for each in parts])
    )
    return [all(list(islice(right, len(parts)))) if parts else None for parts in spoken]
