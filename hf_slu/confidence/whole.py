"""The probability that a whole result is right: nothing wrong, and nothing missing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hf_slu.confidence.calibration import Calibrator, Numbers, log_odds_of
from hf_slu.confidence.concept_features import Features
from hf_slu.confidence.cross_fitting import Choice, choose, out_of_fold
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.linear import LogOdds


@dataclass(frozen=True)
class WholeConfidence:
    """Starts from the product of the concepts' scores, and learns what hints at a missing one."""

    regression: LogOdds | None
    calibrator: Calibrator

    @classmethod
    def fit(
        cls, judged: Sequence[Judged], concept_scores: Sequence[Sequence[float]]
    ) -> tuple["WholeConfidence", Choice]:
        """`concept_scores` are cross-fitted."""
        table = np.array(
            [_features(j.evidence, each) for j, each in zip(judged, concept_scores, strict=True)]
        )
        right, groups = np.array([j.is_right for j in judged]), [j.group for j in judged]
        learned = out_of_fold(
            groups, lambda seen, held_out: LogOdds.fit(table[seen], right[seen])(table[held_out])
        )
        choice = choose({"product": table[:, 0], "regression": learned}, right, groups)
        regression = LogOdds.fit(table, right) if choice.name == "regression" else None
        return cls(regression, choice.calibrator), choice

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "WholeConfidence":
        return cls(saved["regression"] and LogOdds(**saved["regression"]), Calibrator(**saved["calibrator"]))

    def score(self, evidence: Evidence, concept_scores: Sequence[float]) -> float:
        features = np.array(_features(evidence, concept_scores))
        raw: Numbers = self.regression(features) if self.regression else features[0]
        return min([float(self.calibrator(raw)), *concept_scores])


def _features(evidence: Evidence, concept_scores: Sequence[float]) -> list[float]:
    words = [word.probability for word in evidence.best.words]
    product = log_odds_of(math.prod(concept_scores if len(concept_scores) else words))
    return [float(product), not len(concept_scores), *Features.of(evidence).of_utterance]
