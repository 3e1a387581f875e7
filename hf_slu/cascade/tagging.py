"""A tagger's results, in the shape that the end-to-end model gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_slu.cascade.transcript import Word
from hf_slu.tagger.sentences import without_marks
from hf_slu.tagger.tagger import Tagging
from hf_slu.text.tagged import TaggedText
from hf_slu.text.values import ValueTable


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
            inside, phrase = words[concept.start : concept.stop], spoken.words_of(said)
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
        if len(sides) == 1:
            return sides[0]
        turns = sorted(
            (turn for side in sides for turn in side._turns()), key=lambda t: t.words[0].start or 0
        )
        return cls(
            TaggedText.parse(" ".join(str(turn.text) for turn in turns)),
            [word for turn in turns for word in turn.words],
            [concept for turn in turns for concept in turn.concepts],
        )

    def _turns(self) -> list["Tagged"]:
        """Cut before each word outside concepts, and around each outer concept."""
        turns, tokens, depth, words, concepts = [], [], 0, 0, 0
        for token in self.text.tokens():
            tokens.append(token)
            depth += -1 if token.startswith("</") else token.startswith("<")
            if not depth:
                text, tokens = TaggedText.parse(" ".join(tokens)), []
                word_stop, concept_stop = words + len(text.words), concepts + len(text.concepts)
                turns.append(Tagged(text, self.words[words:word_stop], self.concepts[concepts:concept_stop]))
                words, concepts = word_stop, concept_stop
        return turns


def doubted(score: float, words: Sequence[Word]) -> float:
    """A text model cannot be surer than the recogniser is of the words."""
    return round(score * min((word.score for word in words if word.score is not None), default=1), 4)
