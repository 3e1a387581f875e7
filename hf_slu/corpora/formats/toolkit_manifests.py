"""The manifests of SpeechBrain, NeMo and audiofolder, read as ours once their columns are renamed."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import soundfile

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.conventions import without_noises
from hf_slu.corpora.items import NO_AUDIO, Item, Skipped
from hf_slu.corpora.records import to_utterances
from hf_slu.corpora.source import Source
from hf_slu.corpora.tables import Row
from hf_slu.errors import SLUError, located

logger = logging.getLogger(__name__)

# Each of our fields, and the columns that may hold it, in order of preference.
_ALIASES = {
    "id": ("id", "utt_id"),
    "audio": ("wav", "audio_filepath", "file_name", "audio_file_name", "audio", "file_path", "path"),
    "text": ("text", "wrd", "words", "transcription", "transcript", "sentence"),
    "intent": ("intent", "label", "command"),
    "speaker": ("speaker", "spk_id", "speaker_id"),
    "language": ("language", "lang", "locale"),
    "start": ("start", "start_seg", "offset"),
    "end": ("end", "stop", "end_seg"),
    "duration": ("duration",),
    **{name: (name,) for name in ("channel", "concepts", "prompt", "conversation")},
}
# Samples outnumber seconds by at least a thousand to one.
_SAMPLES_A_SECOND = 100

Locate = Callable[[str], Path | None]
FixTimes = Callable[[list[Row], Locate], None]


def read_toolkit_manifest(path: Path, source: Source, fix_times: FixTimes | None = None) -> Iterator[Item]:
    aliases = _ALIASES | ({"text": (source.text_column,)} if source.text_column else {})
    rows = list(_renamed(list(_table(path, aliases)), aliases, path, source.text_column is not None))
    locate = cache(lambda written: source.locate(written, path))
    if fix_times:
        fix_times(rows, locate)
    paths = [row.fields["audio"] for row in rows]
    for utterance, written in zip(to_utterances(rows, path.parent), paths, strict=True):
        if utterance.audio and (recording := locate(written)):
            extra = {name: fields.cell(utterance.extra, name) for name in ("prompt", "conversation")}
            yield replace(utterance, audio=replace(utterance.audio, file=recording), extra=extra)
        else:
            yield Skipped(NO_AUDIO, f"{utterance.origin}: {written}")


def nemo_times(rows: list[Row], locate: Locate) -> None:
    """NeMo reads `duration` seconds from `offset`, or to the end if that is zero."""
    for cells, origin in rows:
        with located(origin):
            start, duration = (fields.seconds(cells.get(name) or 0, name) for name in ("start", "duration"))
        if duration > 0 and cells.get("end") is None:
            cells["end"] = round(start + duration, 6)


def speechbrain_times(rows: list[Row], locate: Locate) -> None:
    """Some recipes give `start` and `stop` in seconds and others in samples: `duration` tells which."""
    parts = [row for row in rows if row.fields.get("end")]
    lengths = durations = 0.0
    for cells, origin in parts:
        with located(origin):
            cells["start"] = fields.seconds(cells.get("start") or 0, "start")
            cells["end"] = fields.seconds(cells["end"], "stop")
            durations += fields.seconds(cells.get("duration"), "duration")
            lengths += cells["end"] - cells["start"]
    if lengths > _SAMPLES_A_SECOND * durations:
        rate_of = cache(_sample_rate)
        for cells, origin in parts:
            if recording := locate(cells["audio"]):
                with located(origin):
                    rate = rate_of(recording)
                cells["start"], cells["end"] = cells["start"] / rate, cells["end"] / rate


def _sample_rate(path: Path) -> int:
    try:
        return soundfile.info(path).samplerate
    except soundfile.LibsndfileError:
        raise SLUError(f"start and stop count samples, but the rate of {path} cannot be read") from None


def _table(path: Path, aliases: dict[str, tuple[str, ...]]) -> Iterable[Row]:
    if path.suffix.lower() != ".parquet":
        return fields.read_columns(path, [name for names in aliases.values() for name in names])
    try:
        records = pq.read_table(path).to_pylist()
    except pa.ArrowException:
        raise SLUError(f"{path}: damaged, or not a Parquet file") from None
    return (Row(record, f"{path}, row {number}") for number, record in enumerate(records, 1))


def _renamed(
    rows: list[Row], aliases: dict[str, tuple[str, ...]], path: Path, needs_text: bool
) -> Iterator[Row]:
    present = dict.fromkeys(name for row in rows for name in row.fields)
    aliases = aliases | {"audio": (*aliases["audio"], *(n for n in present if n.endswith("_file_name")))}
    columns = {
        ours: found[0] for ours, names in aliases.items() if (found := [n for n in names if n in present])
    }
    for needed in ("audio", "text" if needs_text or "intent" not in columns else "intent"):
        if rows and needed not in columns:
            hint = "; --text-column names another" if needed == "text" else ""
            raise SLUError(
                f"{path}: looked for a column named {' or '.join(aliases[needed])}, "
                f"and found only {', '.join(map(repr, present))}{hint}"
            )
    if unused := [n for n in present if n not in columns.values() and not n.endswith(("_format", "_opts"))]:
        logger.info("%s: these columns are not kept: %s", path, ", ".join(map(repr, unused)))
    for cells, origin in rows:
        ours: dict[str, Any] = {name: cells.get(column) for name, column in columns.items()}
        with located(origin):
            ours["audio"] = fields.required(cells, columns["audio"])
            if "text" in ours:
                ours["text"] = without_noises(fields.cell(ours, "text") or "")
        yield Row(ours, origin)
