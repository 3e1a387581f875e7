"""The package's one exception."""

from collections.abc import Iterator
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
