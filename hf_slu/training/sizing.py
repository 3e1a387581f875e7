"""What a recipe leaves open, chosen from the amount of speech and the device, never by the clock."""

import copy
import math
from typing import Any

from hf_slu.errors import SLUError
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.feature_extraction import SLUFeatureExtractor
from hf_slu.model.loading import Encoder, adjust_for_training
from hf_slu.training.batches import Schedule
from hf_slu.training.recipe import Network, Stage

HOUR = 3600
WIDE_BAND_RATE, TELEPHONE_RATE = 16_000, 8_000

_COMPACT = {"conv_kernels": ((3, 3), (3, 3)), "residual": True, "dropout": 0.15}
_SIZES: dict[str, dict[str, Any]] = {
    "small": {
        **_COMPACT,
        "num_mel_bins": 40,
        "conv_channels": 16,
        "hidden_size": 128,
        "num_hidden_layers": 3,
    },
    "medium": {**_COMPACT, "num_mel_bins": 64, "hidden_size": 384, "num_hidden_layers": 4},
    "thesis": {},
}
_OVER_ENCODER = {"hidden_size": 128, "num_hidden_layers": 2, "residual": True, "dropout": 0.25}
# Fast speech has 25 letters and markers a second, and CTC needs blanks between some of them.
_LONGEST_FRAME_SECONDS = 0.02

# Hours of speech that a stage hears in all, which its epochs follow within their bounds.
_CPU_HOURS, _GPU_HOURS, _ENCODER_SHARE = 30, 2_000, 1 / 3
_MIN_EPOCHS, _MAX_EPOCHS = 10, 200


def design_network(
    network: Network, encoder: Encoder | None, speech_seconds: float, data_rate: int, on_cpu: bool
) -> tuple[SLUConfig, SLUFeatureExtractor]:
    chosen = network.model_dump(exclude_none=True, exclude={"size", "encoder", "encoder_layers"})
    if encoder:
        rate = encoder.feature_extractor.sampling_rate
        frames = _frames_per_step(encoder.stride, rate)
        settings: dict[str, Any] = (
            _OVER_ENCODER | {"frames_per_step": frames} | chosen | {"sampling_rate": rate}
        )
        config = SLUConfig(
            encoder_config=encoder.front_end.encoder.config, encoder_stride=encoder.stride, **settings
        )
        return config, encoder.feature_extractor

    rate = TELEPHONE_RATE if data_rate <= TELEPHONE_RATE else WIDE_BAND_RATE
    settings = _SIZES[network.size or _size(speech_seconds, on_cpu)] | chosen
    settings.setdefault("sampling_rate", rate)
    extractor = SLUFeatureExtractor(settings["sampling_rate"], settings.pop("num_mel_bins", None))
    return SLUConfig(num_features=extractor.feature_size, **settings), extractor


def continue_network(saved: SLUConfig, stage: Stage) -> SLUConfig:
    """Make a saved model fit to train. A recogniser of subwords has too few frames for characters."""
    config = copy.deepcopy(saved)
    if config.encoder_config is not None:
        adjust_for_training(config.encoder_config)
        if not config.num_hidden_layers and config.frames_per_step == 1:
            config.frames_per_step = _frames_per_step(config.encoder_stride, config.sampling_rate)
    if stage.head == "carry" and config.frames_per_step != saved.frames_per_step:
        raise SLUError(
            f"the head of {stage.init} writes too few frames for characters, so it cannot be carried"
        )
    return config


def design_schedule(
    stage: Stage,
    config: SLUConfig,
    speech_seconds: float,
    on_cpu: bool,
    processes: int,
    seed: tuple[int, ...],
) -> Schedule:
    hours = (_CPU_HOURS if on_cpu else _GPU_HOURS) * (_ENCODER_SHARE if config.encoder_config else 1)
    epochs = min(max(round(hours * HOUR / max(speech_seconds, 1)), _MIN_EPOCHS), _MAX_EPOCHS)
    passes = processes * stage.accumulation
    batch_size = stage.batch_size or max(8 if speech_seconds < 2 * HOUR else 32, passes)
    if batch_size < passes:
        raise SLUError(
            f"a batch of {batch_size} cannot be shared by {processes} processes × {stage.accumulation} passes"
        )
    # The two halves of a joined pair would need two vectors.
    augmentation = stage.augmentation.model_copy(update={"joined": 0} if config.vector_field else {})
    return Schedule(
        epochs=stage.epochs or epochs,
        batch_size=batch_size,
        accumulation=stage.accumulation,
        learning_rate=stage.learning_rate or min(3e-3, 0.5 / config.hidden_size),
        encoder_learning_rate=stage.encoder_learning_rate,
        weight_decay=stage.weight_decay,
        augmentation=augmentation,
        seed=seed,
    )


def _frames_per_step(stride: int, rate: int) -> int:
    return math.ceil(stride / rate / _LONGEST_FRAME_SECONDS)


def _size(speech_seconds: float, on_cpu: bool) -> str:
    if on_cpu or speech_seconds < 2 * HOUR:
        return "small"
    return "medium" if speech_seconds < 100 * HOUR else "thesis"
