"""Pretrained word vectors, from the text format of word2vec, fastText and GloVe."""

import gzip
import json
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.tagger.sentences import Sentence

COMMONEST_WORDS = 200_000
_WORDS_FILE, _VECTORS_FILE = "words.json", "vectors.safetensors"


class WordVectors:
    """A word that has no vector gets zeros."""

    def __init__(self, words: Sequence[str], vectors: Tensor) -> None:
        self.size = vectors.shape[1]
        self._rows = {word: row for row, word in enumerate(words, 1)}
        self._table = torch.cat([vectors.new_zeros(1, self.size), vectors.view(len(words), -1)])

    @classmethod
    def read(cls, path: PathLike, needed: Collection[str]) -> "WordVectors":
        """Keep the file's first words, which are its commonest, and the `needed` ones among the rest."""
        vectors: dict[str, np.ndarray] = {}
        size = 0
        for number, line in _lines(Path(path)):
            cells = line.split(" ")
            if not size and len(cells) == 2 and all(map(str.isdecimal, cells)):  # word2vec's header
                size = int(cells[1])
                continue
            size = size or len(cells) - 1
            word = unicodedata.normalize("NFC", " ".join(cells[:-size])).lower()
            if word not in vectors and (len(vectors) < COMMONEST_WORDS or word in needed):
                try:
                    vectors[word] = np.array(cells[-size:], np.float32)
                except ValueError:
                    word = ""
                if not word or not np.isfinite(vectors[word]).all():
                    raise SLUError(f"{path}, row {number}: expected a word, then its {size or ''} numbers")
        if vectors.keys().isdisjoint(needed):
            raise SLUError(f"{path} has a vector for no word of the training text")
        table = torch.from_numpy(np.stack(list(vectors.values())))
        # Each tool has a scale of its own.
        return cls(list(vectors), (table * 0.5 / table.std().clamp_min(1e-12)).half())

    @classmethod
    def load(cls, folder: Path) -> "WordVectors":
        return cls(
            json.loads((folder / _WORDS_FILE).read_bytes()), load_file(folder / _VECTORS_FILE)["vectors"]
        )

    def save(self, folder: Path) -> None:
        (folder / _WORDS_FILE).write_text(json.dumps(list(self._rows)))
        (folder / _VECTORS_FILE).write_bytes(save({"vectors": self._table[1:].clone()}))

    def __call__(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        return [self._table[[self._rows.get(token.form, 0) for token in each.tokens]] for each in sentences]


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    """Such files reach gigabytes, so are not read whole."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if line := line.replace("\t", " ").strip(" \n"):
                    yield number, line
    except UnicodeDecodeError:
        raise SLUError(f"{path}: not UTF-8 text; save the vectors in word2vec's text format") from None
    except (OSError, EOFError) as error:
        raise SLUError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
