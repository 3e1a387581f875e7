"""Worse copies of a recording, from which confidence learns what errors look like."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from hf_slu.audio.augmentation import add_noise, change_speed, coloured_noise, telephone_band
from hf_slu.audio.signal import Samples

_SNR_DB = (-3, 25)
_SPEEDS = (0.8, 1.25)
_REVERBERATION_SECONDS = (0.1, 0.8)
_KNOCKS_A_SECOND = 3
_VOICES_IN_BABBLE = (2, 6)
_NO_WORDS_SECONDS = (0.5, 3)
_SCRAP_SECONDS = 0.12


def degrade(samples: Samples, rate: int, others: Sequence[Samples], rng: Generator) -> Samples:
    """Add steady noise, knocks or the babble of `others`; sometimes echo, another speed or a phone line."""
    if rng.random() < 0.25:
        samples = change_speed(samples, rate, rng.uniform(*_SPEEDS))
    if rng.random() < 0.25:
        samples = _in_room(samples, rate, rng)
    noise = _noise(len(samples), rate, others, rng)
    if noise.std() > 0:
        samples = add_noise(samples, noise, rng.uniform(*_SNR_DB))
    return telephone_band(samples, rate) if rng.random() < 0.15 else samples


def no_words(rate: int, others: Sequence[Samples], rng: Generator) -> Samples:
    """Give a few seconds of noise alone, or of one voice in scraps too short to be words."""
    length = round(rng.uniform(*_NO_WORDS_SECONDS) * rate)
    if rng.random() < 0.5:
        return _noise(length, rate, others, rng)
    voice = others[int(rng.integers(len(others)))]
    scrap = round(_SCRAP_SECONDS * rate)
    energy = np.square(voice, dtype=float)
    centres = rng.choice(len(voice), length // scrap, p=energy / energy.sum())
    scraps = voice.take(centres[:, None] + np.arange(scrap) - scrap // 2, mode="wrap")
    return np.pad((scraps * np.hanning(scrap).astype(np.float32) ** 0.5).ravel(), rate // 2)


def unintelligible(samples: Samples) -> Samples:
    """Played backwards, it sounds like speech and says nothing."""
    return samples[::-1].copy()


def _noise(length: int, rate: int, others: Sequence[Samples], rng: Generator) -> Samples:
    match rng.integers(3):
        case 0:
            return coloured_noise(length, rng)
        case 1:
            return _knocks(length, rate, rng)
        case _:
            return _babble(length, others, rng)


def _in_room(samples: Samples, rate: int, rng: Generator) -> Samples:
    length = round(rng.uniform(*_REVERBERATION_SECONDS) * rate)
    response = rng.standard_normal(length) * np.logspace(0, -3, length)
    response[0] = np.linalg.norm(response) * rng.uniform(0.7, 3)  # The direct sound.
    size = 1 << (len(samples) + length).bit_length()
    echoing = np.fft.irfft(
        np.fft.rfft(samples, size) * np.fft.rfft(response / np.linalg.norm(response), size)
    )
    return echoing[: len(samples)].astype(np.float32)


def _knocks(length: int, rate: int, rng: Generator) -> Samples:
    """Sudden sounds that die away, some of them ringing, over a faint hiss."""
    noise = 0.03 * coloured_noise(length, rng)
    for start in rng.integers(length, size=1 + rng.poisson(_KNOCKS_A_SECOND * length / rate)):
        size = min(round(rng.uniform(0.03, 0.5) * rate), length - start)
        ring = np.sin(rng.uniform(0.1, 2.5) * np.arange(size)) * rng.uniform(0, 3)
        noise[start : start + size] += (
            (coloured_noise(size, rng) + ring) * np.logspace(0, -2, size) * rng.random()
        )
    return noise


def _babble(length: int, others: Sequence[Samples], rng: Generator) -> Samples:
    """The voices speak backwards, so that no word of theirs could be a right answer."""
    voices = (
        unintelligible(others[i]) for i in rng.integers(len(others), size=rng.integers(*_VOICES_IN_BABBLE))
    )
    return np.sum(
        [voice.take(np.arange(length) + rng.integers(len(voice)), mode="wrap") for voice in voices], 0
    )
