"""The formats that PyAV decodes, a block at a time."""

from collections.abc import Generator, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

import av
import numpy as np

from hf_slu.audio.signal import Audio
from hf_slu.errors import SLUError

# Playlist formats are left out: they would make FFmpeg open other files and addresses.
_CONTAINERS = "mov,mp4,m4a,aac,matroska,webm,nistsphere,wav,amr,mp3,flac,ogg"
_WITH_TRUE_CLOCKS = {"mp4", "mp3", "matroska"}
# A frame depends on those before it, so decoding starts this much early.
_RUN_UP_SECONDS = 1
_FRAMES_A_BLOCK = 64


def decode(stream: BinaryIO, start: float) -> Generator[tuple[int, Audio], None, None]:
    """Yield blocks from `start` seconds or earlier, each after the number of samples before it."""
    try:
        for may_seek in (True, False):
            stream.seek(0)
            with av.open(stream, "r", options={"format_whitelist": _CONTAINERS}) as container:
                if found := _frames_from(container, start if may_seek else 0):
                    yield from _blocks(*found)
                    return
    except (av.FFmpegError, IndexError, ValueError, OSError):
        pass
    raise SLUError("damaged, or not WAV, FLAC, Ogg, Opus, MP3, M4A or SPHERE audio")


def _frames_from(container: Any, start: float) -> tuple[int, Iterator[Any]] | None:
    """Give nothing if there is no audio, or if seeking misses."""
    frames = container.decode(audio=0)
    if (first := next(frames, None)) is None:
        return None
    has_clock = first.time is not None and _WITH_TRUE_CLOCKS.intersection(container.format.name.split(","))
    if start < 2 * _RUN_UP_SECONDS or not has_clock:
        return 0, chain([first], frames)
    track = container.streams.audio[0]
    try:
        container.seek(int((first.time + start - _RUN_UP_SECONDS) / track.time_base), stream=track)
        frames = container.decode(audio=0)
        landed = next(frames, None)
    except (av.FFmpegError, OverflowError):
        return None
    if landed is None or landed.time is None or landed.time - first.time > start - _RUN_UP_SECONDS / 2:
        return None
    return round((landed.time - first.time) * first.sample_rate), chain([landed], frames)


def _blocks(position: int, frames: Iterator[Any]) -> Iterator[tuple[int, Audio]]:
    to_float = av.AudioResampler(format="fltp")
    parts = (part for frame in frames for part in to_float.resample(frame))
    while block := list(islice(parts, _FRAMES_A_BLOCK)):
        samples = np.concatenate([part.to_ndarray() for part in block], axis=1, dtype=np.float32)
        yield position, Audio(samples, block[0].sample_rate)
        position += samples.shape[1]
