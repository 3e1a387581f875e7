"""The tagger: one labeller for each level of nesting, each reading the labels of those before it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hf_slu.tagger.labellers import Example, Labeller
from hf_slu.tagger.levels import LEVELS, OUTSIDE, Scheme, from_levels, to_levels
from hf_slu.tagger.sentences import Reading, Sentence
from hf_slu.text.tagged import TaggedText

Annotated = tuple[Sentence, TaggedText]
"""A sentence, and its concepts over its tokens."""

FitLabeller = Callable[[Sequence[Example], Sequence[Example]], Labeller]
"""Takes a level's training and validation examples."""


class Tagging(NamedTuple):
    """`written` has the concepts over the input's words, and `spoken` over their normalised tokens.

    `sources` has the input word that each of `written` comes from, and `scores` one for each concept.
    """

    written: TaggedText
    spoken: TaggedText
    sources: Sequence[int]
    scores: Sequence[float]
    score: float | None


@dataclass(frozen=True)
class Tagger:
    levels: Mapping[str, Labeller]

    @classmethod
    def fit(
        cls, train: Sequence[Annotated], validation: Sequence[Annotated], scheme: Scheme, fit: FitLabeller
    ) -> "Tagger":
        """A level that the training text leaves empty gets no labeller, so flat text needs only one."""
        splits = [
            [(each, to_levels(text, scheme)) for each, text in rows if each.tokens]
            for rows in (train, validation)
        ]
        levels: dict[str, Labeller] = {}
        for level in LEVELS[scheme]:
            if any(label != OUTSIDE for _, labels in splits[0] for label in labels[level]):
                levels[level] = fit(*([_example(*row, level, [*levels]) for row in rows] for rows in splits))
        return cls(levels)

    def tag(self, readings: Sequence[Reading]) -> list[Tagging]:
        sentences = [reading.sentence for reading in readings]
        sureness: list[Sequence[float]] = [[1.0] * len(sentence.tokens) for sentence in sentences]
        for level, labeller in self.levels.items():
            for index, (labels, probabilities) in enumerate(labeller.label(sentences)):
                sentences[index] = sentences[index].with_column(level, labels)
                sureness[index] = [*map(min, sureness[index], probabilities)]
        return [
            _tagging(reading, [sentence.columns[level] for level in self.levels], sure)
            for reading, sentence, sure in zip(readings, sentences, sureness, strict=True)
        ]


def _example(
    sentence: Sentence, labels: Mapping[str, Sequence[str]], level: str, earlier: list[str]
) -> Example:
    heard = sentence.as_heard()
    for name in earlier:
        sentence = sentence.with_column(name, labels[name])
        heard = heard.with_column(name, labels[name])
    return Example(sentence, labels[level], heard)


def _tagging(reading: Reading, levels: Sequence[Sequence[str]], sureness: Sequence[float]) -> Tagging:
    concepts = from_levels(levels)
    spoken = TaggedText(tuple(token.form for token in reading.sentence.tokens), tuple(concepts))
    written, sources = reading.over_words(concepts)
    # It is the token after a concept that says where the concept ends.
    scores = [min(sureness[concept.start : concept.stop + 1]) for concept in concepts]
    return Tagging(written, spoken, sources, scores, min(sureness, default=None))
