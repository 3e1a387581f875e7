"""Layers whose results do not depend on padding. Sequences are shaped (batch, time, ..., channels)."""

import torch
from torch import Tensor, nn

# Each step of an LSTM reads all its weights. Past this size they leave a core's own cache.
LARGEST_SMALL_LSTM = 256
_BLOCK_STEPS = 64


def is_predicting_on_cpu(module: nn.Module, inputs: Tensor) -> bool:
    return (
        inputs.is_cpu and inputs.dtype == torch.float32 and not (module.training or torch.is_grad_enabled())
    )


def length_mask(lengths: Tensor, time: int) -> Tensor:
    return torch.arange(time, device=lengths.device) < lengths[:, None]


class MaskedBatchNorm(nn.BatchNorm1d):
    """Batch normalisation over real frames only. Padded frames come out as zeros."""

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        keep = mask.view(*mask.shape, *[1] * (states.ndim - 2))
        scale, shift = self.scale_and_shift(self._batch_statistics(states, keep) if self.training else None)
        return torch.addcmul(shift, states, scale) * keep

    def scale_and_shift(self, statistics: tuple[Tensor, Tensor] | None = None) -> tuple[Tensor, Tensor]:
        mean, variance = statistics or self._running_statistics()
        scale = self.weight * torch.rsqrt(variance + self.eps)
        return scale, self.bias - mean * scale

    def _running_statistics(self) -> tuple[Tensor, Tensor]:
        return self.get_buffer("running_mean"), self.get_buffer("running_var")

    def _batch_statistics(self, states: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:
        real = (states * keep).flatten(0, -2).float()
        count = keep.sum() * (len(real) // keep.numel())
        mean = real.sum(0) / count
        variance = (real.square().sum(0) / count - mean.square()).clamp_min(0)
        with torch.no_grad():
            for running, current in zip(self._running_statistics(), (mean, variance), strict=True):
                # One broken batch must not spoil the statistics for good.
                running.lerp_(torch.where(current.isfinite(), current, running), self.momentum or 0.0)
        return mean, variance


class Dropout(nn.Module):
    """Dropout that can draw from a generator of its own, so that threads which train stay reproducible."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self.kept = 1 - share
        self.generator: torch.Generator | None = None

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or self.kept == 1:
            return states
        mask = torch.empty_like(states).bernoulli_(self.kept, generator=self.generator)
        return states * mask.div_(self.kept)


class BidirectionalLayer(nn.Module):
    """A bLSTM whose two directions are summed, then normalised.

    Each sequence is reversed within its own length for the backward direction. That keeps padding out as
    packed sequences do, and leaves the dense shapes that the fast LSTM kernels need.
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.backwards = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.norm = MaskedBatchNorm(hidden_size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        is_large = self.forwards.hidden_size > LARGEST_SMALL_LSTM and len(states) > 1
        if is_large and is_predicting_on_cpu(self, states):
            return self._in_blocks(states, mask)
        ahead, _ = self.forwards(states)
        behind, _ = self.backwards(_reverse(states, mask))
        return self.norm(ahead + _reverse(behind, mask), mask)

    def _in_blocks(self, states: Tensor, mask: Tensor) -> Tensor:
        """Take a few steps at a time, so that clips leave the batch as they end, and it is never copied."""
        batch, time = mask.shape
        lengths = mask.sum(1)
        size = self.forwards.hidden_size
        summed = states.new_zeros(batch, time, size)
        in_order = torch.arange(time).expand(batch, time)
        for lstm, steps in ((self.forwards, in_order), (self.backwards, _reversed_steps(mask))):
            hidden, cell = states.new_zeros(2, 1, batch, size)
            for start in range(0, int(lengths.max()), _BLOCK_STEPS):
                rows = (lengths > start).nonzero()[:, 0]
                block = rows[:, None], steps[rows, start : start + _BLOCK_STEPS]
                outputs, (hidden[:, rows], cell[:, rows]) = lstm(
                    states[block], (hidden[:, rows], cell[:, rows])
                )
                summed[block] += outputs
        scale, shift = self.norm.scale_and_shift()
        return summed.mul_(scale).add_(shift).masked_fill_(~mask[..., None], 0)


def _reversed_steps(mask: Tensor) -> Tensor:
    steps = torch.arange(mask.shape[1], device=mask.device)
    return torch.where(mask, mask.sum(1, keepdim=True) - 1 - steps, steps)


def _reverse(states: Tensor, mask: Tensor) -> Tensor:
    batch, time = mask.shape
    rows = _reversed_steps(mask) + time * torch.arange(batch, device=mask.device)[:, None]
    return states.flatten(0, 1).index_select(0, rows.flatten()).view(batch, time, -1)
