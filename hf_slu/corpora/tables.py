"""Rows out of JSON Lines, CSV and TSV files, as people and spreadsheets save them."""

import csv
import io
import json
import math
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from hf_slu.corpora.text_files import read_text
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, suffix_of

JSON_SUFFIXES = (".jsonl", ".json", ".ndjson")
TABLE_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv")
MANIFEST_SUFFIXES = (*TABLE_SUFFIXES, ".parquet")

_DELIMITERS = ",;\t|"
_MAX_HEADER_LINE = 50
_MAX_CELL_LENGTH = 2**26
_LARGEST_NUMBER = 1e12  # The scorer holds times in single precision.
# A spreadsheet runs such a cell as a formula. Quotes that are already there count, so that escaping inverts.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


class Row(NamedTuple):
    """`origin` reads "file, row N", with N as an editor or a spreadsheet numbers it."""

    fields: dict[str, Any]
    origin: str


def read_table(path: PathLike, columns: Collection[str], *, quoted: bool = True) -> Iterator[Row]:
    """Yield each row that is not empty. The cells of a CSV or TSV file are strings.

    `columns` are the names that the caller knows. They are matched in any letter case, and they tell the
    header from a title above it. `quoted=False` is for files in which a quotation mark is plain text.
    """
    path = Path(path)
    text = read_text(path)
    known = {name.casefold(): name for name in columns}
    if suffix_of(path) in JSON_SUFFIXES or re.match(r"\s*\{", text):
        return _json_rows(text, str(path), known)
    return _delimited_rows(text, str(path), known, csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE)


def read_number(written: object) -> float:
    """Take a decimal point or comma. What is no number, or too large to be meant, gives NaN."""
    try:
        number = float(str(written).replace(",", "."))
    except ValueError:
        return math.nan
    return number if abs(number) < _LARGEST_NUMBER else math.nan


def escape_formula(cell: str) -> str:
    """Keep a spreadsheet from running a cell. `read_table` undoes it."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _column_name(written: str, known: dict[str, str]) -> str:
    return known.get(written.strip().casefold(), written.strip())


def _json_rows(text: str, file: str, known: dict[str, str]) -> Iterator[Row]:
    clean_names: set[str] = set()
    for number, fields in _json_values(text, file):
        origin = f"{file}, row {number}"
        if not isinstance(fields, dict):
            raise SLUError(f"{origin}: a row must be a JSON object, in braces")
        if not clean_names.issuperset(fields):
            names = [_column_name(name, known) for name in fields]
            _refuse_repeats(names, origin)
            clean_names.update(names)
            fields = dict(zip(names, fields.values(), strict=True))
        if fields:
            yield Row(fields, origin)


def _json_values(text: str, file: str) -> Iterator[tuple[int, Any]]:
    """Yield each value with its line, or the items of one array with their positions."""
    read_value = json.JSONDecoder().raw_decode
    skip_space = re.compile(r"[\s\ufeff]*").match
    position, counted, line = 0, 0, 1
    while (position := skip_space(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", counted, position)
        counted = position
        try:
            value, position = read_value(text, position)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too long a number, or nested too deeply").removesuffix(" at")
            raise SLUError(f"{file}, row {line}: not valid JSON: {cause}") from None
        if isinstance(value, list) and not text[:counted].strip():
            yield from enumerate(value, 1)
        else:
            yield line, value


def _delimited_rows(text: str, file: str, known: dict[str, str], quoting: Any) -> Iterator[Row]:
    if not text.strip():
        return
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL_LENGTH))
    lines = io.StringIO(text)
    number, delimiter = _find_header(list(islice(lines, _MAX_HEADER_LINE)), file, known)
    lines.seek(0)
    records = csv.reader(
        islice(lines, number - 1, None),
        delimiter=delimiter,
        quoting=quoting,
        skipinitialspace=True,
        strict=True,
    )
    number -= 1
    try:
        header = [_column_name(_unescape_formula(name), known) for name in next(records)]
        number += 1
        _refuse_repeats([name for name in header if name], f"{file}, row {number}")
        while not header[-1]:
            header.pop()
        for record in records:
            number += 1
            cells = [_unescape_formula(cell.strip()) for cell in record]
            if any(cells[len(header) :]):
                raise SLUError(
                    f"{file}, row {number}: more cells than the header's {len(header)}; "
                    f"put a cell that holds {delimiter!r} in double quotes"
                )
            if any(cells) and cells != header:
                fields = dict(zip(header, cells, strict=False))
                fields.pop("", None)  # The index column that pandas writes.
                yield Row(fields, f"{file}, row {number}")
    except csv.Error as error:
        raise SLUError(f"{file}, row {number + 1}: check the double quotes of this row ({error})") from None


def _find_header(lines: list[str], file: str, known: dict[str, str]) -> tuple[int, str]:
    """Give the first line and delimiter that name the most known columns."""

    def known_columns(candidate: tuple[int, str]) -> int:
        number, delimiter = candidate
        return len(
            {cell.strip().strip('"').casefold() for cell in lines[number - 1].split(delimiter)} & {*known}
        )

    candidates = [(number, delimiter) for number in range(1, len(lines) + 1) for delimiter in _DELIMITERS]
    best = max(
        candidates, key=lambda found: (known_columns(found), -found[0], found[1] in lines[found[0] - 1])
    )
    if not known_columns(best):
        raise SLUError(f"{file}: found no header row that names any of: {', '.join(known.values())}")
    return best


def _refuse_repeats(names: list[str], origin: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise SLUError(f"{origin}: two columns are named {name!r}")
        seen.add(name)
