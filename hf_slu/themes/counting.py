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
    indices, counts, ends, lengths = array("i"), array("f"), array("i", [0]), array("f")
    for names in rows:
        found = Counter(map(column_of, names))
        del found[None]
        indices.extend(found)  # type: ignore[arg-type]
        counts.extend(found.values())
        ends.append(len(indices))
        lengths.append(len(names))
    shares = np.array(counts) / np.repeat(lengths, np.diff(ends))
    return sparse.csr_array((shares, np.array(indices), np.array(ends)), shape=(len(lengths), len(columns)))
