"""What to fix next: the findings that account for most errors."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hf_slu.analysis import breakdowns
from hf_slu.analysis.breakdowns import Group
from hf_slu.analysis.ledgers import Ledger
from hf_slu.analysis.mistakes import Cause
from hf_slu.analysis.thresholds import Confidence
from hf_slu.scoring.counts import CostCounts

MAX_FINDINGS = 4
# A group stands out if it fails twice as often as the rest, and has enough of the errors to matter.
_TIMES_WORSE, _LEAST_ERRORS, _LEAST_SHARE = 2, 5, 0.15
_DEVIATIONS = 4  # Of many speakers, the worst is a few standard deviations out by chance alone.
# On fewer items, chance alone gives such a calibration error.
_MAX_CALIBRATION_ERROR, _LEAST_SCORES = 0.05, 200


class Finding(NamedTuple):
    """`errors` are those of `ledger` that it accounts for. `subject` is a name from the user's data."""

    title: str
    remedy: str
    ledger: Ledger
    errors: Group
    cause: Cause | None = None
    subject: str = ""
    evidence: str = ""


def findings(ledgers: Sequence[Ledger], speakers: Sequence[str | None]) -> list[Finding]:
    """The first ledger is the task's. Word errors are named only if nothing else is wrong."""
    task = next((ledger for ledger in ledgers if ledger.mistakes), None)
    if task is None:
        return []
    found = [*_standing_out(task, speakers)]
    for ledger in ledgers:
        if ledger is task or ledger.unit == "intent":
            causes = breakdowns.by_cause(ledger).items()
            found += [Finding(cause.title, cause.remedy, ledger, group, cause) for cause, group in causes]
    return sorted(found, key=lambda finding: (-finding.errors.size, not finding.cause))[:MAX_FINDINGS]


def needs_calibration(confidence: Confidence) -> bool:
    diagram = confidence.reliability
    is_off = (diagram.calibration_error or 0) > _MAX_CALIBRATION_ERROR
    return is_off and sum(each.size for each in diagram.bins) >= _LEAST_SCORES


def _standing_out(ledger: Ledger, speakers: Sequence[str | None]) -> Iterator[Finding]:
    total = CostCounts(len(ledger.mistakes), ledger.references.total())
    if novelty := breakdowns.seen_and_unseen(ledger):
        seen, unseen = (outcomes.counts for outcomes in novelty)
        if _stands_out(unseen, seen, total):
            yield Finding(
                f"{'Values' if ledger.unit == 'concept' else 'Words'} that training lacks",
                "Add text or lists that hold them to the language model (`hf-slu lm`), "
                "or voice them as training data (`hf-slu synthesize`).",
                ledger,
                Group([mistake for mistake in ledger.mistakes if mistake.unseen]),
                evidence=f"{unseen.rate:.0%} of them are wrong, against {seen.rate:.0%} of those seen.",
            )
    for speaker, own in breakdowns.by_speaker(ledger, speakers)[:1]:
        others = CostCounts(total.errors - own.errors, total.reference_length - own.reference_length)
        fair_share = own.reference_length * (total.rate or 0)
        if _stands_out(own, others, total) and own.errors > fair_share + _DEVIATIONS * fair_share**0.5:
            yield Finding(
                "One speaker fares worse",
                "Listen to these recordings for noise or an accent, and train on more voices like this one.",
                ledger,
                Group([mistake for mistake in ledger.mistakes if speakers[mistake.row] == speaker]),
                subject=speaker,
                evidence=f"The error rate is {own.rate:.0%}, against {others.rate:.0%} for the others.",
            )


def _stands_out(part: CostCounts, rest: CostCounts, total: CostCounts) -> bool:
    if part.rate is None or rest.rate is None:
        return False
    matters = part.errors >= max(_LEAST_ERRORS, _LEAST_SHARE * total.errors)
    return matters and part.rate >= _TIMES_WORSE * rest.rate
