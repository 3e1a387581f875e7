"""A tree of rules, whose leaves give the log odds that a hypothesis is right."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from scipy.special import expit

from hf_slu.confidence.decision.measures import MEASURES, SCORE

_INDENT = "    "


@dataclass(frozen=True)
class Leaf:
    bias: float
    weights: Mapping[str, float]

    def log_odds(self, measures: Mapping[str, float]) -> float:
        return self.bias + sum(weight * measures[name] for name, weight in self.weights.items())

    def lines(self, needed: float, low: float = -math.inf, high: float = math.inf) -> Iterator[str]:
        """Say when the log odds reach those `needed` to accept, for a score from `low` to `high`."""
        if self.weights == {SCORE: 1}:
            limit = needed - self.bias
            if low < limit < high:
                yield f"accept if score >= {expit(limit):.3f}"
            else:
                yield "accept" if limit <= low else "reject"
        else:
            terms = (
                f"{w:.2f} * {'logit(score)' if name == SCORE else name}" for name, w in self.weights.items()
            )
            yield f"accept if {' + '.join(terms).replace('+ -', '- ')} >= {needed - self.bias:.2f}"


@dataclass(frozen=True)
class Rule:
    measure: str
    limit: float
    below: Leaf | Rule
    otherwise: Leaf | Rule

    def log_odds(self, measures: Mapping[str, float]) -> float:
        return (self.below if measures[self.measure] < self.limit else self.otherwise).log_odds(measures)

    def lines(self, needed: float, low: float = -math.inf, high: float = math.inf) -> Iterator[str]:
        is_score = self.measure == SCORE
        yield f"if {self.measure} < {f'{expit(self.limit):.3f}' if is_score else f'{self.limit:g}'}:"
        yield from (
            _INDENT + line
            for line in self.below.lines(needed, low, min(self.limit, high) if is_score else high)
        )
        otherwise = self.otherwise.lines(needed, max(self.limit, low) if is_score else low, high)
        if isinstance(self.otherwise, Rule):
            yield f"el{next(otherwise)}"
            yield from otherwise
        else:
            yield from ("else:", _INDENT + next(otherwise))


Tree = Leaf | Rule

THRESHOLD = Leaf(0.0, {SCORE: 1.0})


def tree_from(saved: Mapping[str, Any]) -> Tree:
    if "weights" in saved:
        weights = {_known(name): _finite(weight) for name, weight in dict(saved["weights"]).items()}
        return Leaf(_finite(saved["bias"]), weights)
    branches = (tree_from(saved[name]) for name in ("below", "otherwise"))
    return Rule(_known(saved["measure"]), _finite(saved["limit"]), *branches)


def _known(measure: str) -> str:
    if measure not in MEASURES:
        raise ValueError(f"this hf_slu does not know the measure {measure!r}")
    return measure


def _finite(number: Any) -> float:
    if not math.isfinite(number):
        raise ValueError(f"a rule holds {number}")
    return float(number)
