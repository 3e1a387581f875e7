"""A corpus ready for training: its rows checked, and its audio decoded once."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from hf_slu.audio.channels import mix_down
from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.model.feature_extraction import pad
from hf_slu.model.loading import SpeechModel
from hf_slu.parallel import attempt_each
from hf_slu.progress import track
from hf_slu.training.clips import Clip, Signal, store_clips, waveform_signal

# Hashing all the audio would take as long as decoding it.
_FINGERPRINTED_RECORDINGS, _FINGERPRINTED_BYTES = 64, 1 << 16


@dataclass(frozen=True)
class Split:
    """`clips` runs parallel to `utterances`."""

    name: str
    utterances: Sequence[Utterance]
    clips: Sequence[Clip]

    def encoded(self, model: SpeechModel, stem: Path) -> "Split":
        """Put the outputs of the model's frozen front end in place of the audio."""
        config = model.network.config
        front_end = model.network.front_end.eval()

        @torch.no_grad()
        def encode(clip: Clip) -> Signal:
            features, mask = pad([model.feature_extractor.extract(clip.waveform(config.sampling_rate))])
            states, _ = front_end(features.to(model.network.device), mask.sum(1).to(model.network.device))
            return Signal(
                states[0].cpu().numpy(), config.sampling_rate / config.samples_per_step, clip.speech
            )

        clips = store_clips(stem, self.clips, lambda share: map(encode, track(share, "Running the encoder")))
        return Split(self.name, self.utterances, clips)

    @property
    def seconds(self) -> float:
        return sum(clip.seconds for clip in self.clips)


def row_identity(row: Utterance) -> bytes:
    """Tell one row from another, wherever its files lie."""
    audio = row.audio or AudioSource(b"")
    size = audio.file.stat().st_size if isinstance(audio.file, Path) and audio.file.is_file() else 0
    return ascii((row.id, str(row.text), audio.start, audio.end, audio.channel, size)).encode()


@dataclass(frozen=True)
class Rows:
    """A corpus before its audio is read. Its `fingerprint` keeps a run from resuming on other data."""

    train: Sequence[Utterance]
    validation: Sequence[Utterance]
    fingerprint: str

    @classmethod
    def checked(cls, train: Sequence[Utterance], validation: Sequence[Utterance]) -> "Rows":
        digest = hashlib.sha256(str(len(train)).encode())
        for utterance in (*train, *validation):
            audio = utterance.audio
            if audio is None or utterance.text is None:
                missing = "audio" if audio is None else "text"
                raise SLUError(f"{utterance.origin}: training needs {missing} in every row")
            digest.update(row_identity(utterance))
        for utterance in train[:: len(train) // _FINGERPRINTED_RECORDINGS + 1]:
            digest.update(_some_bytes(utterance))
        return cls(train, validation, digest.hexdigest()[:16])


@dataclass(frozen=True)
class Corpus:
    train: Split
    validation: Split

    @classmethod
    def decode(cls, name: str, rows: Rows, max_rate: int, cache: Path | None) -> "Corpus":
        """Read all the audio, so that a missing or broken file is named before training starts."""

        def compute(share: Sequence[Utterance]) -> Iterator[Signal | SLUError]:
            signals = attempt_each(partial(_read, max_rate=max_rate), share, torch.get_num_threads())
            return track(signals, "Reading audio", len(share))

        clips = store_clips(cache and cache / name, [*rows.train, *rows.validation], compute)
        return cls(
            Split(f"{name}-train", rows.train, clips[: len(rows.train)]),
            Split(f"{name}-validation", rows.validation, clips[len(rows.train) :]),
        )


def _some_bytes(utterance: Utterance) -> bytes:
    file = utterance.audio.file if utterance.audio else b""
    if isinstance(file, Path) and file.is_file():
        with file.open("rb") as stream:
            stream.seek(file.stat().st_size // 2)
            return stream.read(_FINGERPRINTED_BYTES)
    with located(utterance.origin):
        return file() if callable(file) else file if isinstance(file, bytes) else b""


def _read(utterance: Utterance, max_rate: int) -> Signal:
    assert utterance.audio is not None
    with located(utterance.origin):
        audio = utterance.audio.read()
    audio = audio.resample(min(audio.rate, max_rate))
    return waveform_signal(mix_down(audio), audio.rate)
