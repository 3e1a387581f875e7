"""Utterances cut from their recording, which is opened once and never held whole if it can seek."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from hf_slu.audio.channels import mix_down
from hf_slu.audio.reading import END_TOLERANCE_SECONDS, AudioSource
from hf_slu.audio.signal import Audio
from hf_slu.corpora.conversion.plan import Row
from hf_slu.corpora.items import ACTIVE_CHANNEL, Skipped
from hf_slu.errors import SLUError

_UNREADABLE = "unreadable audio"


class Clip(NamedTuple):
    """A row with its sound, unless the corpus is text alone."""

    row: Row
    flac: bytes | None = None
    duration: float | None = None


class _Recording(NamedTuple):
    rate: int
    frames: int
    channels: int
    read: Callable[[int, int], np.ndarray]  # Between two frames: int16 or floats, (channels, time).

    def bounds(self, part: AudioSource) -> tuple[int, int]:
        """An end with no start is a manifest's rough duration, which may well be past the real one."""
        last = self.frames if part.end is None else round(part.end * self.rate)
        return (0, min(last, self.frames)) if part.start is None else (round(part.start * self.rate), last)


def cut(rows: Sequence[Row]) -> Iterator[Clip | Skipped]:
    """Give each row its mono FLAC, or the reason that it has none."""
    for path, group in groupby(rows, key=lambda row: row.recording):
        if path is None:
            yield from map(Clip, group)
        else:
            yield from _cut_recording(path, [(row, row.audio) for row in group if row.audio])


def _cut_recording(path: Path, parts: list[tuple[Row, AudioSource]]) -> Iterator[Clip | Skipped]:
    done = 0
    try:
        with _open(path) as recording:
            unknown = [part for _, part in parts if part.channel == ACTIVE_CHANNEL]
            active = _active_channel(recording, unknown) if unknown else None
            for row, part in parts:
                yield _clip(recording, row, part, active if part.channel == ACTIVE_CHANNEL else part.channel)
                done += 1
    except (SLUError, soundfile.LibsndfileError):
        yield from (Skipped(_UNREADABLE, f"{row.origin}: {path}") for row, _ in parts[done:])


@contextmanager
def _open(path: Path) -> Iterator[_Recording]:
    try:
        sound = soundfile.SoundFile(path if os.name == "nt" else bytes(path))  # A name need not be UTF-8.
    except soundfile.LibsndfileError:
        sound = None
    if sound is None:
        whole = AudioSource(path).read()
        channels, frames = whole.samples.shape
        yield _Recording(whole.rate, frames, channels, lambda first, last: whole.samples[:, first:last])
        return

    def read(first: int, last: int) -> np.ndarray:
        if first != sound.tell():
            sound.seek(first)
        return sound.read(last - first, "int16" if sound.subtype == "PCM_16" else "float32", always_2d=True).T

    with sound:
        yield _Recording(sound.samplerate, sound.frames, sound.channels, read)


def _clip(recording: _Recording, row: Row, part: AudioSource, channel: int | None) -> Clip | Skipped:
    first, last = recording.bounds(part)
    if last <= first:
        return Skipped("zero length", row.origin)
    if not 0 <= first < recording.frames or last > recording.frames + END_TOLERANCE_SECONDS * recording.rate:
        return Skipped("outside the recording", row.origin)
    if channel is not None and not 0 <= channel < recording.channels:
        return Skipped("channel not in the recording", row.origin)
    last = min(last, recording.frames)
    samples = recording.read(first, last)
    if samples.shape[1] < max(1, last - first - END_TOLERANCE_SECONDS * recording.rate):
        raise SLUError("the audio is shorter than its header says")
    mono = _mono_pcm(samples if channel is None else samples[channel : channel + 1], recording.rate)
    return Clip(row, _encode(mono, recording.rate), len(mono) / recording.rate)


def _mono_pcm(samples: np.ndarray, rate: int) -> np.ndarray:
    if samples.dtype == np.int16 and len(samples) == 1:
        return samples[0]
    sound = Audio(samples / np.float32(2**15) if samples.dtype == np.int16 else samples, rate)
    return np.rint(mix_down(sound) * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)


def _encode(samples: np.ndarray, rate: int) -> bytes:
    flac = io.BytesIO()
    soundfile.write(flac, samples, rate, subtype="PCM_16", format="FLAC")
    return flac.getvalue()


def _active_channel(recording: _Recording, parts: Sequence[AudioSource]) -> int:
    """Find the channel whose power rises most during `parts`."""
    power = np.square(recording.read(0, recording.frames), dtype=np.float32)
    inside = np.zeros(power.shape[1], dtype=bool)
    for part in parts:
        inside[slice(*recording.bounds(part))] = True
    during, between = (power.sum(axis=1, where=mask) / max(1, mask.sum()) for mask in (inside, ~inside))
    return int(np.argmax(during - between))
