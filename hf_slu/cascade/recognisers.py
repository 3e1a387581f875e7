"""Any recogniser behind one interface: a model of this package, or any of Transformers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from transformers import AutoConfig, pipeline

from hf_slu.audio.channels import Side, split_sides
from hf_slu.audio.signal import Samples
from hf_slu.cascade.transcript import Transcript, Word
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike
from hf_slu.inference.hearing import SHORTEST_SPEECH_SECONDS
from hf_slu.inference.pipeline import TASK, SLUPipeline
from hf_slu.model.loading import model_type, opening
from hf_slu.model.recognisers import load_recogniser
from hf_slu.model_folder import SPEECH, TAGGER, THEMES
from hf_slu.parallel import attempt_each
from hf_slu.text.languages import without_region

# Whisper goes through a long recording by itself; other models that generate would stop short of its end.
_GENERATED_CHUNK_SECONDS = 30
_LONG_WORD_SECONDS = 1.0
_PAUSE_SECONDS = 0.3
_QUIET = 0.2  # Of a word's peak.


class Recogniser(Protocol):
    def stream(self, rows: Iterable[Utterance]) -> Iterator[Transcript | SLUError]:
        """Yield each row's words in order, or the error that kept it from being read."""


def open_recogniser(
    name: PathLike, language: str | None = None, device: Any = None, **options: Any
) -> Recogniser:
    """`options` are those of `SLUPipeline`, which runs this package's models and every CTC model."""
    with opening(name) as source:
        kind = model_type(source)
        if kind in (TAGGER, THEMES):
            raise SLUError("it is not a speech recogniser")
        is_own = kind == SPEECH
        classes = [] if is_own else AutoConfig.from_pretrained(source, trust_remote_code=False).architectures
    if is_own:
        slu = SLUPipeline.from_pretrained(name, device=device, **options)
        if slu.model.config.transform.star:
            raise SLUError(f"{name}: it was trained in star mode, so it does not write every word")
        return _CTCRecogniser(slu)
    if any(each.endswith("ForCTC") for each in classes or ()):
        model = load_recogniser(name, language)
        return _CTCRecogniser(
            SLUPipeline(model.network, model.tokenizer, model.feature_extractor, device=device, **options)
        )
    for option in options:
        raise SLUError(f"{name}: the option {option} is for CTC recognisers, and this is not one")
    with opening(name) as source:
        stock = pipeline(TASK, model=source, device=device, trust_remote_code=False)
        if stock.type == "ctc":  # What the pipeline takes any model for that it does not know.
            raise SLUError("it is not a speech recogniser")
    return _GeneratingRecogniser(stock, language)


@dataclass(frozen=True)
class _CTCRecogniser:
    slu: SLUPipeline

    def stream(self, rows: Iterable[Utterance]) -> Iterator[Transcript | SLUError]:
        for result in self.slu.stream(rows):
            if isinstance(result, SLUError):
                yield result
            else:
                yield Transcript([Word(*map(word.get, Word._fields)) for word in result["words"]])


@dataclass(frozen=True)
class _GeneratingRecogniser:
    """Transformers' own pipeline, given samples: it would need FFmpeg for a file, and would mix a call."""

    stock: Any
    language: str | None

    def stream(self, rows: Iterable[Utterance]) -> Iterator[Transcript | SLUError]:
        return attempt_each(self._transcribe, rows, 1)

    def _transcribe(self, row: Utterance) -> Transcript:
        if row.audio is None:
            raise SLUError(f"{row.origin}: the row has no audio")
        with located(row.origin or row.id):
            audio = row.audio.read().resample(self.stock.feature_extractor.sampling_rate)
        words = [
            word
            for side in split_sides(audio)
            # Whisper makes words up for silence.
            if audio.duration >= SHORTEST_SPEECH_SECONDS and side.samples.any()
            for word in self._words(
                side, row.audio.start or 0.0, audio.duration, row.language or self.language
            )
        ]
        return Transcript(sorted(words, key=lambda word: word.start or 0))

    def _words(self, side: Side, offset: float, duration: float, language: str | None) -> list[Word]:
        with opening(self.stock.model.name_or_path):
            try:
                output = self.stock(side.samples, **self._options(language))
            except ValueError as error:
                raise SLUError(f"cannot transcribe: {str(error).partition('. ')[0]}") from error
        if not self._has_word_times:
            return [Word(text, channel=side.channel) for text in _split(output["text"])]
        words: list[Word] = []
        rate = self.stock.feature_extractor.sampling_rate
        for chunk in output["chunks"]:
            times = (min(duration if at is None else at, duration) for at in chunk["timestamp"])
            start, end = (round(offset + at, 3) for at in _without_pauses(side.samples, rate, *times))
            text = chunk["text"]
            if words and not text[:1].isspace():  # Whisper times the halves of `twelve-ounce` apart.
                last = words.pop()
                text, start = last.text + text, last.start or 0.0
            words += [Word(each, start, max(start, end), channel=side.channel) for each in _split(text)]
        return words

    @property
    def _has_word_times(self) -> bool:
        return bool(getattr(self.stock.model.generation_config, "alignment_heads", None))

    def _options(self, language: str | None) -> dict[str, Any]:
        if self.stock.type == "seq2seq":
            return {"chunk_length_s": _GENERATED_CHUNK_SECONDS, "ignore_warning": True}
        if self.stock.type != "seq2seq_whisper":
            return {}
        options: dict[str, Any] = {"return_timestamps": "word" if self._has_word_times else True}
        if getattr(self.stock.model.generation_config, "is_multilingual", False):
            code = without_region(language) if language else None
            options["generate_kwargs"] = {"task": "transcribe", "language": code}
        return options


def _without_pauses(samples: Samples, rate: int, start: float, end: float) -> tuple[float, float]:
    """Whisper gives a word the pause beside it, in which the other side of a call may have spoken."""
    sound = np.abs(samples[round(start * rate) : round(end * rate)])
    if len(sound) < _LONG_WORD_SECONDS * rate:
        return start, end
    loud = np.flatnonzero(sound >= _QUIET * sound.max())
    word = max(np.split(loud, np.flatnonzero(np.diff(loud) > _PAUSE_SECONDS * rate) + 1), key=len)
    return start + int(word[0]) / rate, start + int(word[-1]) / rate


def _split(text: str) -> list[str]:
    """Angle brackets, as in `<unk>`, would be read as tags."""
    return text.replace("<", "[").replace(">", "]").split()
