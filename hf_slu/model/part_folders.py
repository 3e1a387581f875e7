"""What lies beside a network's weights: its fitted parts, each a subfolder, its card and its tokenizer."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_slu.files import PathLike
from hf_slu.model_folder import COMPANIONS, copy_companions, fetch


def find_home(source: PathLike, parts: Sequence[str], options: Mapping[str, Any]) -> Path:
    """Give the folder that the weights came from, and download the rest of that revision if need be."""
    return fetch(source, [*COMPANIONS, *(f"{part}/*" for part in parts)], **options).absolute()


def copy_parts(folders: Mapping[str, Path], target: PathLike, home: Path | None = None) -> None:
    """Put the parts in `target`, with the small files of the `home` folder, so that it is a whole model."""
    if home:
        copy_companions(home, target)
    for part, folder in folders.items():
        if (copy := Path(target, part)).resolve() != folder.resolve():
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(folder, copy, copy_function=shutil.copyfile)
