"""The one way to call a hypothesis right or wrong. It is that of `score`'s WER, CVER and NCE."""

from collections.abc import Sequence
from typing import NamedTuple

from hf_slu.scoring.alignment import align
from hf_slu.scoring.fillers import NULL_LABEL, labelled_values, with_values_read_aloud, without_null
from hf_slu.text.tagged import TaggedText


class Verdicts(NamedTuple):
    """One for each word and concept of a hypothesis; then, whether it has just the reference's."""

    words: list[bool]
    concepts: list[bool]
    same_words: bool
    same_concepts: bool


def right_words(reference: Sequence[str], hypothesis: Sequence[str]) -> list[bool]:
    return align(tuple(reference), tuple(hypothesis)).correct_in_hypothesis()


def judge(reference: TaggedText, hypothesis: TaggedText, language: str | None = None) -> Verdicts:
    """Both texts are normalised. A `null` concept, which no metric counts, is as right as its words."""
    words = right_words(reference.words, hypothesis.words)
    reference, hypothesis = with_values_read_aloud(reference, hypothesis, language)
    expected, found = labelled_values(without_null(reference), without_null(hypothesis))
    counted = iter(align(expected, found).correct_in_hypothesis())
    concepts = [
        all(words[concept.start : concept.stop]) if concept.label == NULL_LABEL else next(counted)
        for concept in hypothesis.concepts
    ]
    return Verdicts(words, concepts, reference.words == hypothesis.words, expected == found)
