"""The package's one exception, and the wording of its messages."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

_LONGEST_CAUSE = 300


class SLUError(ValueError):
    """A mistake in what the user gave. Its message names the place and the cause."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, such as a file and row, before the message of any `SLUError` raised inside."""
    try:
        yield
    except SLUError as error:
        raise SLUError(f"{place}: {error}") from None


@contextmanager
def loading(path: object) -> Iterator[None]:
    """Give one line for whatever a missing or damaged file of a model makes its readers raise."""
    try:
        yield
    except SLUError as error:
        raise SLUError(error if str(path) in str(error) else f"{path}: {error}") from None
    except Exception as error:
        cause = shortened(" ".join(f"{type(error).__name__}: {error}".split()), _LONGEST_CAUSE)
        raise SLUError(f"{path} cannot be loaded: {cause}") from error


def first_line(error: BaseException) -> str:
    """Other libraries' messages may run to pages."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} [...]"


def check_choice(what: str, given: object, choices: Collection[str]) -> None:
    if given not in choices:
        raise SLUError(f"unknown {what} {given!r}; {nearest(str(given), choices)}")


def nearest(word: str, known: Iterable[str]) -> str:
    """Word the hint for a name that is not among `known`."""
    names = list(known)
    matches = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {matches[0]!r}?" if matches else f"choose from {', '.join(names)}"
