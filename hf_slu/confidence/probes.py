"""The thesis's probes: small classifiers that tell a concept's label from the network's hidden states."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.evidence import Evidence, States
from hf_slu.confidence.spans import concept_frames
from hf_slu.learners.loop import Examples, Schedule, fit, seeded
from hf_slu.learners.mlp import MLP
from hf_slu.model.layers import BidirectionalLayer, length_mask

Kind = Literal["mlp", "lstm"]

_HIDDEN_SIZE = 200
_BATCH_SIZE, _UPDATES = 20, 300


class Emitted(NamedTuple):
    """A concept that the model wrote, and one layer's states over its span."""

    label: str
    states: States


def emitted_concepts(evidence: Evidence, layer: int) -> list[Emitted]:
    states = evidence.states[layer]
    return [Emitted(c.label, states[concept_frames(evidence, c)]) for c in evidence.text.concepts]


class Probe(nn.Module):
    """An MLP on the mean of a concept's states, or a bLSTM on their sequence."""

    def __init__(self, kind: Kind, size: int, labels: Sequence[str]) -> None:
        super().__init__()
        self.kind, self.size, self.labels = kind, size, list(labels)
        self.reader = BidirectionalLayer(size, _HIDDEN_SIZE) if kind == "lstm" else None
        sizes = [_HIDDEN_SIZE] if self.reader else [size, _HIDDEN_SIZE]
        self.classifier = MLP([*sizes, len(labels)])

    @classmethod
    def fit(cls, kind: Kind, concepts: Sequence[Emitted]) -> "Probe":
        """Learn from concepts that were written correctly."""
        with seeded(0):
            probe = cls(kind, concepts[0].states.shape[1], sorted({each.label for each in concepts}))

        def collate(batch: list[tuple[Tensor, int]]) -> tuple[list[Tensor], Tensor]:
            return [states for states, _ in batch], torch.tensor([label for _, label in batch])

        items = [(probe._input(each), probe.labels.index(each.label)) for each in concepts]
        epochs = max(round(_UPDATES * _BATCH_SIZE / max(len(items), _BATCH_SIZE)), 1)
        fit(
            probe,
            lambda states, labels: nn.functional.cross_entropy(probe(states), labels),
            Examples.of_list(items, collate, length=lambda item: len(item[0])),
            Schedule(epochs, _BATCH_SIZE, anneal=True),
        )
        return probe

    def forward(self, sequences: list[Tensor]) -> Tensor:
        states = nn.utils.rnn.pad_sequence(sequences, batch_first=True)
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        if self.reader:
            states = self.reader(states, length_mask(lengths, states.shape[1]))
        return self.classifier(states.sum(1) / lengths[:, None])

    @torch.no_grad()
    def probabilities(self, concepts: Sequence[Emitted]) -> Numbers:
        """Give a row for each concept, with a column for each of `labels`."""
        inputs = [self._input(each) for each in concepts]
        batches = [self(inputs[start : start + 64]) for start in range(0, len(inputs), 64)]
        return torch.cat(batches).double().softmax(1).numpy() if batches else np.zeros((0, len(self.labels)))

    def belief(self, concepts: Sequence[Emitted]) -> Numbers:
        """Give the probability of the label that each concept was written with."""
        is_own = [[label == each.label for label in self.labels] for each in concepts]
        return (self.probabilities(concepts) * np.reshape(is_own, (-1, len(self.labels)))).sum(1)

    def _input(self, concept: Emitted) -> Tensor:
        states = torch.from_numpy(concept.states.astype(np.float32))
        return states if self.reader else states.mean(0, keepdim=True)
