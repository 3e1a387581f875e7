"""The network's shape, and what it was trained to write."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from hf_slu.files import PathLike
from hf_slu.model_folder import FORMAT_VERSION, check_format
from hf_slu.publishing import Publishable
from hf_slu.text.tagged import MAX_DEPTH
from hf_slu.text.transforms import LabelTransform

SPECTROGRAM_FRAME_RATE = 100

# With `trust_remote_code=True`, Transformers imports this file of the folder, and so the installed package.
_LOADER_MODULE = "load_hf_slu"
_LOADER_SOURCE = '''"""Registers the installed hf_slu package with Transformers."""

from hf_slu import SLUConfig, SLUFeatureExtractor, SLUForCTC, SLUProcessor, SLUTokenizer
'''


def auto_map(**classes: str) -> dict[str, str]:
    """Point Auto classes at the folder's loader file."""
    return {auto_class: f"{_LOADER_MODULE}.{name}" for auto_class, name in classes.items()}


def spectrogram_bins(sampling_rate: int) -> int:
    return sampling_rate // SPECTROGRAM_FRAME_RATE + 1


class InstalledCode(Publishable):
    """Keeps Transformers from copying a class's source into the folders that it saves."""

    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        return


class SLUConfig(InstalledCode, PreTrainedConfig):
    """A front end, bLSTM layers and a CTC head. The defaults are the 5 × 800 network of Caubrière (2021).

    Args:
        num_features: Spectrogram bins; by default all those of `sampling_rate`, 161 at 16 kHz.
        conv_kernels, conv_strides: One (frequency, time) pair for each convolution.
        encoder_config: A Transformers speech encoder, which then replaces the convolutions.
        encoder_stride: Audio samples for each output of that encoder.
        vector_field, vector_size: The field of each row whose vector joins the front end's output.
        num_hidden_layers: bLSTM layers; may be 0.
        residual: Whether each bLSTM layer after the first adds its input to its output.
        frames_per_step: CTC frames that the head writes for each step of the layers below it.
        pad_token_id: The CTC blank.
        label_transform: The fields of the `LabelTransform` that the model was trained with.
        max_depth: How deeply concepts were nested in training.
        parts: The subfolders that hold the model's fitted parts.
        costs: Those of a false accept and a false reject, as last given to `calibrate`.
        exported: "float32" or "int8" if the network is an ONNX copy.
    """

    model_type = "hf_slu"
    sub_configs_defaults: ClassVar = {
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="wav2vec2", optional=True)
    }

    format_version: int = FORMAT_VERSION
    sampling_rate: int = 16_000
    num_features: int = 0
    conv_channels: int = 32
    conv_kernels: Sequence[Sequence[int]] = ((41, 11), (21, 11))
    conv_strides: Sequence[Sequence[int]] = ((2, 2), (2, 1))
    encoder_config: Any = None
    encoder_stride: int = 320
    vector_field: str | None = None
    vector_size: int = 0
    hidden_size: int = 800
    num_hidden_layers: int = 5
    residual: bool = False
    dropout: float = 0.0
    frames_per_step: int = 1
    vocab_size: int = 32
    pad_token_id: int = 0
    label_transform: dict[str, Any] | None = None
    max_depth: int = MAX_DEPTH
    parts: Sequence[str] = ()
    costs: dict[str, float] | None = None
    exported: str | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        self.num_features = self.num_features or spectrogram_bins(self.sampling_rate)
        super().__post_init__(**kwargs)
        self.auto_map = auto_map(AutoConfig="SLUConfig", AutoModel="SLUForCTC", AutoModelForCTC="SLUForCTC")

    @property
    def samples_per_step(self) -> int:
        if self.encoder_config is not None:
            return self.encoder_stride
        time_stride = math.prod(time for _, time in self.conv_strides)
        return self.sampling_rate // SPECTROGRAM_FRAME_RATE * time_stride

    @property
    def inputs_to_logits_ratio(self) -> int:
        return self.samples_per_step // self.frames_per_step

    @property
    def frame_seconds(self) -> float:
        return self.samples_per_step / self.frames_per_step / self.sampling_rate

    @property
    def transform(self) -> LabelTransform:
        return LabelTransform(**(self.label_transform or {}))

    def save_pretrained(self, save_directory: PathLike, **kwargs: Any) -> None:
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        Path(save_directory, f"{_LOADER_MODULE}.py").write_text(_LOADER_SOURCE, encoding="utf-8")
        super().save_pretrained(save_directory, **kwargs)
