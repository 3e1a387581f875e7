"""Changes to a waveform that leave its words as they are."""

from functools import cache

import numpy as np
import soxr

from hf_slu.audio.signal import Samples

_NOISE_SAMPLES = 1 << 19
_NOISE_SLOPES = (0.0, 0.5, 1.0, 1.5, 2.0)  # From white to brown.
_TELEPHONE_BAND_HZ = (300, 3400)


def change_speed(samples: Samples, rate: int, speed: float) -> Samples:
    """Play faster or slower, which moves the pitch too."""
    return samples if speed == 1 else soxr.resample(samples, rate * speed, rate, quality="QQ")


def coloured_noise(length: int, rng: np.random.Generator) -> Samples:
    """Draw noise of unit power and a random colour."""
    loop = _noise_loop(float(rng.choice(_NOISE_SLOPES)))
    return loop.take(np.arange(length) + rng.integers(len(loop)), mode="wrap")


def add_noise(samples: Samples, noise: Samples, snr_db: float) -> Samples:
    return samples + noise * np.float32(samples.std() / noise.std() * 10 ** (-snr_db / 20))


def telephone_band(samples: Samples, rate: int) -> Samples:
    """Keep only the frequencies that a telephone line carries."""
    size = 1 << len(samples).bit_length()
    low, high = _TELEPHONE_BAND_HZ
    gain = np.interp(np.fft.rfftfreq(size, 1 / rate), [low - 150, low, high, high + 300], [0, 1, 1, 0])
    return np.fft.irfft(np.fft.rfft(samples, size) * gain)[: len(samples)].astype(np.float32)


@cache
def _noise_loop(slope: float) -> Samples:
    white = np.fft.rfft(np.random.default_rng(0).standard_normal(_NOISE_SAMPLES))
    noise = np.fft.irfft(white / (np.linspace(0, 1, len(white)) + 0.002) ** (slope / 2))
    return (noise / noise.std()).astype(np.float32)
