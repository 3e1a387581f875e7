"""Which split a file belongs to, going by its name and folders."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hf_slu.corpora.source import Source
from hf_slu.errors import SLUError

logger = logging.getLogger(__name__)

_SYNONYMS = {
    "train": ("train", "training", "apprentissage"),
    "validation": ("validation", "valid", "val", "dev", "devel", "development", "testa"),  # CoNLL's testa
    "test": ("test", "testing", "testb"),
}
_USUAL_NAME = {synonym: split for split, synonyms in _SYNONYMS.items() for synonym in synonyms}
# An `eval` set is a corpus's test set, but it is a dataset's validation split as often as not.
_SPLIT_OF = _USUAL_NAME | dict.fromkeys(("eval", "evaluation"), "test")
_UNNAMED = "other"


def usual_name(split: str) -> str:
    """`Dev` is `validation`."""
    return _USUAL_NAME.get(split.lower(), split.lower())


def split_name(written: str) -> str:
    """Name a split of a prepared corpus after what the user wrote."""
    name = written.strip().lower()
    if not re.fullmatch(r"[a-z0-9_]+", name) or name == "all":  # What `datasets` accepts.
        raise SLUError(f"{written!r} cannot name a split; use letters, digits and underscores, and not 'all'")
    return _SPLIT_OF.get(name, name)


def in_order(names: Iterable[str]) -> list[str]:
    usual = list(_SYNONYMS)
    return sorted(names, key=lambda name: (usual.index(name) if name in usual else len(usual), name))


def assign_splits(source: Source, paths: Sequence[Path], by_stem: bool = True) -> dict[Path, str]:
    """Give each file the split that its stem or its innermost folder names.

    Held-out sets are never merged: of `test_clean` and `test_other`, the second is `test2`. Files that
    name no split are `train`, unless other files name that one.
    """
    named = {path: _named_set(source, path, by_stem) for path in paths}
    sets = sorted({found for found in named.values() if found})
    has_train = any(split == "train" for split, _ in sets)
    assigned: dict[tuple[str, str] | None, str] = {None: _UNNAMED if has_train else "train"}
    for split in _SYNONYMS:
        names = [name for kind, name in sets if kind == split]
        for number, name in enumerate(names, 1):
            assigned[split, name] = split if number == 1 or split == "train" else f"{split}{number}"
            if len(names) > 1 and not source.split:
                logger.info("%s goes to the split %s", name, assigned[split, name])
    if sets and not source.split and (unnamed := [path for path in paths if not named[path]]):
        logger.info(
            "%d files name no split and go to %s, such as %s", len(unnamed), assigned[None], unnamed[0]
        )
    return {path: assigned[named[path]] for path in paths}


def _named_set(source: Source, path: Path, by_stem: bool) -> tuple[str, str] | None:
    """Find the split, and the name that gave it. The source's own name counts only as a bare keyword."""
    stem = path.name.partition(".")[0].lower()
    names = [folder.lower() for folder in reversed(path.relative_to(source.root).parent.parts)]
    if by_stem or stem in _SPLIT_OF:
        names.insert(0, path.name.lower())
    if (own_name := source.root.resolve().name.lower()) in _SPLIT_OF:
        names.append(own_name)
    for name in names:
        for word in re.findall(r"[^\W\d_]+", name):
            if word in _SPLIT_OF:
                return _SPLIT_OF[word], name
    return None
