"""Manifests: JSON Lines or CSV files with one utterance a row."""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TextIO

from hf_slu.corpora.records import COLUMNS, to_utterances
from hf_slu.corpora.tables import escape_formula, read_table
from hf_slu.corpora.utterance import Utterance
from hf_slu.files import PathLike, atomic_path

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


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
    """Write CSV or TSV if the suffix says so, and JSON Lines otherwise.

    A row's `audio` is a path as this process would open it; the file holds it relative to its own folder.
    """
    path = Path(path)
    rows = _with_relative_audio(rows, path.absolute().parent.resolve())
    with (
        atomic_path(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        if delimiter := _DELIMITERS.get(path.suffix.lower()):
            _write_delimited(file, list(rows), delimiter)
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _with_relative_audio(rows: Iterable[Mapping[str, Any]], folder: Path) -> Iterator[Mapping[str, Any]]:
    @cache
    def relative(audio_folder: Path) -> Path:
        return Path(os.path.relpath(audio_folder.resolve(), folder))

    for row in rows:
        if row.get("audio"):
            audio = Path(row["audio"])
            row = {**row, "audio": (relative(audio.parent) / audio.name).as_posix()}
        yield row


def _write_delimited(file: TextIO, rows: list[Mapping[str, Any]], delimiter: str) -> None:
    header = list(dict.fromkeys(name for row in rows for name in row)) or ["id", "text"]
    csv.writer(file, delimiter=delimiter).writerow(map(escape_formula, header))
    # A spreadsheet that splits at semicolons would find a formula inside a cell that is not quoted.
    writer = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_cell(row.get(name)) for name in header] for row in rows)


def _cell(value: Any) -> str | float | None:
    if isinstance(value, str):
        return escape_formula(value)
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(value, ensure_ascii=False)
    return value
