"""The paper's multi-stream perceptron."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.numpy import load_file, save
from torch import Tensor, nn

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.cross_fitting import Mask
from hf_slu.confidence.words.detectors import WEIGHTS_FILE
from hf_slu.confidence.words.features import REACH, Table
from hf_slu.confidence.words.vectors import Matrix
from hf_slu.learners.loop import Examples, Schedule, fit, seeded

Array = Any
"""A tensor while fitting, and a NumPy array afterwards."""

_SIDE_UNITS, _WORD_UNITS, _JOINT_UNITS = 16, 48, 32
_DROPOUT = 0.2
_SCHEDULE = Schedule(epochs=8, batch_size=128, learning_rate=5e-3, weight_decay=2.0, anneal=True)


@dataclass(frozen=True, eq=False)
class Network:
    """Torch fits it and NumPy runs it: on a sentence's few words, torch's calls cost more than the sums."""

    weights: dict[str, Matrix]

    @classmethod
    def fit(cls, table: Table, vectors: Matrix, right: Mask) -> Self:
        inputs = torch.from_numpy(_inputs(table, vectors))
        windows = torch.from_numpy(table.windows())
        size = inputs.shape[1]
        joined = 2 * _SIDE_UNITS + _WORD_UNITS
        sides = dict.fromkeys(("left", "right"), (REACH * size, _SIDE_UNITS))
        shapes = sides | {
            "word": (size, _WORD_UNITS),
            "joint": (joined, _JOINT_UNITS),
            "out": (_JOINT_UNITS, 1),
        }
        with seeded(_SCHEDULE.seed):
            layers = nn.ModuleDict({name: nn.Linear(*shape) for name, shape in shapes.items()})
        weights = dict(layers.named_parameters())

        def join(streams: list[Tensor]) -> Tensor:
            return nn.functional.dropout(torch.hstack(streams), _DROPOUT)

        def loss(rows: Tensor, targets: Tensor) -> Tensor:
            return nn.functional.binary_cross_entropy_with_logits(
                _log_odds(weights, inputs[rows], join), targets
            )

        fit(layers, loss, Examples.of_tensors(windows, torch.from_numpy(right).float()), _SCHEDULE)
        return cls({name: each.detach().numpy() for name, each in weights.items()})

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_file(folder / WEIGHTS_FILE))

    def save(self, folder: Path) -> None:
        (folder / WEIGHTS_FILE).write_bytes(save(self.weights))

    def scores(self, table: Table, vectors: Matrix) -> Numbers:
        return _log_odds(self.weights, _inputs(table, vectors)[table.windows()], np.hstack).astype(float)


def _log_odds(weights: Mapping[str, Array], windows: Array, join: Callable[[list[Array]], Array]) -> Array:
    """The left context, the word and the right context each have a hidden layer, and a second joins them.

    `windows` is shaped (words, window, features).
    """

    def layer(name: str, inputs: Array) -> Array:
        return inputs.reshape(len(inputs), -1) @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    streams = {"left": windows[:, :REACH], "word": windows[:, REACH], "right": windows[:, REACH + 1 :]}
    hidden = join([layer(name, inputs) for name, inputs in streams.items()]).clip(0)
    return layer("out", layer("joint", hidden).clip(0))[:, 0]


def _inputs(table: Table, vectors: Matrix) -> Matrix:
    """Give a row for each word, and a last of zeros for what lies beyond a passage."""
    rows = np.hstack([table.numbers, vectors[table.terms].reshape(len(table.terms), -1)])
    return np.concatenate([rows, np.zeros_like(rows[:1])])
