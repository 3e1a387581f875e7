"""One row of data, wherever it was read from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hf_slu.audio.reading import AudioSource
from hf_slu.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class Utterance:
    """`origin` names the file and row for messages. `extra` holds the row's other fields."""

    id: str
    audio: AudioSource | None = None
    text: TaggedText | None = None
    intent: str | None = None
    speaker: str | None = None
    language: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    origin: str = field(default="", compare=False)
