"""Recordings as samples, and the same in real kitchen noise."""

import zlib
from collections.abc import Iterable, Sequence

import numpy as np
from common.paths import public_data

from hf_slu.audio.channels import mix_down
from hf_slu.audio.reading import AudioSource
from hf_slu.audio.signal import Samples
from hf_slu.workflows.fitting.trials import Trial

RATE = 16_000
PICOVOICE_DECIBELS = (6, 9, 12, 15, 18, 21, 24)
_ENERGY_FRAME = 2048


def samples_of(source: AudioSource) -> Samples:
    return mix_down(source.read().resample(RATE))


def kitchen_noise() -> Samples:
    return samples_of(AudioSource(public_data() / "coffee/kitchen_noise.flac"))


def in_noise(samples: Samples, noise: Samples, decibels: int, name: str) -> Samples:
    """Mix as Picovoice's benchmark does: the ratio is between the loudest frames of the two sounds."""
    start = np.random.default_rng([zlib.crc32(name.encode()), decibels]).integers(len(noise) - len(samples))
    noise = noise[start : start + len(samples)]
    mixed = samples + noise * np.sqrt(_loudest(samples) / _loudest(noise) / 10 ** (decibels / 10))
    return (mixed / (2 * np.abs(mixed).max())).astype(np.float32)


def in_kitchen(clean: Sequence[Trial], levels: Iterable[int]) -> list[Trial]:
    """Give a copy of each trial at each level."""
    noise = kitchen_noise()
    return [
        trial._replace(samples=in_noise(trial.samples, noise, decibels, trial.row.id))
        for decibels in levels
        for trial in clean
    ]


def _loudest(samples: Samples) -> np.float32:
    frames = samples[: len(samples) // _ENERGY_FRAME * _ENERGY_FRAME].reshape(-1, _ENERGY_FRAME)
    return np.square(frames).sum(1).max()
