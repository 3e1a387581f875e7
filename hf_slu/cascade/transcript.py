"""The words that a text model reads, and what their recogniser said of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hf_slu.text.tagged import TaggedText


class Word(NamedTuple):
    """Typed words have no times and no score, and neither do those of some recognisers."""

    text: str
    start: float | None = None
    end: float | None = None
    score: float | None = None
    channel: int | None = None

    def to_dict(self) -> dict[str, Any]:
        fields = {"text": self.text, "start": self.start, "end": self.end, "score": self.score}
        return fields if self.channel is None else fields | {"channel": self.channel}


@dataclass(frozen=True, slots=True)
class Transcript:
    """The words of all sides of a call, in the order in which they were said. Typed text has `syntax`."""

    details: Sequence[Word]
    syntax: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(word.text for word in self.details)

    def sides(self) -> list[list[Word]]:
        sides: dict[int | None, list[Word]] = {}
        for word in self.details:
            sides.setdefault(word.channel, []).append(word)
        return list(sides.values())

    def result(self, text: TaggedText, intent: str | None, score: float | None) -> dict[str, Any]:
        """Give the fields of an end-to-end model's result, with no concept."""
        return {
            "text": str(text),
            "transcript": " ".join(self.words),
            "intent": intent,
            "score": score,
            "accepted": None,
            "concepts": [],
            "words": [word.to_dict() for word in self.details],
        }
