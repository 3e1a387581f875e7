"""A fitted method of the paper: its vocabulary, the layers that encode, and the perceptron. No torch."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from hf_slu.text.tagged import TaggedText
from hf_slu.themes.counting import numbered
from hf_slu.themes.vocabulary import Vocabulary

_NAMES_FILE, _WEIGHTS_FILE = "names.json", "weights.safetensors"


class Layer(NamedTuple):
    """`weights` has a row for each input."""

    weights: NDArray[np.float32]
    biases: NDArray[np.float32]


def encode(vectors: Any, layers: Sequence[Layer]) -> Any:
    for weights, biases in layers:
        vectors = np.tanh(vectors @ weights + biases)
    return vectors


@dataclass(frozen=True, eq=False)
class ThemeNetwork:
    intents: Sequence[str]
    vocabulary: Vocabulary
    layers: Sequence[Layer]

    def scores(self, texts: Sequence[TaggedText]) -> NDArray[np.float32]:
        *hidden, (weights, biases) = self.layers
        return encode(self.vocabulary.vectors(texts), hidden) @ weights + biases

    @classmethod
    def load(cls, folder: Path) -> ThemeNetwork:
        names = json.loads((folder / _NAMES_FILE).read_bytes())
        arrays = safetensors.numpy.load_file(folder / _WEIGHTS_FILE)
        vocabulary = Vocabulary(numbered(names["words"]), arrays.pop("words").reshape(len(names["words"])))
        layers = [Layer(arrays[f"{at}.weights"], arrays[f"{at}.biases"]) for at in range(len(arrays) // 2)]
        return cls(names["intents"], vocabulary, layers)

    def save(self, folder: Path) -> None:
        names = {"intents": list(self.intents), "words": list(self.vocabulary.words)}
        (folder / _NAMES_FILE).write_text(json.dumps(names, ensure_ascii=False), encoding="utf-8")
        arrays = {"words": self.vocabulary.weights}
        for at, layer in enumerate(self.layers):
            arrays |= {f"{at}.{name}": np.ascontiguousarray(array) for name, array in layer._asdict().items()}
        (folder / _WEIGHTS_FILE).write_bytes(safetensors.numpy.save(arrays))
