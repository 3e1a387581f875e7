"""A second look at a value of a closed list, against the entries that are spelled most like what was heard.

The beam search drops an entry at its first unlikely letter. This finds the near ones wherever they differ.
"""

from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from hf_slu.confidence.decision.decoders import Frames
from hf_slu.confidence.evidence import Evidence
from hf_slu.decoding.closed_lists import ClosedList
from hf_slu.text.tagged import Concept

_NEAR_WHAT_WAS_HEARD, _NEAR_THE_VALUE = 60, 15
_FARTHEST = 250

_without_spaces: WeakKeyDictionary[ClosedList, list[str]] = WeakKeyDictionary()


class Standing(NamedTuple):
    """How far a value's lenient score is above that of its neighbours together, and of the own reading."""

    lead: float
    fit: float


def listed_concepts(evidence: Evidence) -> list[Concept]:
    return [concept for concept in evidence.text.concepts if concept.label in _lists(evidence)]


def standing(evidence: Evidence, concept: Concept) -> Standing:
    frames = Frames(evidence.scores[_room(evidence, concept)], evidence.tokenizer, markers=False)
    words = evidence.best.words[concept.start : concept.stop]
    letters = "".join(word.text for word in words if not word.is_filler)
    rivals = [
        frames.lenient_score(entry.replace(" ", ""))
        for entry in _neighbours(_lists(evidence)[concept.label], frames.own_reading, letters)
        if evidence.values.value_of(concept.label, entry) != concept.value
    ]
    score = frames.lenient_score(letters)
    return Standing(score - np.logaddexp.reduce(rivals), score - frames.lenient_score(frames.own_reading))


def _lists(evidence: Evidence) -> Mapping[str, ClosedList]:
    return getattr(evidence.decoder, "closed_lists", {})


def _neighbours(closed: ClosedList, heard: str, value: str) -> list[str]:
    if len(closed.entries) <= _NEAR_WHAT_WAS_HEARD:
        return closed.entries
    if closed not in _without_spaces:
        _without_spaces[closed] = [entry.replace(" ", "") for entry in closed.entries]
    distances = cdist(
        [heard, value], _without_spaces[closed], scorer=Indel.distance, score_cutoff=_FARTHEST, dtype=np.uint8
    )
    nearest = (
        np.argsort(row, kind="stable")[:count]
        for row, count in zip(distances, (_NEAR_WHAT_WAS_HEARD, _NEAR_THE_VALUE), strict=True)
    )
    return [closed.entries[index] for index in np.union1d(*nearest)]


def _room(evidence: Evidence, concept: Concept) -> slice:
    """Give the frames between the expected words around it: a stray word may be a part of the true value."""
    decoder, words = evidence.decoder, evidence.best.words
    others = (other for other in evidence.text.concepts if other != concept)
    tagged = {index for other in others for index in range(other.start, other.stop)}
    expected = [
        index
        for index, word in enumerate(words)
        if index in tagged or (not word.is_filler and decoder and decoder.knows(word.text))
    ]
    return slice(
        max((words[index].stop for index in expected if index < concept.start), default=0),
        min((words[index].start for index in expected if index >= concept.stop), default=None),
    )
