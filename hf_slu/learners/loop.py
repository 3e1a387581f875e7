"""The one loop that fits a small torch module."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from hf_slu.errors import SLUError
from hf_slu.progress import track

Item = TypeVar("Item")
Batch = tuple[Any, ...]
Loss = Callable[..., Tensor]
"""Takes the members of a batch, and gives the mean loss of its examples."""

_BATCHES_SORTED_TOGETHER = 20
_WARM_UP_SHARE = 0.1


@dataclass(frozen=True, slots=True)
class Schedule:
    """AdamW for at most `epochs`, or until `patience` epochs have not improved on held-out examples.

    With `anneal`, the rate rises for a tenth of the updates, then falls to zero.
    """

    epochs: int = 30
    batch_size: int = 64
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    max_gradient_norm: float | None = None
    anneal: bool = False
    patience: int = 5
    seed: int = 0


@dataclass(frozen=True, slots=True)
class Examples:
    """`take` makes a batch of the examples at some positions. With `lengths`, like lengths go together."""

    count: int
    take: Callable[[Tensor], Batch]
    lengths: Tensor | None = None

    @classmethod
    def of_tensors(cls, *tensors: Tensor) -> Examples:
        return cls(len(tensors[0]), lambda positions: tuple(tensor[positions] for tensor in tensors))

    @classmethod
    def of_list(
        cls,
        items: Sequence[Item],
        collate: Callable[[list[Item]], Batch],
        length: Callable[[Item], int] | None = None,
    ) -> Examples:
        lengths = torch.tensor([length(item) for item in items]) if length else None
        return cls(len(items), lambda positions: collate([items[at] for at in positions.tolist()]), lengths)

    def shuffled(self, batch_size: int) -> Iterator[Batch]:
        order = torch.randperm(self.count)
        if (lengths := self.lengths) is not None:
            pools = order.split(batch_size * _BATCHES_SORTED_TOGETHER)
            order = torch.cat([pool[lengths[pool].argsort(stable=True)] for pool in pools])
        batches = order.split(batch_size)
        return (self.take(batches[at]) for at in torch.randperm(len(batches)).tolist())

    def mean(self, loss: Loss, batch_size: int) -> float:
        order = torch.arange(self.count) if self.lengths is None else self.lengths.argsort(stable=True)
        return sum(loss(*self.take(part)).item() * len(part) for part in order.split(batch_size)) / self.count


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Make torch's draws repeat, and leave the caller's random state as it was. Build modules inside it."""
    devices = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with torch.random.fork_rng(devices):
        torch.default_generator.manual_seed(seed)
        if devices:
            torch.cuda.manual_seed_all(seed)
        yield


def fit(
    module: nn.Module,
    loss: Loss,
    examples: Examples,
    schedule: Schedule,
    *,
    held_out: Examples | Callable[[], float] | None = None,
    parameter_groups: Iterable[dict[str, Any]] | None = None,
    description: str | None = None,
) -> list[float]:
    """Fit `module` in place, leave it in evaluation mode, and give each epoch's held-out error.

    `held_out` is examples, or a function that gives an error; the epoch with the lowest is the one kept.
    Only a `description` makes a progress bar.
    """
    if not examples.count:
        raise SLUError("there is no example to learn from")
    optimizer = torch.optim.AdamW(
        parameter_groups or module.parameters(),
        schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        fused=True,
    )
    updates = schedule.epochs * math.ceil(examples.count / schedule.batch_size)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimizer, _annealed(updates) if schedule.anneal else lambda _: 1
    )
    errors: list[float] = []
    epochs, best_weights = range(schedule.epochs), None
    with seeded(schedule.seed), torch.enable_grad():
        for epoch in track(epochs, description) if description else epochs:
            module.train()
            for batch in examples.shuffled(schedule.batch_size):
                _update(module, loss(*batch), optimizer, schedule.max_gradient_norm)
                rates.step()
            module.eval()
            if held_out is None or (isinstance(held_out, Examples) and not held_out.count):
                continue
            with torch.no_grad():
                errors.append(held_out() if callable(held_out) else held_out.mean(loss, schedule.batch_size))
            if (best_epoch := errors.index(min(errors))) == epoch:
                best_weights = copy.deepcopy(module.state_dict())
            elif epoch - best_epoch >= schedule.patience:
                break
    if best_weights is not None:
        module.load_state_dict(best_weights)
    module.eval().zero_grad()
    return errors


def _update(
    module: nn.Module, loss: Tensor, optimizer: torch.optim.Optimizer, max_norm: float | None
) -> None:
    if not loss.isfinite():
        raise SLUError(
            f"the loss became {loss.item()}: an input is not finite, or the learning rate too high"
        )
    optimizer.zero_grad()
    loss.backward()
    if max_norm is not None:
        nn.utils.clip_grad_norm_(module.parameters(), max_norm)
    optimizer.step()


def _annealed(updates: int) -> Callable[[int], float]:
    rising = max(1, round(updates * _WARM_UP_SHARE))
    return lambda update: min((update + 1) / rising, (updates - update) / max(1, updates - rising))
