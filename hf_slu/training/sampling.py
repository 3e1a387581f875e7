"""What each batch of an epoch holds. It follows from the seed alone, so a resumed run sees the same."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hf_slu.training.examples import Example
from hf_slu.training.recipe import Augmentation

# Most excerpts keep a little of the silence around the speech, which saves time; a few keep a lot.
_MARGIN_SECONDS = (0.05, 0.35)
_WIDE_MARGIN_SECONDS = (0.0, 3.0)
_WIDE_MARGIN_SHARE = 0.05
_SHORTEST_SILENCE_SECONDS = 0.5
_LENGTH_JITTER = 0.1


class Excerpt(NamedTuple):
    """Seconds `start` to `end` of an example. Time outside its clip is silence."""

    example: Example
    start: float
    end: float


class Sample(NamedTuple):
    """Excerpts heard one after the other. Without `has_speech`, the network should write nothing."""

    excerpts: tuple[Excerpt, ...]
    speed: float = 1.0
    has_speech: bool = True

    @property
    def seconds(self) -> float:
        return sum(excerpt.end - excerpt.start for excerpt in self.excerpts) / self.speed

    def tokens(self) -> Iterator[str]:
        for excerpt in self.excerpts if self.has_speech else ():
            yield from excerpt.example.text.tokens(shared_closer=True)


def whole(example: Example) -> Sample:
    return Sample((Excerpt(example, 0, example.clip.seconds),))


def batches_per_epoch(examples: int, batch_size: int, augmentation: Augmentation) -> int:
    pairs, silences = _counts(examples, augmentation)
    return math.ceil((examples - pairs + silences) / batch_size)


def plan_epoch(
    examples: Sequence[Example], batch_size: int, augmentation: Augmentation, rng: np.random.Generator
) -> list[list[Sample]]:
    """Draw every example at least once, in full batches of like length, in random order.

    Some examples are joined in pairs and some samples hold no speech, since long recordings do both.
    """
    pairs, silences = _counts(len(examples), augmentation)
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    singles = shuffled[2 * pairs :]
    groups = [[example] for example in singles] + [shuffled[2 * pair : 2 * pair + 2] for pair in range(pairs)]
    samples = [_speech(group, augmentation, rng) for group in groups]
    samples += [_silence(example, rng) for example in shuffled[:silences]]
    extras = rng.integers(len(examples), size=-len(samples) % batch_size)
    samples += [_speech([examples[index]], augmentation, rng) for index in extras]

    jitter = rng.uniform(1 - _LENGTH_JITTER, 1 + _LENGTH_JITTER, len(samples))
    by_length = np.argsort([sample.seconds for sample in samples] * jitter, kind="stable")
    return [
        [samples[index] for index in batch] for batch in rng.permutation(by_length.reshape(-1, batch_size))
    ]


def _counts(examples: int, augmentation: Augmentation) -> tuple[int, int]:
    return int(examples * augmentation.joined / 2), round(examples * augmentation.silence)


def _speech(group: Sequence[Example], augmentation: Augmentation, rng: np.random.Generator) -> Sample:
    change = augmentation.speed if group[0].clip.is_waveform else 0
    speed = rng.uniform(1 - change, 1 + change)
    excerpts = [
        _trimmed(example, rng) if augmentation.trim else whole(example).excerpts[0] for example in group
    ]
    if any((end - start) / speed < example.min_seconds for example, start, end in excerpts):
        return Sample(tuple(whole(example).excerpts[0] for example in group))
    return Sample(tuple(excerpts), speed)


def _trimmed(example: Example, rng: np.random.Generator) -> Excerpt:
    clip = example.clip
    wide = rng.random() < _WIDE_MARGIN_SHARE
    before, after = rng.uniform(*_WIDE_MARGIN_SECONDS if wide else _MARGIN_SECONDS, size=2)
    start, end = clip.speech[0] - before, clip.speech[1] + after
    if wide and clip.is_waveform:
        return Excerpt(example, start, end)
    return Excerpt(example, max(start, 0), min(end, clip.seconds))


def _silence(example: Example, rng: np.random.Generator) -> Sample:
    """Take the quiet end of a clip. If it has none, take time after the clip, which noise will fill."""
    clip = example.clip
    start = clip.speech[1] + _MARGIN_SECONDS[1]
    if clip.seconds - start >= _SHORTEST_SILENCE_SECONDS and (not clip.is_waveform or rng.random() < 0.5):
        return Sample((Excerpt(example, start, clip.seconds),), has_speech=False)
    return Sample((Excerpt(example, clip.seconds, 2 * clip.seconds),), has_speech=False)
