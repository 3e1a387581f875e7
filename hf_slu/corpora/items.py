"""What a corpus reader yields: utterances, and a note for all that it leaves out or mends."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from hf_slu.corpora.utterance import Utterance

# As a channel: the side of a call that is active during the recording's utterances.
ACTIVE_CHANNEL = -1

NO_AUDIO = "audio file not found"
NO_WORDS = "no words"
OPERATOR = "operator's turn"


@dataclass(frozen=True, slots=True)
class Note:
    """`reason` is one of few phrases, so that notes can be counted. `origin` names the file and row."""

    action: ClassVar[str]
    reason: str
    origin: str


class Skipped(Note):
    """A segment or a file that is left out."""

    action = "skipped"


class Repaired(Note):
    """Damage that was mended."""

    action = "repaired"


Item = Utterance | Note


class Part(NamedTuple):
    """Some of a split, usually the content of one file."""

    split: str
    items: Iterable[Item]
