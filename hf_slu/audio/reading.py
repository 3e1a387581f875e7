"""Audio files, whole or in part: libsndfile decodes most formats, and PyAV the rest."""

import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
import soundfile

from hf_slu.audio.signal import Audio
from hf_slu.audio.spool import spans
from hf_slu.errors import SLUError, located

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".sph", ".oga", ".aac", ".aif", ".aiff", ".webm"}
)

# Transcripts round their times, so a last segment often ends just past the audio.
END_TOLERANCE_SECONDS = 0.1
# A header that was written before the length was known holds the largest size that it can.
_UNKNOWN_SIZE = 0x7FFF_0000
_MISSING_BYTES_ALLOWED = 2048
_BLOCK_FRAMES = 1 << 19

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class AudioSource:
    """Where sound is: a file, its bytes, a function that fetches them or samples, and a part of it."""

    file: Path | bytes | Callable[[], bytes] | Audio
    start: float | None = None
    end: float | None = None
    channel: int | None = None

    def read(self) -> Audio:
        return self.read_with(_joined)

    def read_with(self, consume: Callable[[Iterator[Audio]], Result]) -> Result:
        """Hand the sound to `consume` in one or more blocks. It starts anew if libsndfile gives up."""

        def take(blocks: Iterable[Audio]) -> Result:
            return consume(block if self.channel is None else block.channel(self.channel) for block in blocks)

        with located(self.file if isinstance(self.file, Path) else "audio"):
            if isinstance(self.file, Audio):
                return take([self.file.cut(*self._bounds(self.file.duration))])
            with _open(self.file) as stream:
                header = stream.read(1024)
                stream.seek(0)
                with suppress(soundfile.LibsndfileError), soundfile.SoundFile(stream) as sound:
                    if self._can_trust(sound, header):
                        return take(self._libsndfile_blocks(sound))
                return take(self._pyav_blocks(stream))

    def _can_trust(self, sound: soundfile.SoundFile, header: bytes) -> bool:
        is_inside = self.end is not None and self.end * sound.samplerate <= sound.frames < _UNKNOWN_SIZE
        if not is_inside and _is_cut_short(sound, header):
            raise SLUError("the file is cut short: part of its audio is missing")
        return is_inside or _has_exact_length(sound)

    def _libsndfile_blocks(self, sound: soundfile.SoundFile) -> Iterator[Audio]:
        first, last = (
            round(time * sound.samplerate) for time in self._bounds(sound.frames / sound.samplerate)
        )
        if first:
            sound.seek(first)
        for span in spans(last - first, _BLOCK_FRAMES):
            yield Audio(sound.read(span.stop - span.start, "float32", always_2d=True).T, sound.samplerate)

    def _pyav_blocks(self, stream: BinaryIO) -> Iterator[Audio]:
        from hf_slu.audio.compressed import decode  # Importing PyAV would slow every start.

        start = self.start or 0.0
        end = math.inf if self.end is None else self.end
        heard = 0.0
        if not 0 <= start <= end or math.isinf(start):
            raise SLUError(f"{start:g} s to {end:g} s is not a part of a recording")
        with closing(decode(stream, start)) as blocks:
            for position, block in blocks:
                heard = position / block.rate + block.duration
                first, last = (
                    max(round(min(time, heard) * block.rate) - position, 0) for time in (start, end)
                )
                yield Audio(block.samples[:, first:last], block.rate)
                if heard >= end:
                    return
        self._bounds(heard)

    def _bounds(self, duration: float) -> tuple[float, float]:
        start = self.start or 0.0
        end = duration if self.end is None else self.end
        if not 0 <= start <= min(end, duration) or end > duration + END_TOLERANCE_SECONDS:
            raise SLUError(f"{start:g} s to {end:g} s is not a part of this {duration:.2f} s recording")
        return start, min(end, duration)


def _joined(blocks: Iterator[Audio]) -> Audio:
    first, *others = blocks
    return Audio(np.hstack([each.samples for each in (first, *others)]), first.rate) if others else first


def _open(file: Path | bytes | Callable[[], bytes]) -> BinaryIO:
    if not isinstance(file, Path):
        return io.BytesIO(file() if callable(file) else file)
    try:
        return file.open("rb")
    except OSError as error:
        raise SLUError(error.strerror) from None


def _is_cut_short(sound: soundfile.SoundFile, header: bytes) -> bool:
    """libsndfile reads what is left of a truncated file, and says so only in its log."""
    log = sound.extra_info
    if sizes := re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", log):
        return int(sizes[2]) + _MISSING_BYTES_ALLOWED < int(sizes[1]) < _UNKNOWN_SIZE
    if sound.format == "NIST" and (count := re.search(rb"sample_count -i (\d+)", header)):
        return sound.frames * sound.channels < int(count[1])
    return "lacks an end-of-stream" in log and "Junk after the last page" in log


def _has_exact_length(sound: soundfile.SoundFile) -> bool:
    """libsndfile guesses an MP3's length, stops after a first Ogg stream, and trusts unfinished headers."""
    if sound.format == "MP3" or "Junk after the last page" in sound.extra_info:
        return False
    return 0 < sound.frames < _UNKNOWN_SIZE or (sound.frames == 0 and "***" not in sound.extra_info)
