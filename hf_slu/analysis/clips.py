"""Recordings made small enough to sit inside the page."""

import base64
import io
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import soundfile

from hf_slu.audio.channels import mix_down
from hf_slu.audio.reading import AudioSource
from hf_slu.audio.signal import Audio
from hf_slu.errors import SLUError
from hf_slu.progress import track

MAX_SECONDS = 30
BUDGET_BYTES = 5_000_000
_RATE = 16_000

logger = logging.getLogger(__name__)


class Clip(NamedTuple):
    """`mp3` is in base64: every browser plays it. Where there is none, or only a part, `note` says so."""

    mp3: str = ""
    note: str = ""


def embed(sources: Mapping[int, AudioSource]) -> dict[int, Clip]:
    """Encode each row's audio, in order, until the budget is spent."""
    clips, failures, spent = {}, [], 0
    for row, source in track(sources.items(), "Embedding audio", len(sources)):
        try:
            clips[row] = _encode(source) if spent < BUDGET_BYTES else Clip(note="no room for its audio")
        except SLUError as error:
            failures.append(error)
            clips[row] = Clip(note="its audio could not be read")
        spent += len(clips[row].mp3)
    if failures:
        logger.warning("Recordings left out of the report: %d, such as %s.", len(failures), failures[0])
    return clips


def _encode(source: AudioSource) -> Clip:
    audio = _beginning(source)
    if not audio.duration:
        return Clip(note="its audio is empty")
    samples = mix_down(audio.cut(0, MAX_SECONDS).resample(_RATE))
    file = io.BytesIO()
    soundfile.write(
        file, np.clip(samples, -1, 1), _RATE, format="MP3", bitrate_mode="CONSTANT", compression_level=0.85
    )
    note = f"first {MAX_SECONDS} s" if audio.duration > MAX_SECONDS else ""
    return Clip(base64.b64encode(file.getvalue()).decode(), note)


def _beginning(source: AudioSource) -> Audio:
    """Spare decoding the whole of a long recording."""
    enough = (source.start or 0) + MAX_SECONDS + 1
    if source.end is None or source.end > enough:
        with suppress(SLUError):  # Most are shorter than that.
            return replace(source, end=enough).read()
    return source.read()
