"""Whether to accept the best hypothesis."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit, log_expit

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.cross_fitting import Mask, out_of_fold
from hf_slu.confidence.decision.costs import Costs, Point, trade_off
from hf_slu.confidence.decision.learning import Cases, among, grow, weigh
from hf_slu.confidence.decision.measures import SCORE, Measures
from hf_slu.confidence.decision.rules import THRESHOLD, Rule, Tree, tree_from
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.errors import check_choice

_LEARNERS: dict[str, Callable[[Cases, Mask], Tree]] = {
    "threshold": lambda cases, right: THRESHOLD,
    "tree": grow,
    "neighbours": weigh,
}
METHODS = ("auto", *_LEARNERS)

_FILE = "decision.json"
_RECORDINGS_FOR_RULES = 25  # With an error, and with none.
_STANDARD_ERRORS = 1.65
_LEEWAY = 0.5


@dataclass(frozen=True)
class Decision:
    """`curve` is that of the fitting data, each recording judged by rules that were learned without it."""

    costs: Costs
    curve: list[Point]
    tree: Tree = THRESHOLD

    @classmethod
    def fit(
        cls, judged: Sequence[Judged], scores: Sequence[float], costs: Costs, method: str = "auto"
    ) -> "Decision":
        """`scores` are cross-fitted. By default, rules replace the threshold only if they clearly beat it."""
        check_method(method)
        cases = [Measures(each.evidence, score) for each, score in zip(judged, scores, strict=True)]
        right = np.array([each.is_right for each in judged], bool)
        groups = np.unique([each.group for each in judged], return_inverse=True)[1]
        if method != "auto":
            odds = _cross_fitted(method, cases, right, groups)
        else:
            method, odds = _best_method(cases, right, groups, costs)
        tree = _only_when_unsure(_LEARNERS[method](cases, right), cases, costs)
        return cls(costs, trade_off(expit(odds), right), tree)

    def accepts(self, evidence: Evidence, score: float) -> bool:
        return self.tree.log_odds(Measures(evidence, score)) >= self.costs.log_odds

    @property
    def expected_errors(self) -> Point | None:
        """The point of the curve at which the costs put the decision."""
        needed = expit(self.costs.log_odds)
        return next((point for point in self.curve if point.threshold >= needed), None)

    def describe(self) -> str:
        return "\n".join(self.tree.lines(self.costs.log_odds))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Decision":
        saved = json.loads((folder / _FILE).read_bytes())
        return cls(
            Costs(**saved["costs"]), [Point(*each) for each in saved["curve"]], tree_from(saved["tree"])
        )


def check_method(method: str) -> None:
    check_choice("decision method", method, METHODS)


def _best_method(cases: Cases, right: Mask, groups: np.ndarray, costs: Costs) -> tuple[str, Numbers]:
    """The cost alone turns on a handful of errors, so rules must also predict them significantly better."""
    plain = _log_odds(THRESHOLD, cases)
    winners = {"threshold": plain}
    if min(len(set(groups[right])), len(set(groups[~right]))) < _RECORDINGS_FOR_RULES:
        return "threshold", plain

    def cost(odds: Numbers) -> float:
        return float(costs.incurred(odds >= costs.log_odds, right).sum())

    def likelihoods(odds: Numbers) -> Numbers:
        return np.bincount(groups, log_expit(np.where(right, odds, -odds))).astype(float)

    for method in ("tree", "neighbours"):
        odds = _cross_fitted(method, cases, right, groups)
        gains = likelihoods(odds) - likelihoods(plain)
        if cost(odds) < cost(plain) and gains.mean() > _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5:
            winners[method] = odds
    return max(winners.items(), key=lambda winner: likelihoods(winner[1]).sum())


def _cross_fitted(method: str, cases: Cases, right: Mask, groups: np.ndarray) -> Numbers:
    def score(seen: Mask, held_out: Mask) -> Numbers:
        return _log_odds(_LEARNERS[method](among(cases, seen), right[seen]), among(cases, held_out))

    return out_of_fold(groups, score)


def _log_odds(tree: Tree, cases: Cases) -> Numbers:
    return np.array([tree.log_odds(case) for case in cases])


def _only_when_unsure(tree: Tree, cases: Cases, costs: Costs) -> Tree:
    """Run no further decoder at scores where the tree never overruled the threshold."""
    scores = _log_odds(THRESHOLD, cases)
    overruled = scores[(_log_odds(tree, cases) >= costs.log_odds) != (scores >= costs.log_odds)]
    if not len(overruled):
        return THRESHOLD
    low = min(*overruled, costs.log_odds) - _LEEWAY
    high = max(*overruled, costs.log_odds) + _LEEWAY
    return Rule(SCORE, float(low), THRESHOLD, Rule(SCORE, float(high), tree, THRESHOLD))
