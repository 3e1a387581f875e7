"""Audio files, whole or in part: libsndfile decodes most formats, and PyAV the rest."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile

from hf_slu.audio.signal import Audio
from hf_slu.errors import SLUError, located

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".sph", ".oga", ".aac", ".aif", ".aiff", ".webm"}
)

# Playlist formats are left out: they would make FFmpeg open other files and addresses.
_PYAV_CONTAINERS = "mov,mp4,m4a,aac,matroska,webm,nistsphere,wav,amr,mp3,flac,ogg"
# Transcripts round their times, so a last segment often ends just past the audio.
END_TOLERANCE_SECONDS = 0.1
# A header that was written before the length was known holds the largest size that it can.
_UNKNOWN_SIZE = 0x7FFF_0000
_MISSING_BYTES_ALLOWED = 2048


@dataclass(frozen=True, slots=True)
class AudioSource:
    """Where sound is: a file, its bytes, a function that fetches them or samples, and a part of it."""

    file: Path | bytes | Callable[[], bytes] | Audio
    start: float | None = None
    end: float | None = None
    channel: int | None = None

    def read(self) -> Audio:
        with located(self.file if isinstance(self.file, Path) else "audio"):
            audio = self._part_of(self.file) if isinstance(self.file, Audio) else self._decode(self.file)
            return audio if self.channel is None else audio.channel(self.channel)

    def _decode(self, file: Path | bytes | Callable[[], bytes]) -> Audio:
        with _open(file) as stream:
            header = stream.read(1024)
            stream.seek(0)
            try:
                with soundfile.SoundFile(stream) as sound:
                    is_inside = (
                        self.end is not None and self.end * sound.samplerate <= sound.frames < _UNKNOWN_SIZE
                    )
                    if not is_inside and _is_cut_short(sound, header):
                        raise SLUError("the file is cut short: part of its audio is missing")
                    if is_inside or _has_exact_length(sound):
                        return self._read_part(sound)
            except soundfile.LibsndfileError:
                pass
            stream.seek(0)
            return self._part_of(_decode_with_pyav(stream))

    def _read_part(self, sound: soundfile.SoundFile) -> Audio:
        start, end = self._bounds(sound.frames / sound.samplerate)
        first, last = round(start * sound.samplerate), round(end * sound.samplerate)
        if first:
            sound.seek(first)
        return Audio(sound.read(last - first, dtype="float32", always_2d=True).T, sound.samplerate)

    def _part_of(self, audio: Audio) -> Audio:
        return audio.cut(*self._bounds(audio.duration))

    def _bounds(self, duration: float) -> tuple[float, float]:
        start = self.start or 0.0
        end = duration if self.end is None else self.end
        if not 0 <= start <= min(end, duration) or end > duration + END_TOLERANCE_SECONDS:
            raise SLUError(f"{start:g} s to {end:g} s is not a part of this {duration:.2f} s recording")
        return start, min(end, duration)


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


def _decode_with_pyav(stream: BinaryIO) -> Audio:
    import av

    try:
        with av.open(stream, "r", options={"format_whitelist": _PYAV_CONTAINERS}) as container:
            to_float = av.AudioResampler(format="fltp")
            frames = [part for frame in container.decode(audio=0) for part in to_float.resample(frame)]
            rate = frames[0].sample_rate
    except (av.FFmpegError, IndexError, ValueError, OSError):
        raise SLUError("damaged, or not WAV, FLAC, Ogg, Opus, MP3, M4A or SPHERE audio") from None
    return Audio(np.concatenate([frame.to_ndarray() for frame in frames], axis=1, dtype=np.float32), rate)
