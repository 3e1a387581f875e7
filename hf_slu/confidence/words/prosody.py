"""How each word was said. Letters stand in for phonemes."""

import numpy as np
from numpy.typing import NDArray

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.words.passage import Columns, Passage
from hf_slu.confidence.words.pitch import STEP_SECONDS, pitch_track

_LONGEST_PAUSE_SECONDS = 2.0
_SHORTEST_SECONDS = 0.02


def timing(passage: Passage) -> Columns:
    seconds = np.maximum(passage.ends - passage.starts, _SHORTEST_SECONDS)
    pauses = np.full(len(seconds) + 1, _LONGEST_PAUSE_SECONDS)
    pauses[1:-1] = (passage.starts[1:] - passage.ends[:-1]).clip(0, _LONGEST_PAUSE_SECONDS)
    pauses = np.log(pauses + _SHORTEST_SECONDS)
    return {
        "duration": np.log(seconds),
        "letter_duration": np.log(seconds / list(map(len, passage.words))),
        "pause_before": pauses[:-1],
        "pause_after": pauses[1:],
    }


def loudness(passage: Passage) -> Columns:
    """Both figures are ratios of powers, so a recording's gain changes nothing."""
    step = round(STEP_SECONDS * passage.sampling_rate)
    frames = passage.samples[: len(passage.samples) // step * step].reshape(-1, step)
    powers = np.einsum("ft,ft->f", frames, frames)
    if not powers.any():
        return {}
    least = powers.max() * 1e-6
    level = np.log(_means(powers, passage, step / passage.sampling_rate) + least)
    background = np.partition(powers, len(powers) // 10)[len(powers) // 10]
    return {"under_loudest": level - level.max(), "over_background": level - np.log(background + least)}


def pitch(passage: Passage) -> Columns:
    """Pitch is in octaves from the passage's median, so that voices compare."""
    hertz = pitch_track(passage.samples, passage.sampling_rate)
    if not (is_voiced := hertz > 0).any():
        return {}
    octaves = np.log2(np.where(is_voiced, hertz / np.median(hertz[is_voiced]), 1))
    voiced = _means(is_voiced, passage, STEP_SECONDS)
    mean, square = (
        _means(each, passage, STEP_SECONDS) / np.where(voiced, voiced, np.nan)
        for each in (octaves, octaves**2)
    )
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return {"voiced": voiced, "pitch": mean, "pitch_distance": np.abs(mean), "pitch_spread": spread}


def _means(track: NDArray, passage: Passage, step_seconds: float) -> Numbers:
    """Average a track over each word, which has at least one of its frames."""
    totals = np.zeros(len(track) + 1)
    np.cumsum(track, dtype=float, out=totals[1:])
    firsts = np.minimum((passage.starts / step_seconds + 0.5).astype(int), len(track) - 1)
    lasts = np.minimum(np.maximum((passage.ends / step_seconds + 0.5).astype(int), firsts + 1), len(track))
    return (totals[lasts] - totals[firsts]) / (lasts - firsts)
