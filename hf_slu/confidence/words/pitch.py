"""The voice's fundamental frequency, by YIN (de Cheveigné and Kawahara 2002)."""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from hf_slu.audio.signal import Samples

STEP_SECONDS = 0.01

_RATE = 4000  # The first harmonics are enough, and take a quarter of the time.
_STEP = round(STEP_SECONDS * _RATE)
_WINDOW = 120
_SHORTEST_PERIOD, _LONGEST_PERIOD = _RATE // 500, _RATE // 60
_CLEAR_DIP, _VOICED_DIP = 0.15, 0.35
_FRAMES_AT_ONCE = 4096


def pitch_track(samples: Samples, rate: int) -> NDArray[np.float32]:
    """Give the pitch in hertz, from 60 to 500, every `STEP_SECONDS`. It is 0 where there is no voice."""
    sound = soxr.resample(np.ascontiguousarray(samples), rate, _RATE, quality="LQ")
    length = _WINDOW + _LONGEST_PERIOD + 1
    frames = sliding_window_view(np.pad(sound, (length // 2, length - length // 2)), length)[::_STEP]
    return np.concatenate(
        [
            _pitches(frames[first : first + _FRAMES_AT_ONCE])
            for first in range(0, len(frames), _FRAMES_AT_ONCE)
        ]
    )


def _pitches(frames: Samples) -> NDArray[np.float32]:
    shifted = sliding_window_view(frames, _WINDOW, axis=1)
    energies = np.einsum("flw,flw->fl", shifted, shifted)
    differences = energies[:, :1] + energies - 2 * np.einsum("fw,flw->fl", frames[:, :_WINDOW], shifted)
    totals = differences.cumsum(axis=1)
    dips = np.ones_like(differences)
    np.divide(differences * np.arange(shifted.shape[1]), totals, out=dips, where=totals > 0)

    before, at, after = (dips[:, _SHORTEST_PERIOD + side : _LONGEST_PERIOD + 1 + side] for side in (-1, 0, 1))
    is_trough = (at < before) & (at <= after)
    # A parabola places each trough between lags. Multiples of the period dip too: take the first clear one.
    offsets = (before - after) / np.where(is_trough, 2 * ((before - at) + (after - at)), np.inf)
    depths = np.where(is_trough, at - (before - after) * offsets / 4, np.inf)
    deepest = depths.min(axis=1, keepdims=True)
    chosen = (depths <= np.maximum(deepest + _CLEAR_DIP / 2, _CLEAR_DIP)).argmax(axis=1)
    periods = _SHORTEST_PERIOD + chosen + offsets[np.arange(len(frames)), chosen]
    return np.where(deepest[:, 0] < _VOICED_DIP, _RATE / periods, 0).astype(np.float32)
