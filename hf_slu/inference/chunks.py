"""Long recordings: overlapping windows, and seams between them that neither double nor lose a symbol."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hf_slu.decoding.greedy import FrameScores
from hf_slu.errors import SLUError
from hf_slu.model.configuration import SLUConfig

DEFAULT_CHUNK_SECONDS = 20.0
_LONGEST_OVERLAP_SECONDS = 4.0
_SHORTEST_CHUNK_SECONDS = 1.0
_IMPOSSIBLE = -30.0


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

    def stitch(
        self, windows: Sequence[FrameScores], blank: int, boundary: int
    ) -> tuple[FrameScores, list[slice]]:
        """Join the windows' frame scores into the whole recording's, and say which frames were kept."""
        pieces, kept, start = [], [], 0
        for left, right in pairwise(windows):
            seam, is_pause = _find_seam(left[self.hop_frames :], right, blank)
            kept.append(slice(start, self.hop_frames + seam))
            piece = left[kept[-1]].copy()
            if is_pause:  # Neither window hears both sides of a long pause, so neither ends the word.
                piece[-1] = _IMPOSSIBLE
                piece[-1, boundary] = 0
            pieces.append(piece)
            start = seam
        return np.concatenate([*pieces, windows[-1][start:]]), [*kept, slice(start, None)]


def _find_seam(left: FrameScores, right: FrameScores, blank: int) -> tuple[int, bool]:
    """Find where to change windows, and whether that is in a pause.

    Two windows may write a symbol a few frames apart. So the seam is at a symbol that both write at the same
    frame, or else where both are blank around it. It stays clear of the edges, where a window lacks context.
    """
    overlap = min(len(left), len(right))
    best_left, best_right = left[:overlap].argmax(1), right[:overlap].argmax(1)
    frames = np.arange(overlap // 4, overlap - overlap // 4)
    silent = (best_left == blank) & (best_right == blank)
    shared_symbol = ((best_left == best_right) & ~silent)[frames]
    quiet_around = np.convolve(silent, np.bartlett(13), "same")[frames]
    centrality = -np.abs(frames - overlap / 2)
    best = np.lexsort((centrality, quiet_around.round(3) * ~shared_symbol, shared_symbol))[-1]
    return int(frames[best]), bool(silent[frames].all())
