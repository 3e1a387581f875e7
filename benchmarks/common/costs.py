"""The time and memory that a call or a whole command takes."""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

# A process's peak memory starts at its parent's, so a small one stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:]).returncode
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print()
print(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, end="")
sys.exit(status)
"""


class Finished(NamedTuple):
    """`megabytes` is the peak of the command's largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def run_command(*command: object, folder: Path | None = None) -> Finished:
    words = list(map(str, command))
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *words], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    output, _, figures = done.stdout.rpartition("\n")
    seconds, cpu_seconds, megabytes = map(float, figures.split())
    return Finished(seconds, cpu_seconds, megabytes, output)


def timed(function: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """Give the result, and the CPU seconds that it took."""
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def peak_gigabytes() -> float:
    """Of this process, since it started."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
