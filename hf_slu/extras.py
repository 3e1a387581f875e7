"""Libraries that few users need, and the command that installs each."""

from collections.abc import Iterator
from contextlib import contextmanager

from hf_slu.errors import SLUError


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Put this around the imports of an extra of `pyproject.toml`. `purpose` is what needs them."""
    try:
        yield
    except ImportError as error:
        # pip adds an extra to the copy that is installed, whether it came from a wheel, git or a clone.
        library = f" ({error.name} is missing)" if error.name else ""
        raise SLUError(f'{purpose} needs an extra{library}; run: pip install "hf_slu[{extra}]"') from error
