"""A directory of people who do not exist, and synthetic callers who ask for them.

First names and surnames are drawn, as often as they occur, from the 1990 United States census, which the
`names` package carries. So many entries share a word, or differ by a letter that is not heard.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import cycle
from typing import NamedTuple

import names
import numpy as np
from common.cache import cached

from hf_slu.audio.augmentation import coloured_noise
from hf_slu.audio.channels import mix_down
from hf_slu.audio.signal import Samples
from hf_slu.audio.voices import PiperVoice, piper_voices
from inputs.sounds import PICOVOICE_DECIBELS, RATE, in_noise, kitchen_noise

VOICES = ("en_US-ljspeech-medium", "en_US-john-medium")
FITTING_CALLS, TEST_CALLS, UNLISTED_EVERY = 600, 2_000, 10
FITTING_DECIBELS = (9, 12, 15, 18, 21, 24, 60)
_RAREST_PERCENT = 0.0002  # The census rounds most surnames' share to 0.
_SILENCE, _MARGIN = 0.02, RATE // 12


class Call(NamedTuple):
    name: str
    samples: Samples


def people(count: int, seed: int = 0) -> list[str]:
    """Give `count` different names. A longer list begins with the shorter one."""
    rng = np.random.default_rng(seed)
    drawn: dict[str, None] = {}
    first, first_shares = _census("first:male", "first:female")
    last, last_shares = _census("last")
    while len(drawn) < count:
        words = rng.choice(first, 50_000, p=first_shares), rng.choice(last, 50_000, p=last_shares)
        drawn |= dict.fromkeys(map("{} {}".format, *words))
    return list(drawn)[:count]


def single_names() -> list[str]:
    """Give every first name and surname of the census, once."""
    return np.unique(_census(*names.FILES)[0]).tolist()


@cache
def _census(*lists: str) -> tuple[np.ndarray, np.ndarray]:
    rows = np.concatenate([np.loadtxt(names.FILES[each], str) for each in lists])
    shares = np.maximum(rows[:, 1].astype(float), _RAREST_PERCENT)
    return np.char.lower(rows[:, 0]), shares / shares.sum()


def fitting_calls(directory: list[str]) -> Iterator[Call]:
    """In coloured noise."""
    rng = np.random.default_rng(3)
    return _calls(directory, range(FITTING_CALLS), lambda: coloured_noise(5 * RATE, rng), FITTING_DECIBELS)


def test_calls(directory: list[str], count: int = TEST_CALLS) -> Iterator[Call]:
    """In kitchen noise, and for other names than those of the fitting."""
    numbers = range(FITTING_CALLS, FITTING_CALLS + count)
    return _calls(directory, numbers, cache(kitchen_noise), PICOVOICE_DECIBELS)


def _calls(
    directory: list[str], numbers: range, noise: Callable[[], Samples], levels: Sequence[int]
) -> Iterator[Call]:
    known = set(directory)
    strangers = (name for name in people(50_000, seed=1) if name not in known)
    listed = iter(np.random.default_rng(2).permutation(directory).tolist())
    asked = [next(listed if number % UNLISTED_EVERY else strangers) for number in range(numbers.stop)]
    for number, decibels in zip(numbers, cycle(levels)):
        name = asked[number]
        yield Call(name, in_noise(_said(name, number), noise(), decibels, name))


def _said(name: str, number: int) -> Samples:
    def speak() -> Samples:
        # 101 is prime, so that each voice has its share of unlisted names and of each noise level.
        samples = mix_down(_voices()[number % 101].speak(f"{name}.", "en").resample(RATE))
        loud = np.flatnonzero(np.abs(samples) > _SILENCE)
        return np.pad(samples[loud[0] : loud[-1]], _MARGIN)

    return cached(f"caller {number} {name}".encode(), speak)


@cache
def _voices() -> list[PiperVoice]:
    return piper_voices(VOICES, 101, seed=0)
