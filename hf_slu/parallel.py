"""Work on several threads, with results in order and a bounded look-ahead."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

from hf_slu.errors import SLUError

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Inline(Executor):
    """Does the work at once, on the caller's thread."""

    def submit(self, function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(function(*args, **kwargs))
        return future


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def attempt_each(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result | SLUError]:
    """Yield each item's result, or the `SLUError` that it raised, so that one bad item spares the others."""

    def attempt(item: Item) -> Result | SLUError:
        try:
            return function(item)
        except SLUError as error:
            return error

    return map_ahead(attempt, items, threads)
