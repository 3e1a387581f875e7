"""What a model's hidden states say of the concepts that it writes: a map, and a probe of each layer."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from hf_slu.confidence.cross_fitting import Mask, out_of_fold
from hf_slu.confidence.evidence import Judged
from hf_slu.confidence.probes import Emitted, Probe, emitted_concepts
from hf_slu.progress import track

MAX_POINTS = 1_500
_LEAST_CONCEPTS, _FOLDS = 10, 3


class Written(NamedTuple):
    """A concept that the model wrote in one `recording`. `means` has a row of states for each layer."""

    label: str
    words: str
    is_right: bool
    recording: int
    means: Sequence[np.ndarray]


class Point(NamedTuple):
    """The sides of the map go from 0 to 1."""

    x: float
    y: float
    concept: Written


@dataclass(frozen=True)
class States:
    """`accuracies` has one for each layer, or none if there is too little to learn from.

    `majority` is the accuracy of always giving the commonest label.
    """

    recordings: int
    concepts: int
    points: Sequence[Point]
    accuracies: Sequence[float] = ()
    majority: float = 0

    @property
    def labels(self) -> set[str]:
        return {point.concept.label for point in self.points}

    @classmethod
    def of(cls, concepts: Sequence[Written], recordings: int) -> "States":
        points = _map(concepts) if len(concepts) >= _LEAST_CONCEPTS else []
        right = [concept for concept in concepts if concept.is_right]
        labels = Counter(concept.label for concept in right)
        if len(right) < _LEAST_CONCEPTS or len(labels) < 2 or len({c.recording for c in right}) < _FOLDS:
            return cls(recordings, len(concepts), points)
        accuracies = [_accuracy(right, layer) for layer in track(range(len(right[0].means)), "Probing")]
        return cls(recordings, len(concepts), points, accuracies, max(labels.values()) / len(right))


def written_concepts(trials: Iterable[Judged]) -> list[Written]:
    """Keep only the mean of each concept's states, which is what the map and the MLP probe read."""
    written = []
    for trial in trials:
        text = trial.evidence.text
        layers = [emitted_concepts(trial.evidence, layer) for layer in sorted(trial.evidence.states)]
        for concept, is_right, *emitted in zip(text.concepts, trial.concepts, *layers, strict=True):
            means = [each.states.mean(0, np.float32, keepdims=True) for each in emitted]
            written.append(Written(concept.label, text.words_of(concept), is_right, trial.group, means))
    return written


def _map(concepts: Sequence[Written]) -> list[Point]:
    """Project the last layer with t-SNE."""
    drawn = random.Random(0).sample(concepts, min(len(concepts), MAX_POINTS))
    projection = TSNE(perplexity=min(30, len(drawn) / 4), init="random", max_iter=500, random_state=0)
    places = projection.fit_transform(np.concatenate([concept.means[-1] for concept in drawn]))
    places = (places - places.min(0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    return [Point(x, y, concept) for (x, y), concept in zip(places.tolist(), drawn, strict=True)]


def _accuracy(concepts: Sequence[Written], layer: int) -> float:
    """Each concept is tested by a probe that saw nothing of its recording."""
    emitted = [Emitted(concept.label, concept.means[layer]) for concept in concepts]

    def verdicts(seen: Mask, held_out: Mask) -> list[bool]:
        probe = Probe.fit("mlp", list(compress(emitted, seen)))
        tested = list(compress(emitted, held_out))
        guesses = probe.probabilities(tested).argmax(1)
        return [probe.labels[guess] == each.label for guess, each in zip(guesses, tested, strict=True)]

    return float(out_of_fold([concept.recording for concept in concepts], verdicts, _FOLDS).mean())
