"""What the pipeline says of one input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_slu.confidence.assessment import Assessment
from hf_slu.confidence.evidence import value_of
from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.inference.parts import Parts
from hf_slu.text.tagged import STAR, Concept, TaggedText


class Understood(NamedTuple):
    """One side of a recording. `channel` is `None` if it is the only one."""

    channel: int | None
    hypothesis: Hypothesis
    assessment: Assessment

    @classmethod
    def uncalibrated(cls, channel: int | None, hypothesis: Hypothesis) -> "Understood":
        return cls(channel, hypothesis, Assessment.uncalibrated(hypothesis))


class _Turn(NamedTuple):
    """Words of one side that stay together in the text: a word outside concepts, or a whole outer concept."""

    frame: int
    side: Understood
    words: range
    concepts: range


@dataclass(frozen=True)
class Result:
    """Each side's hypothesis, and the clock that turns their frames into seconds."""

    sides: Sequence[Understood]
    frame_seconds: float
    offset: float
    duration: float
    has_transcript: bool

    def to_dict(self, parts: Parts) -> dict[str, Any]:
        """Give the sides' words in the order in which they were said, without breaking up a concept."""
        turns = sorted((turn for side in self.sides for turn in _turns(side)), key=lambda turn: turn.frame)
        words: list[dict[str, Any]] = []
        concepts: list[dict[str, Any]] = []
        spans = []
        for _, (channel, hypothesis, scores), word_range, concept_range in turns:
            word_shift, concept_shift = len(words) - word_range.start, len(concepts) - concept_range.start
            for index in concept_range:
                label, start, stop, parent, _ = concept = hypothesis.text.concepts[index]
                parent = None if parent is None else parent + concept_shift
                spans.append(Concept(label, start + word_shift, stop + word_shift, parent))
                span = self._span(hypothesis.words[start:stop], scores.concepts[index], channel)
                value = value_of(concept, hypothesis, parts.values)
                concepts.append(
                    {"label": label, "text": span["text"], "value": value, **span, "parent": parent}
                )
            words += [self._span([hypothesis.words[i]], scores.words[i], channel) for i in word_range]
        text = TaggedText(tuple(word["text"] for word in words), tuple(spans))
        whole = Assessment.joined([side.assessment for side in self.sides])
        has_intent = words and not whole.is_off_topic
        return {
            "text": str(text),
            "transcript": text.transcript if self.has_transcript else None,
            "intent": parts.intents.classify(text) if parts.intents and has_intent else None,
            "score": None if whole.score is None else round(whole.score, 4),
            "accepted": whole.accepted,
            "concepts": concepts,
            "words": [word for word in words if word["text"] != STAR],
        }

    def _span(self, words: Sequence[Emission], score: float, channel: int | None) -> dict[str, Any]:
        span = {
            "text": " ".join(word.text for word in words),
            "start": self._seconds(words[0].start),
            "end": self._seconds(words[-1].stop),
            "score": round(score, 4),
        }
        return span if channel is None else span | {"channel": channel}

    def _seconds(self, frame: int) -> float:
        return min(round(self.offset + frame * self.frame_seconds, 3), self.offset + self.duration)


def _turns(side: Understood) -> Iterator[_Turn]:
    hypothesis, concepts = side.hypothesis, side.hypothesis.text.concepts
    word = concept = 0
    while word < len(hypothesis.words):
        first_concept, stop = concept, word + 1
        while concept < len(concepts) and concepts[concept].start < stop:
            stop = max(stop, concepts[concept].stop)
            concept += 1
        yield _Turn(hypothesis.words[word].start, side, range(word, stop), range(first_concept, concept))
        word = stop
