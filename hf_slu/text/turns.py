"""The sides of a call as one text, in the order of speaking."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from hf_slu.text.tagged import Concept, TaggedText

Detail = TypeVar("Detail")


class _Turn(NamedTuple):
    """Words of one side that stay together: a word outside concepts, or a whole outer concept."""

    side: int
    words: range
    concepts: range


@dataclass(frozen=True)
class Conversation:
    """`words` and `concepts` put whatever is known of each side's in the order of `text`."""

    text: TaggedText
    _turns: Sequence[_Turn]

    @classmethod
    def of(cls, sides: Sequence[TaggedText], starts: Sequence[Sequence[float]]) -> "Conversation":
        """`starts` has the time of each word of each side."""
        if len(sides) == 1:
            return cls(sides[0], [_Turn(0, range(len(sides[0].words)), range(len(sides[0].concepts)))])
        turns = [turn for side, text in enumerate(sides) for turn in _turns_of(text, side)]
        turns.sort(key=lambda turn: starts[turn.side][turn.words.start])
        words: list[str] = []
        concepts: list[Concept] = []
        for side, own_words, own_concepts in turns:
            shift = len(words) - own_words.start
            for concept in (sides[side].concepts[index] for index in own_concepts):
                concepts.append(concept._replace(start=concept.start + shift, stop=concept.stop + shift))
            words += (sides[side].words[index] for index in own_words)
        return cls(TaggedText.nested(words, concepts), turns)

    def words(self, details: Sequence[Sequence[Detail]]) -> list[Detail]:
        return [details[turn.side][index] for turn in self._turns for index in turn.words]

    def concepts(self, details: Sequence[Sequence[Detail]]) -> list[Detail]:
        return [details[turn.side][index] for turn in self._turns for index in turn.concepts]


def _turns_of(text: TaggedText, side: int) -> Iterator[_Turn]:
    word = concept = 0
    while word < len(text.words):
        first_concept, stop = concept, word + 1
        while concept < len(text.concepts) and text.concepts[concept].start < stop:
            stop = max(stop, text.concepts[concept].stop)
            concept += 1
        yield _Turn(side, range(word, stop), range(first_concept, concept))
        word = stop
