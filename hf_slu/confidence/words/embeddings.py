"""Where word vectors come from: a file, the user's text, or a Transformers encoder."""

import gzip
import logging
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from hf_slu.confidence.words.vectors import Matrix, WordVectors
from hf_slu.errors import SLUError, located
from hf_slu.extras import needs_extra
from hf_slu.progress import track

logger = logging.getLogger(__name__)

TRAINED = ("cbow", "skipgram")
COMMON_WORDS = 20_000
"""So many are kept besides the words that fitting met. Files list their commonest words first."""

_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e-?\d+)?")
_TRAINED_SIZE = 100
_WORDS_TO_READ, _EPOCHS = 1_000_000, (5, 100)
_WORDS_A_BATCH, _LONGEST_WORD_TOKENS = 256, 16


def embed(source: str, words: Sequence[str], text: Sequence[Sequence[str]]) -> WordVectors:
    """Give the vectors of `words`, and maybe of others. `text` is what cbow and skipgram learn from."""
    path = Path(source)
    with located(source):
        if source in TRAINED:
            vectors = _kept(_trained(text, source == "skipgram"), set(words))
        elif path.is_file():
            vectors = _kept(
                _binary_entries(path) if ".bin" in path.suffixes else _text_entries(path), set(words)
            )
        elif path.suffix.lower() in _FILE_SUFFIXES:
            raise SLUError("no such file")
        else:
            vectors = _encoded(source, words)
        missing = [word for word, row in zip(words, vectors.rows(words), strict=True) if row < 0]
        if len(missing) == len(words):
            raise SLUError(f"it has a vector for none of the recognised words, such as {words[0]!r}")
    if missing:
        logger.info(
            "%s has no vector for %d of %d words, such as %r.", source, len(missing), len(words), missing[0]
        )
    return vectors


def _trained(text: Sequence[Sequence[str]], skipgram: bool) -> Iterator[tuple[str, Sequence]]:
    with needs_extra("embeddings", "training word vectors"):
        from gensim.models import Word2Vec

    epochs = int(np.clip(_WORDS_TO_READ // sum(map(len, text)), *_EPOCHS))
    # One worker, so that the result repeats.
    trained = Word2Vec(text, vector_size=_TRAINED_SIZE, sg=skipgram, min_count=1, epochs=epochs, workers=1).wv
    return zip(trained.index_to_key, trained.vectors, strict=True)


def _kept(entries: Iterable[tuple[str, Sequence]], wanted: set[str]) -> WordVectors:
    """Words are compared in lower case. Of "the" and "The", the commoner comes first, and wins."""
    kept: dict[str, Matrix] = {}
    for written, numbers in entries:
        word = unicodedata.normalize("NFC", written).lower()
        if word not in kept and (word in wanted or len(kept) < COMMON_WORDS):
            kept[word] = _vector(written, numbers)
    if not kept:
        raise SLUError("it holds no word vector")
    return WordVectors.of(list(kept), np.array(list(kept.values())))


def _vector(word: str, numbers: Sequence) -> Matrix:
    try:
        vector = np.array(numbers, np.float32)
    except ValueError:
        vector = np.empty(0, np.float32)
    if not (vector.size and np.isfinite(vector).all()):
        raise SLUError(
            f"each line must be a word and its numbers, with spaces between; see that of {word!r:.60}"
        )
    return vector


def _text_entries(path: Path) -> Iterator[tuple[str, Sequence]]:
    """Read GloVe's format, or word2vec's, which begins with two sizes. A file may take gigabytes."""
    size = 0
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                cells = line.split()
                if not cells or (not size and len(cells) == 2 and "".join(cells).isdecimal()):
                    continue
                size = size or max(len(cells) - 1, 1)
                if len(cells) <= size or (len(cells) > size + 1 and _NUMBER.fullmatch(cells[-size - 1])):
                    raise SLUError(f"row {number} has {len(cells) - 1} numbers, and the first has {size}")
                yield " ".join(cells[:-size]), cells[-size:]  # Some of GloVe's words hold spaces.
    except (UnicodeError, OSError, EOFError, zlib.error):
        raise SLUError("not a whole text file in UTF-8; a binary word2vec file must be named .bin") from None


def _binary_entries(path: Path) -> Iterator[tuple[str, Sequence]]:
    with needs_extra("embeddings", "a binary word2vec file"):
        from gensim.models import KeyedVectors

    try:
        read = KeyedVectors.load_word2vec_format(path.absolute(), binary=True, unicode_errors="replace")
    except (ValueError, EOFError, MemoryError, OSError):
        raise SLUError(
            "not a whole file in word2vec's binary format; of fastText, give the .vec file"
        ) from None
    return zip(read.index_to_key, read.vectors, strict=True)


@torch.inference_mode()
def _encoded(name: str, words: Sequence[str]) -> WordVectors:
    """Encode each word alone, once, so that prediction needs a table and not the encoder."""
    from transformers import AutoModel, AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder = AutoModel.from_pretrained(name, trust_remote_code=False).eval()
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise SLUError(f"not a file, cbow or skipgram, and not loaded as a text encoder: {cause}") from error
    if (
        tokenizer.pad_token is None
        or encoder.main_input_name != "input_ids"
        or encoder.config.is_encoder_decoder
    ):
        raise SLUError("not a text encoder such as BERT")
    means = []
    for first in track(range(0, len(words), _WORDS_A_BATCH), "Encoding words"):
        batch = tokenizer(
            list(words[first : first + _WORDS_A_BATCH]),
            padding=True,
            truncation=True,
            max_length=_LONGEST_WORD_TOKENS,
            return_tensors="pt",
        )
        mask = batch["attention_mask"][..., None]
        means.append((encoder(**batch).last_hidden_state.float() * mask).sum(1) / mask.sum(1).clamp(min=1))
    return WordVectors.of(words, torch.cat(means).numpy())
