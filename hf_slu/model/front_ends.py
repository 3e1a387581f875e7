"""The two front ends. Each turns padded features and their lengths into padded states and theirs."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModel

from hf_slu.errors import SLUError
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.fourier import FourierConvolution, is_worth_it
from hf_slu.model.layers import MaskedBatchNorm, is_predicting_on_cpu, length_mask

LARGEST_ACTIVATION = 20


class Convolutions(nn.Module):
    """Deep Speech 2's convolutions over a spectrogram."""

    def __init__(self, config: SLUConfig) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList()
        self.norms = nn.ModuleList()
        self.input_bins = []
        channels, bins = 1, config.num_features
        for (height, width), (bin_stride, time_stride) in zip(
            config.conv_kernels, config.conv_strides, strict=True
        ):
            self.convolutions.append(
                nn.Conv2d(
                    channels,
                    config.conv_channels,
                    kernel_size=(width, height),
                    stride=(time_stride, bin_stride),
                    padding=(width // 2, height // 2),
                    bias=False,
                )
            )
            self.norms.append(MaskedBatchNorm(config.conv_channels))
            self.input_bins.append(bins)
            channels = config.conv_channels
            bins = _strided(bins, bin_stride)
        self.time_strides = [time for _, time in config.conv_strides]
        self.output_size = channels * bins

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        convolutions: list[Any] = list(self.convolutions)
        stride = math.prod(self.time_strides)
        frames = int(lengths.sum()) // stride if is_predicting_on_cpu(self, features) else 0
        if not any(is_worth_it(convolution, frames) for convolution in convolutions):
            return self._convolve(convolutions, features, lengths)
        convolutions = [
            FourierConvolution(convolution, bins) if is_worth_it(convolution, frames) else convolution
            for convolution, bins in zip(convolutions, self.input_bins, strict=True)
        ]
        # One clip at a time, the maps stay small and hold no padding.
        states = features.new_zeros(len(features), _strided(features.shape[1], stride), self.output_size)
        for row, length in enumerate(lengths.tolist()):
            (clip,), _ = self._convolve(
                convolutions, features[None, row, : max(length, 1)], lengths[None, row]
            )
            states[row, : len(clip)] = clip
        return states, _strided(lengths, stride)

    def _convolve(self, convolutions: list[Any], features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        padding = ~length_mask(lengths, features.shape[1])
        maps = features.masked_fill(padding[..., None], 0)[..., None]  # (batch, time, bins, channels)
        for convolution, norm, stride in zip(convolutions, self.norms, self.time_strides, strict=True):
            maps = convolution(maps.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
            lengths = _strided(lengths, stride)
            maps = norm(maps, length_mask(lengths, maps.shape[1]))
            maps = nn.functional.hardtanh(maps, 0, LARGEST_ACTIVATION)
        return maps.flatten(2), lengths


class PretrainedEncoder(nn.Module):
    """Any Transformers speech encoder.

    It hears one clip at a time: many encoders normalise over the whole padded input, whatever the mask.
    """

    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    @classmethod
    def from_config(cls, config: Any) -> "PretrainedEncoder":
        return cls(encoder_of(AutoModel.from_config(config, trust_remote_code=False)))

    @property
    def output_size(self) -> int:
        return getattr(self.encoder.config, "output_hidden_size", None) or self.encoder.config.hidden_size

    def train(self, mode: bool = True) -> "PretrainedEncoder":
        super().train(mode)
        for module in self.modules():
            if isinstance(module, nn.BatchNorm1d):  # One clip is too little for batch statistics.
                module.eval()
        return self

    def forward(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        clips = [self.encode(clip[:length]) for clip, length in zip(features, lengths.tolist(), strict=True)]
        return nn.utils.rnn.pad_sequence(clips, batch_first=True), lengths.new_tensor([len(c) for c in clips])

    def encode(self, clip: Tensor) -> Tensor:
        if self.encoder.config.model_type == "whisper":
            return self._encode_in_whisper_windows(clip)
        is_waveform = self.encoder.main_input_name == "input_values"
        return self.encoder((clip[:, 0] if is_waveform else clip)[None]).last_hidden_state[0]

    def _encode_in_whisper_windows(self, clip: Tensor) -> Tensor:
        """Whisper takes windows of exactly 30 s, frequency first, filled up with its level for silence."""
        window = 2 * self.encoder.config.max_source_positions
        length, bins = clip.shape  # Tracing would make `len` a constant.
        silence = (clip.max() - 2).clamp_min(-1.5).expand(_strided(length, window) * window - length, bins)
        windows = torch.cat([clip, silence]).view(-1, window, bins).transpose(1, 2)
        return self.encoder(windows).last_hidden_state.flatten(0, 1)[: _strided(length, 2)]


def encoder_of(model: Any) -> Any:
    """Take the part of a Transformers model that hears audio."""
    if model.config.is_encoder_decoder or hasattr(model.config, "encoder_config"):
        model = model.encoder
    if model.main_input_name not in ("input_values", "input_features"):
        raise SLUError(f"a {model.config.model_type} model is not a speech encoder")
    return model


def _strided(size: Any, stride: int) -> Any:
    return (size + stride - 1) // stride
