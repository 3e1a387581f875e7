"""Which channels carry the same sound, and which are the sides of a call."""

from dataclasses import dataclass

import numpy as np

from hf_slu.audio.signal import Audio, Samples

# Two microphones in one room correlate above this; the sides of a call, even with echo, well below.
_SAME_SOUND = 0.5
_LONGEST_DELAY_SECONDS = 0.01
_BLOCK = 1 << 14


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
    return [Side(_mean(group), index if len(groups) > 1 else None) for index, group in groups.items()]


def mix_down(audio: Audio) -> Samples:
    """Give everything that is said in `audio` as one channel."""
    return _mean([side.samples for side in split_sides(audio)])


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
