"""Rows out of Parquet files and `datasets` objects. Their audio stays on disk until it is read."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq
import soundfile

from hf_slu.audio.signal import Audio
from hf_slu.corpora.prepared import FORMAT_KEY, FORMAT_VERSION
from hf_slu.corpora.tables import Row
from hf_slu.errors import SLUError, first_line

if TYPE_CHECKING:
    from datasets import Dataset


def parquet_rows(path: Path) -> Iterator[Row]:
    shard = _Shard(path.absolute(), path.stat().st_mtime_ns)
    with shard.open() as file:
        _check_version(path, file.schema_arrow)
        embedded = _embeds_audio(file.schema_arrow)
        columns = [name for name in file.schema_arrow.names if not (embedded and name == "audio")]
        number = 0
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, columns + ["audio.path"] * embedded, use_threads=False)
            for index, fields in enumerate(table.to_pylist()):
                number += 1
                if embedded and fields.setdefault("audio", {}) is not None:
                    fields["audio"]["bytes"] = _ParquetAudio(shard, group, index)
                yield Row(fields, f"{path}, row {number}")


def dataset_rows(dataset: Dataset, name: str) -> Iterator[Row]:
    dataset = dataset.with_format("arrow")  # Any other format would decode audio with torchcodec.
    _check_version(name, dataset.data.schema)
    embedded = _embeds_audio(dataset.data.schema)
    class_names = {column: kind.names for column, kind in dataset.features.items() if hasattr(kind, "names")}
    index = 0
    for batch in dataset.iter(batch_size=256):
        rows = (batch.drop_columns("audio") if embedded else batch).to_pylist()
        for position in range(len(batch)):
            fields = rows[position] if rows else {}
            if embedded and (cell := batch["audio"][position]).is_valid:
                path = cell["path"].as_py() if "path" in cell else None
                fields["audio"] = {"bytes": _DatasetAudio(dataset, index), "path": path}
            for column, names in class_names.items():
                fields[column] = names[fields[column]] if fields[column] in range(len(names)) else None
            index += 1
            yield Row(fields, f"{name}, row {index}")


@dataclass(frozen=True, slots=True)
class _Shard:
    """The time of the last change keeps a file that was written again out of the caches."""

    path: Path
    modified: int

    @contextmanager
    def open(self) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(self.path, metadata=_footer(self)) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise SLUError(f"{self.path}: cannot be read as Parquet: {first_line(error)}") from None


@lru_cache(maxsize=256)
def _footer(shard: _Shard) -> pq.FileMetaData:
    return pq.read_metadata(shard.path)


@lru_cache(maxsize=4)
def _audio_cells(shard: _Shard, group: int) -> pa.ChunkedArray:
    with shard.open() as file:
        return file.read_row_group(group, ["audio"], use_threads=False)["audio"]


@dataclass(frozen=True, slots=True)
class _ParquetAudio:
    shard: _Shard
    group: int
    index: int

    def __call__(self) -> bytes:
        return _encoded(_audio_cells(self.shard, self.group)[self.index].as_py(), self.shard.path.parent)


@dataclass(frozen=True, slots=True)
class _DatasetAudio:
    dataset: Dataset
    index: int

    def __call__(self) -> bytes:
        return _encoded(self.dataset[self.index]["audio"][0].as_py(), Path())


def _encoded(cell: dict[str, Any], folder: Path) -> bytes:
    """Give an audio cell as the bytes of a file."""
    if cell.get("bytes") is not None:
        return cell["bytes"]
    if cell.get("array") is not None and cell.get("sampling_rate"):
        audio = Audio.from_array(cell["array"], cell["sampling_rate"])
        wav = io.BytesIO()
        soundfile.write(wav, audio.samples.T, audio.rate, format="WAV", subtype="FLOAT")
        return wav.getvalue()
    if not cell.get("path"):
        raise SLUError("the row's audio has no `bytes`, no `path`, and no `array` with its `sampling_rate`")
    try:
        return (folder / cell["path"]).read_bytes()
    except OSError as error:
        raise SLUError(f"{error.filename}: {error.strerror}") from None


def _embeds_audio(schema: pa.Schema) -> bool:
    return "audio" in schema.names and pa.types.is_struct(schema.field("audio").type)


def _check_version(place: object, schema: pa.Schema) -> None:
    version = (schema.metadata or {}).get(FORMAT_KEY.encode(), b"0").decode(errors="replace")
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise SLUError(
            f"{place}: prepared in format {version}, but this hf_slu reads up to {FORMAT_VERSION}; upgrade it"
        )
