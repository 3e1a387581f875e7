"""What the decoding benchmarks share: public recordings, noise, and frame scores that are computed once."""

import hashlib
import os
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from hf_slu import SLUPipeline
from hf_slu.audio.channels import mix_down
from hf_slu.audio.reading import AudioSource
from hf_slu.audio.voices import piper_voices
from hf_slu.inference.hearing import Heard
from hf_slu.workflows.adapt import adapted_parts
from hf_slu.workflows.synthesize import say

RATE = 16_000
CACHE = Path(os.environ.get("HF_SLU_CACHE", Path(tempfile.gettempdir(), "hf_slu_frame_scores")))
_ENERGY_FRAME = 2048


def public_data():
    return Path(os.environ["HF_SLU_DATA"])


def samples_of(source):
    return mix_down(source.read().resample(RATE))


def kitchen_noise():
    return samples_of(AudioSource(public_data() / "coffee/kitchen_noise.flac"))


def in_noise(samples, noise, decibels, name):
    """Mix as Picovoice's benchmark does: the ratio is between the loudest frames of the two sounds."""
    start = np.random.default_rng([zlib.crc32(name.encode()), decibels]).integers(len(noise) - len(samples))
    noise = noise[start : start + len(samples)]
    mixed = samples + noise * np.sqrt(_loudest(samples) / _loudest(noise) / 10 ** (decibels / 10))
    return (mixed / (2 * np.abs(mixed).max())).astype(np.float32)


def _loudest(samples):
    frames = samples[: len(samples) // _ENERGY_FRAME * _ENERGY_FRAME].reshape(-1, _ENERGY_FRAME)
    return np.square(frames).sum(1).max()


def cached(network, samples, compute):
    """Give `compute(samples)`, from the disk if the `network` of that name has heard these samples before."""
    path = CACHE / f"{hashlib.sha256(network.encode() + samples.tobytes()).hexdigest()[:24]}.npy"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(draft := path.with_suffix(".draft.npy"), compute(samples))
        draft.replace(path)
    return np.load(path)


def frame_scores(slu, network, samples):
    return cached(network, samples, lambda _: next(slu.frame_scores([samples]))[0])


def understand(slu, network, samples):
    """Give what `slu(samples)` would."""
    recording = slu.preprocess(samples)
    return slu.postprocess(Heard(recording, [frame_scores(slu, network, samples)]))


def voiced(text, language="en", voice=None):
    """Say tagged text with an espeak-ng voice, or else with Piper's LJSpeech."""
    name = f"{voice.speaker if voice else 'piper'} {language} {text.transcript}"
    return cached(
        name, np.zeros(0), lambda _: np.pad(mix_down(say(text, voice or _piper(), language, RATE)), RATE // 5)
    )


@cache
def _piper():
    return piper_voices(["en_US-ljspeech-medium"], 1, seed=0)[0]


def adapted(base, lesson):
    """Give the pipeline of the model that `adapt` would write, without writing gigabytes."""
    return SLUPipeline(
        base.network, base.tokenizer, base.feature_extractor, parts=adapted_parts(base, lesson)
    )
