"""The package's one exception."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class SLUError(ValueError):
    """A mistake in what the user gave. Its message names the place and the cause."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file and row, before the message of any `SLUError` raised inside."""
    try:
        yield
    except SLUError as error:
        raise SLUError(f"{place}: {error}") from None


def nearest(word: str, known: Iterable[str]) -> str:
    """Word the hint for a name that is not among `known`."""
    names = list(known)
    matches = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {matches[0]!r}?" if matches else f"choose from {', '.join(names)}"
