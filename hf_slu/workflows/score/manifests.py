"""Scoring of tagged text: from rows of a manifest to the counts that they allow."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.scoring.counts import Tally
from hf_slu.scoring.figures import definitions_for
from hf_slu.scoring.fillers import valued
from hf_slu.scoring.measures import Comparison, Measures, Variant, accuracy
from hf_slu.scoring.pairs import Pair, Preparation
from hf_slu.text.intents import same_intent, warn_of_accents
from hf_slu.text.tagged import STAR, TaggedText
from hf_slu.text.transforms import LabelSet, LabelTransform
from hf_slu.workflows.score.rows import Rows, Scorable, count_and_warn, pair_rows, read_rows

_NO_TEXT = TaggedText()
_NO_PREDICTION = Utterance("", text=_NO_TEXT)


@dataclass(frozen=True)
class ManifestScorer:
    """The options are those of `score`."""

    reference: Rows
    language: str | None = None
    normalize: bool = True
    labels: LabelSet | None = None
    variant: Variant = "sclite"
    train: "Scorable | None" = None

    def measure_source(self, source: Scorable, split: str) -> Measures:
        return self.measure(read_rows(source, split, hypotheses=True))

    def measure(self, hypothesis: Rows) -> Measures:
        references = self.reference.utterances
        predictions = [row or _NO_PREDICTION for row in pair_rows(self.reference, hypothesis)]
        rows = list(zip(references, predictions, strict=True))
        measures = Measures([row.id for row in references], [row.speaker for row in references], {})
        if _any_has("text", references) and (
            _any_has("text", hypothesis.utterances) or not hypothesis.utterances
        ):
            measures = self._measure_texts(measures, rows, _trained_with(hypothesis.utterances))
        tallies = dict(measures.tallies)
        if _any_has("intent", references) and _any_has("intent", predictions):
            warn_of_accents(row.intent for row in (*references, *predictions) if row.intent)
            tallies["intent_accuracy"] = accuracy(
                None if r.intent is None else same_intent(r.intent, p.intent) for r, p in rows
            )
        if "f1" in tallies:
            tallies["exact_match"] = _exact_match(rows, tallies)
        if rows and not tallies:
            raise SLUError(
                "nothing to score: the two sides have neither `text` nor `intent` in common "
                "(SLURP's own files need --format slurp)"
            )
        missing = (reference.id for reference, prediction in rows if prediction is _NO_PREDICTION)
        return replace(
            measures,
            tallies=tallies,
            missing=count_and_warn(missing, "References with no prediction, counted as deleted"),
        )

    def _measure_texts(
        self,
        measures: Measures,
        rows: Sequence[tuple[Utterance, Utterance]],
        trained_with: LabelTransform | None,
    ) -> Measures:
        prepare = Preparation(
            self.normalize, trained_with, LabelTransform(self.labels) if self.labels else None
        )
        count_and_warn(
            (r.id for r, _ in rows if r.text is None),
            "References with no `text`, left out of the figures on text",
        )
        pairs = [prepare(_pair(r, p), self.language or r.language or p.language) for r, p in rows]
        _report_unusable_scores(pairs, measures.ids)
        comparison = Comparison(pairs, self.variant)
        training = None if self.train is None else self._training_texts(prepare)
        tallies: dict[str, Tally] = {}
        if not (trained_with and trained_with.star):
            tallies |= comparison.word_errors() | comparison.word_confidence()
        if comparison.has_concepts:
            tallies |= comparison.concept_errors() | comparison.slot_errors() | comparison.f1()
            tallies |= comparison.slu_f1() | comparison.concept_confidence()
            if training is not None:
                tallies |= comparison.unseen_errors({filler for text in training for filler in valued(text)})
            measures = replace(measures, fillers=comparison.fillers)
        label_set = self.labels or (trained_with or LabelTransform()).labels
        definitions = definitions_for(self.variant, label_set, self.normalize, comparison.words_differ)
        return replace(
            measures, tallies=tallies, definitions=definitions, comparison=comparison, training=training
        )

    def _training_texts(self, prepare: Preparation) -> list[TaggedText]:
        rows = self._training_rows
        return [prepare.reference(row.text, self.language or row.language) for row in rows if row.text]

    @cached_property
    def _training_rows(self) -> list[Utterance]:
        return [] if self.train is None else read_rows(self.train, "train").utterances


def _any_has(name: str, rows: Sequence[Utterance]) -> bool:
    return any(getattr(row, name) is not None for row in rows)


def _trained_with(predictions: Sequence[Utterance]) -> LabelTransform | None:
    """Give the label transform that the predictions say their model was trained with."""
    written = predictions[0].extra.get("label_transform") if predictions else None
    for row in predictions:
        if row.extra.get("label_transform") != written:
            raise SLUError(
                f"{row.origin}: `label_transform` is not that of the first row; score each model apart"
            )
    if not written:
        return None
    with located(f"{predictions[0].origin}: `label_transform`"):
        try:
            fields = json.loads(written) if isinstance(written, str) else written  # A CSV cell is text.
            return LabelTransform(**{name: value for name, value in fields.items() if value is not None})
        except (json.JSONDecodeError, TypeError, AttributeError):
            raise SLUError("must be an object with `labels`, `rename` and `star`") from None


def _pair(reference: Utterance, prediction: Utterance) -> Pair:
    if reference.text is None:
        return Pair(_NO_TEXT, _NO_TEXT)
    text = prediction.text or _NO_TEXT
    extra = prediction.extra
    if not extra:
        return Pair(reference.text, text)
    return Pair(
        reference.text,
        text,
        _scores(extra.get("concepts"), len(text.concepts)),
        None if STAR in text.words else _scores(extra.get("words"), len(text.words)),  # A star has no score.
    )


def _scores(details: Any, expected: int) -> Sequence[float] | None:
    """Give one probability for each item. The list is empty if the row has scores, but not that."""
    if not isinstance(details, list):
        return None
    scores = [detail.get("score") if isinstance(detail, dict) else None for detail in details]
    if scores.count(None) == len(scores):
        return None
    usable = [score for score in scores if isinstance(score, int | float) and 0 <= score <= 1]
    return usable if len(usable) == len(scores) == expected else []


def _report_unusable_scores(pairs: Sequence[Pair], ids: Sequence[str]) -> None:
    for item, given in (
        ("concept", [(pair.hypothesis.concepts, pair.concept_scores) for pair in pairs]),
        ("word", [(pair.hypothesis.words, pair.word_scores) for pair in pairs]),
    ):
        if any(scores is not None for _, scores in given):
            lacking = (name for name, (items, scores) in zip(ids, given, strict=True) if items and not scores)
            count_and_warn(
                lacking, f"No {item} NCE. Predictions without one `score` from 0 to 1 for each {item}"
            )


def _exact_match(rows: Sequence[tuple[Utterance, Utterance]], tallies: dict[str, Tally]) -> Tally:
    wrong = tallies["f1"].column("false_positives") + tallies["f1"].column("false_negatives") > 0
    if intents := tallies.get("intent_accuracy"):
        wrong |= intents.column("correct") < intents.column("total")
    return accuracy(
        None if reference.text is None else not is_wrong and prediction is not _NO_PREDICTION
        for (reference, prediction), is_wrong in zip(rows, wrong.tolist(), strict=True)
    )
