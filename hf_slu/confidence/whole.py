"""The probability that a whole result is right: nothing wrong, and nothing missing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_slu.confidence.calibration import Calibrator, Numbers, log_odds_of
from hf_slu.confidence.concept_features import Features
from hf_slu.confidence.cross_fitting import calibrated, out_of_fold
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.linear import LogOdds
from hf_slu.scoring.fillers import NULL_LABEL

_LEAD_OF_PRODUCT = 5
_UNTRIED = Calibrator([0.0], [-1.0])


@dataclass(frozen=True)
class _Scorer:
    """Adds what hints at a missing concept, or at other speech, to the product of the parts' scores."""

    regression: LogOdds | None = None
    calibrator: Calibrator = _UNTRIED

    @classmethod
    def fit(cls, table: Numbers, right: np.ndarray, groups: np.ndarray) -> tuple["_Scorer", Numbers]:
        if not len(table):
            return cls(), np.zeros(0)
        odds = out_of_fold(
            groups,
            lambda seen, held_out: LogOdds.fit(table[seen], right[seen], _LEAD_OF_PRODUCT)(table[held_out]),
        )
        scorer = cls(LogOdds.fit(table, right, _LEAD_OF_PRODUCT), Calibrator.fit(odds, right))
        return scorer, calibrated(odds, right, groups)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "_Scorer":
        return cls(saved["regression"] and LogOdds(**saved["regression"]), Calibrator(**saved["calibrator"]))

    def __call__(self, features: Numbers) -> float:
        return float(self.calibrator(self.regression(features) if self.regression else 0))


@dataclass(frozen=True)
class WholeConfidence:
    """Results with no concept are scored apart: in one domain they are usual, and in another always wrong."""

    with_concepts: _Scorer
    without: _Scorer

    @classmethod
    def fit(
        cls, judged: Sequence[Judged], concept_scores: Sequence[Sequence[float]]
    ) -> tuple["WholeConfidence", list[float]]:
        """Also give each result's score. Like `concept_scores`, those are cross-fitted."""
        counted = [_counted(each.evidence, own) for each, own in zip(judged, concept_scores, strict=True)]
        table = np.array([_features(each.evidence, own) for each, own in zip(judged, counted, strict=True)])
        right = np.array([each.is_right for each in judged])
        groups = np.array([each.group for each in judged])
        has_concepts = np.array(list(map(bool, counted)))
        scores = np.zeros(len(judged))
        scorers = []
        for kind in (has_concepts, ~has_concepts):
            scorer, scores[kind] = _Scorer.fit(table[kind], right[kind], groups[kind])
            scorers.append(scorer)
        capped = [min([score, *own]) for score, own in zip(scores.tolist(), counted, strict=True)]
        return cls(*scorers), capped

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "WholeConfidence":
        return cls(**{name: _Scorer.from_dict(scorer) for name, scorer in saved.items()})

    def score(self, evidence: Evidence, concept_scores: Sequence[float]) -> float:
        counted = _counted(evidence, concept_scores)
        scorer = self.with_concepts if counted else self.without
        return min([scorer(np.array(_features(evidence, counted))), *counted])


def _counted(evidence: Evidence, scores: Sequence[float]) -> list[float]:
    concepts = zip(evidence.best.text.concepts, scores, strict=False)
    return [score for concept, score in concepts if concept.label != NULL_LABEL]


def _features(evidence: Evidence, concept_scores: Sequence[float]) -> list[float]:
    product = math.prod(concept_scores or (word.probability for word in evidence.best.words))
    return [float(log_odds_of(product)), *Features.of(evidence).of_utterance]
