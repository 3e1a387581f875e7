"""Long recordings: overlapping windows, and seams between them that neither double nor lose a symbol."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hf_slu.confidence.evidence import States
from hf_slu.decoding.greedy import FrameScores
from hf_slu.errors import SLUError
from hf_slu.model.configuration import SLUConfig

DEFAULT_CHUNK_SECONDS = 20.0
_LONGEST_OVERLAP_SECONDS = 4.0
_SHORTEST_CHUNK_SECONDS = 1.0
_IMPOSSIBLE = -30.0


class Outputs(NamedTuple):
    """What the network makes of one window: frame scores, and the hidden states of some layers."""

    scores: FrameScores
    states: Mapping[int, States]

    def cut(self, start: int, stop: int | None) -> "Outputs":
        return Outputs(
            self.scores[start:stop], {layer: each[start:stop] for layer, each in self.states.items()}
        )


@dataclass(frozen=True)
class Chunking:
    """Windows of `length` samples, one every `hop`, which is `hop_frames` CTC frames."""

    length: int
    hop: int
    hop_frames: int

    @classmethod
    def of(cls, config: SLUConfig, seconds: float) -> "Chunking":
        if not _SHORTEST_CHUNK_SECONDS <= seconds < float("inf"):
            raise SLUError(f"a chunk must last at least {_SHORTEST_CHUNK_SECONDS:g} s, not {seconds}")
        step = config.samples_per_step
        overlap = min(seconds / 2, _LONGEST_OVERLAP_SECONDS)
        hop_steps = int((seconds - overlap) * config.sampling_rate / step)
        return cls(
            round(seconds * config.sampling_rate), hop_steps * step, hop_steps * config.frames_per_step
        )

    def windows(self, samples: int) -> list[slice]:
        last_start = max(samples - self.length + self.hop, 1)
        return [slice(start, start + self.length) for start in range(0, last_start, self.hop)]

    def stitch(self, windows: Iterable[Outputs], blank: int, boundary: int) -> Iterator[Outputs]:
        """Yield the piece of each window that belongs to the whole recording's outputs."""
        windows = iter(windows)
        left, start = next(windows), 0
        for right in windows:
            seam, is_pause = _find_seam(left.scores[self.hop_frames :], right.scores, blank)
            piece = left.cut(start, self.hop_frames + seam)
            if is_pause:  # Neither window hears both sides of a long pause, so neither ends the word.
                piece.scores[-1] = _IMPOSSIBLE
                piece.scores[-1, boundary] = 0
            yield piece
            left, start = right, seam
        yield left.cut(start, None)


def _find_seam(left: FrameScores, right: FrameScores, blank: int) -> tuple[int, bool]:
    """Find where to change windows, and whether that is in a pause.

    Two windows may write a symbol a few frames apart. So the seam is at a symbol that both write at the same
    frame, or else where both are blank around it. It stays clear of the edges, where a window lacks context.
    """
    overlap = min(len(left), len(right))
    best_left = left[:overlap].argmax(1)
    best_right = right[:overlap].argmax(1)
    frames = np.arange(overlap // 4, overlap - overlap // 4)
    silent = (best_left == blank) & (best_right == blank)
    shared_symbol = ((best_left == best_right) & ~silent)[frames]
    quiet_around = np.convolve(silent, np.bartlett(13), "same")[frames]
    centrality = -np.abs(frames - overlap / 2)
    best = np.lexsort((centrality, quiet_around.round(3) * ~shared_symbol, shared_symbol))[-1]
    return int(frames[best]), bool(silent[frames].all())
