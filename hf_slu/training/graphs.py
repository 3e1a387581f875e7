"""The gradient on a GPU. A bLSTM's step is bound by kernel launches, so they are replayed as CUDA graphs."""

import copy
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from accelerate import Accelerator
from accelerate.utils import AutocastKwargs, send_to_device
from torch import Tensor, nn

from hf_slu.model.network import SLUForCTC
from hf_slu.training.batches import Inputs, Part

logger = logging.getLogger(__name__)

_LENGTHS_AN_OCTAVE = 4
_SHORTEST_STEP = 16
_MOST_GRAPHS = 48


def fixed_length(frames: int) -> int:
    """Round up to one of a few lengths, each of which gets its graphs."""
    step = max((1 << frames.bit_length()) // (2 * _LENGTHS_AN_OCTAVE), _SHORTEST_STEP)
    return -(-frames // step) * step


class Replayed:
    """One part after the other, summed over the processes. The CTC loss, whose shapes vary, runs as usual."""

    def __init__(self, network: SLUForCTC, accelerator: Accelerator, scaler: torch.GradScaler) -> None:
        self._network, self._accelerator, self._scaler = network, accelerator, scaler
        self._trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
        sizes = [parameter.numel() for parameter in self._trained]
        self._sum = torch.zeros(sum(sizes), device=accelerator.device)
        self._gradients = [g.view_as(p) for g, p in zip(self._sum.split(sizes), self._trained, strict=True)]
        self._backend = torch.get_device_module(accelerator.device)
        self._stream = self._backend.Stream()
        self._seen: set[torch.Size] = set()
        self._recordings: dict[torch.Size, _Recording] = {}
        self._can_record = True

    def __call__(self, parts: Sequence[Part], seed: int) -> Tensor:
        try:
            loss = self._sum_gradients(parts, seed)
        except torch.OutOfMemoryError as error:
            if not self._recordings:
                raise
            self._stop_recording(error)
            loss = None
        if loss is None:  # Only now has the error let go of the graphs' memory.
            loss = self._sum_gradients(parts, seed)
        if self._accelerator.num_processes > 1:
            torch.distributed.all_reduce(self._sum)
        for parameter, gradient in zip(self._trained, self._gradients, strict=True):
            parameter.grad = gradient
        return self._accelerator.reduce(loss, "sum")

    def _sum_gradients(self, parts: Sequence[Part], seed: int) -> Tensor:
        torch.manual_seed(seed)
        self._network.train()
        with self._on_own_stream():
            self._sum.zero_()
            return torch.stack([self._add_gradient(part) for part in parts]).sum()

    def _add_gradient(self, part: Part) -> Tensor:
        part = send_to_device(part, self._accelerator.device, non_blocking=True)
        inputs = _padded(part.inputs)
        recording = self._recording_for(inputs)
        outputs, lengths = recording.forward(inputs) if recording else self._forward(inputs)
        logits = outputs.detach().requires_grad_()
        loss = self._network.loss(logits, lengths, part.labels) * part.weight
        (upstream,) = torch.autograd.grad(self._scaler.scale(loss), logits)
        if recording:
            recording.backward(upstream)
        else:
            self._backward(outputs, upstream)
        return loss.detach()

    def _forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        # A cached cast of the weights would not follow their updates.
        with self._accelerator.autocast(AutocastKwargs(cache_enabled=False)):
            output = self._network(**inputs._asdict())
        return output.logits.float(), output.lengths

    def _backward(self, logits: Tensor, upstream: Tensor) -> None:
        torch._foreach_add_(self._gradients, torch.autograd.grad(logits, self._trained, upstream))

    def _recording_for(self, inputs: Inputs) -> "_Recording | None":
        """A shape runs as usual the first time, which is the warm-up that recording needs."""
        shape = inputs.input_features.shape
        is_due = shape in self._seen and shape not in self._recordings
        self._seen.add(shape)
        if is_due and self._can_record and len(self._recordings) < _MOST_GRAPHS:
            try:
                self._recordings[shape] = self._record(inputs)
            except RuntimeError as error:
                self._stop_recording(error)
                # A recording that broke off can leave the default generator unusable.
                self._network.dropout.generator = torch.Generator(self._sum.device).manual_seed(
                    torch.initial_seed()
                )
        return self._recordings.get(shape)

    def _stop_recording(self, error: RuntimeError) -> None:
        logger.warning("Training goes on more slowly, without CUDA graphs: %s", str(error))
        self._can_record, self._recordings = False, {}

    def _record(self, example: Inputs) -> "_Recording":
        inputs = copy.deepcopy(example)
        forward, backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        # No two passes overlap, so all share their memory. The data loader's thread may go on meanwhile.
        pool = next((each.forward_graph.pool() for each in self._recordings.values()), None)
        with torch.cuda.graph(forward, pool, self._stream, "thread_local"):
            logits, lengths = self._forward(inputs)
        upstream = torch.zeros_like(logits)
        with torch.cuda.graph(backward, forward.pool(), self._stream, "thread_local"):
            self._backward(logits, upstream)
        return _Recording(forward, backward, inputs, logits.detach(), lengths, upstream)

    @contextmanager
    def _on_own_stream(self) -> Iterator[None]:
        """The default stream cannot be recorded."""
        self._stream.wait_stream(self._backend.current_stream())
        with self._backend.stream(self._stream):
            yield
        self._backend.current_stream().wait_stream(self._stream)


@dataclass(frozen=True)
class _Recording:
    """The two graphs of one shape, and the tensors that they read and write."""

    forward_graph: torch.cuda.CUDAGraph
    backward_graph: torch.cuda.CUDAGraph
    inputs: Inputs
    logits: Tensor
    lengths: Tensor
    upstream: Tensor

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        for fixed, given in zip(self.inputs, inputs, strict=True):
            if isinstance(fixed, Tensor) and isinstance(given, Tensor):
                fixed.copy_(given)
        self.forward_graph.replay()
        return self.logits, self.lengths

    def backward(self, upstream: Tensor) -> None:
        self.upstream.copy_(upstream)
        self.backward_graph.replay()


def _padded(inputs: Inputs) -> Inputs:
    frames = inputs.attention_mask.shape[1]
    extra = fixed_length(frames) - frames
    return inputs._replace(
        input_features=nn.functional.pad(inputs.input_features, (0, 0, 0, extra)),
        attention_mask=nn.functional.pad(inputs.attention_mask, (0, extra)),
    )
