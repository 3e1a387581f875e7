"""What every kind of model folder shares: a config that names its type, format version and parts."""

import json
import os
import shutil
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from hf_slu.errors import SLUError, first_line, located
from hf_slu.files import PathLike

FORMAT_VERSION = 1
SPEECH, TAGGER, THEMES = MODEL_TYPES = ("hf_slu", "hf_slu_tagger", "hf_slu_themes")

CONFIG_FILE = "config.json"
CARD_FILE = "README.md"
FACTS_FILE = "card.json"
STAGES_FILE = "stages.json"
TRAINED_ROWS_FILE = "trained_rows.npy"  # It follows a folder's copies, but is never published.
LICENCE_FILES = ("LICENSE", "LICENSE.md", "LICENSE.txt", "NOTICE")
# The small files beside a network, which Transformers does not save with it.
COMPANIONS = (
    *(CARD_FILE, FACTS_FILE, STAGES_FILE, *LICENCE_FILES),
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.json", "vocab.txt", "merges.txt", "preprocessor_config.json", "processor_config.json"),
)
_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors", "*.onnx", "*.onnx.data", "*.onnx_data")
_ROOT_FILES = (CONFIG_FILE, "load_hf_slu.py", "model.safetensors.index.json", *_WEIGHTS, *COMPANIONS)
_PART_SUFFIXES = (".json", ".txt", ".npy", ".npz", ".safetensors", ".bin", ".model", ".onnx", ".data")


def check_format(version: Any) -> None:
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise SLUError(
            f"this model has format version {version}, and this hf_slu reads up to {FORMAT_VERSION}; "
            "upgrade hf_slu"
        )


def read_json(path: Path, default: Any = None) -> Any:
    """Give the content of one of a folder's files, or `default` if it has no such file."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else default
    except (ValueError, RecursionError) as error:
        raise SLUError(f"{path} is damaged: {error}") from None


def read_config(folder: PathLike) -> dict[str, Any]:
    """Read the config of any of this package's models. Another model, or a newer format, is refused."""
    config = read_json(Path(folder, CONFIG_FILE))
    with located(folder):
        if not isinstance(config, dict) or config.get("model_type") not in MODEL_TYPES:
            raise SLUError(f"not an hf_slu model: it has no {CONFIG_FILE} of that type")
        check_format(config.get("format_version", FORMAT_VERSION))
    return {"parts": []} | config


def part_folders(folder: Path, parts: Iterable[str]) -> dict[str, Path]:
    for part in parts:
        if not (part.isidentifier() and (folder / part).is_dir()):
            raise SLUError(f"the model's config names the part {part!r}, and its subfolder is missing")
    return {part: folder / part for part in parts}


def is_model_file(name: str, parts: Iterable[str]) -> bool:
    """Tell a model's own files from whatever else lies there: checkpoints, audio, manifests, notes."""
    path = PurePosixPath(name)
    if any(piece.startswith(".") for piece in path.parts):
        return False
    if len(path.parts) == 1:
        return any(fnmatchcase(name, pattern) for pattern in _ROOT_FILES)
    return path.parts[0] in parts and path.suffix in _PART_SUFFIXES


def model_files(folder: Path, parts: Iterable[str]) -> list[str]:
    """Name the model's own files, as a repository would."""
    inside = part_folders(folder, parts)
    found = [*folder.iterdir(), *(file for part in inside.values() for file in part.rglob("*"))]
    names = (file.relative_to(folder).as_posix() for file in found if file.is_file())
    return sorted(name for name in names if is_model_file(name, inside))


def has_weights(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def share_weights(folder: PathLike) -> None:
    """Give the weights their config's mode: safetensors ignores the umask, and lets only the owner read."""
    for weights in Path(folder).glob("*.safetensors"):
        shutil.copymode(Path(folder, CONFIG_FILE), weights)


def copy_companions(source: PathLike, target: PathLike) -> None:
    """Copy the card, the tokenizer and the feature settings, where `target` has none of its own.

    The card of another model that was saved there goes, since its data and results are not this one's.
    """
    Path(target).mkdir(parents=True, exist_ok=True)
    if any(earlier := _origin(target)) and earlier != _origin(source):
        for name in (CARD_FILE, FACTS_FILE, STAGES_FILE, TRAINED_ROWS_FILE):
            Path(target, name).unlink(missing_ok=True)
    for name in (*COMPANIONS, TRAINED_ROWS_FILE):
        if (file := Path(source, name)).is_file() and not Path(target, name).exists():
            shutil.copyfile(file, Path(target, name))


def _origin(folder: PathLike) -> tuple[Any, ...]:
    """Say how the model in a folder was made."""
    record = read_json(Path(folder, FACTS_FILE), {})
    return read_json(Path(folder, STAGES_FILE)), record.get("command"), record.get("base"), record.get("data")


def hub_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Pick what says where and how to download, among the arguments of `from_pretrained`."""
    return {name: options.get(name) for name in ("revision", "token", "cache_dir", "local_files_only")}


def fetch(name: PathLike, only: Iterable[str] | None = None, **options: Any) -> Path:
    """Give the folder of a local model, or that of one revision of a Hub model in the cache.

    `only` holds patterns of the files to download, and `options` are those of `from_pretrained`.
    """
    subfolder = options.get("subfolder") or ""
    if Path(name).is_dir():
        return Path(name, subfolder)
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HTTPError

    patterns = [PurePosixPath(subfolder, pattern).as_posix() for pattern in only or ["*"]]
    try:
        return Path(
            snapshot_download(os.fspath(name), allow_patterns=patterns, **hub_options(options)), subfolder
        )
    except (HTTPError, OSError, ValueError) as error:
        raise SLUError(
            f"{name}: cannot be loaded as a model folder or a Hub model: {first_line(error)}"
        ) from error
