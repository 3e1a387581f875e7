"""Synthetic voices: many from espeak-ng, and more natural ones from Piper."""

from __future__ import annotations

import random
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from hf_slu.audio.reading import AudioSource
from hf_slu.audio.signal import Audio
from hf_slu.errors import SLUError, first_line
from hf_slu.extras import needs_extra
from hf_slu.text.languages import without_region

# espeak-ng's clear variants: no whisper, croak, strong echo or robot.
ESPEAK_VARIANTS = (
    *("m1", "m2", "m3", "m4", "m6", "m7", "m8", "f1", "f2", "f3", "f4", "f5"),
    *("Alex", "Andrea", "Andy", "Denis", "Diogo", "Gene", "Gene2", "Hugo", "Mario", "Mike"),
    *("Nguyen", "Storm"),
    *("antonio", "boris", "ed", "john", "max", "michel", "miguel", "pedro", "quincy", "robert", "steph2"),
    "victor",
)
WORDS_A_MINUTE = range(140, 186)
PITCHES = range(35, 66)
PIPER_REPOSITORY = "rhasspy/piper-voices"

# Both engines read [[phonemes]] in their text, and espeak-ng takes commands after a control character.
_NOT_TEXT = re.compile(r"[\[\]<>\x00-\x1f]")


class Voice(Protocol):
    @property
    def speaker(self) -> str: ...

    def speak(self, text: str, language: str) -> Audio: ...


@dataclass(frozen=True, slots=True)
class EspeakVoice:
    variant: str
    words_a_minute: int
    pitch: int

    @property
    def speaker(self) -> str:
        return f"{self.variant}-s{self.words_a_minute}-p{self.pitch}"

    def speak(self, text: str, language: str) -> Audio:
        voice = f"{_espeak_language_file(language)}+{self.variant}"
        settings = ["-v", voice, "-s", str(self.words_a_minute), "-p", str(self.pitch), "-b", "1", "-z"]
        return AudioSource(_espeak([*settings, "--stdin", "--stdout"], _NOT_TEXT.sub(" ", text))).read()


def espeak_voices(count: int, seed: int, variants: Sequence[str] = ESPEAK_VARIANTS) -> list[EspeakVoice]:
    """Draw distinct voices, taking each variant in turn."""
    if count > len(variants) * len(WORDS_A_MINUTE) * len(PITCHES):
        raise SLUError(f"{len(variants)} variants cannot make {count} voices")
    rng = random.Random(seed)
    order = rng.sample(variants, len(variants))
    voices: dict[EspeakVoice, None] = {}
    while len(voices) < count:
        variant = order[len(voices) % len(order)]
        voices[EspeakVoice(variant, rng.choice(WORDS_A_MINUTE), rng.choice(PITCHES))] = None
    return list(voices)


@cache
def _espeak_language_file(language: str) -> str:
    """Given a code such as `fr-fr` in place of its file, espeak-ng silently ignores the variant."""
    code = language.strip().lower().replace("_", "-")
    code = "en-us" if code == "en" else code
    if re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]+)*", code):
        for line in _espeak([f"--voices={code}"]).decode(errors="replace").splitlines()[1:]:
            file = line.split()[4]
            if not file.startswith(("mb/", "!v/")):  # MBROLA's voices need another program.
                return file
    raise SLUError(f"espeak-ng has no language {language!r}; `espeak-ng --voices` lists its codes")


def _espeak(arguments: list[str], text: str = "") -> bytes:
    try:
        return subprocess.run(
            ["espeak-ng", *arguments], input=text.encode(), capture_output=True, check=True
        ).stdout
    except FileNotFoundError:
        raise SLUError(
            "espeak-ng is missing: `sudo apt install espeak-ng`, or `brew install espeak-ng`"
        ) from None
    except subprocess.CalledProcessError as error:
        raise SLUError(
            f"espeak-ng failed: {' '.join(error.stderr.decode(errors='replace').split())}"
        ) from None


@dataclass(frozen=True, slots=True)
class PiperVoice:
    """One speaker of a Piper model. `length` stretches the speech."""

    name: str
    engine: Any
    speaker_id: int | None
    length: float

    @property
    def speaker(self) -> str:
        return self.name if self.speaker_id is None else f"{self.name}-{self.speaker_id}"

    def speak(self, text: str, language: str) -> Audio:
        from piper import SynthesisConfig

        config = self.engine.config
        if without_region(language) != without_region(config.espeak_voice):
            raise SLUError(f"the voice {self.name} speaks {config.espeak_voice}, not {language}")
        settings = SynthesisConfig(self.speaker_id, length_scale=config.length_scale * self.length)
        sentences = list(self.engine.synthesize(_NOT_TEXT.sub(" ", text), settings))
        samples = np.concatenate([[], *(sentence.audio_float_array for sentence in sentences)])
        return Audio.from_array(samples, config.sample_rate)


def piper_voices(names: Sequence[str], count: int, seed: int) -> list[PiperVoice]:
    """Draw speakers and speeds from models, each an `.onnx` file or a name such as `en_US-john-medium`."""
    with needs_extra("piper", "a Piper voice"):
        import onnxruntime
        import piper
    onnxruntime.set_seed(seed)  # The models draw noise.
    models = []
    for name in names:
        try:
            models.append((Path(name).name.removesuffix(".onnx"), piper.PiperVoice.load(_piper_file(name))))
        except Exception as error:  # The Hub client's and ONNX Runtime's errors share no base class.
            raise SLUError(f"cannot load the Piper voice {name}: {first_line(error)}") from error
    rng = random.Random(seed)
    voices = []
    for name, engine in islice(cycle(models), max(count, len(models))):
        speakers = engine.config.num_speakers
        speaker = rng.randrange(speakers) if speakers > 1 else None
        voices.append(PiperVoice(name, engine, speaker, rng.uniform(0.85, 1.2)))
    return voices


def _piper_file(name: str) -> str:
    if name.endswith(".onnx"):
        return name
    if not (parts := re.fullmatch(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)", name)):
        raise SLUError("give an .onnx file, or a name such as en_US-ljspeech-medium")
    from huggingface_hub import hf_hub_download

    file = "{1}/{0}/{2}/{3}/{name}.onnx".format(*parts.groups(), name=name)
    hf_hub_download(PIPER_REPOSITORY, f"{file}.json")
    return hf_hub_download(PIPER_REPOSITORY, file)
