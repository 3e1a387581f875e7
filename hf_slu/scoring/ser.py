"""The slot error rate (Makhoul et al. 1999), as LNE's scorer gives it for QUAERO and ETAPE."""

from functools import lru_cache

from hf_slu.scoring.pairing import PairingRules, pairing_cost
from hf_slu.scoring.slots import Slot

_UNSCORED = "noisy-entities"


@lru_cache(maxsize=2**14)
def slot_errors(references: tuple[Slot, ...], hypotheses: tuple[Slot, ...]) -> tuple[float, int]:
    """Give the cost, and the number of reference slots."""
    return pairing_cost(references, hypotheses, _RULES), len(references)


def _pair_cost(reference: Slot, hypothesis: Slot) -> float:
    if reference.label == _UNSCORED:
        return 0
    return 0.5 * (reference.label != hypothesis.label) + 0.5 * (reference.span != hypothesis.span)


_RULES = PairingRules(_pair_cost, miss_cost=lambda slot: slot.label != _UNSCORED, refund=False)
