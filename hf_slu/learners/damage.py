"""One line for whatever a missing or damaged file of a model raises."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from hf_slu.errors import SLUError


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    try:
        yield
    except SLUError:
        raise
    except (
        OSError,
        EOFError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RuntimeError,
        SafetensorError,
    ) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SLUError(f"{folder} cannot be loaded: {type(error).__name__}: {cause}") from error
