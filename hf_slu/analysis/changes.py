"""What one system fixed of another's errors, and what it broke."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hf_slu.analysis.ledgers import Ledger
from hf_slu.analysis.mistakes import Mistake
from hf_slu.scoring.alignment import OPERATIONS


class LabelChange(NamedTuple):
    """`by_kind` is the change in substitutions, deletions and insertions."""

    label: str
    fixed: int
    broken: int
    by_kind: tuple[int, ...]


@dataclass(frozen=True)
class Changes:
    """`fixed` are the baseline's errors that the system does not make, and `broken` the reverse."""

    system: Ledger
    baseline: Ledger
    fixed: Sequence[Mistake]
    broken: Sequence[Mistake]

    @classmethod
    def between(cls, system: Ledger, baseline: Ledger) -> "Changes":
        return cls(system, baseline, _only_in(baseline, system), _only_in(system, baseline))

    def by_label(self) -> list[LabelChange]:
        """The label that changed most comes first."""
        fixed, broken = (Counter(mistake.label for mistake in side) for side in (self.fixed, self.broken))
        ours, theirs = self.system.kinds, self.baseline.kinds
        return [
            LabelChange(
                label,
                fixed[label],
                broken[label],
                tuple(ours[label, o] - theirs[label, o] for o in OPERATIONS[1:]),
            )
            for label, _ in (fixed + broken).most_common()
        ]


def _only_in(ledger: Ledger, other: Ledger) -> list[Mistake]:
    shared = Counter(map(_identity, other.mistakes))
    own = []
    for mistake in ledger.mistakes:
        shared[identity := _identity(mistake)] -= 1
        if shared[identity] < 0:
            own.append(mistake)
    return own


def _identity(mistake: Mistake) -> Hashable:
    """A reference that both get wrong is one error, however they differ; so are insertions of one label."""
    return mistake.row, mistake.expected.position if mistake.expected else mistake.label
