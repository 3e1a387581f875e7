"""Any corpus in a toolkit's format. The names of its files and folders give the splits."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from hf_slu.corpora.formats.conll import read_conll
from hf_slu.corpora.formats.kaldi import read_kaldi_directory
from hf_slu.corpora.formats.stm import read_stm_utterances
from hf_slu.corpora.formats.toolkit_manifests import nemo_times, read_toolkit_manifest, speechbrain_times
from hf_slu.corpora.items import Item, Part
from hf_slu.corpora.source import Source
from hf_slu.corpora.splits import assign_splits

_KALDI_JOB_FOLDER = re.compile(r"split\d+(utt)?")
_CONLL_FILES = ("*.conll", "*.bio", "*.iob", "*.iob2", "*.train", "*.dev", "*.test", "*.test[ab]")
_NOT_DATA = re.compile(r"readme|licen[cs]e|labels?\b|tags\b|vocab", re.IGNORECASE)


def read_kaldi(source: Source) -> Iterator[Part]:
    # Kaldi copies a directory's rows into one folder for each parallel job.
    listings = [
        path
        for path in source.documents("wav.scp")
        if not any(map(_KALDI_JOB_FOLDER.fullmatch, path.relative_to(source.root).parts))
    ]
    return _parts(source, listings, lambda path: read_kaldi_directory(path, source))


def read_stm_folder(source: Source) -> Iterator[Part]:
    paths = source.documents("*.stm")
    # A file named after its one recording says nothing of the split.
    by_stem = not all(source.recording(path.stem, path) for path in paths)
    return _parts(source, paths, lambda path: read_stm_utterances(path, source), by_stem)


def read_speechbrain(source: Source) -> Iterator[Part]:
    paths = source.documents("*.csv")
    return _parts(source, paths, lambda path: read_toolkit_manifest(path, source, speechbrain_times))


def read_nemo(source: Source) -> Iterator[Part]:
    paths = source.documents("*.json", "*.jsonl")
    return _parts(source, paths, lambda path: read_toolkit_manifest(path, source, nemo_times))


def read_audiofolder(source: Source) -> Iterator[Part]:
    paths = source.documents("metadata.csv", "metadata.jsonl", "metadata.parquet")
    return _parts(source, paths, lambda path: read_toolkit_manifest(path, source))


def read_conll_folder(source: Source) -> Iterator[Part]:
    paths = source.documents(*_CONLL_FILES, "*.txt", "*.tsv")
    paths = [path for path in paths if path == source.path or not _NOT_DATA.match(path.name)]
    return _parts(source, paths, lambda path: read_conll(path, _name(path, source)))


def _name(path: Path, source: Source) -> str:
    return path.relative_to(source.root).as_posix()


def _parts(
    source: Source, paths: list[Path], read: Callable[[Path], Iterable[Item]], by_stem: bool = True
) -> Iterator[Part]:
    for path, split in assign_splits(source, paths, by_stem).items():
        yield Part(split, read(path))
