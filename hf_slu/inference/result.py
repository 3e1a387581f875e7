"""What the pipeline says of one input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.text.tagged import STAR, Concept, TaggedText
from hf_slu.text.values import ValueTable


class _Turn(NamedTuple):
    """Words of one side that stay together in the text: a word outside concepts, or a whole outer concept."""

    frame: int
    channel: int | None
    hypothesis: Hypothesis
    words: range
    concepts: range


@dataclass(frozen=True)
class Result:
    """The hypothesis for each side of a recording, and the clock that turns its frames into seconds."""

    sides: Sequence[tuple[int | None, Hypothesis]]
    frame_seconds: float
    offset: float
    duration: float
    has_transcript: bool

    def to_dict(self, values: ValueTable) -> dict[str, Any]:
        """Give the sides' words in the order in which they were said, without breaking up a concept."""
        turns = sorted((turn for side in self.sides for turn in _turns(*side)), key=lambda turn: turn.frame)
        words: list[dict[str, Any]] = []
        concepts: list[dict[str, Any]] = []
        spans = []
        for _, channel, hypothesis, word_range, concept_range in turns:
            word_shift, concept_shift = len(words) - word_range.start, len(concepts) - concept_range.start
            for index in concept_range:
                label, start, stop, parent, _ = hypothesis.text.concepts[index]
                parent = None if parent is None else parent + concept_shift
                spans.append(Concept(label, start + word_shift, stop + word_shift, parent))
                span = self._span(hypothesis.words[start:stop], channel)
                concepts.append(
                    {
                        "label": label,
                        "text": span["text"],
                        "value": values.value_of(label, span["text"]),
                        **span,
                        "parent": parent,
                    }
                )
            words += [self._span([hypothesis.words[index]], channel) for index in word_range]
        text = TaggedText(tuple(word["text"] for word in words), tuple(spans))
        return {
            "text": str(text),
            "transcript": text.transcript if self.has_transcript else None,
            "intent": None,
            "score": min((part["score"] for part in concepts or words), default=None),
            "accepted": None,
            "concepts": concepts,
            "words": [word for word in words if word["text"] != STAR],
        }

    def _span(self, words: Sequence[Emission], channel: int | None) -> dict[str, Any]:
        span = {
            "text": " ".join(word.text for word in words),
            "start": self._seconds(words[0].start),
            "end": self._seconds(words[-1].stop),
            "score": round(min(word.probability for word in words), 4),
        }
        return span if channel is None else span | {"channel": channel}

    def _seconds(self, frame: int) -> float:
        return min(round(self.offset + frame * self.frame_seconds, 3), self.offset + self.duration)


def _turns(channel: int | None, hypothesis: Hypothesis) -> Iterator[_Turn]:
    concepts = hypothesis.text.concepts
    word = concept = 0
    while word < len(hypothesis.words):
        first_concept, stop = concept, word + 1
        while concept < len(concepts) and concepts[concept].start < stop:
            stop = max(stop, concepts[concept].stop)
            concept += 1
        yield _Turn(
            hypothesis.words[word].start,
            channel,
            hypothesis,
            range(word, stop),
            range(first_concept, concept),
        )
        word = stop
