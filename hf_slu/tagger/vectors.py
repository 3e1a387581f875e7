"""Pretrained word vectors, as the representation of words."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor

from hf_slu.corpora.word_vectors import read_vectors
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
        vectors = read_vectors(path, needed, COMMONEST_WORDS)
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
