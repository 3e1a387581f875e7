"""The edits behind WER, CER and u-CVER, by which training and tuning choose."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hf_slu.scoring.alignment import Tokens, align_all
from hf_slu.scoring.counts import ErrorCounts
from hf_slu.scoring.fillers import labelled_words, labels, without_null
from hf_slu.text.tagged import TaggedText


class Edits(NamedTuple):
    words: ErrorCounts
    labels: ErrorCounts
    labelled_words: ErrorCounts

    @classmethod
    def between(cls, references: Sequence[TaggedText], hypotheses: Sequence[TaggedText]) -> "Edits":
        sides = [list(map(without_null, side)) for side in (references, hypotheses)]

        def counts(tokens: Callable[[TaggedText], Tokens]) -> ErrorCounts:
            expected, found = (list(map(tokens, side)) for side in sides)
            return ErrorCounts.of("".join(align_all(expected, found)))

        return cls(counts(lambda text: text.words), counts(labels), counts(labelled_words))

    @property
    def total(self) -> int:
        """Words count too: a small validation set has too few concepts to choose on alone."""
        return sum(each.errors for each in self)
