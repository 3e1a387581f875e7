"""Lists of values: a file with one a line, or a spreadsheet with one column."""

import csv
import io
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from hf_slu.corpora.text_files import read_text
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, suffix_of
from hf_slu.text.domain import SlotValues
from hf_slu.text.spoken import Spoken
from hf_slu.text.values import Phrasebook

logger = logging.getLogger(__name__)

_ROWS_ABOVE_A_HEADER = 5


def read_values(path: PathLike, slot: str, spoken: Spoken) -> SlotValues:
    book = Phrasebook(spoken)
    for number, value in written_values(path, slot).items():
        try:
            book.add(value)
        except SLUError as error:
            raise SLUError(f"{path}, line {number}: {error}") from None
    return SlotValues(book.phrases)


def written_values(path: PathLike, slot: str) -> dict[int, str]:
    """Give each value under the number of its line."""
    text = read_text(path)
    if suffix_of(path) in (".csv", ".tsv"):
        values = _without_header(_filled(_only_column(text, path)), path, slot)
    else:
        values = _filled(enumerate(map(tidy, text.split("\n")), 1))
    if not values:
        raise SLUError(f"{path} holds no value")
    return values


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _filled(lines: Iterable[tuple[int, str]]) -> dict[int, str]:
    return {number: value for number, value in lines if value}


def _only_column(text: str, path: PathLike) -> Iterator[tuple[int, str]]:
    rows = csv.reader(io.StringIO(text), delimiter=next((mark for mark in "\t;" if mark in text), ","))
    try:
        for row in rows:
            value, *others = [*filter(None, map(tidy, row))] or [""]
            if others:
                raise csv.Error("a list of values has one column; put a value that holds a comma in quotes")
            if (rows.line_num, value) != (1, "sep="):  # Excel's note of the separator.
                yield rows.line_num, value
    except csv.Error as error:
        raise SLUError(f"{path}, line {rows.line_num}: {error}") from None


def _without_header(values: dict[int, str], path: PathLike, slot: str) -> dict[int, str]:
    names = {slot, Path(path).name.partition(".")[0], "value", "name"}
    headers = set().union(*map(_singular_and_plural, names))
    for index, (number, value) in enumerate(islice(values.items(), _ROWS_ABOVE_A_HEADER + 1)):
        if value.casefold().replace("_", " ") not in headers:
            continue
        if index:
            raise SLUError(
                f"{path}, line {number}: {value!r} looks like a header, but there are rows above it; "
                "remove them or, if all are values, save the list as .txt"
            )
        logger.info("%s: %r is read as a header, not as a value.", path, value)
        return dict(islice(values.items(), 1, None))
    return values


def _singular_and_plural(name: str) -> set[str]:
    name = name.casefold().replace("_", " ")
    return {name, f"{name}s", name.removesuffix("s"), re.sub("ies$", "y", name), re.sub("y$", "ies", name)}
