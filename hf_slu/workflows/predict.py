"""`predict`: files, folders or data in; predictions out, as the rows of a manifest."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from hf_slu.audio.reading import AUDIO_SUFFIXES, AudioSource
from hf_slu.corpora.data import Data, load_split, split_names
from hf_slu.corpora.manifest import write_manifest
from hf_slu.corpora.tables import TABLE_SUFFIXES
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.inference.pipeline import SLUPipeline
from hf_slu.progress import track
from hf_slu.text.transforms import LabelTransform
from hf_slu.workflows.processes import join_processes

Prediction = dict[str, Any]

_ROWS_BETWEEN_GATHERS = 256


class UnreadInputs(SLUError):
    """Some inputs could not be read. The others' `predictions` are whole, and are written all the same."""

    def __init__(self, failures: Sequence[SLUError], predictions: Sequence[Prediction]) -> None:
        total = len(failures) + len(predictions)
        super().__init__(f"{len(failures)} of {total} inputs failed: {'; '.join(map(str, failures))}")
        self.failures, self.predictions = failures, predictions


def predict(
    model: PathLike,
    inputs: "Data | Sequence[Data]",
    output: PathLike | None = None,
    *,
    split: str = "test",
    **options: Any,
) -> list[Prediction]:
    """Predict for audio files, folders of them, manifests, or one `split` of data.

    `options` are those of `SLUPipeline`. Inputs that cannot be read raise `UnreadInputs` at the end.
    """
    failures: list[SLUError] = []
    given = inputs if isinstance(inputs, list | tuple) else [inputs]
    predictions = list(stream_predictions(model, given, output, split, failures.append, **options))
    if failures:
        raise UnreadInputs(failures, predictions)
    return predictions


def stream_predictions(
    model: PathLike,
    inputs: Sequence[Any],
    output: PathLike | None,
    split: str,
    on_failure: Callable[[SLUError], object],
    **options: Any,
) -> Iterator[Prediction]:
    """Yield predictions in the inputs' order, and write `output` after the last.

    Under `accelerate launch`, the processes share the rows, and the main one yields them all.
    """
    _check_output(output, inputs)
    utterances = _unique([utterance for given in inputs for utterance in _utterances(given, split)])
    if options.get("channel") is not None:
        utterances = [_on_channel(utterance, options["channel"]) for utterance in utterances]
    state = join_processes()
    slu = SLUPipeline.from_pretrained(model, device=state.device, **options)
    config = slu.model.config
    recorded = {} if config.transform == LabelTransform() else {"label_transform": asdict(config.transform)}
    results = slu.stream(utterances[state.process_index :: state.num_processes])
    if state.num_processes > 1:
        results = _gathered(results)

    predictions = []
    for utterance, result in zip(track(utterances, "Predicting"), results, strict=True):
        if not state.is_main_process:  # If it failed too, the launcher would stop the one that writes.
            continue
        if isinstance(result, SLUError):
            on_failure(result)
        else:
            prediction = _row(utterance, slu.tokenizer.language, config.vector_field) | result | recorded
            predictions += [prediction] if output else []
            yield prediction
    if output and predictions:
        write_manifest(output, predictions)


def _check_output(output: PathLike | None, inputs: Sequence[Any]) -> None:
    """Refuse, before any work, an output that would take the place of the user's data."""
    if output is None or not (path := Path(output).resolve()).exists():
        return
    places = [Path(given).resolve() for given in inputs if isinstance(given, str | os.PathLike)]
    is_split = path.parent in places and path.stem.lower() in split_names(path.parent)
    if path.is_dir() or path in places or is_split or path.suffix.lower() in AUDIO_SUFFIXES:
        raise SLUError(f"{output} is an input or a folder; choose another output file")


def _utterances(given: Any, split: str) -> list[Utterance]:
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        if path.is_dir() and not split_names(path):
            files = sorted(
                f for f in path.rglob("[!.]*") if f.suffix.lower() in AUDIO_SUFFIXES and f.is_file()
            )
            if not files:
                raise SLUError(f"{path} holds no manifest and no {', '.join(sorted(AUDIO_SUFFIXES))} file")
            return [Utterance(file.as_posix(), AudioSource(file)) for file in files]
        suffix = path.suffix.lower()
        if suffix in AUDIO_SUFFIXES or (path.is_file() and suffix not in (*TABLE_SUFFIXES, ".parquet")):
            return [Utterance(os.fspath(given), AudioSource(path))]
    return load_split(given, split, read_text=False)


def _on_channel(utterance: Utterance, channel: int) -> Utterance:
    if utterance.audio is None or utterance.audio.channel is not None:
        return utterance
    return replace(utterance, audio=replace(utterance.audio, channel=channel))


def _unique(utterances: Sequence[Utterance]) -> list[Utterance]:
    """A file that is named twice is heard once; two different rows cannot share an id."""
    by_id: dict[str, Utterance] = {}
    for utterance in utterances:
        if (first := by_id.setdefault(utterance.id, utterance)) != utterance:
            raise SLUError(
                f"{utterance.origin}: the id {utterance.id!r} is also that of {first.origin or 'a file'}"
            )
    return list(by_id.values())


def _gathered(share: Iterator[Any]) -> Iterator[Any]:
    while any(blocks := gather_object([list(islice(share, _ROWS_BETWEEN_GATHERS))])):
        for position in range(len(blocks[0])):
            yield from (block[position] for block in blocks if position < len(block))


def _row(utterance: Utterance, language: str | None, vector_field: str | None) -> Prediction:
    """Keep what lets the prediction serve as the next input."""
    row: Prediction = {"id": utterance.id}
    if (audio := utterance.audio) and isinstance(audio.file, Path):
        row |= {
            "audio": audio.file.as_posix(),
            "start": audio.start,
            "end": audio.end,
            "channel": audio.channel,
        }
    row |= {"speaker": utterance.speaker, "language": utterance.language or language}
    if vector_field:
        row[vector_field] = utterance.extra.get(vector_field)
    return {name: value for name, value in row.items() if value is not None}
