"""Greedy CTC decoding: the best symbol of each frame."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.errors import SLUError
from hf_slu.model.tokenization import BLANK

FrameScores = NDArray[np.float32]
"""Log probabilities, shaped (frames, symbols)."""


def check_shape(scores: FrameScores, symbols: Sequence[str]) -> None:
    if scores.ndim != 2 or scores.shape[1] != len(symbols):
        raise SLUError(
            f"frame scores shaped {scores.shape} do not have one column for each of {len(symbols)} symbols"
        )


def decode_greedily(scores: FrameScores, symbols: Sequence[str], max_depth: int) -> Hypothesis:
    check_shape(scores, symbols)
    best = scores.argmax(axis=1)
    edges = np.flatnonzero(np.diff(best, prepend=-1, append=-1))
    starts, stops = edges[:-1], edges[1:]
    peaks = np.exp(np.maximum.reduceat(scores.max(axis=1), starts))
    runs = zip(best[starts].tolist(), starts.tolist(), stops.tolist(), peaks.tolist(), strict=True)
    emissions = (Emission(symbols[index], *run) for index, *run in runs if symbols[index] != BLANK)
    return Hypothesis.from_symbols(emissions, max_depth)
