"""Running a recipe's stages in order, each from the model before it."""

import copy
import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from hf_slu.cards import public_name, write_card
from hf_slu.files import new_folder
from hf_slu.model.loading import SpeechModel
from hf_slu.model.network import SLUForCTC
from hf_slu.model_folder import STAGES_FILE
from hf_slu.training.corpus import Split
from hf_slu.training.examples import Example
from hf_slu.training.loop import Trainer
from hf_slu.training.plan import Plan, StagePlan
from hf_slu.training.run_folder import RunFolder
from hf_slu.training.trained_rows import record_rows
from hf_slu.training.transfer import transfer

logger = logging.getLogger(__name__)

Summary = dict[str, Any]


@dataclass(frozen=True)
class Curriculum:
    """`complete` adds the fitted parts to the last stage's folder."""

    plan: Plan
    folder: RunFolder
    accelerator: Accelerator
    checkpoint_seconds: float
    complete: Callable[[Path, StagePlan], None]

    def run(self) -> list[Summary]:
        """Train the stages that are not finished, and give every stage's summary."""
        history: list[Summary] = []
        for index, stage in enumerate(self.plan.stages):
            if self.folder.stage(stage.name).exists():
                logger.info("%s: already finished", stage.name)
            else:
                self._train(index, history)
            history = json.loads((self.folder.stage(stage.name) / STAGES_FILE).read_bytes())
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            self.folder.finish(self.plan.stages[-1].name, history)
        return history

    def _train(self, index: int, history: list[Summary]) -> None:
        stage = self.plan.stages[index]
        summary = dict(stage.summary)
        logger.info(
            "%(stage)s: %(utterances)d utterances, %(hours).2f h, %(trained_parameters)d parameters to train",
            summary,
        )
        model = self._initial_model(index)
        examples = [example for example in self._examples(index, model, stage.train) if example.is_trainable]
        validation = self._examples(index, model, stage.validation)
        trainer = Trainer(stage.name, model, examples, stage.schedule, self.accelerator)
        progress = trainer.fit(validation, self.folder.checkpoint(stage.name), self.checkpoint_seconds)

        best = progress.best
        summary |= {"skipped": summary["utterances"] - len(examples), "updates": progress.updates}
        summary |= {"best_epoch": best["epoch"], "validation_utterances": best["utterances"]}
        summary |= self._data_names(stage)
        history = [*history, summary | {name: best[name] for name in ("wer", "cer", "u_cver")}]
        if self.accelerator.is_main_process:
            with new_folder(self.folder.stage(stage.name)) as draft:
                model.save(draft)
                if stage is self.plan.stages[-1]:
                    splits = (split for each in self.plan.stages for split in each.train)
                    record_rows(draft, (row for split in splits for row in split.utterances))
                    self.complete(draft, stage)
                (draft / STAGES_FILE).write_text(json.dumps(history, indent=2))
                write_card(draft, "train", base_model=self._base_model(index))
            self.folder.checkpoint(stage.name).unlink(missing_ok=True)
        self.accelerator.wait_for_everyone()

    def _data_names(self, stage: StagePlan) -> dict[str, list[str]]:
        recipe = self.plan.recipe
        train = recipe.data_of(stage.settings)
        return {
            field: [public_name(recipe.corpora.get(name, name)) for name in names]
            for field, names in (("data", train), ("validation_data", stage.settings.validation or train))
        }

    def _base_model(self, index: int) -> str | None:
        starts = (stage.settings.init for stage in reversed(self.plan.stages[: index + 1]))
        return next(filter(None, starts), self.plan.recipe.network.encoder)

    def _initial_model(self, index: int) -> SpeechModel:
        stage = self.plan.stages[index]
        torch.manual_seed(stage.schedule.torch_seed())
        model = SpeechModel(SLUForCTC(copy.deepcopy(stage.config)), stage.tokenizer, stage.feature_extractor)
        if source := self._source(index):
            transfer(source, model, carry_head=stage.settings.head == "carry")
        elif self.plan.encoder:
            model.network.front_end.load_state_dict(self.plan.encoder.front_end.state_dict())
        model.network.front_end.requires_grad_(not stage.has_frozen_encoder)
        model.network.to(self.accelerator.device)
        return model

    def _source(self, index: int) -> SpeechModel | None:
        if init := self.plan.stages[index].settings.init:
            return self.plan.starts[init]
        return SpeechModel.load(self.folder.stage(self.plan.stages[index - 1].name)) if index else None

    def _examples(self, index: int, model: SpeechModel, splits: Sequence[Split]) -> list[Example]:
        stages, stage = self.plan.stages, self.plan.stages[index]
        if stage.has_frozen_encoder:
            # Stages share the encoder's outputs until one of them trains or replaces it.
            while index and stages[index - 1].has_frozen_encoder and not stages[index].settings.init:
                index -= 1
            splits = [split.encoded(model, self.folder.cache / f"{split.name}-{index}") for split in splits]
        return stage.examples(splits)
