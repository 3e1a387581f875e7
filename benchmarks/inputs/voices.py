"""Synthetic speech of tagged text."""

from functools import cache

import numpy as np
from common.cache import cached

from hf_slu.audio.channels import mix_down
from hf_slu.audio.signal import Samples
from hf_slu.audio.voices import Voice, piper_voices
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.synthesize import say
from inputs.sounds import RATE


def voiced(text: TaggedText, language: str = "en", voice: Voice | None = None) -> Samples:
    """The default voice is Piper's LJSpeech."""
    key = f"{voice.speaker if voice else 'piper'} {language} {text.transcript}".encode()
    return cached(key, lambda: np.pad(mix_down(say(text, voice or _piper(), language, RATE)), RATE // 5))


@cache
def _piper() -> Voice:
    return piper_voices(["en_US-ljspeech-medium"], 1, seed=0)[0]
