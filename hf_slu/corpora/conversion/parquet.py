"""The columns of a prepared corpus, and the writing of one file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from hf_slu.corpora.conversion.cutting import Clip
from hf_slu.corpora.conversion.plan import Split
from hf_slu.corpora.prepared import FORMAT_KEY, FORMAT_VERSION

# A plain struct, not the `Audio` feature of `datasets`, which needs torchcodec.
_COLUMNS = {
    "id": pa.string(),
    "audio": pa.struct({"bytes": pa.binary(), "path": pa.string()}),
    "duration": pa.float64(),
    "text": pa.string(),
    "concepts": pa.list_(pa.struct({"value": pa.string()})),
    "intent": pa.string(),
    "speaker": pa.string(),
    "language": pa.string(),
    "prompt": pa.string(),
    "conversation": pa.string(),
}
# Each is written only if some row has the field that it comes from.
_OPTIONAL = {"audio": "audio", "duration": "audio", "prompt": "prompt", "conversation": "conversation"}

# Fetching one row's audio reads its whole group.
GROUP_ROWS = 100
_GROUP_AUDIO_BYTES = 16 * 2**20


def schema_of(splits: Iterable[Split]) -> pa.Schema:
    rows = [row for split in splits for row in split.rows.values()]
    columns = {
        name: kind
        for name, kind in _COLUMNS.items()
        if name not in _OPTIONAL or any(getattr(row, _OPTIONAL[name]) for row in rows)
    }
    return pa.schema(columns, metadata={FORMAT_KEY: str(FORMAT_VERSION)})


def record(clip: Clip, schema: pa.Schema) -> dict[str, Any]:
    row = clip.row
    values = row._asdict() | {
        "audio": clip.flac and {"bytes": clip.flac, "path": f"{quote(row.id, safe='')}.flac"},
        "duration": clip.duration,
        "concepts": [{"value": value} for value in row.values],
    }
    return {name: values[name] for name in schema.names}


def write_shard(path: Path, clips: Iterable[Clip], schema: pa.Schema) -> None:
    # FLAC gains nothing from Parquet's compression, dictionaries or statistics.
    with pq.ParquetWriter(
        path,
        schema,
        compression={"text": "snappy", "prompt": "snappy"},
        use_dictionary=["intent", "speaker", "language", "conversation"],
        write_statistics=False,
    ) as writer:
        for group in _row_groups(clips):
            writer.write_table(pa.Table.from_pylist([record(clip, schema) for clip in group], schema))


def _row_groups(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    group: list[Clip] = []
    size = 0
    for clip in clips:
        group.append(clip)
        size += len(clip.flac or b"")
        if len(group) == GROUP_ROWS or size >= _GROUP_AUDIO_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
