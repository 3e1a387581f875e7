"""Texts as sparse rows of frequencies."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

Numbering = dict[str, int]


def numbered(names: Iterable[str]) -> Numbering:
    return {name: number for number, name in enumerate(names)}


def frequencies(rows: Iterable[Sequence[str]], columns: Numbering, *, grow: bool = False) -> sparse.csr_array:
    """Give each name's share of its row. A name that has no column is left out, or with `grow` gets one."""
    column_of = (lambda name: columns.setdefault(name, len(columns))) if grow else columns.get
    indices = array("i")
    counts = array("f")
    ends = array("i", [0])
    lengths = array("f")
    for names in rows:
        found = Counter(map(column_of, names))
        del found[None]
        indices.extend(found)  # type: ignore[arg-type]
        counts.extend(found.values())
        ends.append(len(indices))
        lengths.append(len(names))
    shares = np.array(counts) / np.repeat(lengths, np.diff(ends))
    return sparse.csr_array((shares, np.array(indices), np.array(ends)), shape=(len(lengths), len(columns)))


class LetterRuns:
    """Gives the `frequencies` of a text's runs of letters, by their hashes: no string is made for any."""

    def __init__(self, columns: Numbering, orders: Sequence[int]) -> None:
        self._orders, self._width = orders, len(columns)
        # The empty name hashes to 0, below every run.
        names = ["", *(name for name in columns if len(name) in orders)]
        self._factors = np.random.default_rng(0).integers(2**64, size=max(orders), dtype=np.uint64)
        letters = np.array(names, f"U{max(orders)}").view(np.uint32).reshape(len(names), -1)
        hashes = letters @ self._factors
        order = hashes.argsort()
        self._hashes = hashes[order]
        self._columns = np.array([columns.get(name, 0) for name in names])[order]

    def frequencies(self, texts: Sequence[str]) -> sparse.csr_array:
        lengths = np.array([*map(len, texts)], int)
        letters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), "<u4")
        owners = np.repeat(np.arange(len(texts)), lengths)
        remaining = lengths.cumsum()[owners] - np.arange(len(letters))
        hashes = np.zeros(len(letters), np.uint64)
        rows = []
        runs = []
        for order, factor in enumerate(self._factors, 1):
            hashes += np.roll(letters, 1 - order).astype(np.uint64) * factor
            if order in self._orders:
                rows.append(owners[remaining >= order])
                runs.append(hashes[remaining >= order])
        row, run = np.concatenate(rows), np.concatenate(runs)
        totals = np.bincount(row)
        by_hash = run.argsort()  # A search is much faster in order.
        row, run = row[by_hash], run[by_hash]
        found = self._hashes.searchsorted(run, "right") - 1
        known = self._hashes[found] == run
        row = row[known]
        column = self._columns[found[known]]
        shares = (1 / totals[row]).astype(np.float32)
        return sparse.csr_array((shares, (row, column)), shape=(len(texts), self._width))
