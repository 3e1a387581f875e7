"""The pipeline: any audio in; words and concepts out, with their times."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from io import IOBase
from numbers import Number
from typing import Any, TypeVar

import numpy as np
import torch
from transformers import Pipeline

from hf_slu.decoding.greedy import FrameScores
from hf_slu.errors import SLUError, check_choice
from hf_slu.files import PathLike
from hf_slu.inference.hearing import Heard, Listener
from hf_slu.inference.inputs import Recording, read_recording
from hf_slu.inference.parts import Parts, frozen_values
from hf_slu.inference.result import Result, Understood
from hf_slu.inference.stretches import assessed, decode_stretches
from hf_slu.model.loading import SpeechModel
from hf_slu.model_folder import hub_options
from hf_slu.publishing import Publishable

Outcome = TypeVar("Outcome")

TASK = "automatic-speech-recognition"

_OPTIONS = (("sampling_rate", "channel"), ("chunk_length_s", "batch_size"), ("greedy", "values", "n_best"))
# Times are always given, chunks choose their own seams, and `pipeline()` passes on `local_files_only`.
_IGNORED_OPTIONS = ("return_timestamps", "stride_length_s", "local_files_only", "num_workers")


class SLUPipeline(Publishable, Pipeline):
    """What `pipeline("automatic-speech-recognition", model=...)` returns for a model of this package.

    Options, here or at each call:
        sampling_rate: The rate of bare arrays; by default, the model's.
        channel: Hear only this channel, numbered from 0.
        chunk_length_s: The longest stretch that the network hears at once.
        batch_size: Clips or chunks that the network hears together. Results differ only by rounding.
        greedy: Take the network's best symbols, without the language model. Scores are then uncalibrated.
        values: For a slot or label, values in place of its own: a list, or the synonyms of each.
        n_best: Also give this many `alternatives`, each with its `text` and `posterior`.
    """

    _load_processor = _load_image_processor = _load_video_processor = False
    _load_feature_extractor = _load_tokenizer = True

    def __init__(
        self,
        model: Any,
        tokenizer: Any = None,
        feature_extractor: Any = None,
        processor: Any = None,
        parts: Parts | None = None,
        **kwargs: Any,
    ) -> None:
        if processor is not None:
            tokenizer = processor.tokenizer
            feature_extractor = processor.feature_extractor
        if tokenizer is None or feature_extractor is None:
            raise SLUError("the pipeline needs the model's tokenizer and feature extractor, or its processor")
        if tokenizer.vocab_size != model.config.vocab_size:
            raise SLUError(
                f"the network writes {model.config.vocab_size} symbols, "
                f"and its tokenizer has {tokenizer.vocab_size}"
            )
        if tokenizer.pad_token_id != model.config.pad_token_id:
            raise SLUError(
                f"the network's blank is symbol {model.config.pad_token_id}, "
                f"and its tokenizer's is {tokenizer.pad_token_id}"
            )
        self.parts = parts or Parts.load(model.part_folders, tokenizer, model.config)
        self._last_values: tuple[object, Parts] = (None, self.parts)
        if isinstance(device := kwargs.get("device"), torch.device):
            model.to(device)  # With several processes, Transformers leaves the model where it is.
        super().__init__(model.eval(), tokenizer, feature_extractor, **{"task": TASK} | kwargs)

    @classmethod
    def from_pretrained(cls, name: PathLike, **options: Any) -> "SLUPipeline":
        """Load a model folder or a Hub model."""
        hub = {key: options.pop(key) for key in hub_options({}) if key in options}
        model = SpeechModel.load(name, **hub)
        return cls(model.network, model.tokenizer, model.feature_extractor, **options)

    @property
    def labels(self) -> Sequence[str]:
        """The concepts that this model can find."""
        return (self.parts.language_model or self.tokenizer).labels

    def __call__(self, inputs: Any, **options: Any) -> Any:
        """Give one result for one input, a list for a list, and an iterator for a dataset or a generator."""
        if _is_one_input(inputs):
            return _or_raise(next(self.stream([inputs], **options)))
        results = map(_or_raise, self.stream(_rows(inputs), **options))
        return list(results) if isinstance(inputs, list | tuple) else results

    def stream(self, inputs: Iterable[Any], **options: Any) -> Iterator[dict[str, Any] | SLUError]:
        """Yield each input's result in order, or the error that kept it from being read."""
        reading, hearing, decoding = self._sanitize_parameters(**options)
        decoding = self._postprocess_params | decoding
        parts = self._parts_for(decoding.get("greedy", False), decoding.get("values"))
        layers = parts.confidence.layers if parts.confidence else ()
        n_best = decoding.get("n_best")
        for heard in self._hear(inputs, reading, hearing, layers):
            yield heard if isinstance(heard, SLUError) else self.postprocess(heard, parts, n_best)

    def hear(self, inputs: Iterable[Any], layers: Collection[int] = ()) -> Iterator[Heard]:
        """Yield the network's log probabilities for each input, with the hidden states of `layers`."""
        return map(_or_raise, self._hear(inputs, {}, {}, layers))

    def frame_scores(self, inputs: Iterable[Any]) -> Iterator[Sequence[FrameScores]]:
        """Yield the network's log probabilities for each side of each input."""
        return (heard.scores for heard in self.hear(inputs))

    def _hear(
        self, inputs: Iterable[Any], reading: dict[str, Any], hearing: dict[str, Any], layers: Collection[int]
    ) -> Iterator[Heard | SLUError]:
        read = partial(self.preprocess, **self._preprocess_params | reading)
        return self._listener(hearing, layers).stream(inputs, read)

    def _parts_for(self, greedy: bool, values: Any) -> Parts:
        parts = self.parts
        if greedy and parts.language_model:  # The confidence knows only the errors that the search makes.
            parts = replace(parts, language_model=None, confidence=None)
        if not values:
            return parts
        asked, (last_asked, made) = (greedy, values), self._last_values
        if asked != last_asked:  # A long list is spelled once, however many calls give it.
            made = parts.with_values(values, self.tokenizer)
            self._last_values = (asked, made)
        return made

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        known = [name for step in _OPTIONS for name in step]
        for name in options.keys() - _IGNORED_OPTIONS:
            check_choice("option", name, known)
        reading, hearing, decoding = (
            {name: options[name] for name in step if options.get(name) is not None} for step in _OPTIONS
        )
        if "values" in decoding:
            decoding["values"] = frozen_values(decoding["values"])
        return reading, hearing, decoding

    def preprocess(
        self, given: Any, sampling_rate: int | None = None, channel: int | None = None
    ) -> Recording:
        return read_recording(given, self.model.config, sampling_rate, channel)

    def _forward(self, recordings: Sequence[Recording], **hearing: Any) -> list[Heard]:
        confidence = self.parts.confidence
        return self._listener(hearing, confidence.layers if confidence else ()).hear(recordings)

    def _listener(self, hearing: Mapping[str, Any], layers: Collection[int] = ()) -> Listener:
        model = SpeechModel(self.model, self.tokenizer, self.feature_extractor)
        batch_size = {"batch_size": self._batch_size} if self._batch_size else {}
        return Listener(model, layers, **batch_size | self._forward_params | hearing)

    def postprocess(
        self, heard: Heard, parts: Parts | None = None, n_best: int | None = None
    ) -> dict[str, Any]:
        heard = Heard(*heard)  # `Pipeline.forward` turns it into a plain tuple.
        parts = parts or self.parts
        config = self.model.config
        recording = heard.recording
        sides = []
        for index, (side, scores) in enumerate(zip(recording.sides, heard.scores, strict=True)):
            if parts.confidence:
                stretches = decode_stretches(heard, index, parts, self.tokenizer, config)
                sides.append(Understood(side.channel, *assessed(stretches, parts.confidence)))
            else:
                sides.append(
                    Understood.uncalibrated(side.channel, parts.decode(scores, self.tokenizer, config)[0])
                )
        result = Result(
            sides, config.frame_seconds, recording.offset, recording.duration, not config.transform.star
        ).to_dict(parts)
        if n_best is not None:
            result["alternatives"] = [
                {"text": str(hypothesis.text), "posterior": round(hypothesis.posterior, 6)}
                | ({} if side.channel is None else {"channel": side.channel})
                for side, scores in zip(recording.sides, heard.scores, strict=True)
                for hypothesis in parts.decode(scores, self.tokenizer, config, n_best, far=n_best > 1)
            ]
        return result


def _is_one_input(inputs: Any) -> bool:
    if isinstance(inputs, list | tuple):
        return bool(inputs) and isinstance(inputs[0], Number)
    is_collection = isinstance(inputs, Iterable) or hasattr(inputs, "__len__")
    iterable_input = str | bytes | bytearray | Mapping | np.ndarray | torch.Tensor | IOBase
    return isinstance(inputs, iterable_input) or not is_collection


def _rows(inputs: Any) -> Iterable[Any]:
    """Keep `datasets` from decoding audio itself, which would need torchcodec."""
    if "audio" in (getattr(inputs, "features", None) or ()) and hasattr(inputs.features["audio"], "decode"):
        return inputs.cast_column("audio", replace(inputs.features["audio"], decode=False))
    return inputs


def _or_raise(outcome: Outcome | SLUError) -> Outcome:
    if isinstance(outcome, SLUError):
        raise outcome
    return outcome
