"""The networks of Janod, Morchid, Dufour, Linarès and De Mori, and the perceptron that reads their layers."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn.functional import cross_entropy

from hf_slu.learners.autoencoder import AutoEncoder
from hf_slu.learners.loop import Examples, Schedule, fit, seeded
from hf_slu.learners.mlp import MLP
from hf_slu.themes.counting import numbered
from hf_slu.themes.documents import Document, every_text
from hf_slu.themes.network import Layer, ThemeNetwork, encode
from hf_slu.themes.vocabulary import Vocabulary

CODE, MIDDLE, PERCEPTRON = 50, 300, 256

_BATCH_SIZE = 64
_UPDATES = 1_000
_LEAST_EPOCHS, _MOST_EPOCHS = 2, 60
_LEARNING_RATE = 5e-3
_DROPOUT = 0.3


class AutoEncoders:
    """The networks of one training set. Each is fitted when first asked for, and methods then share it."""

    def __init__(self, documents: Sequence[Document], seed: int) -> None:
        self._seed = seed
        self._themes = numbered(sorted({document.theme for document in documents}))
        self._labels = np.array([self._themes[document.theme] for document in documents])
        self._vocabulary = Vocabulary.fit(every_text(documents))
        self._inputs = self._vocabulary.vectors([document.text for document in documents])
        # A fold may hold out every pair. Each text then stands for its own correction.
        pairs = [document for document in documents if document.is_paired] or documents
        self._noisy = self._vocabulary.vectors([document.text for document in pairs])
        self._clean = self._vocabulary.vectors([document.true or document.text for document in pairs])

    def classifier(self, encoder: Sequence[Layer]) -> ThemeNetwork:
        """Fit the perceptron on what `encoder` gives."""
        features = encode(self._inputs, encoder)
        mean = np.zeros(features.shape[1], np.float32)
        scale = 1.0
        if encoder:  # Codes vary little about their mean, and would take long to learn from.
            mean = features.mean(axis=0)
            scale = float(np.sqrt(features.var(axis=0).mean())) or 1.0
            features = (features - mean) / scale
        with seeded(self._seed):
            network = MLP([features.shape[1], PERCEPTRON, len(self._themes)], dropout=_DROPOUT)
        examples = _examples(features, self._labels)
        fit(network, lambda x, y: cross_entropy(network(x), y), examples, self._schedule(features))
        (weights, biases), output = _arrays(network.layers)
        hidden = Layer(weights / scale, biases - mean @ weights / scale)
        return ThemeNetwork(list(self._themes), self._vocabulary, [*encoder, hidden, output])

    @property
    def raw(self) -> list[Layer]:
        return []

    @property
    def autoencoder(self) -> list[Layer]:
        return _arrays(self._of_inputs.layers)

    @cached_property
    def stacked(self) -> list[Layer]:
        first = self.autoencoder[:1]
        code = torch.from_numpy(encode(self._inputs, first))
        others = AutoEncoder.stack(code, [MIDDLE, CODE, self._inputs.shape[1]], self._schedule(code))
        return first + _arrays(network.layers[0] for network in others)

    @cached_property
    def denoising(self) -> list[Layer]:
        return _arrays(self._fitted(self._noisy, [CODE], self._clean).layers)

    @cached_property
    def deep_denoising(self) -> list[Layer]:
        return _arrays(self._fitted(self._noisy, [CODE, MIDDLE, CODE], self._clean).layers)

    @property
    def bridge(self) -> list[Layer]:
        return _arrays(self._bridged.layers)

    @cached_property
    def whole_bridge(self) -> list[Layer]:
        pairs = _examples(self._noisy, self._clean)
        return _arrays(copy.deepcopy(self._bridged).learn(pairs, self._schedule(self._noisy)).layers)

    @cached_property
    def _of_inputs(self) -> AutoEncoder:
        return self._fitted(self._inputs, [CODE], self._inputs)

    @cached_property
    def _bridged(self) -> AutoEncoder:
        """Recognised text's encoder, a map from its code to true text's, and true text's decoder."""
        noisy = self._of_inputs
        clean = self._fitted(self._clean, [CODE], self._clean)
        noisy_code = encode(self._noisy, _arrays(noisy.layers)[:1])
        link = self._fitted(noisy_code, [MIDDLE], encode(self._clean, _arrays(clean.layers)[:1]))
        return AutoEncoder.of_layers([noisy.layers[0], *link.layers, clean.layers[1]])

    def _fitted(self, inputs: Any, hidden_sizes: list[int], targets: Any) -> AutoEncoder:
        with seeded(self._seed):
            network = AutoEncoder([inputs.shape[1], *hidden_sizes, targets.shape[1]])
        return network.learn(_examples(inputs, targets), self._schedule(inputs))

    def _schedule(self, rows: Any) -> Schedule:
        epochs = math.ceil(_UPDATES * _BATCH_SIZE / rows.shape[0])
        epochs = min(max(epochs, _LEAST_EPOCHS), _MOST_EPOCHS)
        return Schedule(epochs, _BATCH_SIZE, _LEARNING_RATE, anneal=True, seed=self._seed)


def _examples(*matrices: Any) -> Examples:
    """A sparse matrix is made dense one batch at a time."""

    def take(positions: torch.Tensor) -> tuple[torch.Tensor, ...]:
        batch = (matrix[positions.numpy()] for matrix in matrices)
        return tuple(torch.from_numpy(rows.toarray() if sparse.issparse(rows) else rows) for rows in batch)

    return Examples(matrices[0].shape[0], take)


def _arrays(layers: Iterable[nn.Module]) -> list[Layer]:
    states = (layer.state_dict() for layer in layers)
    return [Layer(state["weight"].numpy().T, state["bias"].numpy()) for state in states]
