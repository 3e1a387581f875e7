"""A reference and its hypothesis, and the same preparation of both before they are compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hf_slu.scoring.alignment import align
from hf_slu.scoring.fillers import has_values, with_values_read_aloud, without_null
from hf_slu.text.normalization import normalize, normalize_word
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform


class Pair(NamedTuple):
    """The scores are the hypothesis's confidences, one a concept and one a word, where it gives them all."""

    reference: TaggedText
    hypothesis: TaggedText
    concept_scores: Sequence[float] | None = None
    word_scores: Sequence[float] | None = None


@dataclass(frozen=True)
class Preparation:
    """`trained_with` is the model's transform, which only the reference needs. `labels` is for both."""

    normalize: bool = True
    trained_with: LabelTransform | None = None
    labels: LabelTransform | None = None

    def __call__(self, pair: Pair, language: str | None) -> Pair:
        reference, written, concept_scores, word_scores = pair
        if written.concepts and has_values(reference):
            written = written.revalue(
                [written.words_of(c) if c.value is None else c.value for c in written.concepts]
            )
        hypothesis = self._prepare(written, language)
        if concept_scores and len(hypothesis.concepts) != len(written.concepts):
            numbered = written.revalue(map(str, range(len(written.concepts))))
            concept_scores = [
                concept_scores[int(c.value or 0)] for c in self._prepare(numbered, language).concepts
            ]
        if word_scores and hypothesis.words != written.words:
            word_scores = _carry_scores(word_scores, written.words, hypothesis.words, language)
        reference = self.reference(reference, language)
        if self.normalize and hypothesis.concepts:
            reference, hypothesis = with_values_read_aloud(reference, hypothesis, language)
        return Pair(reference, hypothesis, concept_scores, word_scores)

    def reference(self, text: TaggedText, language: str | None) -> TaggedText:
        return self._prepare(text, language, self.trained_with)

    def _prepare(
        self, text: TaggedText, language: str | None, transform: LabelTransform | None = None
    ) -> TaggedText:
        text = without_null(normalize(text, language) if self.normalize else text)
        text = transform(text) if transform else text
        return self.labels(text) if self.labels else text


def _carry_scores(
    scores: Sequence[float], written: Sequence[str], spoken: Sequence[str], language: str | None
) -> list[float]:
    """Give each normalised word the score of the written word that it comes from."""
    parts = [
        (part, score)
        for word, score in zip(written, scores, strict=True)
        for part in normalize_word(word, language)
    ]
    carried, score = [], scores[0]
    # Some words, such as "10 000", do not read one at a time as they do together.
    for step in align(tuple(part for part, _ in parts), spoken).steps():
        score = score if step.reference is None else parts[step.reference][1]
        if step.hypothesis is not None:
            carried.append(score)
    return carried
