"""The one auto-encoder: plain, deep, stacked, and denoising in both senses of the word."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from hf_slu.learners.loop import Examples, Schedule, fit, seeded
from hf_slu.learners.mlp import MLP


class AutoEncoder(MLP):
    """Hidden layers of tanh units, and a linear output, so that inputs need not lie between -1 and 1."""

    @classmethod
    def fit(
        cls,
        inputs: Tensor,
        hidden_sizes: Sequence[int],
        schedule: Schedule,
        *,
        targets: Tensor | None = None,
        masking: float = 0.0,
    ) -> AutoEncoder:
        """Learn to give back `inputs`, or, where they are noisy by nature, their clean `targets`.

        `masking` is the share of the inputs that is set to zero, anew at each update.
        """
        targets = inputs if targets is None else targets
        with seeded(schedule.seed):
            network = cls([inputs.shape[1], *hidden_sizes, targets.shape[1]])
        return network.learn(Examples.of_tensors(inputs, targets), schedule, masking)

    @classmethod
    def stack(cls, inputs: Tensor, hidden_sizes: Sequence[int], schedule: Schedule) -> list[AutoEncoder]:
        """Fit one auto-encoder for each size, each on the code of the one before it."""
        stacked = []
        for depth, size in enumerate(hidden_sizes):
            stacked.append(cls.fit(inputs, [size], replace(schedule, seed=schedule.seed + depth)))
            inputs = stacked[-1].encode(inputs)
        return stacked

    def learn(self, pairs: Examples, schedule: Schedule, masking: float = 0.0) -> AutoEncoder:
        """Go on from the present weights, with batches of inputs and targets, and freeze the result."""

        def squared_error(noisy: Tensor, clean: Tensor) -> Tensor:
            if masking:
                noisy = noisy * (torch.rand_like(noisy) >= masking)
            return (self(noisy) - clean).square().sum(dim=1).mean()

        fit(self.requires_grad_(), squared_error, pairs, schedule)
        return self.requires_grad_(False)

    def encode(self, inputs: Tensor) -> Tensor:
        """Give the code: the middle hidden layer."""
        return self.hidden(inputs, (len(self.sizes) - 1) // 2)
