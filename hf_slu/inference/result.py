"""What the pipeline says of one input."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.inference.parts import Parts
from hf_slu.text.tagged import STAR, Concept, TaggedText


class _Turn(NamedTuple):
    """Words of one side that stay together in the text: a word outside concepts, or a whole outer concept."""

    frame: int
    channel: int | None
    hypothesis: Hypothesis
    words: range
    concepts: range


@dataclass(frozen=True)
class Result:
    """Each side's hypotheses, best first, and the clock that turns their frames into seconds."""

    sides: Sequence[tuple[int | None, Sequence[Hypothesis]]]
    frame_seconds: float
    offset: float
    duration: float
    has_transcript: bool

    def to_dict(self, parts: Parts) -> dict[str, Any]:
        """Give the sides' words in the order in which they were said, without breaking up a concept."""
        best = [(channel, hypotheses[0]) for channel, hypotheses in self.sides]
        turns = sorted((turn for side in best for turn in _turns(*side)), key=lambda turn: turn.frame)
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
                said = " ".join(word.text for word in hypothesis.words[start:stop] if not word.is_filler)
                concepts.append(
                    {
                        "label": label,
                        "text": span["text"],
                        "value": parts.values.value_of(label, said),
                        **span,
                        "parent": parent,
                    }
                )
            words += [self._span([hypothesis.words[index]], channel) for index in word_range]
        text = TaggedText(tuple(word["text"] for word in words), tuple(spans))
        score = min((part["score"] for part in concepts or words), default=None)
        on_topic = max((side.on_topic for _, side in best if side.on_topic is not None), default=None)
        accepted = None if on_topic is None else on_topic >= 0.5
        if score is not None and on_topic is not None:
            score = round(score * on_topic, 4)
        return {
            "text": str(text),
            "transcript": text.transcript if self.has_transcript else None,
            "intent": parts.intents.classify(text)
            if parts.intents and words and accepted is not False
            else None,
            "score": score,
            "accepted": accepted,
            "concepts": concepts,
            "words": [word for word in words if word["text"] != STAR],
        }

    def alternatives(self) -> list[dict[str, Any]]:
        return [
            {"text": str(hypothesis.text), "posterior": round(hypothesis.posterior, 6)}
            | ({} if channel is None else {"channel": channel})
            for channel, hypotheses in self.sides
            for hypothesis in hypotheses
        ]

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
