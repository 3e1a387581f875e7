"""Columns and values as corpus files write them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from hf_slu.corpora.tables import Row, read_number, read_table
from hf_slu.errors import SLUError

_NOT_IN_LABELS = re.compile(r"[\s<>]+")


def read_columns(path: Path, columns: Iterable[str], quoted: bool = True) -> Iterator[Row]:
    """Read a table in whose header `speaker_id` may also be typed `Speaker ID` or `speaker-id`."""
    spellings = {name.replace("_", joint): name for name in columns for joint in ("_", " ", "-", "")}
    for cells, origin in read_table(path, spellings, quoted=quoted):
        yield Row({spellings.get(name, name): value for name, value in cells.items()}, origin)


def cell(cells: Mapping[str, Any], *names: str) -> str | None:
    """Give the first of these columns that is not empty, as text."""
    for name in names:
        value = cells.get(name)
        if isinstance(value, list | dict):
            raise SLUError(f"{name} must be text or a number, not {value!r:.60}")
        if value is not None and (text := str(value).strip()):
            return unicodedata.normalize("NFC", text)
    return None


def required(cells: Mapping[str, Any], *names: str) -> str:
    if (text := cell(cells, *names)) is None:
        raise SLUError(f"looked for a value under {' or '.join(names)}, and found none")
    return text


def seconds(written: object, name: str) -> float:
    if math.isnan(value := read_number(written)):
        raise SLUError(f"{name} is missing" if written is None else f"{name} is not a time: {written!r:.60}")
    return value


def label(written: str) -> str:
    """Make a corpus's label fit in a tag."""
    if name := _NOT_IN_LABELS.sub("_", unicodedata.normalize("NFC", written.strip())).lstrip("/"):
        return name
    raise SLUError("a concept has no label")
