"""Which channels carry the same sound, and which are the sides of a call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hf_slu.audio.signal import Audio, Samples
from hf_slu.audio.spool import Track, collect_rows, spans

# Two microphones in one room correlate above this; the sides of a call, even with echo, well below.
_SAME_SOUND = 0.5
_LONGEST_DELAY_SECONDS = 0.01
_BLOCK = 1 << 14
# Crosstalk is this far, in power, under the other side at the time, and under its own side's speech.
_UNDER_OTHER_SIDE, _UNDER_OWN_SPEECH = 10**-1.5, 10**-2.5
_CROSSTALK_BLOCK_SECONDS = 0.25
_CROSSTALK_BLOCKS_AT_ONCE = 120

Sound = TypeVar("Sound", bound=Track)


@dataclass(frozen=True, slots=True)
class Side(Generic[Sound]):
    """One sound of a recording. `channel` is its first channel, or `None` when it is the only sound."""

    samples: Sound
    channel: int | None = None


class _Copy(NamedTuple):
    """A channel, and how to undo its delay and polarity, which would cancel in a mix."""

    samples: Track
    delay: int = 0
    sign: float = 1

    def aligned(self, span: slice) -> Samples:
        start, stop = span.start - self.delay, span.stop - self.delay
        block = np.zeros(stop - start, np.float32)
        inside = self.samples[max(start, 0) : max(stop, 0)]
        block[max(-start, 0) :][: len(inside)] = inside * np.float32(self.sign)
        return block


def split_sides(audio: Audio) -> list[Side[Samples]]:
    """Mix the channels that carry the same sound, and keep the others apart."""
    return [Side(side.samples[:], side.channel) for side in sides_of(list(audio.samples), audio.rate)]


def mix_down(audio: Audio) -> Samples:
    """Give everything that is said in `audio` as one channel."""
    return _mean([side.samples for side in split_sides(audio)])


def sides_of(channels: Sequence[Track], rate: int) -> list[Side[Track]]:
    """Do as `split_sides` does, a stretch at a time."""
    if len(channels) == 1:
        return [Side(channels[0])]
    groups: dict[int, list[_Copy]] = {}
    for index, samples in enumerate(channels):
        for first, group in groups.items():
            if copy := _as_copy(samples, channels[first], rate):
                group.append(copy)
                break
        else:
            groups[index] = [_Copy(samples)]

    def mixed(span: slice) -> Samples:
        return np.stack([_mean([copy.aligned(span) for copy in group]) for group in groups.values()])

    block = round(_CROSSTALK_BLOCK_SECONDS * rate)
    stretches = list(spans(len(channels[0]), block * _CROSSTALK_BLOCKS_AT_ONCE))
    if len(groups) == 1:
        return [Side(collect_rows(map(mixed, stretches))[0])]
    loudest = np.max([_powers(mixed(span), block).max(1) for span in stretches], axis=0)
    sides = collect_rows(_without_crosstalk(mixed(span), block, loudest) for span in stretches)
    return list(map(Side, sides, groups))


def _powers(sides: Samples, block: int) -> np.ndarray:
    starts = np.arange(0, sides.shape[1], block)
    return np.add.reduceat(np.square(sides), starts, axis=1) / np.diff(starts, append=sides.shape[1])


def _without_crosstalk(sides: Samples, block: int, loudest: np.ndarray) -> Samples:
    """Silence what leaks from one side into another: features ignore gain, so it would be heard as speech."""
    power = _powers(sides, block)
    is_leak = (power < _UNDER_OTHER_SIDE * power.max(0)) & (power < _UNDER_OWN_SPEECH * loudest[:, None])
    sides[np.repeat(is_leak, block, axis=1)[:, : sides.shape[1]]] = 0
    return sides


def _mean(channels: list[Samples]) -> Samples:
    return channels[0] if len(channels) == 1 else np.mean(channels, axis=0)


def _as_copy(samples: Track, reference: Track, rate: int) -> _Copy | None:
    """Give `samples` as a copy of `reference`, if they are the same sound."""
    if all(np.array_equal(samples[span], reference[span]) for span in spans(len(samples), _BLOCK)):
        return _Copy(samples)
    cross = np.zeros(_BLOCK // 2 + 1, dtype=np.complex128)
    energies = np.zeros(2)
    for span in spans(len(samples), _BLOCK):
        # Differences, so that hum or an offset that both sides share counts for little.
        blocks = np.diff([reference[span], samples[span]])
        spectra = np.fft.rfft(blocks, _BLOCK)
        cross += spectra[0] * spectra[1].conj()
        energies += np.square(blocks, dtype=np.float64).sum(axis=1)
    reach = round(_LONGEST_DELAY_SECONDS * rate)
    delays = np.arange(-reach, reach + 1)
    correlation = np.fft.irfft(cross)[delays]
    best = np.abs(correlation).argmax()
    if abs(correlation[best]) <= _SAME_SOUND * np.sqrt(energies.prod()):
        return None
    return _Copy(samples, int(delays[best]), float(np.sign(correlation[best])))
