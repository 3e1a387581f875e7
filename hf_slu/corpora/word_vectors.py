"""Files of word vectors: the text format of GloVe, word2vec and fastText, or word2vec's binary one."""

import logging
import math
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hf_slu.corpora.tables import read_number
from hf_slu.corpora.text_files import utf8_lines
from hf_slu.errors import SLUError, located
from hf_slu.extras import needs_extra
from hf_slu.files import PathLike, suffix_of

logger = logging.getLogger(__name__)

Vectors = dict[str, NDArray[np.float32]]
Entry = tuple[str, Sequence]


def read_vectors(path: PathLike, wanted: Collection[str], commonest: int) -> Vectors:
    """Keep the file's first words, which are its `commonest`, and the `wanted` ones among the rest."""
    if suffix_of(path) == ".bin":
        with located(path):
            return select(_binary_entries(path), wanted, commonest)
    with utf8_lines(path) as lines, located(path):
        return select(_text_entries(lines), wanted, commonest)


def select(entries: Iterable[Entry], wanted: Collection[str], commonest: int) -> Vectors:
    """Words are compared in lower case. Of "the" and "The", the commoner comes first, and wins."""
    kept: Vectors = {}
    for written, numbers in entries:
        word = unicodedata.normalize("NFC", written).lower()
        if word not in kept and (word in wanted or len(kept) < commonest):
            kept[word] = _vector(written, numbers)
    if not kept:
        raise SLUError("it holds no word vector")
    return kept


def _vector(word: str, numbers: Sequence) -> NDArray[np.float32]:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.array([np.nan], np.float32)
    if not np.isfinite(vector).all():
        raise SLUError(
            f"each line must be a word and its numbers, with spaces between; see that of {word!r:.60}"
        )
    return vector


def _text_entries(lines: Iterable[str]) -> Iterator[Entry]:
    size = 0
    rows_to_come = 0
    for number, line in enumerate(lines, 1):
        # A word may be a no-break space, at which a bare `split` would cut.
        cells = [*filter(None, line.rstrip("\n").replace("\t", " ").split(" "))]
        is_header = not size and len(cells) == 2 and "".join(cells).isdecimal()
        if is_header:
            rows_to_come = int(cells[0])
        if is_header or not cells:
            continue
        rows_to_come -= 1
        size = size or max(len(cells) - 1, 1)
        word = cells[:-size]  # Some of GloVe's hold spaces.
        if not word or (len(word) > 1 and math.isfinite(read_number(word[-1]))):
            raise SLUError(f"row {number} has {len(cells) - 1} numbers, and should have {size}")
        yield " ".join(word), cells[-size:]
    if rows_to_come > 0:
        logger.warning("The vectors end %d rows before their header says; was the file cut?", rows_to_come)


def _binary_entries(path: PathLike) -> Iterator[Entry]:
    with needs_extra("embeddings", "a binary word2vec file"):
        from gensim.models import KeyedVectors
    try:
        read = KeyedVectors.load_word2vec_format(Path(path).absolute(), binary=True, unicode_errors="replace")
    except FileNotFoundError:
        raise SLUError("no such file") from None
    except (ValueError, EOFError, MemoryError, OSError):
        raise SLUError(
            "not a whole file in word2vec's binary format; of fastText, give the .vec file"
        ) from None
    return zip(read.index_to_key, read.vectors, strict=True)
