"""Folders of Transcriber files: ESTER, EPAC, REPERE, DECODA, and with `.ne` files QUAERO and ETAPE."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hf_slu.corpora.formats.named_entities import add_entities
from hf_slu.corpora.formats.themes import read_themes
from hf_slu.corpora.formats.transcriber import read_transcriber
from hf_slu.corpora.formats.transcript import Transcript
from hf_slu.corpora.items import Item, Part, Skipped
from hf_slu.corpora.source import Source, closest, fold
from hf_slu.corpora.splits import assign_splits
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError

logger = logging.getLogger(__name__)


def read_transcribed(source: Source) -> Iterator[Part]:
    paths = source.documents("*.trs")
    return _read(source, paths, assign_splits(source, paths, by_stem=False), lambda transcript, _: transcript)


def read_decoda(source: Source) -> Iterator[Part]:
    if source.themes is None:
        logger.warning("The calls get no intent: --themes gives a table with the columns id, theme and split")
    return read_transcribed(source)


def read_with_entities(source: Source) -> Iterator[Part]:
    """The split is that of the `.ne` file, since QUAERO divides ESTER's recordings in its own way."""
    paths, annotations = source.require("*.trs"), source.require("*.ne")
    by_stem = defaultdict(list)
    for path in annotations:
        by_stem[fold(path.stem)].append(path)
    entities = {path: closest(by_stem[stem], path) for path in paths if (stem := fold(path.stem)) in by_stem}
    splits = assign_splits(source, annotations, by_stem=False)
    if set(splits.values()) == {"train"}:
        splits |= assign_splits(source, paths, by_stem=False)
    else:
        splits |= {path: splits[entities[path]] if path in entities else "train" for path in paths}
    for path in sorted(set(annotations) - set(entities.values())):
        yield Part(splits[path], [Skipped(".ne file with no .trs file", str(path))])

    def annotate(transcript: Transcript, path: Path) -> Transcript:
        if path in entities:
            return add_entities(transcript, entities[path])
        return Transcript(segments=[replace(each, fault="no .ne file") for each in transcript.segments])

    yield from _read(source, paths, splits, annotate)


def _read(
    source: Source,
    paths: list[Path],
    splits: dict[Path, str],
    annotate: Callable[[Transcript, Path], Transcript],
) -> Iterator[Part]:
    themes = read_themes(source.themes) if source.themes else {}
    kept = _one_for_each_recording(source, paths, splits)
    stems = Counter(fold(path.stem) for path in kept)
    for path in paths:
        theme = themes.get(fold(path.stem))
        split = (theme and theme.split) or splits[path]
        if path not in kept:
            yield Part(split, [Skipped("second transcript of one recording", str(path))])
            continue
        transcript, audio_name = read_transcriber(path)
        recording = source.recording(path.stem, path) or source.recording(audio_name, path)
        unique = stems[fold(path.stem)] == 1
        name = path.stem if unique else path.relative_to(source.root).with_suffix("").as_posix()
        items = annotate(transcript, path).utterances(name, recording)
        yield Part(split, _with_intent(items, theme.label) if theme else items)
    if themes and (bare := sorted(stems.keys() - {name for name, theme in themes.items() if theme.label})):
        logger.warning("%d transcripts have no theme, so no intent, such as %s", len(bare), bare[0])
    if unused := [theme for name, theme in themes.items() if name not in stems]:
        logger.warning("%d themes are of no transcript, such as %s", len(unused), unused[0].origin)


def _one_for_each_recording(source: Source, paths: list[Path], splits: dict[Path, str]) -> set[Path]:
    """A corpus may hold a plain and an annotated transcript of a programme: keep the richer."""
    by_recording = defaultdict(list)
    for path in paths:
        by_recording[source.recording(path.stem, path) or path].append(path)
    kept = set()
    for first, *others in by_recording.values():
        for other in others:
            if splits[other] != splits[first] and not source.split:
                raise SLUError(f"{first} and {other} transcribe one recording, but are in different splits")
        kept.add(
            max(first, *others, key=lambda path: path.read_bytes().count(b"entities")) if others else first
        )
    return kept


def _with_intent(items: Iterable[Item], intent: str | None) -> Iterator[Item]:
    return (replace(item, intent=intent) if isinstance(item, Utterance) else item for item in items)
