"""Lists of values: a file with one a line, or a spreadsheet with one column."""

import csv
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from hf_slu.corpora.text_files import read_text
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, suffix_of
from hf_slu.text.domain import SlotValues
from hf_slu.text.spoken import Spoken
from hf_slu.text.values import Phrasebook


def read_values(path: PathLike, spoken: Spoken) -> SlotValues:
    book = Phrasebook(spoken)
    for number, value in written_values(path).items():
        try:
            book.add(value)
        except SLUError as error:
            raise SLUError(f"{path}, line {number}: {error}") from None
    return SlotValues(book.phrases)


def written_values(path: PathLike) -> dict[int, str]:
    """Give each value under the number of its line."""
    text = read_text(path)
    is_sheet = suffix_of(path) in (".csv", ".tsv")
    lines = _only_column(text, path) if is_sheet else enumerate(map(tidy, text.split("\n")), 1)
    if values := {number: value for number, value in lines if value}:
        return values
    raise SLUError(f"{path} holds no value")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _only_column(text: str, path: PathLike) -> Iterator[tuple[int, str]]:
    rows = csv.reader(text.split("\n"), delimiter=next((mark for mark in "\t;" if mark in text), ","))
    headers = {name.casefold().removesuffix("s") for name in (Path(path).stem, "value", "name")}
    is_first = True
    try:
        for row in rows:
            value, *others = [*filter(None, map(tidy, row))] or [""]
            if others:
                raise csv.Error("a list of values has one column; put a value that holds a comma in quotes")
            if not (is_first and value.casefold().removesuffix("s") in headers):
                yield rows.line_num, value
            is_first = is_first and not value
    except csv.Error as error:
        raise SLUError(f"{path}, line {rows.line_num}: {error}") from None
