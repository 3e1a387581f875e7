"""How far a copy's outputs are from the original's, and from its own in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hf_slu.audio.signal import Samples
from hf_slu.model.feature_extraction import pad
from hf_slu.model.network import SLUForCTC

_PROBE_SECONDS = (1.37, 0.2, 3.11)
_SYLLABLES_A_SECOND = 5


class Clip(NamedTuple):
    features: Tensor
    vector: Tensor | None


@dataclass(frozen=True)
class Difference:
    """The largest change of a probability; the share of frames whose best symbol changes; and the error
    of the logits, as a share of their spread."""

    largest: float
    changed_frames: float
    relative_error: float

    @classmethod
    def between(cls, expected: Tensor, found: Tensor) -> "Difference":
        if expected.shape != found.shape:
            return cls(1, 1, float("inf"))
        errors, spread = (each - each.mean(1, keepdim=True) for each in (found - expected, expected))
        return cls(
            (expected.softmax(1) - found.softmax(1)).abs().max().item(),
            (expected.argmax(1) != found.argmax(1)).float().mean().item(),
            (errors.norm() / spread.norm().clamp_min(1e-12)).item(),
        )


@torch.inference_mode()
def logits_of(network: SLUForCTC, clips: Sequence[Clip], batch_size: int = 1) -> Tensor:
    """Give the real frames of all the clips, one after the other."""
    frames = []
    for start in range(0, len(clips), batch_size):
        features, vectors = zip(*clips[start : start + batch_size], strict=True)
        output = network(*pad(features), vectors=torch.stack(vectors) if network.config.vector_size else None)
        frames += [logits[:length] for logits, length in zip(output.logits, output.lengths, strict=True)]
    return torch.cat(frames)


def probe_sounds(rate: int) -> list[Samples]:
    """Give sounds of several lengths with the pitch, resonances and rhythm of speech."""
    rng, sounds = np.random.default_rng(0), []
    length = rate // _SYLLABLES_A_SECOND
    time = np.arange(length) / rate
    for seconds in _PROBE_SECONDS:
        syllables = []
        for _ in range(int(seconds * _SYLLABLES_A_SECOND) + 1):
            harmonics = rng.uniform(90, 220) * np.arange(1, 18)[:, None]
            resonances = rng.uniform([300, 900, 2200], [800, 2200, 3200])
            gains = (1 / (1 + ((harmonics - resonances) / 100) ** 2)).sum(1)
            syllables.append(0.1 * np.hanning(length) * (gains @ np.sin(2 * np.pi * harmonics * time)))
        sound = np.concatenate(syllables)[: round(seconds * rate)]
        sounds.append((sound + rng.normal(0, 0.002, len(sound))).astype(np.float32))
    return sounds
