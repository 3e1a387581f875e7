"""Tagged sentences, from a text file, a manifest or data."""

from typing import TypeGuard

from hf_slu.corpora.data import Data, load_split
from hf_slu.corpora.domain_file import DOMAIN_SUFFIXES
from hf_slu.corpora.records import to_utterances
from hf_slu.corpora.tables import MANIFEST_SUFFIXES, Row
from hf_slu.corpora.text_files import read_text
from hf_slu.corpora.utterance import Utterance
from hf_slu.files import PathLike, file_of, suffix_of


def is_domain(source: object) -> TypeGuard[PathLike]:
    return suffix_of(source) in DOMAIN_SUFFIXES


def read_sentences(source: Data, split: str = "train") -> list[Utterance]:
    """A file that is no manifest has one sentence a line."""
    if (path := file_of(source)) is None or suffix_of(path) in MANIFEST_SUFFIXES:
        return load_split(source, split)
    lines = enumerate(read_text(path).split("\n"), 1)
    rows = (Row({"text": line}, f"{path}, row {number}") for number, line in lines if line.strip())
    return to_utterances(rows, path.parent)
