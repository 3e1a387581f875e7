"""Where word vectors come from: a file, the user's text, or a Transformers encoder."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from hf_slu.confidence.words.vectors import WordVectors
from hf_slu.corpora.word_vectors import Entry, Vectors, read_vectors, select
from hf_slu.errors import SLUError, located
from hf_slu.extras import needs_extra
from hf_slu.model.loading import load_text_encoder
from hf_slu.progress import track

logger = logging.getLogger(__name__)

TRAINED = ("cbow", "skipgram")
COMMON_WORDS = 20_000
"""So many are kept besides the words that fitting met. Files list their commonest words first."""

_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz")
_TRAINED_SIZE = 100
_WORDS_TO_READ, _EPOCHS = 1_000_000, (5, 100)
_WORDS_A_BATCH, _LONGEST_WORD_TOKENS = 256, 16


def embed(source: str, words: Sequence[str], text: Sequence[Sequence[str]]) -> WordVectors:
    """Give the vectors of `words`, and maybe of others. `text` is what cbow and skipgram learn from."""
    if source in TRAINED:
        found = select(_trained(text, source == "skipgram"), set(words), COMMON_WORDS)
    elif Path(source).is_file() or Path(source).suffix.lower() in _FILE_SUFFIXES:
        found = read_vectors(source, set(words), COMMON_WORDS)
    else:
        with located(f"no file has that name, nor is it {' or '.join(TRAINED)}"):
            found = _encoded(source, words)
    missing = [word for word in words if word not in found]
    if len(missing) == len(words):
        raise SLUError(f"{source}: it has a vector for none of the recognised words, such as {words[0]!r}")
    if missing:
        logger.info(
            "%s has no vector for %d of %d words, such as %r.", source, len(missing), len(words), missing[0]
        )
    return WordVectors.of(list(found), np.array(list(found.values())))


def _trained(text: Sequence[Sequence[str]], skipgram: bool) -> Iterator[Entry]:
    with needs_extra("embeddings", "training word vectors"):
        from gensim.models import Word2Vec

    epochs = int(np.clip(_WORDS_TO_READ // sum(map(len, text)), *_EPOCHS))
    # One worker, so that the result repeats.
    trained = Word2Vec(text, vector_size=_TRAINED_SIZE, sg=skipgram, min_count=1, epochs=epochs, workers=1).wv
    return zip(trained.index_to_key, trained.vectors, strict=True)


@torch.inference_mode()
def _encoded(name: str, words: Sequence[str]) -> Vectors:
    """Encode each word alone, once, so that prediction needs a table and not the encoder."""
    encoder, tokenizer = load_text_encoder(name)
    if tokenizer.pad_token is None:
        raise SLUError(f"{name}: not a text encoder such as BERT")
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
    return dict(zip(words, torch.cat(means).numpy(), strict=True))
