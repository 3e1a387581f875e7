"""What the concept metrics compare of a text: its labels, alone or with their words or values."""

import re

from hf_slu.text.normalization import normalize_value, normalize_word
from hf_slu.text.tagged import TaggedText

NULL_LABEL = "null"

Filler = tuple[str, str]  # A label, with its words or its value.

_DIGIT = re.compile(r"\d")


def without_null(text: TaggedText) -> TaggedText:
    """Remove the tags that MEDIA puts on words that carry no concept."""
    for concept in text.concepts:
        if concept.label == NULL_LABEL:
            return text.relabel(None if label == NULL_LABEL else label for label in labels(text))
    return text


def labels(text: TaggedText) -> list[str]:
    return [concept.label for concept in text.concepts]


def labelled_words(text: TaggedText) -> list[Filler]:
    words = text.words
    return [(label, " ".join(words[start:stop])) for label, start, stop, _, _ in text.concepts]


def has_values(text: TaggedText) -> bool:
    return any(concept.value is not None for concept in text.concepts)


def valued(text: TaggedText) -> list[Filler]:
    """Give each concept's value in the form that compares. It defaults to the concept's words."""
    return [
        (c.label, normalize_value(text.words_of(c) if c.value is None else c.value)) for c in text.concepts
    ]


def labelled_values(reference: TaggedText, hypothesis: TaggedText) -> tuple[list[Filler], list[Filler]]:
    """Give both sides as CVER compares them: by value where the reference has one, else by words."""
    said = labelled_words(reference)
    heard = labelled_words(hypothesis)
    by_value = {concept.label for concept in reference.concepts if concept.value is not None}
    if not by_value:
        return said, heard
    found = [
        value if value[0] in by_value else words
        for value, words in zip(valued(hypothesis), heard, strict=True)
    ]
    # A label may have a value here and none there. The same words then take the meaning found for them.
    meaning = dict(zip(heard, found, strict=True))
    expected = [
        meaning.get(words, words) if concept.value is None else value
        for concept, value, words in zip(reference.concepts, valued(reference), said, strict=True)
    ]
    return expected, found


def with_values_read_aloud(
    reference: TaggedText, hypothesis: TaggedText, language: str | None
) -> tuple[TaggedText, TaggedText]:
    """Let a value in digits match a concept that has no value, if read aloud it gives that concept's words.

    `6 pm` is then right for "six pm", though the model wrote "six p m". Both get those words as their value.
    """
    aloud = [
        (c.label, "".join(normalize_word(c.value, language))) if c.value and _DIGIT.search(c.value) else None
        for c in hypothesis.concepts
    ]
    if not any(aloud):
        return reference, hypothesis
    readings, heard = set(aloud), set(labelled_words(hypothesis))
    expected = [concept.value for concept in reference.concepts]
    matched: dict[Filler | None, str] = {}
    for index, (label, words) in enumerate(labelled_words(reference)):
        reading = label, words.replace(" ", "")
        if expected[index] is None and reading in readings and (label, words) not in heard:
            expected[index] = matched.setdefault(reading, words)
    if not matched:
        return reference, hypothesis
    found = (matched.get(reading, c.value) for reading, c in zip(aloud, hypothesis.concepts, strict=True))
    return reference.revalue(expected), hypothesis.revalue(found)


def speechbrain_fillers(text: TaggedText) -> list[Filler]:
    """SpeechBrain ends a concept where the next opens."""
    next_starts = [*(concept.start for concept in text.concepts), len(text.words)][1:]
    return [
        (concept.label, " ".join(text.words[concept.start : min(concept.stop, next_start)]))
        for concept, next_start in zip(text.concepts, next_starts, strict=True)
    ]
