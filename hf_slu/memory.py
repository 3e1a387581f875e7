"""Two remedies for how Python and the C library manage memory."""

import ctypes
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_RELEASES = 3

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_last_release = 0.0


@contextmanager
def collector_paused() -> Iterator[None]:
    """Rows hold no cycles, and looking for some as they pile up takes a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def release_free_memory() -> None:
    """Hand freed memory back to the system.

    PyTorch caches a small object for each new shape. Those pin the holes that large tensors leave in glibc's
    heap, which then grows by gigabytes over a few hundred clips of different lengths.
    """
    global _last_release
    if _trim and time.monotonic() - _last_release > _SECONDS_BETWEEN_RELEASES:
        _last_release = time.monotonic()
        _trim(0)
