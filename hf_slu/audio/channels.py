"""Which channels carry the same sound, and which are the sides of a call."""

from dataclasses import dataclass

import numpy as np

from hf_slu.audio.signal import Audio, Samples

# Two microphones in one room correlate above this; the sides of a call, even with echo, well below.
_SAME_SOUND = 0.5
_LONGEST_DELAY_SECONDS = 0.01
_BLOCK = 1 << 14
# Crosstalk is this far, in power, under the other side at the time, and under its own side's speech.
_UNDER_OTHER_SIDE, _UNDER_OWN_SPEECH = 10**-1.5, 10**-2.5
_CROSSTALK_BLOCK_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Side:
    """One sound of a recording. `channel` is its first channel, or `None` when it is the only sound."""

    samples: Samples
    channel: int | None = None


def split_sides(audio: Audio) -> list[Side]:
    """Mix the channels that carry the same sound, and keep the others apart."""
    groups: dict[int, list[Samples]] = {}
    for index, samples in enumerate(audio.samples):
        for group in groups.values():
            if (aligned := _aligned_copy(samples, group[0], audio.rate)) is not None:
                group.append(aligned)
                break
        else:
            groups[index] = [samples]
    sounds = [_mean(group) for group in groups.values()]
    if len(sounds) == 1:
        return [Side(sounds[0])]
    return list(map(Side, _without_crosstalk(np.stack(sounds), audio.rate), groups))


def mix_down(audio: Audio) -> Samples:
    """Give everything that is said in `audio` as one channel."""
    return _mean([side.samples for side in split_sides(audio)])


def _without_crosstalk(sides: Samples, rate: int) -> Samples:
    """Silence what leaks from one side into another: features ignore gain, so it would be heard as speech."""
    starts = np.arange(0, sides.shape[1], round(_CROSSTALK_BLOCK_SECONDS * rate))
    sizes = np.diff(starts, append=sides.shape[1])
    power = np.add.reduceat(np.square(sides), starts, axis=1) / sizes
    is_leak = (power < _UNDER_OTHER_SIDE * power.max(0)) & (power < _UNDER_OWN_SPEECH * power.max(1)[:, None])
    sides[np.repeat(is_leak, sizes, axis=1)] = 0
    return sides


def _mean(channels: list[Samples]) -> Samples:
    return channels[0] if len(channels) == 1 else np.mean(channels, axis=0)


def _aligned_copy(samples: Samples, reference: Samples, rate: int) -> Samples | None:
    """If `samples` is the sound of `reference`, undo its delay and polarity, which would cancel in a mix."""
    if np.array_equal(samples, reference):
        return samples
    cross = np.zeros(_BLOCK // 2 + 1, dtype=np.complex128)
    energies = np.zeros(2)
    for start in range(0, len(samples), _BLOCK):
        # Differences, so that hum or an offset that both sides share counts for little.
        blocks = np.diff([reference[start : start + _BLOCK], samples[start : start + _BLOCK]])
        spectra = np.fft.rfft(blocks, _BLOCK)
        cross += spectra[0] * spectra[1].conj()
        energies += np.square(blocks, dtype=np.float64).sum(axis=1)
    reach = round(_LONGEST_DELAY_SECONDS * rate)
    delays = np.arange(-reach, reach + 1)
    correlation = np.fft.irfft(cross)[delays]
    best = np.abs(correlation).argmax()
    if abs(correlation[best]) <= _SAME_SOUND * np.sqrt(energies.prod()):
        return None
    return np.roll(samples, delays[best]) * np.float32(np.sign(correlation[best]))
