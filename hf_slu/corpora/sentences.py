"""Tagged sentences, from a text file, a manifest or data."""

import os
from pathlib import Path

from hf_slu.corpora.data import Data, load_split
from hf_slu.corpora.domain_file import DOMAIN_SUFFIXES
from hf_slu.corpora.records import to_utterances
from hf_slu.corpora.tables import TABLE_SUFFIXES, Row, read_text
from hf_slu.corpora.utterance import Utterance


def file_of(source: object) -> Path | None:
    return Path(source) if isinstance(source, str | os.PathLike) and Path(source).is_file() else None


def is_domain(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in DOMAIN_SUFFIXES


def read_sentences(source: Data, split: str = "train") -> list[Utterance]:
    """A file that is no manifest has one sentence a line."""
    if (path := file_of(source)) is None or path.suffix.lower() in (*TABLE_SUFFIXES, ".parquet"):
        return load_split(source, split)
    lines = enumerate(read_text(path).split("\n"), 1)
    rows = (Row({"text": line}, f"{path}, row {number}") for number, line in lines if line.strip())
    return to_utterances(rows, path.parent)
