"""The first pass: read all annotations, so that a mistake in them is found before any audio is cut."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.catalog import Corpus
from hf_slu.corpora.items import NO_AUDIO, NO_WORDS, Note, Skipped
from hf_slu.corpora.source import Source
from hf_slu.corpora.splits import in_order, split_name
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.progress import track
from hf_slu.text.languages import without_region

# A shard is one core's job, so even a small corpus should make several.
_SHARD_CLIPS = 500
_SHARD_SOURCE_BYTES = 64 * 2**20
_SHARD_TEXT_ROWS = 100_000

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class Row(NamedTuple):
    """An utterance in few bytes, since a whole corpus of them waits for its audio."""

    id: str
    audio: AudioSource | None
    text: str | None
    labels: tuple[str, ...]
    values: tuple[str | None, ...]
    intent: str | None
    speaker: str | None
    language: str | None
    prompt: str | None
    conversation: str | None
    origin: str

    @property
    def recording(self) -> Path | None:
        return self.audio.file if self.audio and isinstance(self.audio.file, Path) else None


@dataclass(slots=True)
class Split:
    rows: dict[str, Row] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def shards(self) -> Iterator[list[Row]]:
        """Divide the rows so that those of one recording are together, in one shard."""
        by_recording = defaultdict(list)
        for row in self.rows.values():
            by_recording[row.recording].append(row)
        text_rows = by_recording.pop(None, [])
        for first in range(0, len(text_rows), _SHARD_TEXT_ROWS):
            yield text_rows[first : first + _SHARD_TEXT_ROWS]
        shard: list[Row] = []
        size = 0
        for recording, rows in by_recording.items():
            shard += rows
            size += recording.stat().st_size if recording and recording.exists() else 0
            if len(shard) >= _SHARD_CLIPS or size >= _SHARD_SOURCE_BYTES:
                yield shard
                shard, size = [], 0
        if shard:
            yield shard


def plan(corpus: Corpus, source: Source) -> dict[str, Split]:
    for option in ("themes", "text_column"):
        if getattr(source, option) and option != corpus.option:
            raise SLUError(f"--{option.replace('_', '-')} does not apply to {corpus.name}")
    splits: dict[str, Split] = defaultdict(Split)
    for part in track(corpus.read(source), "Reading annotations"):
        split = splits[split_name(source.split or part.split)]
        for item in part.items:
            if isinstance(item, Note):
                split.notes.append(item)
            elif item.text is not None and not any(map(str.isalnum, item.text.transcript)):
                split.notes.append(Skipped(NO_WORDS, item.origin))
            elif earlier := split.rows.get(item.id):
                raise SLUError(f"{item.origin}: the id {item.id!r} was already used at {earlier.origin}")
            else:
                split.rows[item.id] = _row(item, source.language or item.language or corpus.language)
    if not any(split.rows for split in splits.values()):
        raise nothing_usable(source, (note for split in splits.values() for note in split.notes))
    return {name: splits[name] for name in in_order(splits)}


def nothing_usable(source: Source, notes: Iterable[Note]) -> SLUError:
    origins = defaultdict(list)
    for note in notes:
        if isinstance(note, Skipped):
            origins[note.reason].append(note.origin)
    causes = [f"{reason} ({len(places)}, first at {places[0]})" for reason, places in origins.items()]
    if NO_AUDIO in origins:
        causes.append(
            f"looked for audio under {source.audio or source.root}, and --audio names another folder"
        )
    return SLUError(f"{source.path} holds no usable utterance" + "".join(f"; {cause}" for cause in causes))


def _row(utterance: Utterance, language: str | None) -> Row:
    concepts = utterance.text.concepts if utterance.text else ()
    row = Row(
        id=utterance.id,
        audio=utterance.audio,
        text=None if utterance.text is None else str(utterance.text),
        labels=tuple(concept.label for concept in concepts),
        values=tuple(concept.value for concept in concepts),
        intent=utterance.intent,
        speaker=utterance.speaker,
        language=language and without_region(language),
        prompt=utterance.extra.get("prompt"),
        conversation=utterance.extra.get("conversation"),
        origin=utterance.origin,
    )
    if _LONE_SURROGATE.search(f"{row.id}{row.text}{row.intent}{row.speaker}{row.conversation}"):
        raise SLUError(f"{row.origin!a}: the file's name or the row is not valid Unicode; rename or mend it")
    return row
