"""The frames on which a concept was written, from its opener to its closer."""

from typing import NamedTuple

from hf_slu.confidence.evidence import Evidence
from hf_slu.text.tagged import CLOSER, Concept, opener


class Span(NamedTuple):
    """A concept's words, and the gaps between them and the words around."""

    before: slice
    words: slice
    after: slice

    @classmethod
    def of(cls, evidence: Evidence, concept: Concept) -> "Span":
        words = evidence.best.words
        start = words[concept.start].start
        stop = words[concept.stop - 1].stop
        earliest = words[concept.start - 1].stop if concept.start else 0
        latest = words[concept.stop].start if concept.stop < len(words) else len(evidence.scores)
        # Each gap takes a frame of the words, so that none is empty.
        return cls(
            slice(min(earliest, start), start + 1), slice(start, stop), slice(stop - 1, max(latest, stop))
        )


def concept_frames(evidence: Evidence, concept: Concept) -> slice:
    """A network that writes no markers has only the concept's words to show."""
    span = Span.of(evidence, concept)
    ids = evidence.tokenizer.get_vocab()
    if opener(concept.label) not in ids:
        return span.words
    opened = evidence.scores[span.before, ids[opener(concept.label)]].argmax()
    closed = evidence.scores[span.after, ids[CLOSER]].argmax()
    return slice(span.before.start + int(opened), span.after.start + int(closed) + 1)
