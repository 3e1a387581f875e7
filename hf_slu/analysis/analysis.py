"""All that a report says, worked out once."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from hf_slu.analysis import advice, breakdowns
from hf_slu.analysis.changes import Changes
from hf_slu.analysis.examples import Example, example, worst_rows
from hf_slu.analysis.ledgers import Ledger, System, Unit
from hf_slu.analysis.mistakes import Mistake
from hf_slu.analysis.thresholds import Confidence, confidence_of
from hf_slu.audio.reading import AudioSource
from hf_slu.errors import SLUError
from hf_slu.scoring import summary
from hf_slu.scoring.bootstrap import intervals
from hf_slu.scoring.figures import FIGURES

RESAMPLES = 1_000
MAX_LABELS = 200
_CHANGED_EXAMPLES = 5
_HEADLINES = ("cver", "cer", "intent_accuracy", "wer", "exact_match", "character_error_rate")


class Contrast(NamedTuple):
    """The paired test of each headline figure, the errors that differ, and rows as each wrote them."""

    name: str
    tests: summary.Scores
    changes: Changes
    fixed: Sequence[tuple[Example, Example]]
    broken: Sequence[tuple[Example, Example]]
    confidence: Confidence | None


@dataclass(frozen=True)
class Analysis:
    system: System
    baseline: System | None = None

    def __post_init__(self) -> None:
        if not self.ledgers:
            raise SLUError("nothing to analyse: the two sides have no words, concepts or intents in common")
        theirs = self.baseline and self.baseline.ledgers.get(self.task.unit)
        if self.baseline and (not theirs or theirs.expected != self.task.expected):
            raise SLUError(
                f"{self.system.name} and {self.baseline.name} are not scored on the same {self.task.unit}s, "
                "so they cannot be compared; if their label sets differ, give one for both with --labels"
            )

    @cached_property
    def scores(self) -> summary.Scores:
        measures = self.system.measures
        return summary.summarize(measures) | {"intervals": intervals(measures.tallies, RESAMPLES)}

    @cached_property
    def headlines(self) -> list[str]:
        return [name for name in _HEADLINES if name in self.scores["definitions"]][:4]

    @cached_property
    def ledgers(self) -> list[Ledger]:
        return list(self.system.ledgers.values())

    @property
    def task(self) -> Ledger:
        return self.ledgers[0]

    @cached_property
    def labels(self) -> Mapping[Unit, list[breakdowns.LabelErrors]]:
        return {ledger.unit: breakdowns.by_label(ledger) for ledger in self.ledgers}

    @cached_property
    def findings(self) -> list[advice.Finding]:
        return advice.findings(self.ledgers, self.system.measures.speakers)

    @cached_property
    def confidence(self) -> Confidence | None:
        """That of the task, else that of the words. Beside concepts, a row's score is not the intent's."""
        usable = (ledger for ledger in self.ledgers if ledger is self.task or ledger.unit == "word")
        return next(filter(None, map(confidence_of, usable)), None)

    @cached_property
    def examples(self) -> list[Example]:
        labels = {row.label for row in self.labels[self.task.unit][:MAX_LABELS]}
        return [example(self.system, self.ledgers, row) for row in worst_rows(self.ledgers, labels)]

    @property
    def rows_with_errors(self) -> int:
        return len(set().union(*(ledger.by_row for ledger in self.ledgers)))

    @cached_property
    def contrast(self) -> Contrast | None:
        if (baseline := self.baseline) is None:
            return None
        theirs = baseline.ledgers[self.task.unit]
        changes = Changes.between(self.task, theirs)

        def most_changed(mistakes: Sequence[Mistake]) -> list[tuple[Example, Example]]:
            rows = Counter(mistake.row for mistake in mistakes).most_common(_CHANGED_EXAMPLES)
            return [
                (example(self.system, [self.task], row), example(baseline, [theirs], row)) for row, _ in rows
            ]

        measures = self.system.measures
        headlines = {FIGURES[name].tally: measures.tallies[FIGURES[name].tally] for name in self.headlines}
        return Contrast(
            baseline.name,
            summary.compare(replace(measures, tallies=headlines), baseline.measures, RESAMPLES),
            changes,
            most_changed(changes.fixed),
            most_changed(changes.broken),
            confidence_of(theirs) if self.confidence and self.confidence.unit == theirs.unit else None,
        )

    def audio_sources(self) -> dict[int, AudioSource]:
        """Give the audio of the worst utterances: the reference's, else that which the prediction names."""
        sources = {}
        for row in (shown.row for shown in self.examples):
            prediction = self.system.predictions[row]
            if source := self.system.references[row].audio or (prediction and prediction.audio):
                sources[row] = source
        return sources
