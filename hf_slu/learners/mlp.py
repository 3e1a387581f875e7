"""The multi-layer perceptron."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Self

import torch
from torch import Tensor, nn


class MLP(nn.Module):
    """`sizes` run from the input to the output, which has no activation. Dropout is on hidden layers."""

    def __init__(
        self, sizes: Sequence[int], activation: Callable[[Tensor], Tensor] = torch.tanh, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.sizes, self.activation = tuple(sizes), activation
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(sizes))
        self.dropout = nn.Dropout(dropout)

    @classmethod
    def of_layers(cls, layers: Sequence[Any]) -> Self:
        """Chain linear layers of other networks, without copying them."""
        network = cls([])
        network.sizes = (layers[0].in_features, *(layer.out_features for layer in layers))
        network.layers.extend(layers)
        return network

    def hidden(self, inputs: Tensor, depth: int | None = None) -> Tensor:
        """Give the hidden layer at `depth`, counted from 1; by default the last one."""
        for layer in list(self.layers)[:-1][:depth]:
            inputs = self.dropout(self.activation(layer(inputs)))
        return inputs

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers[-1](self.hidden(inputs))
