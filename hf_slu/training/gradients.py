"""Two ways to get an update's gradient from its parts. Both leave it in the parameters and give the loss."""

import copy
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import reduce
from typing import Protocol

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn

from hf_slu.model.network import SLUForCTC
from hf_slu.training.batches import Part


class Gradient(Protocol):
    def __call__(self, parts: Sequence[Part], seed: int) -> Tensor: ...


@contextmanager
def in_turn(network: SLUForCTC, accelerator: Accelerator, scaler: torch.GradScaler) -> Iterator[Gradient]:
    """One part after the other, on any device, summed over the processes."""
    prepared = accelerator.prepare_model(network)

    def gradient(parts: Sequence[Part], seed: int) -> Tensor:
        torch.manual_seed(seed)
        prepared.train().zero_grad()
        total = torch.zeros((), device=accelerator.device)
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(prepared):
                loss = _loss(prepared, send_to_device(part, accelerator.device, non_blocking=True))
                # The processes' gradients are averaged, and the parts' weights already add up to one.
                scaler.scale(loss * accelerator.num_processes).backward()
            total += loss.detach()
        return accelerator.reduce(total, "sum")

    yield gradient
    accelerator.unwrap_model(prepared, keep_fp32_wrapper=False)
    accelerator.free_memory()


@contextmanager
def side_by_side(network: SLUForCTC, lanes: int) -> Iterator[Gradient]:
    """Several parts at once on the CPU, where one LSTM is too sequential to keep two cores busy.

    Each lane has a twin of the network, with the same parameters but its own statistics and dropout.
    """
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    shared = {id(parameter): parameter for parameter in network.parameters()}
    twins = [network, *(copy.deepcopy(network, dict(shared)) for _ in range(lanes - 1))]

    def run_lane(twin: SLUForCTC, parts: Sequence[Part], seed: int) -> list[Tensor]:
        twin.train().dropout.generator = torch.Generator().manual_seed(seed)
        losses = (_loss(twin, part) for part in parts)
        return reduce(_add, ([loss.detach(), *torch.autograd.grad(loss, trained)] for loss in losses))

    def gradient(parts: Sequence[Part], seed: int) -> Tensor:
        shares = [parts[lane::lanes] for lane in range(lanes)]
        loss, *gradients = reduce(_add, pool.map(run_lane, twins, shares, range(seed, seed + lanes)))
        for parameter, summed in zip(trained, gradients, strict=True):
            parameter.grad = torch.empty_like(parameter).copy_(summed)  # The optimiser needs equal strides.
        return loss

    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // lanes, 1))
    try:
        with ThreadPoolExecutor(lanes) as pool:
            yield gradient
    finally:
        torch.set_num_threads(threads)
        network.dropout.generator = None


def _loss(network: nn.Module, part: Part) -> Tensor:
    return network(**part.inputs._asdict(), labels=part.labels).loss * part.weight


def _add(first: list[Tensor], second: list[Tensor]) -> list[Tensor]:
    return [one + other for one, other in zip(first, second, strict=True)]
