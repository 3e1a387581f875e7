"""What a recipe may say. A setting left as `None` is chosen from the data and the device."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from hf_slu.decoding.kneser_ney import MAX_ORDER
from hf_slu.errors import SLUError, check_choice
from hf_slu.text.transforms import LabelSet, LabelTransform


def _odd(size: int) -> int:
    if size % 2 == 0:
        raise SLUError("a kernel's sizes must be odd")
    return size


Share = Annotated[float, Field(ge=0, le=1)]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
]
OddSize = Annotated[PositiveInt, AfterValidator(_odd)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        for key in written:
            check_choice("key", key, cls.model_fields)
        # A key with nothing after it is as good as absent.
        return {key: value for key, value in written.items() if value is not None}


class Network(Section):
    """The first stage's network. `size` is a starting point that the other settings change."""

    size: Literal["small", "medium", "thesis"] | None = None
    encoder: str | None = None
    encoder_layers: PositiveInt | None = None
    sampling_rate: Annotated[int, Field(ge=4_000, le=48_000, multiple_of=100)] | None = None
    num_mel_bins: PositiveInt | None = None
    conv_channels: PositiveInt | None = None
    conv_kernels: tuple[tuple[OddSize, OddSize], tuple[OddSize, OddSize]] | None = None
    conv_strides: tuple[tuple[PositiveInt, PositiveInt], tuple[PositiveInt, PositiveInt]] | None = None
    hidden_size: PositiveInt | None = None
    num_hidden_layers: NonNegativeInt | None = None
    residual: bool | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    frames_per_step: PositiveInt | None = None

    @model_validator(mode="after")
    def _check_front_end(self) -> Self:
        spectrogram = (
            "size",
            "sampling_rate",
            "num_mel_bins",
            "conv_channels",
            "conv_kernels",
            "conv_strides",
        )
        for name in spectrogram if self.encoder else ("encoder_layers",):
            if getattr(self, name) is not None:
                raise SLUError(f"{name} does not apply {'with' if self.encoder else 'without'} an encoder")
        return self


class Augmentation(Section):
    """`speed` is the largest relative change. The next four are shares of the utterances."""

    speed: Annotated[float, Field(ge=0, le=0.5)] = 0.12
    noise: Share = 0.5
    telephone: Share = 0.1
    joined: Share = 0.2
    silence: Share = 0.02
    snr_db: tuple[float, float] = (10, 40)
    time_masks: Annotated[float, Field(ge=0)] = 2
    frequency_masks: NonNegativeInt = 2
    trim: bool = True


class Stage(Section):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]*$")] | None = None
    data: Names = ()
    validation: Names = ()
    labels: LabelSet = "full"
    rename: dict[str, str] = {}
    star: bool = False
    init: str | None = None
    head: Literal["reset", "carry"] = "reset"
    add_layers: NonNegativeInt = 0
    vector: str | None = None
    freeze_encoder: bool = True
    epochs: PositiveInt | None = None
    batch_size: PositiveInt | None = None
    accumulation: PositiveInt = 1
    learning_rate: PositiveFloat | None = None
    encoder_learning_rate: PositiveFloat = 3e-5
    weight_decay: Annotated[float, Field(ge=0)] = 0.05
    augmentation: Augmentation = Augmentation()

    @property
    def transform(self) -> LabelTransform:
        return LabelTransform(self.labels, self.rename, self.star)

    @model_validator(mode="after")
    def _check_transform(self) -> Self:
        _ = self.transform
        return self


class Recipe(Section):
    """`data` serves the stages that name none. `corpora` gives short names to folders or Hub datasets."""

    output: str | None = None
    data: Names = ()
    corpora: dict[str, str] = {}
    language: str | None = None
    seed: NonNegativeInt = 0
    network: Network = Network()
    stages: Annotated[tuple[Stage, ...], Field(min_length=1)] = (Stage(),)
    language_model_order: Annotated[int, Field(ge=1, le=MAX_ORDER)] | None = None
    mixed_precision: Literal["no", "fp16", "bf16"] | None = None
    tracker: str | None = None
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 60

    def data_of(self, stage: Stage) -> tuple[str, ...]:
        return stage.data or self.data

    def corpus_names(self) -> list[str]:
        if not all(map(self.data_of, self.stages)):
            raise SLUError("name the training data with --data, or in each stage of a recipe")
        if self.data and all(stage.data for stage in self.stages):
            raise SLUError("every stage names its own data, so --data would go unused; set corpora.NAME=PATH")
        names = (name for stage in self.stages for name in (*self.data_of(stage), *stage.validation))
        return list(dict.fromkeys(names))

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.stages[0].init and self.network != Network():
            raise SLUError("the first stage starts from a saved model, so the recipe cannot set `network`")
        return self
