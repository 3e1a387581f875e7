"""A tagger's results, in the shape that the end-to-end model gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_slu.cascade.transcript import Word
from hf_slu.tagger.tagger import Tagging
from hf_slu.text.tagged import TaggedText
from hf_slu.text.turns import Conversation
from hf_slu.text.values import ValueTable, without_marks


class TaggedSide(NamedTuple):
    """One speaker's words as the recogniser or the user gave them, and their tags."""

    given: Sequence[Word]
    tagging: Tagging


@dataclass(frozen=True, slots=True)
class Tagged:
    """`words` and `concepts` run parallel to those of `text`."""

    text: TaggedText
    words: Sequence[Word]
    concepts: Sequence[dict[str, Any]]

    @classmethod
    def of(cls, side: TaggedSide, values: ValueTable) -> "Tagged":
        text, spoken, sources, scores, _ = side.tagging
        words = side.given
        if len(text.words) != len(words):
            words = [words[at]._replace(text=part) for part, at in zip(text.words, sources, strict=True)]
        concepts = []
        for concept, said, score in zip(text.concepts, spoken.concepts, scores, strict=True):
            inside = words[concept.start : concept.stop]
            phrase = spoken.words_of(said)
            span = Word(
                text.words_of(concept),
                inside[0].start,
                inside[-1].end,
                doubted(score, inside),
                inside[0].channel,
            )
            value = values.value_of(concept.label, phrase)
            if value == phrase and phrase not in values.values.get(concept.label, ()):
                value = without_marks(span.text)
            concepts.append({"label": concept.label, "text": span.text, "value": value, **span.to_dict()})
        return cls(text, words, concepts)

    @classmethod
    def in_turns(cls, sides: Sequence["Tagged"]) -> "Tagged":
        """Put the sides' words in the order in which they were said, without breaking up a concept."""
        starts = [[word.start or 0 for word in side.words] for side in sides]
        conversation = Conversation.of([side.text for side in sides], starts)
        words = conversation.words([side.words for side in sides])
        return cls(conversation.text, words, conversation.concepts([side.concepts for side in sides]))


def doubted(score: float, words: Sequence[Word]) -> float:
    """A text model cannot be surer than the recogniser is of the words."""
    return round(score * min((word.score for word in words if word.score is not None), default=1), 4)
