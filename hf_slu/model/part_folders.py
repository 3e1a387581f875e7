"""Where a model's fitted parts are. Each is a subfolder that the config names in `parts`."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

from hf_slu.errors import SLUError
from hf_slu.files import PathLike


def hub_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Pick what says where and how to download, among the arguments of `from_pretrained`."""
    return {name: options.get(name) for name in ("revision", "token", "cache_dir", "local_files_only")}


def find_parts(source: PathLike, parts: Sequence[str], options: Mapping[str, Any]) -> dict[str, Path]:
    """Find the parts beside the weights, downloading them from the same revision if need be."""
    if not parts:
        return {}
    root, subfolder = Path(source), options.get("subfolder") or ""
    if not root.is_dir():
        patterns = [Path(subfolder, part, "*").as_posix() for part in parts]
        root = Path(snapshot_download(str(source), allow_patterns=patterns, **hub_options(options)))
    folders = {part: root.absolute() / subfolder / part for part in parts}
    for part, folder in folders.items():
        if not (part.isidentifier() and folder.is_dir()):
            raise SLUError(f"the model's config names the part {part!r}, and its subfolder is missing")
    return folders


def copy_parts(folders: Mapping[str, Path], target: PathLike) -> None:
    for part, folder in folders.items():
        if (copy := Path(target, part)).resolve() != folder.resolve():
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(folder, copy, copy_function=shutil.copyfile)
