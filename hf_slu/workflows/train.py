"""`train`: from a recipe, or from data alone, to one complete model folder."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from accelerate.tracking import get_available_trackers

from hf_slu.corpora.data import Data, load_training_data
from hf_slu.decoding.learning import DEFAULT_ORDER
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, is_path
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.training.corpus import Rows
from hf_slu.training.curriculum import Curriculum, Summary
from hf_slu.training.plan import Plan, StagePlan, make_plan
from hf_slu.training.recipe import Recipe
from hf_slu.training.recipe_file import read_recipe
from hf_slu.training.run_folder import RunFolder
from hf_slu.workflows.fitting.confidence import with_confidence
from hf_slu.workflows.fitting.decoder import choose_decoder, searches, trained_candidates
from hf_slu.workflows.fitting.lessons import Lesson
from hf_slu.workflows.processes import join_processes

logger = logging.getLogger(__name__)

_IN_MEMORY = "dataset"


def train(
    recipe: PathLike | Mapping[str, Any] | None = None,
    *,
    data: "Data | None" = None,
    encoder: PathLike | None = None,
    output: PathLike | None = None,
    language: str | None = None,
    overrides: Sequence[str] = (),
    dry_run: bool = False,
) -> list[Summary]:
    """Train a model into `output`, or resume that run, and give a summary of each stage.

    Args:
        recipe: A YAML file or its content. By default, one stage sized for the data and the device.
        data: The data of the stages that name none.
        encoder: A Transformers speech encoder to use as the front end.
        language: The language in which digits are spelled out, if the rows do not say.
        overrides: Changes to the recipe, such as `stages.0.epochs=5`.
        dry_run: Check the recipe and the data and describe the stages, without training or writing.
    """
    in_memory = {} if data is None or is_path(data) else {_IN_MEMORY: data}
    settings = {"data": _IN_MEMORY if in_memory else data, "output": output, "language": language}
    checked = read_recipe(recipe, overrides, network__encoder=encoder, **settings)
    if not (checked.output or dry_run):
        raise SLUError("name the model's folder with --output")
    sources = {name: in_memory.get(name, checked.corpora.get(name, name)) for name in checked.corpus_names()}
    rows = {name: Rows.checked(*load_training_data(source)) for name, source in sources.items()}

    if dry_run:
        return [stage.summary for stage in _plan(checked, rows, cache=None).stages]

    folder = RunFolder(str(checked.output))
    identity = _identity(checked, rows)
    folder.check(identity)
    if result := folder.result():
        logger.info("%s is already trained", checked.output)
        folder.tidy(result[-1]["stage"])
        return result
    with _claimed(folder, identity), _accelerator(checked, folder) as accelerator:
        plan = _plan(checked, rows, folder.cache)
        if accelerator.is_main_process:
            folder.check_sizes([stage.summary for stage in plan.stages])
        complete = partial(_fit_parts, order=checked.language_model_order)
        return Curriculum(plan, folder, accelerator, checked.checkpoint_seconds, complete).run()


def _fit_parts(folder: Path, plan: StagePlan, order: int | None = None) -> None:
    """`folder` is a draft that holds the last stage's network; nobody reads it until this returns."""
    model = SpeechModel.load(folder)
    train, validation = (
        [row for split in splits for row in split.utterances] for splits in (plan.train, plan.validation)
    )
    lesson = Lesson.of_rows(train, model.tokenizer, model.network.config.transform)
    decoder = choose_decoder(
        model, searches(model, trained_candidates(lesson, order or DEFAULT_ORDER)), validation
    )
    parts = with_confidence(model, Parts(lesson.values, decoder, lesson.intents()), validation)
    parts.save(folder, model.network.config)


def _plan(recipe: Recipe, rows: Mapping[str, Rows], cache: Path | None) -> Plan:
    state = join_processes()
    return make_plan(recipe, rows, cache, state.device.type == "cpu", state.num_processes)


@contextmanager
def _claimed(folder: RunFolder, identity: Mapping[str, Any]) -> Iterator[None]:
    state = join_processes()
    state.wait_for_everyone()  # Every process has looked at the folder before one changes it.
    with folder.claim(identity) if state.is_main_process else nullcontext():
        state.wait_for_everyone()
        yield


def _identity(recipe: Recipe, rows: Mapping[str, Rows]) -> dict[str, Any]:
    """What decides a run's weights. Where its corpora lie does not, so they may move."""
    decisive = {"language", "seed", "network", "language_model_order"}
    settings = recipe.model_dump(mode="json", exclude_defaults=True, include=decisive)
    stages = [
        stage.model_dump(mode="json", exclude_defaults=True)
        | {"data": [rows[name].fingerprint for name in recipe.data_of(stage)]}
        | {"validation": [rows[name].fingerprint for name in stage.validation]}
        for stage in recipe.stages
    ]
    return settings | {"stages": stages}


@contextmanager
def _accelerator(recipe: Recipe, folder: RunFolder) -> Iterator[Accelerator]:
    tracker = recipe.tracker
    if tracker and tracker not in map(str, get_available_trackers()):
        raise SLUError(f"the tracker {tracker!r} is not installed, or Accelerate has none of that name")
    device = join_processes().device.type
    launched_with = os.environ.get("ACCELERATE_MIXED_PRECISION", "no")  # Also "no" when nobody chose.
    precision = recipe.mixed_precision or (
        "fp16" if device == "cuda" and launched_with == "no" else launched_with
    )
    accelerator = Accelerator(
        cpu=device == "cpu", mixed_precision=precision, log_with=tracker, project_dir=folder.work
    )
    accelerator.init_trackers("logs")
    try:
        yield accelerator
    finally:
        for each in accelerator.trackers:
            each.finish()
