"""SLUE-VoxPopuli: named entities in English speeches to the European Parliament."""

from collections.abc import Iterator
from pathlib import Path

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.formats.slue import read_slue_table
from hf_slu.corpora.items import NO_AUDIO, Item, Part, Skipped
from hf_slu.corpora.source import Source
from hf_slu.corpora.utterance import Utterance

_SPLITS = {"fine-tune": "train", "dev": "validation", "test": "test", "test_blind": "test_blind"}
_FILES = {f"slue-voxpopuli_{name}.tsv": split for name, split in _SPLITS.items()}


def read_slue(source: Source) -> Iterator[Part]:
    paths = {path: _FILES[path.name.lower()] for path in source.require(*_FILES)}
    for path, split in paths.items():
        blind = split == "test_blind"
        yield Part("test" if blind and "test" not in paths.values() else split, _read(path, source, blind))


def _read(path: Path, source: Source, blind: bool) -> Iterator[Item]:
    for name, text, speaker, origin in read_slue_table(path, blind):
        # Windows allows no colon in a name, so archives are unpacked there with underscores.
        if recording := source.recording(name, path) or source.recording(name.replace(":", "_"), path):
            yield Utterance(name, AudioSource(recording), text, speaker=speaker, origin=origin)
        else:
            yield Skipped(NO_AUDIO, f"{origin}: {name}")
