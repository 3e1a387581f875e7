"""Recordings in which each utterance is a tone, so that a test can hear what was cut."""

import io

import numpy as np
import pyarrow.parquet as pq
import soundfile

_FORMATS = {".opus": ("OGG", "OPUS"), ".sph": ("NIST", "PCM_16")}


def write_recording(path, seconds, *channels, rate=8000):
    """Each channel is a list of (start, end, hertz)."""
    time = np.arange(round(seconds * rate)) / rate
    samples = np.zeros((len(time), len(channels)))
    for index, tones in enumerate(channels):
        for start, end, hertz in tones:
            samples[:, index] += 0.4 * np.sin(2 * np.pi * hertz * time) * ((start <= time) & (time < end))
    path.parent.mkdir(parents=True, exist_ok=True)
    kind, subtype = _FORMATS.get(path.suffix, (None, None))
    soundfile.write(path, samples, rate, format=kind, subtype=subtype)
    return path


def write_text(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def prepared_rows(folder, split="train"):
    """The rows of a prepared corpus, by id."""
    shards = sorted(folder.glob(f"data/{split}-*.parquet"))
    return {row["id"]: row for shard in shards for row in pq.read_table(shard).to_pylist()}


def decode(row, dtype="float32"):
    return soundfile.read(io.BytesIO(row["audio"]["bytes"]), dtype=dtype)


def pitch(row):
    """The strongest frequency, to the nearest 50 Hz."""
    samples, rate = decode(row)
    return 50 * round(np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples) / 50)
