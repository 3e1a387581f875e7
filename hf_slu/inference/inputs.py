"""Everything that the pipeline takes as audio, brought to one type."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hf_slu.audio.channels import Side, sides_of
from hf_slu.audio.reading import AudioSource
from hf_slu.audio.signal import Audio, resample_blocks
from hf_slu.audio.spool import Track, collect_rows
from hf_slu.corpora.records import audio_source
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.files import is_path
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.utterance_vectors import Vector, utterance_vector


@dataclass(frozen=True)
class Recording:
    """Sound at the model's rate. It begins `offset` seconds into its file."""

    sides: list[Side[Track]]
    offset: float
    duration: float
    vector: Vector | None


def read_recording(
    given: Any, config: SLUConfig, sampling_rate: int | None, channel: int | None
) -> Recording:
    """Read a path, file bytes, an array at `sampling_rate`, an audio cell, or a row that holds one."""
    if isinstance(given, Utterance):
        with located(given.origin) if given.origin else nullcontext():
            if given.audio is None:
                raise SLUError("the row has no audio")
            return _read(given.audio, given.extra, config, channel)
    row = given if isinstance(given, Mapping) else {}
    source = _source(row.get("audio", given), row, sampling_rate or config.sampling_rate)
    part = {name: row[name] for name in ("start", "end", "channel") if row.get(name) is not None}
    return _read(replace(source, **part), row, config, channel)


def _read(source: AudioSource, row: Mapping[str, Any], config: SLUConfig, channel: int | None) -> Recording:
    if source.channel is None:
        source = replace(source, channel=channel)
    channels, duration = source.read_with(partial(_at_rate, rate=config.sampling_rate))
    vector = utterance_vector(row, config.vector_field, config.vector_size) if config.vector_field else None
    return Recording(sides_of(channels, config.sampling_rate), source.start or 0.0, duration, vector)


def _at_rate(blocks: Iterator[Audio], rate: int) -> tuple[list[Track], float]:
    """Give each channel at `rate`, and the duration as it was before resampling rounded it."""
    duration = Fraction()

    def timed(block: Audio) -> Audio:
        nonlocal duration
        duration += Fraction(block.samples.shape[1], block.rate)
        return block

    return collect_rows(resample_blocks(map(timed, blocks), rate)), float(duration)


def _source(cell: Any, row: Mapping[str, Any], rate: int) -> AudioSource:
    if is_path(cell):
        return AudioSource(Path(cell))
    if isinstance(cell, BufferedIOBase):
        cell = cell.read()
    if isinstance(cell, bytes | bytearray):
        return AudioSource(bytes(cell))
    if isinstance(cell, Mapping):
        array = next((cell[key] for key in ("array", "raw") if cell.get(key) is not None), None)
        return audio_source(cell) if array is None else _source(np.asarray(array), cell, rate)
    if isinstance(cell, torch.Tensor):
        cell = (cell.float() if cell.is_floating_point() else cell).numpy(force=True)
    if isinstance(cell, np.ndarray | list):
        return AudioSource(Audio.from_array(cell, row.get("sampling_rate") or rate))
    if hasattr(cell, "get_all_samples"):  # What `datasets` gives where torchcodec is installed.
        decoded = cell.get_all_samples()
        return _source(decoded.data, {}, decoded.sample_rate)
    raise SLUError(f"audio must be a path, bytes, an array or a row of a dataset, not {type(cell).__name__}")
