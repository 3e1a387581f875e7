"""The files of a corpus as the user has them, found by pattern."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Self

from hf_slu.audio.reading import AUDIO_SUFFIXES
from hf_slu.errors import SLUError
from hf_slu.files import PathLike

_LOSSLESS_SUFFIXES = (".wav", ".flac", ".sph")
# An absolute path, or one that starts with a placeholder such as SpeechBrain's `$data_root`.
_FROM_ELSEWHERE = re.compile(r"[/$~{]|[A-Za-z]:/")


@dataclass(frozen=True)
class Source:
    """A corpus folder or one of its files, with what the user said about it."""

    path: Path
    audio: Path | None = None
    language: str | None = None
    split: str | None = None
    themes: Path | None = None
    text_column: str | None = None

    def __post_init__(self) -> None:
        for path in (self.path, self.audio, self.themes):
            if path is not None and not path.exists():
                raise SLUError(f"{path} does not exist")

    @classmethod
    def of(
        cls,
        path: PathLike,
        audio: PathLike | None,
        language: str | None,
        split: str | None,
        themes: PathLike | None,
        text_column: str | None,
    ) -> Self:
        audio_folder, theme_table = (None if each is None else Path(each) for each in (audio, themes))
        return cls(Path(path), audio_folder, language, split, theme_table, text_column)

    @property
    def root(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    @cached_property
    def files(self) -> list[Path]:
        return sorted(_walk(self.path)) if self.path.is_dir() else [self.path]

    @cached_property
    def recordings(self) -> dict[str, list[Path]]:
        """The audio files under each folded stem, lossless ones first."""
        folder = self.audio or self.root
        paths = self.files if folder == self.path else sorted(_walk(folder))
        by_stem = defaultdict(list)
        for path in sorted(paths, key=lambda path: path.suffix.lower() not in _LOSSLESS_SUFFIXES):
            if path.suffix.lower() in AUDIO_SUFFIXES:
                by_stem[fold(path.stem)].append(path)
        return dict(by_stem)

    def find(self, *patterns: str) -> list[Path]:
        """Give the files, at any depth, whose name matches a pattern in any letter case."""
        folded = [fold(pattern) for pattern in patterns]
        return [path for path in self.files if any(fnmatchcase(fold(path.name), each) for each in folded)]

    def require(self, *patterns: str) -> list[Path]:
        if found := self.find(*patterns):
            return found
        raise SLUError(f"{self.path}: looked at every depth for {' or '.join(patterns)}, and found none")

    def documents(self, *patterns: str) -> list[Path]:
        """Like `require`, but a file that the user named is taken whatever its name."""
        return self.require(*patterns) if self.path.is_dir() else [self.path]

    def recording(self, name: str, near: Path) -> Path | None:
        """Find the audio file of that name, whatever its audio suffix. Of several, the closest to `near`."""
        paths = self.recordings.get(fold(audio_stem(name)))
        return closest(paths, near) if paths else None

    def locate(self, written: str, listing: Path) -> Path | None:
        """Find an audio path that `listing` holds, even if the corpus has moved since it was written.

        A path from another machine is tried with ever fewer of its leading folders.
        """
        path = Path(written.strip().replace("\\", "/"))
        # Kaldi's paths start from the recipe's folder, two levels above `data/train`.
        nearby = [listing.parent, self.root, *listing.absolute().parents[1:3], Path()]
        movable = self.audio or (_FROM_ELSEWHERE.match(path.as_posix()) and not path.parent.is_dir())
        for dropped in range(len(path.parts) if movable else 1):
            for base in [self.audio] if self.audio else nearby:
                for form in ("NFC", "NFD"):
                    found = base / unicodedata.normalize(form, str(Path(*path.parts[dropped:])))
                    if os.path.isfile(found):  # noqa: PTH113 - `Path.is_file` raises on too long a name.
                        return found
        return self.recording(written, listing) if len(path.parts) == 1 else None


def fold(name: str) -> str:
    """Make a name the same on every file system."""
    return unicodedata.normalize("NFC", name).casefold()


def audio_stem(written: str) -> str:
    """Strip the folders and an audio suffix. Other dots belong to the name."""
    name = Path(written.strip().replace("\\", "/"))
    return name.stem if name.suffix.lower() in AUDIO_SUFFIXES else name.name


def closest(paths: list[Path], near: Path) -> Path:
    """Choose among files of one stem the one that goes with `near`. Of two formats, the first wins."""
    if len(paths) == 1:
        return paths[0]
    folder = near.parent.parts
    if beside := [path for path in paths if path.parts[:-1] == folder]:
        return beside[0]
    best, *others = sorted(paths, key=lambda path: _closeness(path, near), reverse=True)
    for other in others:
        if other.suffix == best.suffix and _closeness(other, near) == _closeness(best, near):
            raise SLUError(f"{near}: cannot choose between {best} and {other}; give a folder with only one")
    return best


def _closeness(path: Path, near: Path) -> tuple[int, int]:
    """Rank by the folder that holds both, then by folder names in common."""
    folder, other = path.absolute().parent, near.absolute().parent
    holding_both = len({folder, *folder.parents} & {other, *other.parents})
    return holding_both, len({*folder.parts} & {*other.parts})


def _walk(root: Path) -> Iterator[Path]:
    """Yield every file but hidden ones, following links to folders once."""
    visited = set()
    for folder, subfolders, names in os.walk(root, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in names if not name.startswith("."))


def _raise(error: OSError) -> None:
    raise error
