"""A Kaldi data directory."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.conventions import without_noises
from hf_slu.corpora.items import NO_AUDIO, Item, Skipped
from hf_slu.corpora.source import Source
from hf_slu.corpora.text_files import read_text
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.text.tagged import TaggedText


class _Entry(NamedTuple):
    value: str
    origin: str


def read_kaldi_directory(listing: Path, source: Source) -> Iterator[Item]:
    """Read the directory that holds `listing`, its `wav.scp`."""
    folder = listing.parent
    recordings = _read_entries(listing)
    for name, (written, origin) in recordings.items():
        if written.endswith("|") or written.startswith("|"):
            raise SLUError(
                f"{origin}: {name} is a shell command, and commands are never run: {written!r:.200}; "
                "write the path of an audio file in its place"
            )
    if not (folder / "text").is_file():
        raise SLUError(f"{folder}: looked for a file named text beside wav.scp, and found none")
    texts = _read_entries(folder / "text")
    speakers = _read_entries(folder / "utt2spk") if (folder / "utt2spk").exists() else {}
    segments = _read_entries(folder / "segments") if (folder / "segments").exists() else None
    paths = {name: source.locate(entry.value, listing) for name, entry in recordings.items()}
    timed = recordings if segments is None else segments
    yield from (Skipped("no transcript", entry.origin) for name, entry in timed.items() if name not in texts)
    for name, (written, origin) in texts.items():
        if name not in timed:
            yield Skipped("no recording or segment listed", origin)
            continue
        recording, start, end = (name, None, None) if segments is None else _read_segment(segments[name])
        if not (path := paths.get(recording)):
            yield Skipped(
                NO_AUDIO, f"{origin}: {recordings[recording].value if recording in paths else recording}"
            )
            continue
        with located(origin):
            text = TaggedText.parse(without_noises(written))
        speaker = speakers[name].value if name in speakers else None
        yield Utterance(name, AudioSource(path, start, end), text, speaker=speaker or None, origin=origin)


def _read_entries(path: Path) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            key, *value = line.strip().split(maxsplit=1)
            origin = f"{path}, row {number}"
            if key in entries:
                raise SLUError(f"{origin}: the id {key!r} was already used at {entries[key].origin}")
            entries[key] = _Entry("".join(value), origin)
    return entries


def _read_segment(entry: _Entry) -> tuple[str, float, float | None]:
    with located(entry.origin):
        if len(parts := entry.value.split()) != 3:
            raise SLUError("a segment must be: utterance, recording, start and end in seconds")
        start = fields.seconds(parts[1], "the start")
        end = fields.seconds(parts[2], "the end")
    return parts[0], start, None if end == -1 else end
