"""The error rates that count edits, for one pair of texts: WER, CER and u-CVER."""

from hf_slu.scoring.alignment import align
from hf_slu.scoring.counts import ErrorCounts
from hf_slu.scoring.fillers import labelled_words, labels, without_null
from hf_slu.text.tagged import TaggedText


def word_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """WER."""
    return ErrorCounts.of(align(reference.words, hypothesis.words))


def concept_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """CER, the concept error rate: labels in opening order."""
    return ErrorCounts.of(align(labels(without_null(reference)), labels(without_null(hypothesis))))


def concept_word_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """u-CVER: a concept is right when its label and its words are."""
    expected, found = labelled_words(without_null(reference)), labelled_words(without_null(hypothesis))
    return ErrorCounts.of(align(expected, found))
