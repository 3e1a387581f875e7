"""A row's `lemmas`, `pos` and `dependencies`, as columns with a cell for each word of its text."""

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from hf_slu.errors import SLUError
from hf_slu.tagger.sentences import Columns

FIELDS = ("lemmas", "pos", "dependencies")


def syntax_of(fields: Mapping[str, Any], words: Sequence[str], wanted: Collection[str] = FIELDS) -> Columns:
    """A dependency is `nsubj`, or `2:nsubj` with the number of its governor, from 1; the root's is 0."""
    given = {name.lower(): cell for name, cell in fields.items() if name.lower() in wanted and cell}
    columns = {name: _cells(name, cell, len(words)) for name, cell in given.items()}
    parsed = [cell.partition(":") for cell in columns.get("dependencies", ())]
    if parsed and all(head.isdecimal() and len(head) < 10 for head, _, _ in parsed):
        governors = ["", *columns.get("lemmas", words)]
        if (last := max(int(head) for head, _, _ in parsed)) > len(words):
            raise SLUError(f"`dependencies` names word {last}, and `text` has {len(words)} words")
        columns["dependencies"] = [relation for _, _, relation in parsed]
        columns["governors"] = [governors[int(head)].lower() for head, _, _ in parsed]
    return columns


def _cells(name: str, cell: Any, count: int) -> list[str]:
    if isinstance(cell, str) and cell.startswith("["):  # A list in a CSV file.
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    cells = cell.split() if isinstance(cell, str) else cell
    if not isinstance(cells, list) or not all(isinstance(each, str) for each in cells):
        raise SLUError(f"`{name}` must be a list of strings, or one string with spaces between its entries")
    if len(cells) != count:
        raise SLUError(f"`{name}` has {len(cells)} entries, and `text` has {count} words, its tags apart")
    return cells
