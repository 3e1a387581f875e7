"""Single values as corpus files write them."""

import math
import re

from hf_slu.errors import SLUError

_NOT_IN_LABELS = re.compile(r"[\s<>]+")


def seconds(written: object, name: str) -> float:
    """Read a time, with a decimal point or comma."""
    try:
        value = float(str(written).replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise SLUError(f"{name} is missing" if written is None else f"{name} is not a number: {written!r}")
    return value


def label(written: str) -> str:
    """Make a corpus's label fit in a tag."""
    if name := _NOT_IN_LABELS.sub("_", written.strip()).lstrip("/"):
        return name
    raise SLUError("a concept has no label")
