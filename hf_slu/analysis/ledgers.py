"""Every error of one system, on concepts, on intents and on words, from the scorer's own alignments."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Literal

from hf_slu.analysis.causes import Diagnosis, Side, Span
from hf_slu.analysis.mistakes import Cause, Item, Mistake
from hf_slu.corpora.utterance import Utterance
from hf_slu.scoring.alignment import CORRECT, DELETION, INSERTION, SUBSTITUTION, Alignment
from hf_slu.scoring.fillers import labels, valued
from hf_slu.scoring.measures import Comparison, Measures
from hf_slu.text.intents import same_intent
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText

Unit = Literal["concept", "intent", "word"]

_WORDS_KEPT = 40  # More than the page shows of a concept, which may span a whole recording.
_WORD_CAUSES = {SUBSTITUTION: Cause.REPLACED_WORD, DELETION: Cause.DROPPED_WORD, INSERTION: Cause.ADDED_WORD}


@dataclass(frozen=True)
class Ledger:
    """For each row, the labels `expected` and `found`, and their alignment.

    `scores` has one for each item found, if all have one. `unseen` counts the references that training lacks.
    """

    unit: Unit
    expected: Sequence[Sequence[str]]
    found: Sequence[Sequence[str]]
    alignments: Sequence[Alignment]
    mistakes: Sequence[Mistake]
    scores: Sequence[float] | None = None
    unseen: int | None = None

    @cached_property
    def references(self) -> Counter[str]:
        return Counter(chain.from_iterable(self.expected))

    @cached_property
    def kinds(self) -> Counter[tuple[str, str]]:
        """Count errors by label and operation, as `score` does: against the label expected, else inserted."""
        return Counter(
            (self.found[row][heard or 0] if said is None else self.expected[row][said], operation)
            for row, alignment in _with_errors(self.alignments)
            for operation, said, heard in alignment.steps()
            if operation != CORRECT
        )

    @cached_property
    def by_row(self) -> dict[int, list[Mistake]]:
        rows: dict[int, list[Mistake]] = {}
        for mistake in self.mistakes:
            rows.setdefault(mistake.row, []).append(mistake)
        return rows


@dataclass(frozen=True)
class System:
    """A prediction file, scored. `predictions` has one for each reference, or `None`."""

    name: str
    references: Sequence[Utterance]
    predictions: Sequence[Utterance | None]
    measures: Measures
    language: str | None = None
    normalized: bool = True

    @cached_property
    def ledgers(self) -> dict[Unit, Ledger]:
        """Those that both sides allow, the task's first."""
        tallies, comparison = self.measures.tallies, self.measures.comparison
        ledgers = [
            self._concepts(comparison) if comparison and "cver" in tallies else None,
            self._intents() if "intent_accuracy" in tallies else None,
            self._words(comparison) if comparison and "wer" in tallies else None,
        ]
        return {ledger.unit: ledger for ledger in ledgers if ledger}

    def _concepts(self, comparison: Comparison) -> Ledger:
        pairs, training = comparison.pairs, self.measures.training
        seen = None if training is None else set(chain.from_iterable(map(valued, training)))
        mistakes = []
        for row, alignment in _with_errors(comparison.value_alignments):
            values = valued(pairs[row].reference) if seen is not None else []
            for cause, expected, found in self._diagnosis(comparison, row).errors(alignment):
                unseen = bool(seen is not None and expected and values[expected.position] not in seen)
                mistakes.append(Mistake(row, self._cause(row, cause), _item(expected), _item(found), unseen))
        unseen_counts = self.measures.tallies.get("unseen_error_rate")
        return Ledger(
            "concept",
            [labels(pair.reference) for pair in pairs],
            [labels(pair.hypothesis) for pair in pairs],
            comparison.value_alignments,
            mistakes,
            self._scores("nce", (pair.concept_scores for pair in pairs)),
            int(unseen_counts.column("reference_length").sum()) if unseen_counts else None,
        )

    def _words(self, comparison: Comparison) -> Ledger:
        pairs, training = comparison.pairs, self.measures.training
        seen = None if training is None else {word for text in training for word in text.words}
        said = [pair.reference.words for pair in pairs]
        heard = [pair.hypothesis.words for pair in pairs]
        mistakes = [
            Mistake(
                row,
                self._cause(row, _WORD_CAUSES[operation]),
                None if expected is None else Item(expected, said[row][expected]),
                None if found is None else Item(found, heard[row][found]),
                seen is not None and expected is not None and said[row][expected] not in seen,
            )
            for row, alignment in _with_errors(comparison.word_alignments)
            for operation, expected, found in alignment.steps()
            if operation != CORRECT
        ]
        return Ledger(
            "word",
            said,
            heard,
            comparison.word_alignments,
            mistakes,
            self._scores("word_nce", (pair.word_scores for pair in pairs)),
            None if seen is None else sum(word not in seen for word in chain.from_iterable(said)),
        )

    def _intents(self) -> Ledger:
        said = [[row.intent] if row.intent else [] for row in self.references]
        heard = [
            [row.intent] if expected and row and row.intent else []
            for expected, row in zip(said, self.predictions, strict=True)
        ]
        alignments = list(map(_intent_alignment, said, heard))
        mistakes = [
            Mistake(
                row,
                self._cause(row, Cause.WRONG_INTENT),
                Item(0, *said[row]),
                Item(0, *heard[row]) if heard[row] else None,
            )
            for row, _ in _with_errors(alignments)
        ]
        given = [
            row.extra.get("score")
            for row, found in zip(self.predictions, heard, strict=True)
            if row and found
        ]
        scores = [score for score in given if isinstance(score, int | float) and 0 <= score <= 1]
        return Ledger("intent", said, heard, alignments, mistakes, scores if scores == given else None)

    def _diagnosis(self, comparison: Comparison, row: int) -> Diagnosis:
        reference, hypothesis, _, _ = comparison.pairs[row]
        words = comparison.word_alignments[row]
        expected, found = comparison.fillers
        return Diagnosis(
            Side(reference, expected[row], words, skipped=INSERTION),
            Side(hypothesis, found[row], words, skipped=DELETION),
            words,
            [min(count, len(hypothesis.words)) for count in self._stray_closers(row)],
            star="wer" not in self.measures.tallies,
        )

    def _stray_closers(self, row: int) -> Sequence[int]:
        """Count the words before each again, as they were normalised."""
        prediction = self.predictions[row]
        if not (prediction and prediction.text):
            return ()
        words = prediction.text.words
        counts = prediction.text.stray_closers
        if not (counts and self.normalized):
            return counts
        language = self.language or self.references[row].language or prediction.language
        pieces = (TaggedText(words[start:stop]) for start, stop in pairwise((0, *counts)))
        return list(accumulate(len(normalize(piece, language).words) for piece in pieces))

    def _cause(self, row: int, cause: Cause) -> Cause:
        return Cause.NO_PREDICTION if self.predictions[row] is None else cause

    def _scores(self, tally: str, rows: Iterable[Sequence[float] | None]) -> list[float] | None:
        """The scorer has that tally only if each item has its score."""
        return [score for row in rows for score in row or ()] if tally in self.measures.tallies else None


def _intent_alignment(said: Sequence[str], heard: Sequence[str]) -> Alignment:
    """Each side has one intent, or none."""
    if not (said and heard):
        return Alignment(DELETION * len(said))
    return Alignment(CORRECT if same_intent(said[0], heard[0]) else SUBSTITUTION)


def _with_errors(alignments: Sequence[Alignment]) -> Iterator[tuple[int, Alignment]]:
    return ((row, each) for row, each in enumerate(alignments) if each.count(CORRECT) < len(each))


def _item(span: Span | None) -> Item | None:
    return span and Item(span.position, span.label, " ".join(span.words[:_WORDS_KEPT]), span.filler[1])
