"""Any model folder of this package, as something that gives one result a row."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from hf_slu.cascade.text_models import load_text_model, typed, understand
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.text.transforms import LabelTransform

logger = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

_ROWS_BETWEEN_GATHERS = 256


@dataclass(frozen=True)
class Predictor:
    """`kept` names the input's other fields that a prediction keeps, and `recorded` is added to each."""

    stream: Callable[[Sequence[Utterance]], Iterator[dict[str, Any] | SLUError]]
    language: str | None
    kept: Sequence[str]
    recorded: Mapping[str, Any] = field(default_factory=dict)


def speech_predictor(model: PathLike, options: Mapping[str, Any]) -> Predictor:
    from hf_slu.inference.pipeline import SLUPipeline
    from hf_slu.workflows.processes import join_processes

    slu = SLUPipeline.from_pretrained(model, device=join_processes().device, **options)
    config = slu.model.config
    return Predictor(
        lambda rows: _shared(slu.stream, rows),
        slu.tokenizer.language,
        [config.vector_field] if config.vector_field else [],
        {} if config.transform == LabelTransform() else {"label_transform": asdict(config.transform)},
    )


def text_predictor(folder: Path, options: Mapping[str, Any]) -> Predictor:
    for option in options:
        raise SLUError(f"the option {option} is for audio; a text model hears audio only with --asr MODEL")
    model = load_text_model(folder)

    def stream(rows: Sequence[Utterance]) -> Iterator[dict[str, Any] | SLUError]:
        if all(row.text is None for row in rows):
            raise SLUError("this model reads text, and no input has any; to hear audio, give --asr MODEL")
        if any(row.audio for row in rows):
            logger.warning("Reading the rows' `text`, not their audio. To hear it, give --asr MODEL.")
        if lacking := [name for name in model.syntax if not any(row.extra.get(name) for row in rows)]:
            logger.warning("The tagger was trained with `%s`, and does better with it.", "`, `".join(lacking))
        return understand(model, rows, (typed(row, model.syntax) for row in rows), is_heard=False)

    return Predictor(stream, model.language, [])


def cascade_predictor(folder: Path, asr: PathLike, options: Mapping[str, Any]) -> Predictor:
    from hf_slu.cascade.recognisers import open_recogniser
    from hf_slu.workflows.processes import join_processes

    if "n_best" in options:
        raise SLUError("a text model reads only the recogniser's best words, so gives no n_best")
    model = load_text_model(folder)
    recogniser = open_recogniser(asr, model.language, join_processes().device, **options)
    logger.info("Reading the words that %s hears.", asr)
    return Predictor(
        lambda rows: understand(model, rows, _shared(recogniser.stream, rows), is_heard=True),
        model.language,
        [],
    )


def is_main_process() -> bool:
    """Ask the launcher's variable, so that a CRF need not import torch to know."""
    return os.environ.get("RANK", "0") == "0"


def _shared(
    hear: Callable[[Sequence[Utterance]], Iterator[Outcome]], rows: Sequence[Utterance]
) -> Iterator[Outcome]:
    """Under `accelerate launch`, each process hears its share of the rows, and yields them all."""
    from accelerate.utils import gather_object

    from hf_slu.workflows.processes import join_processes

    state = join_processes()
    share = hear(rows[state.process_index :: state.num_processes])
    if state.num_processes == 1:
        yield from share
        return
    while any(blocks := gather_object([list(islice(share, _ROWS_BETWEEN_GATHERS))])):
        for position in range(len(blocks[0])):
            yield from (block[position] for block in blocks if position < len(block))
