"""From a planned sample to the features that the network hears, changed at random."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hf_slu.audio.augmentation import add_noise, change_speed, coloured_noise, telephone_band
from hf_slu.audio.signal import Samples
from hf_slu.model.feature_extraction import SLUFeatureExtractor
from hf_slu.training.recipe import Augmentation
from hf_slu.training.sampling import Excerpt, Sample

_WIDEST_TIME_MASK_SECONDS = 0.1
_WIDEST_FREQUENCY_MASK_SHARE = 0.15


def clean_features(sample: Sample, extractor: SLUFeatureExtractor) -> Tensor:
    rows = _rows(sample, extractor.sampling_rate)
    return extractor.extract(rows) if rows.ndim == 1 else torch.from_numpy(rows)


def augmented_features(
    sample: Sample, extractor: SLUFeatureExtractor, augmentation: Augmentation, rng: np.random.Generator
) -> Tensor:
    """A frozen encoder's stored outputs can only be masked; a waveform is degraded first."""
    rate = extractor.sampling_rate
    rows = _rows(sample, rate)
    if rows.ndim == 1:
        features = extractor.extract(
            _degrade(change_speed(rows, rate, sample.speed), rate, augmentation, rng)
        )
    else:
        features = torch.from_numpy(rows)
    _mask(features.numpy(), sample.seconds, augmentation, rng)
    return features


def _rows(sample: Sample, sampling_rate: int) -> NDArray[np.float32]:
    return np.concatenate([_cut(excerpt, sampling_rate) for excerpt in sample.excerpts])


def _cut(excerpt: Excerpt, sampling_rate: int) -> NDArray[np.float32]:
    clip = excerpt.example.clip
    rows, rate = (
        (clip.waveform(sampling_rate), sampling_rate) if clip.is_waveform else (clip.read(), clip.rate)
    )
    first = round(excerpt.start * rate)
    last = round(excerpt.end * rate)
    cut = np.zeros((max(last - first, 1), *rows.shape[1:]), np.float32)
    inside = rows[max(first, 0) : last]
    cut[max(-first, 0) :][: len(inside)] = inside
    return cut


def _degrade(samples: Samples, rate: int, augmentation: Augmentation, rng: np.random.Generator) -> Samples:
    if not samples.any():
        samples = coloured_noise(len(samples), rng)
    elif rng.random() < augmentation.noise:
        samples = add_noise(samples, coloured_noise(len(samples), rng), rng.uniform(*augmentation.snr_db))
    return telephone_band(samples, rate) if rng.random() < augmentation.telephone else samples


def _mask(
    features: NDArray[np.float32], seconds: float, augmentation: Augmentation, rng: np.random.Generator
) -> None:
    """SpecAugment (Park et al. 2019), with a number of time masks that follows the duration."""
    time, bins = features.shape
    time_masks = int(augmentation.time_masks * seconds + rng.random())
    for axis, count, widest in (
        (features, time_masks, time * min(_WIDEST_TIME_MASK_SECONDS / max(seconds, 1e-3), 0.2)),
        (features.T, augmentation.frequency_masks, bins * _WIDEST_FREQUENCY_MASK_SHARE),
    ):
        for width in rng.integers(int(widest) + 1, size=count):
            start = rng.integers(len(axis) - width + 1)
            axis[start : start + width] = 0
