"""Options that several commands read alike."""

from collections.abc import Callable
from typing import TypeVar

from hf_slu.errors import SLUError

Value = TypeVar("Value")


def named(option: str, given: list[str] | None, convert: Callable[[str], Value]) -> dict[str, Value]:
    """Read the NAME=VALUE arguments of a repeated option."""
    found = {}
    for argument in given or ():
        try:
            name, value = argument.split("=", 1)
            found[name.strip()] = convert(value.strip())
        except ValueError:
            raise SLUError(f"{option} {argument}: see --help for how to write NAME=VALUE here") from None
    return found
