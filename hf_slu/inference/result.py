"""What the pipeline says of one input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_slu.confidence.assessment import Assessment
from hf_slu.confidence.evidence import value_of
from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.inference.parts import Parts
from hf_slu.text.tagged import STAR
from hf_slu.text.turns import Conversation
from hf_slu.text.values import ValueTable


class Understood(NamedTuple):
    """One side of a recording. `channel` is `None` if it is the only one."""

    channel: int | None
    hypothesis: Hypothesis
    assessment: Assessment

    @classmethod
    def uncalibrated(cls, channel: int | None, hypothesis: Hypothesis) -> "Understood":
        return cls(channel, hypothesis, Assessment.uncalibrated(hypothesis))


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
        hypotheses = [side.hypothesis for side in self.sides]
        starts = [[word.start for word in each.words] for each in hypotheses]
        conversation = Conversation.of([each.text for each in hypotheses], starts)
        words = conversation.words([self._words(side) for side in self.sides])
        concepts = conversation.concepts([self._concepts(side, parts.values) for side in self.sides])
        text = conversation.text
        whole = Assessment.joined([side.assessment for side in self.sides])
        has_intent = words and not whole.is_off_topic
        return {
            "text": str(text),
            "transcript": text.transcript if self.has_transcript else None,
            "intent": parts.intents.classify(text) if parts.intents and has_intent else None,
            "score": None if whole.score is None else round(whole.score, 4),
            "accepted": whole.accepted,
            "concepts": [
                each | {"parent": concept.parent}
                for each, concept in zip(concepts, text.concepts, strict=True)
            ],
            "words": [word for word in words if word["text"] != STAR],
        }

    def _words(self, side: Understood) -> list[dict[str, Any]]:
        scored = zip(side.hypothesis.words, side.assessment.words, strict=True)
        return [self._span([word], score, side.channel) for word, score in scored]

    def _concepts(self, side: Understood, values: ValueTable) -> list[dict[str, Any]]:
        channel, hypothesis, assessment = side
        concepts = []
        for concept, score in zip(hypothesis.text.concepts, assessment.concepts, strict=True):
            span = self._span(hypothesis.words[concept.start : concept.stop], score, channel)
            value = value_of(concept, hypothesis, values)
            concepts.append({"label": concept.label, "text": span["text"], "value": value, **span})
        return concepts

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
