"""Text files as people save them, plain or as `.gz`."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer

from hf_slu.errors import SLUError
from hf_slu.files import PathLike

MAX_BYTES = 2 * 10**9


def read_text(path: PathLike) -> str:
    """Read a file saved as UTF-8, UTF-16 or Windows-1252, with any line ends."""
    with _opened(path) as file:
        if file.seekable():  # Seeking also measures a compressed file, without holding its content.
            file.seek(MAX_BYTES)
            if file.read(1):
                raise SLUError(
                    f"{path}: a text file may hold at most {MAX_BYTES / 1e9:g} GB; cut it in parts"
                )
            file.seek(0)
        return decode(file.read(), path)


def first_bytes(path: PathLike, size: int) -> bytes:
    with _opened(path) as file:
        return file.read(size)


@contextmanager
def utf8_lines(path: PathLike) -> Iterator[Iterator[str]]:
    """Read, a line at a time, a file that a program wrote and that may take gigabytes."""
    with _opened(path) as file:
        try:
            yield io.TextIOWrapper(file, "utf-8-sig")
        except UnicodeError:
            raise SLUError(f"{path}: not UTF-8 text") from None


def decode(content: bytes, path: PathLike) -> str:
    """Give the text of the file at `path`, with Unix line ends."""
    # With an empty sample no guess is made from the wording: the first encoding that fits wins.
    text = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if text is None or "\0" in str(text):
        raise SLUError(f"{path}: not a text file; save it as CSV, JSON Lines or plain text, in UTF-8")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def _opened(path: PathLike) -> Iterator[Any]:
    try:
        with (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise SLUError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
