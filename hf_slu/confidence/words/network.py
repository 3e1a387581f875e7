"""The paper's multi-stream perceptron."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.cross_fitting import Mask
from hf_slu.confidence.words.detectors import WEIGHTS_FILE
from hf_slu.confidence.words.features import REACH, Table
from hf_slu.confidence.words.vectors import Matrix
from hf_slu.learners.loop import Examples, Schedule, fit, seeded
from hf_slu.learners.mlp import MLP
from hf_slu.learners.weights import load_weights, save_weights

_SIDE_UNITS, _WORD_UNITS, _JOINT_UNITS = 16, 48, 32
_DROPOUT = 0.2
_SCHEDULE = Schedule(epochs=10, batch_size=128, learning_rate=5e-3, weight_decay=0.5, anneal=True)


class MultiStream(nn.Module):
    """The words to the left, the word and those to the right each have a hidden layer. A second joins them."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.left, self.right = (nn.Linear(REACH * size, _SIDE_UNITS) for _ in range(2))
        self.word, self.dropout = nn.Linear(size, _WORD_UNITS), nn.Dropout(_DROPOUT)
        self.joint = MLP([2 * _SIDE_UNITS + _WORD_UNITS, _JOINT_UNITS, 1], torch.relu)

    def forward(self, windows: Tensor) -> Tensor:
        """From (words, window, features) to the log odds that each middle word is right."""
        left, word, right = (
            windows[:, :REACH].flatten(1),
            windows[:, REACH],
            windows[:, REACH + 1 :].flatten(1),
        )
        streams = torch.cat([self.left(left), self.word(word), self.right(right)], dim=1)
        return self.joint(self.dropout(streams.relu()))[:, 0]


class Network:
    def __init__(self, module: MultiStream) -> None:
        self.module = module

    @classmethod
    def fit(cls, table: Table, vectors: Matrix, right: Mask) -> Self:
        inputs, windows = torch.from_numpy(_inputs(table, vectors)), torch.from_numpy(table.windows())
        with seeded(_SCHEDULE.seed):
            module = MultiStream(inputs.shape[1])

        def loss(rows: Tensor, targets: Tensor) -> Tensor:
            return nn.functional.binary_cross_entropy_with_logits(module(inputs[rows]), targets)

        fit(module, loss, Examples.of_tensors(windows, torch.from_numpy(right).float()), _SCHEDULE)
        return cls(module)

    @classmethod
    def load(cls, folder: Path) -> Self:
        size = load_file(folder / WEIGHTS_FILE)["word.weight"].shape[1]
        with seeded(_SCHEDULE.seed):
            return cls(load_weights(MultiStream(size), folder / WEIGHTS_FILE))

    def save(self, folder: Path) -> None:
        save_weights(self.module, folder / WEIGHTS_FILE)

    @torch.inference_mode()
    def scores(self, table: Table, vectors: Matrix) -> Numbers:
        return self.module(torch.from_numpy(_inputs(table, vectors)[table.windows()])).numpy().astype(float)


def _inputs(table: Table, vectors: Matrix) -> Matrix:
    """Give a row for each word, and a last of zeros for what lies beyond a passage."""
    rows = np.hstack([table.numbers, vectors[table.terms].reshape(len(table.terms), -1)])
    return np.concatenate([rows, np.zeros_like(rows[:1])])
