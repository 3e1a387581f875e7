"""Opening a model folder of this package, or a pretrained encoder, with errors that name the cause."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoFeatureExtractor, AutoModel, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging as transformers_logging

from hf_slu.errors import SLUError, first_line, located
from hf_slu.files import PathLike
from hf_slu.model.feature_extraction import SLUFeatureExtractor, pad
from hf_slu.model.front_ends import PretrainedEncoder, encoder_of
from hf_slu.model.network import SLUForCTC
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.model_folder import SPEECH, TAGGER, THEMES

# Training masks the input itself, and every process must use every layer.
_ENCODER_OVERRIDES = {
    "mask_time_prob": 0.0,
    "mask_feature_prob": 0.0,
    "layerdrop": 0.0,
    "encoder_layerdrop": 0.0,
}
_PROBE_SECONDS = 2


@dataclass(frozen=True)
class SpeechModel:
    """What every model folder holds."""

    network: SLUForCTC
    tokenizer: SLUTokenizer
    feature_extractor: SLUFeatureExtractor

    @classmethod
    def load(cls, name: PathLike, **hub: Any) -> "SpeechModel":
        """`hub` may hold a `revision`, `token`, `cache_dir` and `local_files_only`."""
        with opening(name) as source:
            if (kind := model_type(source, **hub)) in (TAGGER, THEMES):
                raise SLUError("this model reads text, and a speech model is needed here")
            if kind != SPEECH:
                raise SLUError("not an hf_slu model: it has no config.json of that type")
            network = SLUForCTC.from_pretrained(source, **hub)
            home = network.home  # So that all three are of one revision.
            return cls(network, SLUTokenizer.from_pretrained(home), SLUFeatureExtractor.from_pretrained(home))

    def save(self, folder: PathLike) -> None:
        with _quiet_transformers():
            for part in (self.network, self.tokenizer, self.feature_extractor):
                part.save_pretrained(folder)


@dataclass(frozen=True)
class Encoder:
    """A pretrained front end, the features that it reads, and the samples for each of its outputs."""

    front_end: PretrainedEncoder
    feature_extractor: SLUFeatureExtractor
    stride: int

    @classmethod
    def load(cls, name: str, layers: int | None = None) -> "Encoder":
        """Load a Transformers speech model's encoder, or only its first `layers` layers."""
        with opening(name) as source:
            config = AutoConfig.from_pretrained(source, trust_remote_code=False)
            adjust_for_training(getattr(config, "encoder_config", config), layers)
            model = AutoModel.from_pretrained(
                source, config=config, dtype=torch.float32, trust_remote_code=False
            )
            return cls.of(model, source)

    @classmethod
    def of(cls, model: Any, source: str) -> "Encoder":
        """Take the encoder of a model that was loaded from `source`."""
        front_end = PretrainedEncoder(encoder_of(model)).eval()
        own = AutoFeatureExtractor.from_pretrained(source, trust_remote_code=False)
        front_end.encoder.config.name_or_path = ""  # It may be a path on this machine.
        extractor = SLUFeatureExtractor(own.sampling_rate, encoder_features=own.to_dict())
        return cls(front_end, extractor, _measure_stride(front_end, extractor))


def load_text_encoder(name: PathLike) -> tuple[Any, Any]:
    """Give a Transformers text encoder, such as BERT, and its tokenizer."""
    with opening(name) as source:
        model = AutoModel.from_pretrained(source, dtype=torch.float32, trust_remote_code=False)
        if model.main_input_name != "input_ids" or model.config.is_encoder_decoder:
            raise SLUError(f"a {model.config.model_type} model is not a text encoder, as BERT is")
        model.config.name_or_path = ""  # It may be a path on this machine.
        return model.eval(), AutoTokenizer.from_pretrained(source, trust_remote_code=False)


def model_type(source: str, **hub: Any) -> str | None:
    return PreTrainedConfig.get_config_dict(source, **hub)[0].get("model_type")


def is_ours(name: PathLike) -> bool:
    with opening(name) as source:
        return model_type(source) == SPEECH


def adjust_for_training(config: Any, layers: int | None = None) -> None:
    config.update({name: value for name, value in _ENCODER_OVERRIDES.items() if hasattr(config, name)})
    if layers is not None:
        if layers > config.num_hidden_layers:
            raise SLUError(f"encoder_layers is {layers}, and the encoder has {config.num_hidden_layers}")
        config.num_hidden_layers = layers


@torch.no_grad()
def _measure_stride(front_end: PretrainedEncoder, extractor: SLUFeatureExtractor) -> int:
    """Encoders have no common setting for it, so count the outputs that more audio adds."""
    samples = _PROBE_SECONDS * extractor.sampling_rate
    features, mask = pad([extractor.extract(np.zeros(n * samples, np.float32)) for n in (1, 2)])
    short, long = front_end(features, mask.sum(1))[1].tolist()
    return round(samples / (long - short))


@contextmanager
def opening(name: PathLike) -> Iterator[str]:
    """Turn whatever keeps a model from loading into one line that names it."""
    with located(name), _quiet_transformers():
        try:
            yield os.fspath(name)
        except SLUError:
            raise
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise SLUError(
                f"cannot be loaded as a model folder or a Hub model: {first_line(error)}"
            ) from error


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Hide its bars, and its report on the pretrained head that an encoder leaves behind."""
    verbosity = transformers_logging.get_verbosity()
    bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()
