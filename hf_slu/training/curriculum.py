"""Running a recipe's stages in order, each from the model before it."""

import copy
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from hf_slu.files import new_folder
from hf_slu.model.loading import Encoder, SpeechModel
from hf_slu.model.network import SLUForCTC
from hf_slu.training.card import model_card
from hf_slu.training.corpus import Split
from hf_slu.training.examples import Example
from hf_slu.training.loop import Trainer
from hf_slu.training.plan import StagePlan
from hf_slu.training.run_folder import RunFolder
from hf_slu.training.transfer import transfer

logger = logging.getLogger(__name__)

_HISTORY = "stages.json"

Summary = dict[str, Any]


@dataclass(frozen=True)
class Curriculum:
    """`complete` adds the fitted parts to the last stage's folder."""

    plans: Sequence[StagePlan]
    encoder: Encoder | None
    starts: Mapping[str, SpeechModel]
    folder: RunFolder
    accelerator: Accelerator
    checkpoint_seconds: float
    complete: Callable[[Path, StagePlan], None]

    def run(self) -> list[Summary]:
        """Train the stages that are not finished, and give every stage's summary."""
        history: list[Summary] = []
        for index, plan in enumerate(self.plans):
            if self.folder.stage(plan.name).exists():
                logger.info("%s: already finished", plan.name)
            else:
                self._train(index, history)
            history = json.loads((self.folder.stage(plan.name) / _HISTORY).read_bytes())
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            self.folder.finish(self.plans[-1].name, history)
        return history

    def _train(self, index: int, history: list[Summary]) -> None:
        plan, summary = self.plans[index], self.plans[index].summary()
        logger.info(
            "%(stage)s: %(utterances)d utterances, %(hours).2f h, %(trained_parameters)d parameters to train",
            summary,
        )
        model = self._initial_model(index)
        examples = [example for example in self._examples(index, model, plan.train) if example.is_trainable]
        validation = self._examples(index, model, plan.validation)
        trainer = Trainer(plan.name, model, examples, plan.schedule, self.accelerator)
        progress = trainer.fit(validation, self.folder.checkpoint(plan.name), self.checkpoint_seconds)

        best = progress.best
        summary |= {"skipped": summary["utterances"] - len(examples), "updates": progress.updates}
        summary |= {"best_epoch": best["epoch"], "validation_utterances": best["utterances"]}
        history = [*history, summary | {name: best[name] for name in ("wer", "cer", "u_cver")}]
        if self.accelerator.is_main_process:
            with new_folder(self.folder.stage(plan.name)) as draft:
                model.save(draft)
                if plan is self.plans[-1]:
                    self.complete(draft, plan)
                (draft / _HISTORY).write_text(json.dumps(history, indent=2))
                (draft / "README.md").write_text(
                    model_card(history, model.tokenizer.language), encoding="utf-8"
                )
            self.folder.checkpoint(plan.name).unlink(missing_ok=True)
        self.accelerator.wait_for_everyone()

    def _initial_model(self, index: int) -> SpeechModel:
        plan = self.plans[index]
        torch.manual_seed(plan.schedule.torch_seed())
        model = SpeechModel(SLUForCTC(copy.deepcopy(plan.config)), plan.tokenizer, plan.feature_extractor)
        if plan.stage.init:
            transfer(self.starts[plan.stage.init], model, plan.stage.head == "carry")
        elif index:
            transfer(
                SpeechModel.load(self.folder.stage(self.plans[index - 1].name)),
                model,
                plan.stage.head == "carry",
            )
        elif self.encoder:
            model.network.front_end.load_state_dict(self.encoder.front_end.state_dict())
        model.network.front_end.requires_grad_(not plan.has_frozen_encoder)
        model.network.to(self.accelerator.device)
        return model

    def _examples(self, index: int, model: SpeechModel, splits: Sequence[Split]) -> list[Example]:
        plan = self.plans[index]
        if plan.has_frozen_encoder:
            # Stages share the encoder's outputs until one of them trains or replaces it.
            while index and self.plans[index - 1].has_frozen_encoder and not self.plans[index].stage.init:
                index -= 1
            splits = [
                split.encoded(model, self.folder.cache / f"{split.name}-encoded-{index}") for split in splits
            ]
        return plan.examples(splits)
