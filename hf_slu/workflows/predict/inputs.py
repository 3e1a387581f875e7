"""What `predict` may be given, brought to one list of rows."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hf_slu.audio.reading import AUDIO_SUFFIXES, AudioSource
from hf_slu.corpora.data import load_split, split_files, split_names
from hf_slu.corpora.manifest import partial_path
from hf_slu.corpora.records import to_utterances
from hf_slu.corpora.sentences import read_sentences
from hf_slu.corpora.tables import MANIFEST_SUFFIXES, Row
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, is_path, suffix_of


@dataclass(frozen=True)
class Inputs:
    """`missing` has an error for each input that is not there."""

    rows: Sequence[Utterance]
    missing: Sequence[SLUError]

    @classmethod
    def read(cls, inputs: Sequence[Any], split: str, read_text: bool, channel: int | None) -> "Inputs":
        rows: list[Utterance] = []
        missing = []
        numbered = (Row({**fields}, f"input {n}") for n, fields in enumerate(filter(_is_row, inputs), 1))
        loose = iter(to_utterances(numbered, Path(), read_text=read_text))
        for given in inputs:
            try:
                rows += [next(loose)] if _is_row(given) else _rows(given, split, read_text, len(inputs) == 1)
            except SLUError as error:
                if not is_path(given) or Path(given).exists():
                    raise
                missing.append(error)
        return cls([_on_channel(row, channel) for row in _unique(rows)], missing)


def check_output(output: PathLike, inputs: Sequence[Any]) -> None:
    """Refuse, before any work, an output that would take the place of the user's data."""
    if not (path := Path(output).resolve()).exists():
        return
    places = {Path(given).resolve() for given in inputs if is_path(given)}
    splits = (files for place in places if place.is_dir() for files in split_files(place).values())
    is_split = any(path == file.resolve() for files in splits for file in files)
    is_input = not places.isdisjoint([path, partial_path(path)])
    if not path.is_file() or is_input or is_split or path.suffix.lower() in AUDIO_SUFFIXES:
        raise SLUError(f"{output} is an input or a folder; choose another output file")


def _is_row(given: Any) -> bool:
    return isinstance(given, Mapping) and ("text" in given or "audio" in given)


def _rows(given: Any, split: str, read_text: bool, is_alone: bool) -> list[Utterance]:
    if is_path(given):
        path = Path(given)
        if path.is_dir() and not split_names(path):
            files = sorted(
                f for f in path.rglob("[!.]*") if f.suffix.lower() in AUDIO_SUFFIXES and f.is_file()
            )
            if not files:
                raise SLUError(f"{path} holds no manifest and no {', '.join(sorted(AUDIO_SUFFIXES))} file")
            return [Utterance(file.as_posix(), AudioSource(file)) for file in files]
        suffix = suffix_of(path)
        is_other_file = path.is_file() and suffix not in MANIFEST_SUFFIXES
        if read_text and is_other_file and suffix not in AUDIO_SUFFIXES:
            rows = read_sentences(path)  # Every text file numbers its sentences from 1.
            return rows if is_alone else [replace(row, id=f"{path.as_posix()}:{row.id}") for row in rows]
        if suffix in AUDIO_SUFFIXES or is_other_file:
            return [Utterance(os.fspath(given), AudioSource(path))]
    return load_split(given, split, read_text=read_text)


def _on_channel(row: Utterance, channel: int | None) -> Utterance:
    if channel is None or row.audio is None or row.audio.channel is not None:
        return row
    return replace(row, audio=replace(row.audio, channel=channel))


def _unique(rows: Sequence[Utterance]) -> list[Utterance]:
    """A file that is named twice is heard once; two different rows cannot share an id."""
    by_id: dict[str, Utterance] = {}
    for row in rows:
        if (first := by_id.setdefault(row.id, row)) is not row and first != row:
            raise SLUError(f"{row.origin}: the id {row.id!r} is also that of {first.origin or 'a file'}")
    return list(by_id.values())
