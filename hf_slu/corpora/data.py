"""What a command's DATA may be: a manifest, a folder of splits, or a dataset of the Hub or in memory."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from hf_slu.corpora.prepared import shard_pattern
from hf_slu.corpora.records import COLUMNS, to_utterances
from hf_slu.corpora.splits import usual_name
from hf_slu.corpora.tables import MANIFEST_SUFFIXES, Row, read_table
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, first_line
from hf_slu.files import PathLike, is_path, suffix_of

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

Data: TypeAlias = "PathLike | Dataset | DatasetDict"

logger = logging.getLogger(__name__)

VALIDATION_SHARE = 0.1
MAX_VALIDATION_ROWS = 2_000
# Speakers are held out only if that leaves the training split most of its rows.
_MAX_SPEAKER_SHARE = 0.35
_SHARD_NUMBER = re.compile(r"-\d{5}(-of-\d{5}.*)?$")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class _Split(NamedTuple):
    rows: Callable[[], Iterator[Row]]
    folder: Path


def load_split(data: Data, split: str, **options: bool) -> list[Utterance]:
    """Read one split. A lone manifest or `Dataset` stands for any. The options are `read_manifest`'s."""
    splits = _open(data)
    rows, folder = splits if isinstance(splits, _Split) else _choose(splits, split, data)
    return to_utterances(rows(), folder, **options)


def load_training_data(data: Data, *, hold_out: bool = True) -> tuple[list[Utterance], list[Utterance]]:
    """Read the training and validation splits. If there is no validation row, `hold_out` cuts some."""
    splits = _open(data)
    if isinstance(splits, _Split):
        splits = {"train": splits}
    rows, folder = _choose(splits, "train", data)
    train = to_utterances(rows(), folder)
    if not train:
        raise SLUError(f"{_describe(data)}: the training split has no row")
    if "validation" in splits:
        rows, folder = splits["validation"]
        if validation := to_utterances(rows(), folder):
            return train, validation
    return cut_validation(train) if hold_out else (train, [])


def load_held_out(data: Data, **options: bool) -> list[Utterance]:
    """Read the validation split or, if there is none, the training split."""
    splits = split_names(data)
    return load_split(
        data, "train" if "train" in splits and "validation" not in splits else "validation", **options
    )


def split_names(data: Data) -> list[str]:
    """Name the splits. A lone manifest has none, and nor has a folder of recordings alone."""
    splits = _open(data)
    return [] if isinstance(splits, _Split) else list(splits)


def split_files(folder: Path) -> dict[str, list[Path]]:
    files = defaultdict(list)
    for path in sorted([*folder.iterdir(), *folder.glob(shard_pattern("*"))]):
        if (suffix := suffix_of(path)) in MANIFEST_SUFFIXES and not path.name.startswith("."):
            name = usual_name(_SHARD_NUMBER.sub("", _stem(path)))
            if suffix == ".parquet" or re.fullmatch(r"(train|validation|test)\d*", name):
                files[name].append(path)
    return files


def cut_validation(utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Hold out about a tenth of the rows: the same ones on every run, whatever their order."""
    if len(utterances) < 2:
        raise SLUError("one utterance cannot make a training and a validation split; give at least two")
    wanted = min(max(round(len(utterances) * VALIDATION_SHARE), 1), MAX_VALIDATION_ROWS)
    held_out = _ids_of_some_speakers(utterances, wanted)
    how = "by speaker" if held_out else "at random"
    held_out = held_out or set(sorted((utterance.id for utterance in utterances), key=_shuffled)[:wanted])
    logger.info("No validation split: %d of %d rows are held out, %s.", len(held_out), len(utterances), how)
    return [u for u in utterances if u.id not in held_out], [u for u in utterances if u.id in held_out]


def _ids_of_some_speakers(utterances: Sequence[Utterance], wanted: int) -> set[str]:
    """Give the ids of whole speakers, or none if each speaker has too large a share of the rows."""
    ids = defaultdict(list)
    for utterance in utterances:
        if utterance.speaker:
            ids[utterance.speaker].append(utterance.id)
    speakers = sorted(ids, key=_shuffled)
    for limit in (1.5 * wanted, max(_MAX_SPEAKER_SHARE * len(utterances), len(speakers) > 1)):
        chosen: set[str] = set()
        for speaker in speakers:
            if len(chosen) < wanted and len(chosen) + len(ids[speaker]) <= limit:
                chosen.update(ids[speaker])
        if 2 * len(chosen) >= wanted:
            return chosen
    return set()


def _shuffled(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="replace")).digest()


def _choose(splits: Mapping[str, _Split], name: str, data: Data) -> _Split:
    if usual_name(name) not in splits:
        found = (
            f"it has {', '.join(splits)}" if splits else f"looked for {name}.jsonl, .csv, .tsv and .parquet"
        )
        raise SLUError(f"{_describe(data)} has no {name} split; {found}")
    return splits[usual_name(name)]


def _describe(data: Data) -> str:
    return os.fspath(data) if is_path(data) else "the dataset"


def _open(data: Data) -> _Split | dict[str, _Split]:
    if not is_path(data):
        return _dataset_splits(data, "dataset")
    path = Path(data)
    if path.is_dir():
        files = split_files(path)
        return {name: _Split(partial(_file_rows, files[name]), path.absolute()) for name in files}
    if path.exists():
        return _Split(partial(_file_rows, [path]), path.absolute().parent)
    is_local = suffix_of(path) in MANIFEST_SUFFIXES or path.parent.exists()
    if _HUB_ID.fullmatch(path.as_posix()) and not is_local:
        return _dataset_splits(_download(path.as_posix()), path.as_posix())
    raise SLUError(f"{path}: no such file or folder")


def _stem(path: Path) -> str:
    return path.name.lower().rpartition(suffix_of(path))[0]


def _file_rows(paths: list[Path]) -> Iterator[Row]:
    """Read one manifest, or the numbered shards of one split."""
    if len(paths) > 1 and not all(_SHARD_NUMBER.search(_stem(path)) for path in paths):
        raise SLUError(f"{' and '.join(map(str, paths))} name the same split; keep one of them")
    for path in paths:
        if path.suffix.lower() == ".parquet":
            from hf_slu.corpora.arrow_rows import parquet_rows  # pyarrow is slow to import.

            yield from parquet_rows(path)
        else:
            yield from read_table(path, COLUMNS)


def _dataset_splits(data: Dataset | DatasetDict, name: str) -> _Split | dict[str, _Split]:
    from datasets import Dataset

    from hf_slu.corpora.arrow_rows import dataset_rows

    if isinstance(data, Dataset):
        return _Split(partial(dataset_rows, data, name), Path.cwd())
    if not isinstance(data, Mapping) or not all(isinstance(split, Dataset) for split in data.values()):
        raise SLUError(
            f"data must be a path, a Hub id, a Dataset or a DatasetDict, not {type(data).__name__}"
        )
    splits: dict[str, _Split] = {}
    for split, dataset in data.items():
        if (usual := usual_name(str(split))) in splits:
            raise SLUError(
                f"{name}: two of its splits name the {usual} split, one as {split}; keep one of them"
            )
        splits[usual] = _Split(partial(dataset_rows, dataset, f"{name}, {split}"), Path.cwd())
    return splits


def _download(hub_id: str) -> DatasetDict:
    from datasets import load_dataset

    try:
        return load_dataset(hub_id)
    except Exception as error:  # The Hub client, its HTTP library and `datasets` share no base class.
        raise SLUError(
            f"{hub_id}: no such file or folder, and not loaded from the Hub: {first_line(error)}"
        ) from error
