"""Phrases merged by their first letters, built one depth at a time so that a million take seconds."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CODE_POINTS = sys.maxunicode + 1


def code_points(text: str) -> NDArray[np.int32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.int32)


@dataclass(frozen=True)
class LetterTree:
    """The roots come first. A node's children are consecutive, in the order of their letters."""

    parents: NDArray[np.int64]
    letters: NDArray[np.int64]
    depths: Sequence[slice]
    ends: NDArray[np.int64]
    """The node at which each phrase ends."""

    @classmethod
    def of(cls, phrases: Sequence[str], roots: Sequence[int] | None = None) -> "LetterTree":
        """`roots` says from which root each phrase hangs, if there are several."""
        text = code_points("".join(phrases))
        lengths = np.fromiter(map(len, phrases), np.int64, len(phrases))
        offsets = np.cumsum(lengths) - lengths
        longer = np.arange(len(phrases))
        ends = np.zeros(len(phrases), np.int64) if roots is None else np.array(roots, np.int64)
        depths = [slice(0, int(ends.max(initial=0)) + 1)]
        keys = [np.full(depths[0].stop, -_CODE_POINTS)]
        for depth in range(lengths.max(initial=0)):
            longer = longer[lengths[longer] > depth]
            steps = ends[longer] * _CODE_POINTS + text[offsets[longer] + depth]
            distinct, found = np.unique(steps, return_inverse=True)
            keys.append(distinct)
            depths.append(slice(depths[-1].stop, depths[-1].stop + len(distinct)))
            ends[longer] = depths[-1].start + found
        return cls(*np.divmod(np.concatenate(keys), _CODE_POINTS), depths[1:], ends)

    def nodes(self, record: np.dtype[Any]) -> NDArray[Any]:
        """Give a record for each node, and a last that only ends the children of the one before."""
        nodes = np.zeros(len(self.parents) + 1, record)
        nodes["letter"][:-1] = self.letters
        nodes["first_child"] = np.cumsum(np.bincount(self.parents + 1, minlength=len(nodes)))
        return nodes

    def gather(self, values: NDArray[Any], combine: np.ufunc, identity: float) -> NDArray[Any]:
        """Combine, for each node, the values of the phrases that pass through it."""
        gathered = np.full(len(self.parents), identity, values.dtype)
        combine.at(gathered, self.ends, values)
        for depth in reversed(self.depths):
            combine.at(gathered, self.parents[depth], gathered[depth].copy())
        return gathered
