"""Long arrays in temporary files, so that memory does not grow with a recording's length."""

import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator

import numpy as np

_MOST_BYTES_IN_MEMORY = 8 << 20


class Spool:
    """An array in a file that has no name. A slice of it is an ordinary array.

    The file is read, not mapped: mapped pages would stay in the process's memory.
    """

    def __init__(self, like: np.ndarray) -> None:
        self._row = np.dtype((like.dtype, like.shape[1:]))
        self._length, self._lock = 0, threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, _ = rows.indices(self._length)
        array = np.empty(max(stop - start, 0), self._row)
        with self._lock:
            self._file.seek(start * self._row.itemsize)
            self._file.readinto(array.data)
        return array

    def append(self, rows: np.ndarray) -> None:
        with self._lock:
            self._file.seek(self._length * self._row.itemsize)
            self._file.write(np.ascontiguousarray(rows).data)
            self._length += len(rows)


Track = np.ndarray | Spool
"""Samples or frames through time, of which only `len` and slices may be asked."""


class Collector:
    """Joins blocks end to end: in memory while they are small, and then in a `Spool`."""

    def __init__(self) -> None:
        self._blocks: list[np.ndarray] = []
        self._spool: Spool | None = None

    def add(self, block: np.ndarray) -> None:
        if self._spool is None and sum(each.nbytes for each in self._blocks) > _MOST_BYTES_IN_MEMORY:
            self._spool = Spool(block)
        self._blocks.append(block)
        while self._spool is not None and self._blocks:
            self._spool.append(self._blocks.pop(0))

    def joined(self) -> Track:
        if self._spool is not None:
            return self._spool
        return self._blocks[0] if len(self._blocks) == 1 else np.concatenate(self._blocks)


def collect_rows(blocks: Iterable[Iterable[np.ndarray]]) -> list[Track]:
    """Join blocks shaped (channels, time) into one track for each channel."""
    collectors: dict[int, Collector] = {}
    for block in blocks:
        for index, row in enumerate(block):
            collectors.setdefault(index, Collector()).add(row)
    return [collector.joined() for collector in collectors.values()]


def spans(length: int, size: int) -> Iterator[slice]:
    """Cover `length` with slices of `size`. There is always one."""
    return (slice(start, min(start + size, length)) for start in range(0, max(length, 1), size))
