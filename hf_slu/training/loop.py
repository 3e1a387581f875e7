"""The one CTC training loop."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast, send_to_device
from torch.utils.data import DataLoader

from hf_slu.errors import SLUError
from hf_slu.model.loading import SpeechModel
from hf_slu.model.network import SLUForCTC
from hf_slu.progress import track
from hf_slu.training.batches import Part, Schedule, Updates
from hf_slu.training.checkpoints import Progress, changing_weights, load_checkpoint, save_checkpoint
from hf_slu.training.examples import Example
from hf_slu.training.validation import validate

logger = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.05
_DECAY_SHARE = 0.6
_MAX_GRADIENT_NORM = 1.0
_MAX_VALIDATIONS = 20
# Loss scaling in fp16 takes up to 16 halvings to settle.
_MAX_SKIPPED_IN_A_ROW = 25
_MAX_LOADER_WORKERS = 8
_LIKELY_CAUSES = "a learning rate that is too high, or text that does not match its audio"


def learning_rate_share(update: int, total: int) -> float:
    """Warm up, hold, then fall in a line that reaches zero just after the last update."""
    return min((update + 1) / (_WARM_UP_SHARE * total), 1.0, (total - update) / (_DECAY_SHARE * total))


class Trainer:
    """Fits one stage. Every random choice follows from the seed and the update's number."""

    def __init__(
        self,
        name: str,
        model: SpeechModel,
        examples: Sequence[Example],
        schedule: Schedule,
        accelerator: Accelerator,
    ) -> None:
        self.name, self.model, self.schedule, self.accelerator = name, model, schedule, accelerator
        self.updates = Updates(
            examples,
            model.feature_extractor,
            model.tokenizer,
            schedule,
            accelerator.process_index,
            accelerator.num_processes,
        )
        self.optimizer = _optimizer(model.network.to(accelerator.device), schedule)
        self.network = accelerator.prepare_model(model.network)
        self.scaler = torch.GradScaler(accelerator.device.type, enabled=accelerator.mixed_precision == "fp16")
        self.progress = Progress()

    def fit(self, validation: Sequence[Example], checkpoint: Path, checkpoint_seconds: float) -> Progress:
        """Train from `checkpoint` if it exists, and leave the best weights in the network."""
        stateful = {"optimizer": self.optimizer, "scaler": self.scaler if self.scaler.is_enabled() else None}
        if checkpoint.exists():
            self.progress = load_checkpoint(checkpoint, self.model.network, **stateful)
            logger.info(
                "%s: resuming at update %d of %d", self.name, self.progress.updates, len(self.updates)
            )
        validation_period = math.ceil(self.schedule.epochs / _MAX_VALIDATIONS) * self.updates.per_epoch
        saved_at = time.monotonic()
        for parts in track(self.loader(), self.name):
            self.update(parts)
            if (len(self.updates) - self.progress.updates) % validation_period == 0:
                self._validate(validation)
            if self.accelerator.is_main_process and time.monotonic() - saved_at >= checkpoint_seconds:
                save_checkpoint(checkpoint, self.model.network, self.progress, **stateful)
                saved_at = time.monotonic()
        self._finish()
        return self.progress

    def loader(self) -> DataLoader[list[Part]]:
        """Load the updates that are left. On the CPU, the network has better use for the cores."""
        on_cpu = self.accelerator.device.type == "cpu"
        return DataLoader(
            self.updates,
            batch_size=None,
            sampler=range(self.progress.updates, len(self.updates)),
            num_workers=0 if on_cpu else min(_MAX_LOADER_WORKERS, torch.get_num_threads()),
            pin_memory=self.accelerator.device.type == "cuda",
        )

    def update(self, parts: Sequence[Part]) -> float:
        """Make one update, unless its gradient is not finite, and give its loss."""
        torch.manual_seed(self.schedule.torch_seed(self.progress.updates, self.accelerator.process_index))
        share = learning_rate_share(self.progress.updates, len(self.updates))
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * share

        self.network.train()
        self.optimizer.zero_grad()
        losses = [self._backward(part, is_last=part is parts[-1]) for part in parts]
        loss = self.accelerator.reduce(torch.stack(losses).sum(), "sum")
        self.scaler.unscale_(self.optimizer)
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        is_finite = bool((loss + norm).isfinite())
        if is_finite:
            self.scaler.step(self.optimizer)
        self.scaler.update()
        self._count(float(loss), is_finite)
        return float(loss)

    def _backward(self, part: Part, is_last: bool) -> torch.Tensor:
        arguments = send_to_device(
            {**part.inputs._asdict(), "labels": part.labels}, self.accelerator.device, True
        )
        with nullcontext() if is_last else self.accelerator.no_sync(self.network):
            loss = self.network(**arguments).loss * part.weight
            # The processes' gradients are averaged, and the weights already add up to one over them all.
            self.scaler.scale(loss * self.accelerator.num_processes).backward()
        return loss.detach()

    def _count(self, loss: float, is_finite: bool) -> None:
        progress = self.progress
        progress.updates += 1
        if is_finite:
            progress.loss_sum += loss
            progress.loss_count += 1
            progress.skipped_in_a_row = 0
            return
        progress.skipped += 1
        progress.skipped_in_a_row += 1
        if progress.skipped_in_a_row >= min(_MAX_SKIPPED_IN_A_ROW, len(self.updates)):
            raise SLUError(
                f"{self.name}: the loss or its gradient was NaN or infinite for {progress.skipped_in_a_row} "
                f"updates in a row; likely causes are {_LIKELY_CAUSES}"
            )

    def _validate(self, examples: Sequence[Example]) -> None:
        progress, network = self.progress, self.model.network
        for statistic in network.buffers():  # Each process has normalised its own batches.
            broadcast(statistic)
        validation = validate(self.model, examples, self.accelerator)
        epoch = progress.updates // self.updates.per_epoch
        loss = progress.loss_sum / progress.loss_count if progress.loss_count else math.nan
        progress.loss_sum, progress.loss_count = 0.0, 0
        if validation.errors <= progress.best.get("errors", math.inf) or progress.best["all_blank"]:
            progress.best = {"epoch": epoch, **asdict(validation)}
            progress.best_weights = changing_weights(network)
        logger.info(
            "%s, epoch %d/%d: loss %.3f; validation %s",
            self.name,
            epoch,
            self.schedule.epochs,
            loss,
            validation,
        )
        figures = {"loss": loss, "wer": validation.wer, "cer": validation.cer, "u_cver": validation.u_cver}
        figures["learning_rate"] = self.optimizer.param_groups[0]["lr"]
        logged = {f"{self.name}/{name}": figure for name, figure in figures.items() if figure is not None}
        self.accelerator.log(logged, step=progress.updates)

    def _finish(self) -> None:
        self.accelerator.unwrap_model(self.network, keep_fp32_wrapper=False)
        self.accelerator.free_memory()
        self.model.network.load_state_dict(self.progress.best_weights, strict=False)
        self.model.network.eval()
        if self.progress.skipped:
            logger.warning(
                "%s: %d updates were skipped, as they were not finite", self.name, self.progress.skipped
            )
        if self.progress.best["all_blank"]:
            logger.warning(
                "%s: every validation output stayed blank; likely causes are too few epochs or rows, %s",
                self.name,
                _LIKELY_CAUSES,
            )


def _optimizer(network: SLUForCTC, schedule: Schedule) -> torch.optim.Optimizer:
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    pretrained = [trained.pop(name) for name in list(trained) if name.startswith("front_end.encoder.")]
    groups = [
        {"params": list(trained.values()), "peak": schedule.learning_rate},
        {"params": pretrained, "peak": schedule.encoder_learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True)
