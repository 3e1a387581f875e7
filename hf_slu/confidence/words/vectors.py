"""A vector for each word of a vocabulary, and the ways to join several embeddings into one."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from hf_slu.learners.autoencoder import AutoEncoder
from hf_slu.learners.loop import Schedule

Matrix = NDArray[np.float32]

_WORDS_FILE, _VECTORS_FILE = "words.json", "vectors.safetensors"
_WORDS_TOLD_APART = 100
_FUSED_SHARE, _LARGEST_FUSED = 2 / 3, 200
_MASKED_SHARE = 0.2
_BATCH_SIZE, _UPDATES = 128, 400


@dataclass(frozen=True, eq=False)
class WordVectors:
    """`matrix` has a row for each of `words`, and a last of zeros for any other word."""

    words: Sequence[str]
    matrix: Matrix

    @classmethod
    def of(cls, words: Sequence[str], vectors: Matrix) -> "WordVectors":
        return cls(words, np.pad(vectors, ((0, 1), (0, 0))).astype(np.float32))

    @classmethod
    def one_hot(cls, words: Iterable[str]) -> "WordVectors":
        """Stand in for embeddings: tell the commonest words apart, and say nothing of the others."""
        common = [word for word, _ in Counter(words).most_common(_WORDS_TOLD_APART)]
        return cls.of(common, np.eye(len(common), dtype=np.float32))

    @classmethod
    def fused(cls, embeddings: Sequence["WordVectors"], fusion: str) -> "WordVectors":
        words = list(dict.fromkeys(word for each in embeddings for word in each.words))
        joined = np.hstack([_standardised(each).matrix[each.rows(words)] for each in embeddings])
        size = min(max(round(joined.shape[1] * _FUSED_SHARE), 1), _LARGEST_FUSED)
        if fusion == "pca":
            joined = joined @ np.linalg.eigh(joined.T @ joined).eigenvectors[:, ::-1][:, :size]
        elif fusion != "concatenation":
            joined = _code(joined, size, _MASKED_SHARE if fusion == "denoising" else 0)
        joined = joined - joined.mean(axis=0)
        # Vectors of about unit length, as one-hot ones are, so that one regularisation suits all.
        return cls.of(words, joined / (np.sqrt(np.square(joined).sum(axis=1).mean()) or 1))

    @classmethod
    def load(cls, folder: Path) -> "WordVectors":
        words = json.loads((folder / _WORDS_FILE).read_bytes())
        matrix = load_file(folder / _VECTORS_FILE)["rows"]
        return cls(words, matrix.reshape(len(words) + 1, matrix.shape[1]))

    def save(self, folder: Path) -> None:
        (folder / _WORDS_FILE).write_text(json.dumps(list(self.words)))
        (folder / _VECTORS_FILE).write_bytes(save({"rows": np.ascontiguousarray(self.matrix)}))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def rows(self, words: Iterable[str]) -> list[int]:
        return [self._rows.get(word, -1) for word in words]


def _standardised(vectors: WordVectors) -> WordVectors:
    known = vectors.matrix[:-1]
    return WordVectors.of(vectors.words, (known - known.mean(axis=0)) / known.std(axis=0).clip(1e-6))


def _code(joined: Matrix, size: int, masking: float) -> Matrix:
    inputs = torch.from_numpy(joined)
    epochs = max(_UPDATES // -(-len(joined) // _BATCH_SIZE), 5)
    schedule = Schedule(epochs, _BATCH_SIZE, learning_rate=3e-3, anneal=True)
    return AutoEncoder.fit(inputs, [size], schedule, masking=masking).encode(inputs).numpy()
