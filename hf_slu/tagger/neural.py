"""The second kind of labeller: the network, on vectors of its own or on pretrained ones."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from hf_slu.learners.chain import Chain
from hf_slu.learners.crf import Labelling
from hf_slu.learners.loop import Examples, Schedule, fit, seeded
from hf_slu.learners.weights import load_weights, save_weights
from hf_slu.tagger.labellers import HEARD_EVERY, Example
from hf_slu.tagger.levels import from_levels
from hf_slu.tagger.network import FORM, LETTERS, TaggerNetwork, cells_of
from hf_slu.tagger.sentences import Sentence

_SETTINGS_FILE, _WEIGHTS_FILE = "network.json", "network.safetensors"
_EPOCHS, _FEWEST_UPDATES = 10, 300
_BATCH_SIZE, _BATCH_TOKENS = 32, 2048
_LEARNING_RATE, _ENCODER_LEARNING_RATE = 3e-3, 3e-5


class Representation(Protocol):
    """Pretrained knowledge of words: a table of vectors, or a text encoder."""

    size: int

    def __call__(self, sentences: Sequence[Sentence]) -> list[Tensor]:
        """Give a vector for each token of each sentence."""

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class NeuralLabeller:
    network: TaggerNetwork
    representation: Representation | None

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        validation: Sequence[Example],
        representation: Representation | None = None,
        tuned: nn.Module | None = None,
        epochs: int | None = None,
    ) -> "NeuralLabeller":
        """Keep the epoch that does best on `validation`. `tuned` is an encoder that learns too."""
        labels = sorted({label for example in examples for label in example.labels})
        numbers = {label: number for number, label in enumerate(labels)}
        with seeded(0):
            network = TaggerNetwork(
                labels, _vocabularies(examples), representation.size if representation else 0
            )
        labeller = cls(network.to(device()), representation)

        def loss(*batch: Example) -> Tensor:
            is_heard = (torch.rand(len(batch)) < 1 / HEARD_EVERY).tolist()
            shown = [
                each.heard if heard else each.sentence for each, heard in zip(batch, is_heard, strict=True)
            ]
            emissions, mask = labeller._emissions(shown)
            paths = pad_sequence(
                [torch.tensor([numbers[label] for label in each.labels]) for each in batch], True
            )
            return -network.crf(emissions, paths.to(mask.device), mask, reduction="mean")

        batches = -(-len(examples) // _BATCH_SIZE)
        epochs = epochs or max(_EPOCHS, _FEWEST_UPDATES // batches)
        groups: list[dict[str, Any]] = [{"params": network.parameters()}]
        groups += [{"params": tuned.parameters(), "lr": _ENCODER_LEARNING_RATE}] if tuned else []
        fit(
            nn.ModuleList(filter(None, [network, tuned])),
            loss,
            Examples.of_list(examples, tuple, lambda example: len(example.labels)),
            Schedule(
                epochs, _BATCH_SIZE, _LEARNING_RATE, 0.01, max_gradient_norm=5, anneal=True, patience=epochs
            ),
            held_out=(lambda: labeller._error(validation)) if validation else None,
            parameter_groups=groups,
            description="Training",
        )
        return labeller

    @classmethod
    def load(cls, folder: Path, representation: Representation | None = None) -> "NeuralLabeller":
        network = TaggerNetwork(**json.loads((folder / _SETTINGS_FILE).read_bytes()))
        return cls(load_weights(network, folder / _WEIGHTS_FILE).to(device()), representation)

    def save(self, folder: Path) -> None:
        (folder / _SETTINGS_FILE).write_text(json.dumps(self.network.settings))
        save_weights(self.network, folder / _WEIGHTS_FILE)

    @torch.no_grad()
    def label(self, sentences: Sequence[Sentence]) -> list[Labelling]:
        crf = self.network.crf
        labellings = [Labelling([], [])] * len(sentences)
        chain = Chain(crf.transitions.numpy(force=True))
        for batch in _by_length(sentences):
            scores, _ = self._emissions([sentences[index] for index in batch])
            for index, padded in zip(batch, scores, strict=True):
                emissions = padded[: len(sentences[index].tokens)]
                emissions[0] += crf.start_transitions
                emissions[-1] += crf.end_transitions
                labellings[index] = Labelling.best(
                    chain, emissions.cpu().double().numpy(), self.network.labels
                )
        return labellings

    def _emissions(self, sentences: Sequence[Sentence]) -> tuple[Tensor, Tensor]:
        return self.network(sentences, self.representation(sentences) if self.representation else [])

    def _error(self, examples: Sequence[Example]) -> float:
        """Count the concepts that are missed or made up. Among equals, the surer network wins."""
        wrong, sure = 0, 0.0
        for example, found in zip(examples, self.label([each.sentence for each in examples]), strict=True):
            wrong += len({*from_levels([example.labels])} ^ {*from_levels([found.labels])})
            sure += min(found.probabilities) * (found.labels == example.labels)
        return wrong - sure / len(examples)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _vocabularies(examples: Sequence[Example]) -> dict[str, list[str]]:
    """A form that occurs once is left out, so that the network meets unknown words as it trains."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for name, cells in cells_of(example.sentence).items():
            counts[name].update(cells)
        counts[LETTERS].update("".join(token.form + token.written for token in example.sentence.tokens))
    return {name: sorted(c for c, n in each.items() if n > (name == FORM)) for name, each in counts.items()}


def _by_length(sentences: Sequence[Sentence]) -> Iterator[list[int]]:
    waiting = sorted(
        (at for at, each in enumerate(sentences) if each.tokens), key=lambda at: -len(sentences[at].tokens)
    )
    while waiting:
        size = max(_BATCH_TOKENS // len(sentences[waiting[0]].tokens), 1)
        yield waiting[:size]
        del waiting[:size]
