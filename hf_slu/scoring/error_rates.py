"""The error rates that count edits, for one pair of texts: WER, CER, CVER, u-CVER and characters."""

from rapidfuzz.distance import Levenshtein

from hf_slu.scoring.alignment import align
from hf_slu.scoring.counts import ErrorCounts
from hf_slu.text.tagged import Concept, TaggedText

__all__ = [
    "ErrorCounts",
    "character_errors",
    "concept_errors",
    "concept_value_errors",
    "concept_word_errors",
    "word_errors",
]

NULL_LABEL = "null"  # MEDIA's label for words that carry no concept.

Filler = tuple[str, str]  # A label, with its words or its value.


def word_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """WER."""
    return ErrorCounts.of(align(reference.words, hypothesis.words))


def concept_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """CER, the concept error rate: labels in opening order."""
    return ErrorCounts.of(align(labels(reference), labels(hypothesis)))


def concept_word_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """u-CVER: a concept is right when its label and its words are."""
    return ErrorCounts.of(align(labelled_words(reference), labelled_words(hypothesis)))


def concept_value_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """CVER: as u-CVER, but on values where the reference gives them."""
    return ErrorCounts.of(align(*labelled_values(reference, hypothesis)))


def character_errors(reference: TaggedText, hypothesis: TaggedText) -> ErrorCounts:
    """The fewest character edits between the transcripts, spaces included."""
    edits = [edit.tag for edit in Levenshtein.editops(reference.transcript, hypothesis.transcript)]
    substitutions, deletions, insertions = map(edits.count, ("replace", "delete", "insert"))
    correct = len(reference.transcript) - substitutions - deletions
    return ErrorCounts(correct, substitutions, deletions, insertions)


def labels(text: TaggedText) -> list[str]:
    return [concept.label for concept in _scored(text)]


def labelled_words(text: TaggedText) -> list[Filler]:
    return [(concept.label, text.words_of(concept)) for concept in _scored(text)]


def labelled_values(reference: TaggedText, hypothesis: TaggedText) -> tuple[list[Filler], list[Filler]]:
    """Give both sides as CVER compares them: by value where the reference has one, else by words."""
    valued = {concept.label for concept in reference.concepts if concept.value is not None}
    heard = labelled_words(hypothesis)
    found = [
        (label, concept.value if concept.value is not None and label in valued else words)
        for concept, (label, words) in zip(_scored(hypothesis), heard, strict=True)
    ]
    found_for_words = dict(zip(heard, found, strict=True))
    expected = [
        found_for_words.get(said, said) if concept.value is None else (concept.label, concept.value)
        for concept, said in zip(_scored(reference), labelled_words(reference), strict=True)
    ]
    return expected, found


def _scored(text: TaggedText) -> list[Concept]:
    return [concept for concept in text.concepts if concept.label != NULL_LABEL]
