"""Every count that a list of pairs allows, kept for each utterance."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from hf_slu.scoring.alignment import SPEECHBRAIN, Alignment, align_all
from hf_slu.scoring.counts import AccuracyCounts, CostCounts, Tally
from hf_slu.scoring.eter import entity_errors
from hf_slu.scoring.f1 import SLUE_LABELS, matches, slue_combined
from hf_slu.scoring.fillers import (
    Filler,
    has_values,
    labelled_values,
    labelled_words,
    labels,
    speechbrain_fillers,
    valued,
)
from hf_slu.scoring.nce import ConfidenceCounts, confidence_row
from hf_slu.scoring.pairs import Pair
from hf_slu.scoring.ser import slot_errors
from hf_slu.scoring.slots import Placement, place
from hf_slu.scoring.slu_f1 import slu_f1_tallies
from hf_slu.scoring.transcripts import character_tally
from hf_slu.text.tagged import TaggedText

Variant = Literal["sclite", "speechbrain"]
# Each utterance's fillers in the reference, and in the hypothesis.
Fillers = tuple[list[list[Filler]], list[list[Filler]]]


@dataclass(frozen=True)
class Measures:
    """One system's counts. `definitions` holds those that differ from the usual ones.

    Tagged text also leaves its `comparison`, and the `training` texts, prepared as the references were.
    """

    ids: Sequence[str]
    speakers: Sequence[str | None]
    tallies: Mapping[str, Tally]
    fillers: Fillers = ([], [])
    definitions: Mapping[str, str] = field(default_factory=dict)
    missing: int = 0
    extra: int = 0
    comparison: "Comparison | None" = None
    training: Sequence[TaggedText] | None = None


class Comparison:
    """Each method gives tallies by name. What several need, such as an alignment, is made once."""

    def __init__(self, pairs: Sequence[Pair], variant: Variant = "sclite") -> None:
        self.pairs = pairs
        self._variant = variant
        self._references = [pair.reference for pair in pairs]
        self._hypotheses = [pair.hypothesis for pair in pairs]

    @property
    def has_concepts(self) -> bool:
        return any(pair.reference.concepts or pair.hypothesis.concepts for pair in self.pairs)

    @property
    def words_differ(self) -> bool:
        return any(pair.reference.words != pair.hypothesis.words for pair in self.pairs)

    def word_errors(self) -> dict[str, Tally]:
        said, heard = self._words
        alignments = (
            align_all(said, heard, SPEECHBRAIN) if self._variant == "speechbrain" else self.word_alignments
        )
        return {"wer": Tally.of_alignments(alignments), "character_error_rate": character_tally(said, heard)}

    def concept_errors(self) -> dict[str, Tally]:
        if self._variant == "speechbrain":
            return self._speechbrain_errors()
        by_words = align_all(*self._labelled_words) if self._has_values else self.value_alignments
        alignments = {"cer": self._label_alignments, "cver": self.value_alignments, "u_cver": by_words}
        return {name: Tally.of_alignments(each) for name, each in alignments.items()}

    def slot_errors(self) -> dict[str, Tally]:
        placements = list(map(place, self._references, self._hypotheses, self.word_alignments))
        return {"ser": _slot_tally(slot_errors, placements), "eter": _slot_tally(entity_errors, placements)}

    def f1(self) -> dict[str, Tally]:
        tallies = {"f1": matches(*self.fillers), "label_f1": matches(*self._labels)}
        if (used := set().union(*self._labels[0])) and used <= SLUE_LABELS.keys():
            combined = [list(map(slue_combined, side)) for side in self._labelled_words]
            tallies |= {"slue_f1": matches(*combined), "slue_label_f1": matches(*map(_labels_of, combined))}
        return tallies

    def slu_f1(self) -> dict[str, Tally]:
        return slu_f1_tallies(*self._labelled_words)

    def concept_confidence(self) -> dict[str, Tally]:
        scores = [pair.concept_scores or () for pair in self.pairs]
        if not _one_for_each(scores, self._labels[1]):
            return {}
        return {
            "nce": _confidence(self.value_alignments, scores),
            "label_nce": _confidence(self._label_alignments, scores),
        }

    def word_confidence(self) -> dict[str, Tally]:
        scores = [pair.word_scores or () for pair in self.pairs]
        return (
            {"word_nce": _confidence(self.word_alignments, scores)}
            if _one_for_each(scores, self._words[1])
            else {}
        )

    def unseen_errors(self, seen: Collection[Filler]) -> dict[str, Tally]:
        """Count the reference's label-value pairs that are not in `seen`, and those that CVER finds wrong."""
        rows = []
        for reference, alignment in zip(self._references, self.value_alignments, strict=True):
            judged = zip(valued(reference), alignment.correct_in_reference(), strict=True)
            unseen = [correct for filler, correct in judged if filler not in seen]
            rows.append((unseen.count(False), len(unseen)))
        return {"unseen_error_rate": Tally.of(CostCounts, rows)}

    @cached_property
    def fillers(self) -> Fillers:
        """Both sides as CVER compares them."""
        if not self._has_values:
            return self._labelled_words
        sides = list(map(labelled_values, self._references, self._hypotheses))
        return [expected for expected, _ in sides], [found for _, found in sides]

    @cached_property
    def _has_values(self) -> bool:
        return any(map(has_values, self._references))

    @cached_property
    def _words(self) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
        return [text.words for text in self._references], [text.words for text in self._hypotheses]

    @cached_property
    def _labels(self) -> tuple[list[list[str]], list[list[str]]]:
        return list(map(labels, self._references)), list(map(labels, self._hypotheses))

    @cached_property
    def _labelled_words(self) -> Fillers:
        return list(map(labelled_words, self._references)), list(map(labelled_words, self._hypotheses))

    @cached_property
    def word_alignments(self) -> list[Alignment]:
        return align_all(*self._words)

    @cached_property
    def _label_alignments(self) -> list[Alignment]:
        return align_all(*self._labels)

    @cached_property
    def value_alignments(self) -> list[Alignment]:
        return align_all(*self.fillers)

    def _speechbrain_errors(self) -> dict[str, Tally]:
        said, heard = (list(map(speechbrain_fillers, side)) for side in (self._references, self._hypotheses))
        by_label = Tally.of_alignments(align_all(_labels_of(said), _labels_of(heard), SPEECHBRAIN))
        by_words = Tally.of_alignments(align_all(said, heard, SPEECHBRAIN))
        return {"cer": by_label, "cver": by_words, "u_cver": by_words}


def accuracy(verdicts: Iterable[bool | None]) -> Tally:
    """`None` leaves an utterance out."""
    return Tally.of(AccuracyCounts, ((bool(verdict), verdict is not None) for verdict in verdicts))


def _slot_tally(errors: Callable[..., tuple[float, int]], placements: Sequence[Placement]) -> Tally:
    rows = []
    for references, hypotheses, agreed in placements:
        cost, length = errors(references, hypotheses)
        rows.append((cost, length + agreed))
    return Tally.of(CostCounts, rows)


def _labels_of(utterances: list[list[Filler]]) -> list[list[str]]:
    return [[label for label, _ in fillers] for fillers in utterances]


def _one_for_each(scores: Sequence[Sequence[float]], items: Sequence[Sequence[str]]) -> bool:
    return any(scores) and list(map(len, scores)) == list(map(len, items))


def _confidence(alignments: Sequence[Alignment], scores: Sequence[Sequence[float]]) -> Tally:
    rows = (
        confidence_row(a.correct_in_hypothesis(), each) for a, each in zip(alignments, scores, strict=True)
    )
    return Tally.of(ConfidenceCounts, rows)
