"""Accept or reject the best hypothesis, at the least cost."""

from hf_slu.confidence.decision.costs import Costs, Point
from hf_slu.confidence.decision.decision import Decision, check_method

__all__ = ["Costs", "Decision", "Point", "check_method"]
