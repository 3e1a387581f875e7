"""`predict`: files, folders or data in; predictions out, as the rows of a manifest."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from hf_slu.corpora.data import Data
from hf_slu.corpora.manifest import growing_manifest, write_manifest
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located, shortened
from hf_slu.files import PathLike, atomic_path, suffix_of
from hf_slu.model_folder import CONFIG_FILE, SPEECH, THEMES, fetch, read_config
from hf_slu.progress import track
from hf_slu.workflows.predict.inputs import Inputs, check_output
from hf_slu.workflows.predict.predictors import (
    Predictor,
    cascade_predictor,
    is_main_process,
    speech_predictor,
    text_predictor,
)

logger = logging.getLogger(__name__)

Prediction = dict[str, Any]

_SUFFIX_BY_SIGNATURE = {b"fLaC": ".flac", b"RIFF": ".wav", b"OggS": ".ogg"}
_NOT_OF_THEMES = ("text", "accepted", "concepts", "words")
_LONGEST_CELL = 32_000


class UnreadInputs(SLUError):
    """Some inputs could not be read. The others' `predictions` are whole, and are written all the same."""

    def __init__(self, failures: Sequence[SLUError], predictions: Sequence[Prediction]) -> None:
        total = len(failures) + len(predictions)
        super().__init__(f"{len(failures)} of {total} inputs failed: {'; '.join(map(str, failures))}")
        self.failures, self.predictions = failures, predictions


def predict(
    model: PathLike,
    inputs: "Data | Mapping[str, Any] | Sequence[Data | Mapping[str, Any]]",
    output: PathLike | None = None,
    *,
    split: str = "test",
    asr: PathLike | None = None,
    copy_audio: bool = False,
    **options: Any,
) -> list[Prediction]:
    """Predict with any model of this package. Inputs that cannot be read raise `UnreadInputs` at the end.

    Args:
        inputs: Audio files, folders of them, manifests, data, or rows such as `{"text": "to Lyon"}`.
        output: A manifest, which gets each result as it comes.
        split: The one to read, where data has several.
        asr: For a text model, a recogniser whose words it reads in place of the rows' `text`.
        copy_audio: Write audio that is stored inside the data as files beside `output`.
        options: Those of `SLUPipeline`.
    """
    failures: list[SLUError] = []
    given = inputs if isinstance(inputs, list | tuple) else [inputs]
    predictions = list(
        stream_predictions(model, given, output, split, failures.append, asr, copy_audio, **options)
    )
    if failures:
        raise UnreadInputs(failures, predictions)
    return predictions


def stream_predictions(
    model: PathLike,
    inputs: Sequence[Any],
    output: PathLike | None,
    split: str,
    on_failure: Callable[[SLUError], object],
    asr: PathLike | None = None,
    copy_audio: bool = False,
    **options: Any,
) -> Iterator[Prediction]:
    """Yield predictions in the inputs' order, each once it is in `output`. None is kept in memory.

    Under `accelerate launch`, the processes share the rows, and the main one yields them all.
    """
    if output:
        check_output(output, inputs)
    elif copy_audio:
        raise SLUError("--copy-audio needs --output, since the files go beside it")
    model_type = read_config(fetch(model, [CONFIG_FILE]))["model_type"]
    is_speech = model_type == SPEECH
    if is_speech and asr:
        raise SLUError(f"{model} hears audio by itself; --asr is for a tagger or a theme classifier")
    hears = bool(is_speech or asr)
    given = Inputs.read(inputs, split, not hears, options.pop("channel", None) if hears else None)
    options = {
        name: value for name, value in options.items() if value not in (None, {}) and value is not False
    }
    if output and not (hears or copy_audio) and any(map(_stored_audio, given.rows)):
        logger.info("The audio is stored inside the data. To train on %s, give --copy-audio.", output)
    if given.rows:
        if is_speech:
            predictor = speech_predictor(model, options)
        elif asr:
            predictor = cascade_predictor(fetch(model), asr, options)
        else:
            predictor = text_predictor(fetch(model), options)
        is_sheet = model_type == THEMES and suffix_of(output) in (".csv", ".tsv")
        yield from _predictions(predictor, given.rows, output, copy_audio, on_failure, is_sheet)
    if is_main_process():
        for failure in given.missing:
            on_failure(failure)
        if output and not (given.rows or given.missing):
            write_manifest(output, [])


def _predictions(
    predictor: Predictor,
    rows: Sequence[Utterance],
    output: PathLike | None,
    copy_audio: bool,
    on_failure: Callable[[SLUError], object],
    is_sheet: bool,
) -> Iterator[Prediction]:
    results = predictor.stream(rows)
    if not is_main_process():  # If it failed too, the launcher would stop the one that writes.
        for _ in results:
            pass
        return
    columns = (name for row in rows for name in _kept_fields(row, predictor))
    with growing_manifest(output, columns) if output else nullcontext(lambda _: None) as write:
        for row, result in zip(track(rows, "Predicting"), results, strict=True):
            try:
                if isinstance(result, SLUError):
                    raise result
                row = _with_audio_file(row, Path(output)) if output and copy_audio else row
            except SLUError as failure:
                on_failure(failure)
                continue
            prediction = {**_kept_fields(row, predictor), **result, **predictor.recorded}
            write(_for_spreadsheet(prediction) if is_sheet else prediction)
            yield prediction


def _for_spreadsheet(prediction: Prediction) -> Prediction:
    """A call's theme is read by people, in a program whose cells hold 32,767 characters."""
    row = {name: cell for name, cell in prediction.items() if name not in _NOT_OF_THEMES}
    return row | {"transcript": shortened(row["transcript"], _LONGEST_CELL)}


def _kept_fields(row: Utterance, predictor: Predictor) -> Prediction:
    """Keep what lets the prediction serve as the next input."""
    kept: Prediction = {"id": row.id}
    if (audio := row.audio) and isinstance(audio.file, Path):
        kept |= {
            "audio": audio.file.as_posix(),
            "start": audio.start,
            "end": audio.end,
            "channel": audio.channel,
        }
    kept |= {"speaker": row.speaker, "language": row.language or predictor.language}
    kept |= {name: row.extra.get(name) for name in ("conversation", *predictor.kept)}
    return {name: value for name, value in kept.items() if value is not None}


def _stored_audio(row: Utterance) -> bytes | Callable[[], bytes] | None:
    file = row.audio.file if row.audio else None
    return file if callable(file) or isinstance(file, bytes) else None


def _with_audio_file(row: Utterance, output: Path) -> Utterance:
    """A manifest cannot point inside a Parquet file. Files are named by content, so none is ever changed."""
    if row.audio is None or (stored := _stored_audio(row)) is None:
        return row
    with located(row.origin):
        content = stored() if callable(stored) else stored
    name = sha256(content).hexdigest()[:24] + _SUFFIX_BY_SIGNATURE.get(content[:4], "")
    with atomic_path(file := output.with_name(f"{output.stem}_audio") / name) as draft:
        draft.write_bytes(content)
    return replace(row, audio=replace(row.audio, file=file))
