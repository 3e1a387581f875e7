"""Whether to accept the best hypothesis."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from scipy.special import expit

from hf_slu.confidence.decision.costs import Costs, Point, trade_off
from hf_slu.confidence.evidence import Evidence, Judged

_FILE = "decision.json"


@dataclass(frozen=True)
class Decision:
    costs: Costs
    curve: list[Point]

    @classmethod
    def fit(cls, judged: Sequence[Judged], scores: Sequence[float], costs: Costs) -> "Decision":
        return cls(costs, trade_off(scores, [each.is_right for each in judged]))

    def accepts(self, evidence: Evidence, score: float) -> bool:
        return bool(score >= expit(self.costs.log_odds))

    def describe(self) -> str:
        return f"accept if score ≥ {expit(self.costs.log_odds):.3f}"

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Decision":
        saved = json.loads((folder / _FILE).read_bytes())
        return cls(Costs(**saved["costs"]), [Point(*each) for each in saved["curve"]])
