"""Results on standard output: a table on a terminal, JSON Lines in a pipe."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]

# Control characters, those that change the direction of the text, and halves of characters.
_TERMINAL_CODES = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def print_rows(rows: Iterable[Row], cells: Callable[[Row], Iterable[Mapping[str, str]]]) -> None:
    """`cells` gives the table lines of one row, each by column title."""
    if not sys.stdout.isatty():
        for row in rows:
            print(json.dumps(row, ensure_ascii=False), flush=True)
        return

    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    if lines := [line for row in rows for line in cells(row)]:
        table = Table(*(Column(title, overflow="fold") for title in lines[0]), box=None)
        for line in lines:
            table.add_row(*(Text("\n".join(map(printable, cell.split("\n")))) for cell in line.values()))
        Console().print(table)


def percent(rate: float | None) -> str:
    return "n/a" if rate is None else f"{rate:.1%}"


def printable(text: str) -> str:
    """Keep a user's file from sending codes to the terminal."""
    return _TERMINAL_CODES.sub(lambda code: repr(code[0])[1:-1], text)
