"""Paths, and outputs that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeGuard

from hf_slu.errors import SLUError

PathLike = str | os.PathLike[str]


def is_path(source: object) -> TypeGuard[PathLike]:
    """Commands also take rows and datasets in memory."""
    return isinstance(source, str | os.PathLike)


def file_of(source: object) -> Path | None:
    return Path(source) if is_path(source) and Path(source).is_file() else None


def suffix_of(source: object) -> str:
    """Give the suffix that tells a file's format: `.csv` for `Calls.CSV.gz`."""
    return Path(os.fspath(source).lower().removesuffix(".gz")).suffix if is_path(source) else ""


@contextmanager
def atomic_path(target: PathLike) -> Iterator[Path]:
    """Yield a path beside `target` to write a file or folder at; it becomes `target` on success."""
    target = Path(target).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        draft.replace(target)


@contextmanager
def new_folder(target: PathLike) -> Iterator[Path]:
    """Yield an empty folder that becomes `target` on success. A `target` with content is refused."""
    target = Path(target)
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise SLUError(f"{target} already exists; remove it or choose another output folder")
    with atomic_path(target) as draft:
        draft.mkdir()
        yield draft
