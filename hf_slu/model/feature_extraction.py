"""Audio to the features that a front end reads, shaped (time, bins)."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from transformers import BatchFeature, SequenceFeatureExtractor
from transformers.audio_utils import mel_filter_bank
from transformers.models.auto.feature_extraction_auto import feature_extractor_class_from_name

from hf_slu.audio.channels import mix_down
from hf_slu.audio.signal import Audio, Samples
from hf_slu.errors import SLUError
from hf_slu.model.configuration import SPECTROGRAM_FRAME_RATE, InstalledCode, spectrogram_bins
from hf_slu.model.layers import length_mask

# Shorter clips are filled up with silence, since an encoder's convolutions need some input.
_SHORTEST_SECONDS = 0.2
_DYNAMIC_RANGE = 1e-8
_SPEECH_RANGE = 1e-3
_LOG_POWER_SPREAD = 4


class SLUFeatureExtractor(InstalledCode, SequenceFeatureExtractor):
    """A log spectrogram of 20 ms windows, or a pretrained encoder's own features.

    Args:
        num_mel_bins: Pool the spectrogram into this many mel bands.
        encoder_features: The saved settings of the encoder's feature extractor.
    """

    model_input_names: ClassVar = ["input_features", "attention_mask"]

    def __init__(
        self,
        sampling_rate: int = 16_000,
        num_mel_bins: int | None = None,
        encoder_features: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        self.num_mel_bins = num_mel_bins
        self.encoder_features = encoder_features
        self._encoder_extractor = encoder_features and _extractor_from(encoder_features)
        bins = num_mel_bins or spectrogram_bins(sampling_rate)
        derived = {"feature_size": (encoder_features or {}).get("feature_size", bins), "padding_value": 0.0}
        super().__init__(sampling_rate=sampling_rate, **kwargs | derived)

    def __call__(
        self,
        raw_speech: Any,
        sampling_rate: int | None = None,
        return_tensors: str | None = "pt",
        **unused: Any,
    ) -> BatchFeature:
        """Take one array or a list of them, at `sampling_rate` (by default the model's), and pad them."""
        is_batch = isinstance(raw_speech, list | tuple) and len(raw_speech) > 0 and np.ndim(raw_speech[0]) > 0
        arrays = raw_speech if is_batch else [raw_speech]
        clips = (Audio.from_array(array, sampling_rate or self.sampling_rate) for array in arrays)
        features, mask = pad([self.extract(mix_down(clip.resample(self.sampling_rate))) for clip in clips])
        batch = {"input_features": features.numpy(), "attention_mask": mask.numpy()}
        return BatchFeature(batch, tensor_type=return_tensors)

    def extract(self, samples: Samples) -> Tensor:
        """Give the features of one mono clip that is already at the model's rate."""
        samples = np.pad(samples, (0, max(0, round(_SHORTEST_SECONDS * self.sampling_rate) - len(samples))))
        return self._for_encoder(samples) if self.encoder_features else self._spectrogram(samples)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().to_dict().items() if name != "_encoder_extractor"}

    def _spectrogram(self, samples: Samples) -> Tensor:
        hop = self.sampling_rate // SPECTROGRAM_FRAME_RATE
        window = torch.hann_window(2 * hop)
        spectrum = torch.stft(
            torch.from_numpy(samples), 2 * hop, hop, window=window, pad_mode="constant", return_complex=True
        ).T
        power = spectrum.real.square() + spectrum.imag.square()
        if self.num_mel_bins:
            power = power @ _mel_filters(power.shape[1], self.num_mel_bins, self.sampling_rate)
        log_power = torch.log(power + power.max() * _DYNAMIC_RANGE + torch.finfo().tiny)
        # The mean of the loud frames cancels the microphone and the gain, however much silence there is.
        loudness = power.sum(1)
        speech = log_power[loudness >= loudness.max() * _SPEECH_RANGE]
        return (log_power - speech.mean(0)) / _LOG_POWER_SPREAD

    def _for_encoder(self, samples: Samples) -> Tensor:
        extractor: Any = self._encoder_extractor
        options = {"padding": "longest", "truncation": False, "return_attention_mask": True}
        batch = extractor(samples, sampling_rate=self.sampling_rate, return_tensors="pt", **options)
        features = batch[extractor.model_input_names[0]][0].float()
        if type(extractor).__name__ == "WhisperFeatureExtractor":
            features = features.T
        return features.reshape(len(features), -1)[: int(batch["attention_mask"].sum())]


def pad(clips: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Stack the features of several clips, and give their attention mask."""
    features = nn.utils.rnn.pad_sequence(list(clips), batch_first=True)
    return features, length_mask(torch.tensor([len(clip) for clip in clips]), features.shape[1]).long()


@cache
def _mel_filters(bins: int, bands: int, rate: int) -> Tensor:
    filters = mel_filter_bank(bins, bands, 20, rate / 2, rate, norm="slaney", mel_scale="slaney")
    return torch.tensor(filters, dtype=torch.float32)


def _extractor_from(settings: dict[str, Any]) -> Any:
    name = settings["feature_extractor_type"]
    extractor_class = feature_extractor_class_from_name(name)
    if extractor_class is None or not name.endswith("FeatureExtractor"):
        raise SLUError(f"Transformers has no feature extractor named {name}")
    return extractor_class.from_dict(dict(settings))
