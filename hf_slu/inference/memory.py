"""Handing freed memory back to the system.

PyTorch caches a small object for each new shape. Those pin the holes that large tensors leave in glibc's
heap, which then grows by gigabytes over a few hundred clips of different lengths.
"""

import ctypes
import sys
import time

_SECONDS_BETWEEN_RELEASES = 3

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
_last_release = 0.0


def release_free_memory() -> None:
    global _last_release
    if _trim and time.monotonic() - _last_release > _SECONDS_BETWEEN_RELEASES:
        _last_release = time.monotonic()
        _trim(0)
