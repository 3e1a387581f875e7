"""Manifests: JSON Lines or CSV files with one utterance a row."""

import codecs
import csv
import io
import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from hf_slu.corpora.records import COLUMNS, to_utterances
from hf_slu.corpora.tables import escape_formula, read_table
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, atomic_path

logger = logging.getLogger(__name__)

_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


def read_manifest(
    path: PathLike, hypotheses: bool = False, *, read_text: bool = True, read_audio: bool = True
) -> list[Utterance]:
    """Read every row. Malformed tags are an error in references, and are repaired in `hypotheses`.

    With `read_text=False`, `text` and `concepts` are neither checked nor kept. With `read_audio=False`,
    neither is the `audio` of a row that has an id, which saves a scorer a third of the time.
    """
    rows = read_table(path, COLUMNS)
    return to_utterances(
        rows, Path(path).absolute().parent, hypotheses=hypotheses, read_text=read_text, read_audio=read_audio
    )


def write_manifest(path: PathLike, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write CSV or TSV if the suffix says so, and JSON Lines otherwise. The file appears whole or not at all.

    A row's `audio` is a path as this process would open it; the file holds it relative to its own folder.
    """
    writer = _Lines(path)
    if writer.delimiter:
        rows = list(rows)
        writer.columns = list(dict.fromkeys(name for row in rows for name in row)) or ["id", "text"]
    with atomic_path(path) as draft, draft.open("wb") as file:
        file.write(writer.header())
        file.writelines(map(writer.line, rows))


@contextmanager
def growing_manifest(
    path: PathLike, columns: Iterable[str] = ()
) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yield a function that adds a row to the file at once, so that it is readable whenever the run stops.

    An earlier file at `path` stays until this one is complete: till then the rows go to `partial_path`.
    A CSV file's first columns are `columns`.
    """
    target, writer = Path(path).resolve(), _Lines(path, columns)
    growing = partial_path(path) if target.exists() else target
    target.parent.mkdir(parents=True, exist_ok=True)
    file: BinaryIO | None = None
    rows = 0

    def add(row: Mapping[str, Any]) -> None:
        nonlocal file, rows
        new_columns = [name for name in row if name not in writer.columns] if writer.delimiter else []
        if file is None or new_columns:
            old_header = writer.header()
            writer.columns += new_columns
            with atomic_path(growing) as draft, draft.open("wb") as new:
                new.write(writer.header())
                if file:
                    with file:
                        file.seek(len(old_header))
                        shutil.copyfileobj(file, new)
            file = growing.open("a+b")
        file.write(writer.line(row))
        file.flush()
        rows += 1

    try:
        yield add
    except BaseException:
        if rows:
            logger.warning("Stopped early. The first %d rows are in %s.", rows, growing)
        raise
    finally:
        if file:
            file.close()
    if rows:
        growing.replace(target)


def partial_path(path: PathLike) -> Path:
    path = Path(path).resolve()
    return path.with_stem(f"{path.stem}.partial")


class _Lines:
    """Gives the bytes of a manifest at `path`, a line at a time."""

    def __init__(self, path: PathLike, columns: Iterable[str] = ()) -> None:
        if Path(path).suffix.lower() == ".gz":
            raise SLUError(f"{path}: the output is not compressed; leave out the .gz")
        self.delimiter = _DELIMITERS.get(Path(path).suffix.lower())
        self.columns = list(dict.fromkeys(columns)) if self.delimiter else []
        folder = Path(path).absolute().parent.resolve()
        self._relative = cache(lambda audio_folder: Path(os.path.relpath(audio_folder.resolve(), folder)))

    def header(self) -> bytes:
        """Without a byte-order mark, Excel garbles accents."""
        if not self.delimiter:
            return b""
        return codecs.BOM_UTF8 + self._record(map(escape_formula, self.columns), csv.QUOTE_MINIMAL)

    def line(self, row: Mapping[str, Any]) -> bytes:
        if row.get("audio"):
            audio = Path(row["audio"])
            row = {**row, "audio": (self._relative(audio.parent) / audio.name).as_posix()}
        if not self.delimiter:
            return _encoded(_to_json(row) + "\n")
        # A spreadsheet that splits at semicolons would find a formula inside a cell that is not quoted.
        return self._record((_cell(row.get(name)) for name in self.columns), csv.QUOTE_NONNUMERIC)

    def _record(self, cells: Iterable[Any], quoting: Any) -> bytes:
        csv.writer(line := io.StringIO(), delimiter=self.delimiter or ",", quoting=quoting).writerow(cells)
        return _encoded(line.getvalue())


def _encoded(line: str) -> bytes:
    return line.encode(errors="backslashreplace")


def _cell(value: Any) -> str | float | None:
    if isinstance(value, str):
        return escape_formula(value)
    if isinstance(value, bool | list | tuple | dict):
        return _to_json(value)
    return value
