"""A ledger's errors, counted by label, by cause, by confusion, by novelty and by speaker."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar, get_args

from hf_slu.analysis.ledgers import Ledger
from hf_slu.analysis.mistakes import Cause, Family, Mistake
from hf_slu.scoring.alignment import OPERATIONS
from hf_slu.scoring.counts import CostCounts, ErrorCounts

Key = TypeVar("Key", bound=Hashable)


class LabelErrors(NamedTuple):
    label: str
    counts: ErrorCounts
    main_cause: Cause | None


class Group(NamedTuple):
    """Errors that have something in common."""

    mistakes: Sequence[Mistake]

    @property
    def size(self) -> int:
        return len(self.mistakes)

    @property
    def unseen(self) -> int:
        return sum(mistake.unseen for mistake in self.mistakes)

    @property
    def labels(self) -> list[tuple[str, int]]:
        return Counter(mistake.label for mistake in self.mistakes).most_common()

    @property
    def commonest(self) -> Mistake:
        def wording(mistake: Mistake) -> Hashable:
            return tuple(item and (item.label, item.text) for item in (mistake.expected, mistake.found))

        return next(iter(grouped(self.mistakes, wording).values())).mistakes[0]


class Outcomes(NamedTuple):
    """What became of some references. Of those wrong, some have their label right, and some their value."""

    counts: CostCounts
    label_only: int
    value_only: int


def grouped(mistakes: Iterable[Mistake], key: Callable[[Mistake], Key]) -> dict[Key, Group]:
    """The largest group comes first."""
    groups = defaultdict(list)
    for mistake in mistakes:
        groups[key(mistake)].append(mistake)
    return {name: Group(groups[name]) for name in sorted(groups, key=lambda name: -len(groups[name]))}


def by_cause(ledger: Ledger) -> dict[Cause, Group]:
    return grouped(ledger.mistakes, lambda mistake: mistake.cause)


def by_family(causes: Mapping[Cause, Group]) -> dict[Family, dict[Cause, Group]]:
    families: dict[Family, dict[Cause, Group]] = {family: {} for family in get_args(Family)}
    for cause, group in causes.items():
        families[cause.family][cause] = group
    return {family: members for family, members in families.items() if members}


def by_label(ledger: Ledger) -> list[LabelErrors]:
    """The label with most errors comes first."""
    causes: dict[str, Cause] = {}
    for (label, cause), _ in Counter((m.label, m.cause) for m in ledger.mistakes).most_common():
        causes.setdefault(label, cause)
    rows = []
    for label in ledger.references.keys() | {label for label, _ in ledger.kinds}:
        substituted, deleted, inserted = (ledger.kinds[label, operation] for operation in OPERATIONS[1:])
        counts = ErrorCounts(ledger.references[label] - substituted - deleted, substituted, deleted, inserted)
        rows.append(LabelErrors(label, counts, causes.get(label) if counts.errors else None))
    return sorted(rows, key=lambda row: (-row.counts.errors, -row.counts.reference_length, row.label))


def confusions(ledger: Ledger) -> dict[Hashable, Group]:
    """Group the errors in which one label stands in the place of another."""
    confused = (mistake for mistake in ledger.mistakes if len(mistake.labels) == 2)
    return grouped(confused, lambda mistake: (mistake.label, mistake.found and mistake.found.label))


def seen_and_unseen(ledger: Ledger) -> tuple[Outcomes, Outcomes] | None:
    if ledger.unseen is None:
        return None

    def outcomes(unseen: bool, references: int) -> Outcomes:
        wrong = [(m.expected, m.found) for m in ledger.mistakes if m.expected and m.unseen == unseen]
        pairs = [(said.label == heard.label, said.value == heard.value) for said, heard in wrong if heard]
        return Outcomes(
            CostCounts(len(wrong), references), pairs.count((True, False)), pairs.count((False, True))
        )

    return outcomes(False, ledger.references.total() - ledger.unseen), outcomes(True, ledger.unseen)


def by_speaker(ledger: Ledger, speakers: Sequence[str | None]) -> list[tuple[str, CostCounts]]:
    """The speaker with most errors comes first."""
    errors = Counter(speakers[mistake.row] for mistake in ledger.mistakes)
    references: Counter[str | None] = Counter()
    for speaker, expected in zip(speakers, ledger.expected, strict=True):
        references[speaker] += len(expected)
    rows = [(speaker, CostCounts(errors[speaker], references[speaker])) for speaker in references if speaker]
    return sorted(rows, key=lambda row: -row[1].errors)
