"""Padded tensors for each update of a stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Dataset

from hf_slu.model.feature_extraction import SLUFeatureExtractor, pad
from hf_slu.model.network import IGNORED_LABEL
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.training.augmentation import augmented_features
from hf_slu.training.examples import Example
from hf_slu.training.recipe import Augmentation
from hf_slu.training.sampling import Sample, batches_per_epoch, plan_epoch


class Inputs(NamedTuple):
    """The network's arguments for some samples."""

    input_features: Tensor
    attention_mask: Tensor
    vectors: Tensor | None
    encoded: bool

    @classmethod
    def collate(cls, samples: Sequence[Sample], features: Sequence[Tensor]) -> "Inputs":
        examples = [sample.excerpts[0].example for sample in samples]
        vectors = [torch.from_numpy(example.vector) for example in examples if example.vector is not None]
        return cls(
            *pad(features), torch.stack(vectors) if vectors else None, not examples[0].clip.is_waveform
        )


class Part(NamedTuple):
    """What one process does of an update in one pass. `weight` is its share of the update's symbols."""

    inputs: Inputs
    labels: Tensor
    weight: float


@dataclass(frozen=True)
class Schedule:
    """`batch_size` counts the samples of one update, over all processes and accumulated passes."""

    epochs: int
    batch_size: int
    accumulation: int
    learning_rate: float
    encoder_learning_rate: float
    weight_decay: float
    augmentation: Augmentation
    seed: tuple[int, ...]

    def torch_seed(self, *keys: int) -> int:
        return int(np.random.SeedSequence([*self.seed, len(keys), *keys]).generate_state(1)[0])


class Updates(Dataset[list[Part]]):
    """Item `n` is this process's work for update `n`. How the work is shared never changes a sample."""

    def __init__(
        self,
        examples: Sequence[Example],
        extractor: SLUFeatureExtractor,
        tokenizer: SLUTokenizer,
        schedule: Schedule,
        parts: int,
        rank: int,
        processes: int,
    ) -> None:
        self.examples, self.extractor, self.tokenizer = examples, extractor, tokenizer
        self.schedule = schedule
        self.parts = parts
        self.rank = rank
        self.processes = processes
        self.per_epoch = batches_per_epoch(len(examples), schedule.batch_size, schedule.augmentation)
        self._plans: dict[int, list[list[Sample]]] = {}

    def __len__(self) -> int:
        return self.schedule.epochs * self.per_epoch

    def __getitem__(self, update: int) -> list[Part]:
        epoch, position = divmod(update, self.per_epoch)
        samples = self._plan(epoch)[position]
        targets = [
            torch.tensor(self.tokenizer.ids_of(sample.tokens()), dtype=torch.long) for sample in samples
        ]
        symbols = max(sum(map(len, targets)), 1)
        parts = []
        for rows in np.array_split(np.arange(len(samples))[self.rank :: self.processes], self.parts):
            features = [self._features(samples[row], update, row) for row in rows]
            labels = nn.utils.rnn.pad_sequence([targets[row] for row in rows], True, IGNORED_LABEL)
            weight = max(sum(len(targets[row]) for row in rows), 1) / symbols
            parts.append(Part(Inputs.collate([samples[row] for row in rows], features), labels, weight))
        return parts

    def _features(self, sample: Sample, update: int, row: int) -> Tensor:
        rng = np.random.default_rng([*self.schedule.seed, 1, update, row])
        return augmented_features(sample, self.extractor, self.schedule.augmentation, rng)

    def _plan(self, epoch: int) -> list[list[Sample]]:
        if epoch not in self._plans:
            rng = np.random.default_rng([*self.schedule.seed, 0, epoch])
            plan = plan_epoch(self.examples, self.schedule.batch_size, self.schedule.augmentation, rng)
            self._plans = {epoch: plan}
        return self._plans[epoch]
