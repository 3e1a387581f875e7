"""Decoded audio and frozen-encoder outputs, kept on disk so that memory does not grow with the corpus."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from accelerate import PartialState
from accelerate.utils import gather_object
from numpy.typing import NDArray

from hf_slu.audio.signal import Audio, Samples
from hf_slu.errors import SLUError
from hf_slu.files import atomic_path

Item = TypeVar("Item")

_STORED = np.dtype(np.float16)
_SPEECH_RANGE_DB = 35
_PROBLEMS_SHOWN = 5


class Signal(NamedTuple):
    """`rows` is a waveform or an encoder's outputs, at `rate` rows a second. `speech` is in seconds."""

    rows: NDArray[np.float32]
    rate: float
    speech: tuple[float, float]


class Clip(NamedTuple):
    """Where a stored `Signal` is."""

    file: str
    offset: int
    shape: tuple[int, ...]
    rate: float
    speech: tuple[float, float]

    @property
    def seconds(self) -> float:
        return self.shape[0] / self.rate

    @property
    def is_waveform(self) -> bool:
        return len(self.shape) == 1

    def read(self) -> NDArray[np.float32]:
        stored = np.fromfile(self.file, _STORED, count=int(np.prod(self.shape)), offset=self.offset)
        return stored.astype(np.float32).reshape(self.shape)

    def waveform(self, rate: int) -> Samples:
        return Audio(self.read()[np.newaxis], int(self.rate)).resample(rate).samples[0]


def waveform_signal(samples: Samples, rate: int) -> Signal:
    """Find where sound starts and stops, and bring the peak within what 16-bit floats hold well."""
    hop = rate // 100
    power = np.square(samples[: len(samples) // hop * hop]).reshape(-1, hop).mean(axis=1)
    loud = np.flatnonzero(power > power.max(initial=0) * 10 ** (-_SPEECH_RANGE_DB / 10))
    first, last = (loud[0] * hop, (loud[-1] + 1) * hop) if loud.size else (0, len(samples))
    return Signal(samples / np.abs(samples).max(initial=1), rate, (float(first / rate), float(last / rate)))


def store_clips(
    stem: Path | None, items: Sequence[Item], compute: Callable[[Sequence[Item]], Iterable[Signal | SLUError]]
) -> list[Clip]:
    """Store one signal for each item, unless that was done before. Each process takes its share.

    Every item that fails is counted before the error is raised. With no `stem`, signals are only measured.
    """
    state = PartialState()
    rank, processes = state.process_index, state.num_processes
    share = items[rank::processes]
    mine: Sequence[Clip | SLUError]
    if stem is None:
        mine = _write(Path(os.devnull), compute(share))
    else:
        mine = _write_once(stem.with_name(f"{stem.name}-{rank}-of-{processes}.f16"), lambda: compute(share))
    shares = gather_object([mine])
    outcomes = [shares[index % processes][index // processes] for index in range(len(items))]
    if problems := [str(outcome) for outcome in outcomes if isinstance(outcome, SLUError)]:
        more = f"; and {len(problems) - _PROBLEMS_SHOWN} more" if len(problems) > _PROBLEMS_SHOWN else ""
        raise SLUError("; ".join(problems[:_PROBLEMS_SHOWN]) + more)
    return outcomes


def _write_once(file: Path, compute: Callable[[], Iterable[Signal | SLUError]]) -> Sequence[Clip | SLUError]:
    index = file.with_suffix(".json")  # Written last, so it vouches for the file.
    if index.exists():
        return [Clip(str(file), *entry) for entry in json.loads(index.read_bytes())]
    file.parent.mkdir(parents=True, exist_ok=True)
    outcomes = _write(file, compute())
    clips = [outcome for outcome in outcomes if isinstance(outcome, Clip)]
    if len(clips) == len(outcomes):
        with atomic_path(index) as draft:
            draft.write_text(json.dumps([clip[1:] for clip in clips]))
    return outcomes


def _write(file: Path, signals: Iterable[Signal | SLUError]) -> list[Clip | SLUError]:
    outcomes: list[Clip | SLUError] = []
    name, offset = str(file), 0
    with file.open("wb") as stream:
        for signal in signals:
            if isinstance(signal, SLUError):
                outcomes.append(signal)
            else:
                outcomes.append(Clip(name, offset, signal.rows.shape, signal.rate, signal.speech))
                offset += stream.write(signal.rows.astype(_STORED).tobytes())
    return outcomes
