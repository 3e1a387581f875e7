"""Sound in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from hf_slu.errors import SLUError

Samples = NDArray[np.float32]

MAX_CHANNELS = 32
_MAX_ARRAY_CHANNELS = 16  # With more, an array is likelier to hold features than sound.
RATES = range(1_000, 768_001)


@dataclass(frozen=True, slots=True)
class Audio:
    """`samples` is shaped (channels, time), with full scale at 1."""

    samples: Samples
    rate: int

    def __post_init__(self) -> None:
        if self.rate not in RATES:
            raise SLUError(f"the sample rate must be from {RATES[0]} to {RATES[-1]} Hz, not {self.rate}")
        if len(self.samples) > MAX_CHANNELS:
            raise SLUError(f"audio may have at most {MAX_CHANNELS} channels, not {len(self.samples)}")
        if not np.isfinite(self.samples).all():
            raise SLUError("the audio holds NaN or infinite samples")

    @classmethod
    def from_array(cls, array: ArrayLike, rate: int) -> Audio:
        """Take floats or integer PCM, as mono or with channels on either axis."""
        samples = np.asarray(array)
        if samples.dtype.kind not in "fiu":
            raise SLUError(f"audio samples must be numbers, not {samples.dtype}")
        return cls(_channels_first(_to_float(samples)), int(rate))

    @property
    def duration(self) -> float:
        return self.samples.shape[1] / self.rate

    def resample(self, rate: int) -> Audio:
        if rate == self.rate:
            return self
        return Audio(np.stack([soxr.resample(channel, self.rate, rate) for channel in self.samples]), rate)

    def channel(self, index: int) -> Audio:
        count = len(self.samples)
        if not 0 <= index < count:
            raise SLUError(f"there is no channel {index}: the audio has {count}, numbered from 0")
        return Audio(self.samples[index : index + 1], self.rate)

    def cut(self, start: float, end: float) -> Audio:
        return Audio(self.samples[:, round(start * self.rate) : round(end * self.rate)], self.rate)


def resample_blocks(blocks: Iterable[Audio], rate: int) -> Iterator[Samples]:
    """Resample consecutive blocks as if they were one."""
    stream = None
    for block in blocks:
        if block.rate == rate:
            yield block.samples
            continue
        stream = stream or soxr.ResampleStream(block.rate, rate, len(block.samples))
        yield stream.resample_chunk(np.ascontiguousarray(block.samples.T)).T
    if stream:
        yield stream.resample_chunk(np.empty((0, len(block.samples)), np.float32), last=True).T


def _to_float(samples: np.ndarray) -> Samples:
    if samples.dtype.kind == "f":
        return samples.astype(np.float32, copy=False)
    # A list of Python integers arrives as int64, and holds 16-bit samples.
    limits = np.iinfo(np.int16 if samples.dtype == np.int64 else samples.dtype)
    half_range = (limits.max - limits.min + 1) / 2
    return (samples.astype(np.float32) - np.float32(limits.min + half_range)) / np.float32(half_range)


def _channels_first(samples: Samples) -> Samples:
    if samples.ndim == 1:
        return samples[np.newaxis]
    if samples.size == 0:
        return samples.reshape(1, 0)
    if (
        samples.ndim != 2
        or min(samples.shape) > _MAX_ARRAY_CHANNELS
        or samples.shape[0] == samples.shape[1] > 1
    ):
        raise SLUError(
            f"cannot tell time from channels in an array of shape {samples.shape}; "
            f"give (time,), (time, channels) or (channels, time), with at most {_MAX_ARRAY_CHANNELS} channels"
        )
    return samples if samples.shape[0] <= samples.shape[1] else samples.T
