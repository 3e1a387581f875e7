"""How each word was said. Letters stand in for phonemes."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.words.passage import Columns, Passage
from hf_slu.confidence.words.pitch import STEP_SECONDS, pitch_track

_LONGEST_PAUSE_SECONDS, _SHORTEST_SECONDS = 2.0, 0.02
_FAINTEST = 1e-6
_POWER_STRIDE = 7  # A few of a word's samples tell its power, in less time.


def timing(passage: Passage) -> Columns:
    pauses = np.full(len(passage.words) + 1, _LONGEST_PAUSE_SECONDS)
    pauses[1:-1] = np.minimum(passage.starts[1:] - passage.ends[:-1], _LONGEST_PAUSE_SECONDS)
    pauses, durations = (
        np.log(np.maximum(each, _SHORTEST_SECONDS)) for each in (pauses, passage.ends - passage.starts)
    )
    return {
        "duration": durations,
        "letter_duration": durations - passage.log_lengths,
        "pause_before": pauses[:-1],
        "pause_after": pauses[1:],
    }


def loudness(passage: Passage) -> Columns:
    """Compare each word's power with the loudest one's: words made of background talk are fainter."""
    powers = _means(passage, passage.samples, passage.sampling_rate, _POWER_STRIDE)[1]
    return {"under_loudest": np.log(powers / loudest + _FAINTEST)} if (loudest := powers.max()) else {}


def pitch(passage: Passage) -> Columns:
    """Pitch is in octaves from the passage's median, so that voices compare."""
    hertz = pitch_track(passage.samples, passage.sampling_rate)
    if not (is_voiced := hertz > 0).any():
        return {}
    octaves = np.log2(np.where(is_voiced, hertz / np.median(hertz[is_voiced]), 1))
    voiced = _means(passage, is_voiced, 1 / STEP_SECONDS)[0]
    mean, square = _means(passage, octaves, 1 / STEP_SECONDS) / np.where(voiced, voiced, np.nan)
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return {"voiced": voiced, "pitch": mean, "pitch_distance": np.abs(mean), "pitch_spread": spread}


def _means(passage: Passage, track: NDArray, rate: float, stride: int = 1) -> Numbers:
    """Give a row of each word's mean of a track, and a row of its mean square."""
    means = np.zeros((2, len(passage.words)))
    track = np.ascontiguousarray(track, np.float32)
    _average(track, passage.starts * rate, passage.ends * rate, stride, means)
    return means


@njit(cache=True, nogil=True)
def _average(track: NDArray[np.float32], starts: Numbers, ends: Numbers, stride: int, means: Numbers) -> None:
    for word in range(len(starts)):
        first = max(round(starts[word]), 0)
        total = 0.0
        square = 0.0
        count = 0
        for at in range(first, min(max(round(ends[word]), first + 1), len(track)), stride):
            total, square, count = total + track[at], square + track[at] ** 2, count + 1
        if count:
            means[0, word], means[1, word] = total / count, square / count
