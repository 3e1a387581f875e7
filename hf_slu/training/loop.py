"""The one CTC training loop."""

import logging
import math
import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import asdict
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import broadcast
from torch.utils.data import DataLoader

from hf_slu.errors import SLUError
from hf_slu.model.loading import SpeechModel
from hf_slu.model.network import SLUForCTC
from hf_slu.parallel import cores, map_ahead
from hf_slu.progress import track
from hf_slu.training.batches import Part, Schedule, Updates
from hf_slu.training.checkpoints import Progress, changing_weights, load_checkpoint, save_checkpoint
from hf_slu.training.examples import Example
from hf_slu.training.gradients import Gradient, in_turn, side_by_side
from hf_slu.training.graphs import Replayed
from hf_slu.training.validation import validate

logger = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.05
_DECAY_SHARE = 0.6
_MAX_GRADIENT_NORM = 1.0
_MAX_VALIDATIONS = 20
# Loss scaling in fp16 takes up to 16 halvings to settle.
_MAX_SKIPPED_IN_A_ROW = 25
_MAX_LOADER_WORKERS = 8
_WORK_PER_SAVE = 20
_CPU_LANES = 2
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
        self.name = name
        self.model = model
        self.schedule = schedule
        self.accelerator = accelerator
        self.network = model.network.to(accelerator.device)
        self.optimizer = _optimizer(self.network, schedule)
        self.lanes = _CPU_LANES if self._can_use_lanes() else 1
        self.updates = Updates(
            examples,
            model.feature_extractor,
            model.tokenizer,
            schedule,
            parts=schedule.accumulation * self.lanes,
            rank=accelerator.process_index,
            processes=accelerator.num_processes,
        )
        # Under autocast, cuDNN may run an LSTM in fp16 even where bf16 is asked for.
        scaled = ("fp16", "bf16") if accelerator.device.type == "cuda" else ("fp16",)
        self.scaler = torch.GradScaler(accelerator.device.type, enabled=accelerator.mixed_precision in scaled)
        self.progress = Progress()

    def fit(self, validation: Sequence[Example], checkpoint: Path, checkpoint_seconds: float) -> Progress:
        """Train from `checkpoint` if it exists, and leave the best weights in the network."""
        total = len(self.updates)
        stateful = {"optimizer": self.optimizer, "scaler": self.scaler if self.scaler.is_enabled() else None}
        if checkpoint.exists():
            self.progress = load_checkpoint(checkpoint, self.network, **stateful)
            logger.info("%s: resuming at update %d of %d", self.name, self.progress.updates, total)
        validation_period = math.ceil(self.schedule.epochs / _MAX_VALIDATIONS) * self.updates.per_epoch
        next_save = time.monotonic() + checkpoint_seconds
        with closing(self.losses()) as losses:
            for _ in track(losses, self.name, total - self.progress.updates):
                if (total - self.progress.updates) % validation_period == 0:
                    self._validate(validation)
                if self.accelerator.is_main_process and (now := time.monotonic()) >= next_save:
                    save_checkpoint(checkpoint, self.network, self.progress, **stateful)
                    # A large model waits longer, so that saving stays a small share of the time.
                    spent = time.monotonic() - now
                    next_save = now + (checkpoint_seconds and max(checkpoint_seconds, _WORK_PER_SAVE * spent))
        self._finish()
        return self.progress

    def losses(self) -> Generator[float, None, None]:
        """Make the updates that are left, and yield the loss of each."""
        with self._gradient() as gradient:
            for parts in self._load():
                yield self._update(gradient, parts)

    def _can_use_lanes(self) -> bool:
        """A pretrained encoder draws its dropout from a generator that threads would share."""
        accelerator, schedule = self.accelerator, self.schedule
        is_alone_on_cpu = accelerator.device.type == "cpu" and accelerator.num_processes == 1
        return (
            is_alone_on_cpu
            and accelerator.mixed_precision == "no"
            and min(torch.get_num_threads(), schedule.batch_size // schedule.accumulation) >= _CPU_LANES
            and not self._trains_encoder()
        )

    def _can_replay(self) -> bool:
        """A pretrained encoder hears each clip at its own length, which no graph can hold."""
        return self.accelerator.device.type == "cuda" and not self._trains_encoder()

    def _trains_encoder(self) -> bool:
        return bool(self.optimizer.param_groups[1]["params"])

    def _gradient(self) -> AbstractContextManager[Gradient]:
        if self.lanes > 1:
            return side_by_side(self.network, self.lanes)
        if self._can_replay():
            return nullcontext(Replayed(self.network, self.accelerator, self.scaler))
        return in_turn(self.network, self.accelerator, self.scaler)

    def _load(self) -> Iterator[list[Part]]:
        left = range(self.progress.updates, len(self.updates))
        if self.accelerator.device.type == "cpu":
            return map_ahead(self.updates.__getitem__, left, threads=1)
        # Each worker plans whole epochs, so a machine's processes share the allowance.
        workers = max(min(_MAX_LOADER_WORKERS, cores()) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 2)
        pinned = self.accelerator.device.type == "cuda"
        return iter(DataLoader(self.updates, None, sampler=left, num_workers=workers, pin_memory=pinned))

    def _update(self, gradient: Gradient, parts: Sequence[Part]) -> float:
        """An update whose gradient is not finite is skipped."""
        number = self.progress.updates
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * learning_rate_share(number, len(self.updates))
        loss = gradient(parts, self.schedule.torch_seed(number, self.accelerator.process_index))
        self.scaler.unscale_(self.optimizer)
        norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
        is_finite = bool((loss + norm).isfinite())
        if is_finite:
            self.scaler.step(self.optimizer)
        self.scaler.update()
        self._count(float(loss), is_finite)
        return float(loss)

    def _count(self, loss: float, is_finite: bool) -> None:
        progress = self.progress
        progress.updates += 1
        if is_finite:
            progress.loss_sum += loss
            progress.loss_count += 1
            progress.skipped_in_a_row = 0
            return
        # Loss scaling finds its level by overflowing now and then, which is no fault.
        progress.skipped += not (self.scaler.is_enabled() and math.isfinite(loss))
        progress.skipped_in_a_row += 1
        if progress.skipped_in_a_row >= min(_MAX_SKIPPED_IN_A_ROW, len(self.updates)):
            raise SLUError(
                f"{self.name}: the loss or its gradient was NaN or infinite for {progress.skipped_in_a_row} "
                f"updates in a row; likely causes are {_LIKELY_CAUSES}"
            )

    def _validate(self, examples: Sequence[Example]) -> None:
        progress = self.progress
        for statistic in self.network.buffers():  # Each process has normalised its own batches.
            broadcast(statistic)
        validation = validate(self.model, examples, self.accelerator)
        epoch = progress.updates // self.updates.per_epoch
        if validation.errors <= progress.best.get("errors", math.inf) or progress.best["all_blank"]:
            progress.best = {"epoch": epoch, **asdict(validation)}
            progress.best_weights = changing_weights(self.network)

        loss = progress.loss_sum / progress.loss_count if progress.loss_count else math.nan
        progress.loss_sum, progress.loss_count = 0.0, 0
        place = f"{self.name}, epoch {epoch}/{self.schedule.epochs}"
        logger.info("%s: loss %.3f; validation %s", place, loss, validation)
        figures = {"loss": loss, "wer": validation.wer, "cer": validation.cer, "u_cver": validation.u_cver}
        figures["learning_rate"] = self.optimizer.param_groups[0]["lr"]
        logged = {f"{self.name}/{name}": figure for name, figure in figures.items() if figure is not None}
        self.accelerator.log(logged, step=progress.updates)

    def _finish(self) -> None:
        self.network.load_state_dict(self.progress.best_weights, strict=False)
        self.network.eval()
        if skipped := self.progress.skipped:
            logger.warning("%s: %d updates were skipped, as they were not finite", self.name, skipped)
        if self.progress.best["all_blank"]:
            causes = f"too few epochs or rows, {_LIKELY_CAUSES}"
            logger.warning(
                "%s: every validation output stayed blank; likely causes are %s", self.name, causes
            )


def _optimizer(network: SLUForCTC, schedule: Schedule) -> torch.optim.Optimizer:
    trained = {name: parameter for name, parameter in network.named_parameters() if parameter.requires_grad}
    pretrained = [trained.pop(name) for name in list(trained) if name.startswith("front_end.encoder.")]
    groups = [
        {"params": list(trained.values()), "peak": schedule.learning_rate},
        {"params": pretrained, "peak": schedule.encoder_learning_rate},
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True)
