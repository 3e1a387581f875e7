"""Counts turned into what `score` returns: totals, breakdowns, and one system against another."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import Any

from hf_slu.errors import SLUError
from hf_slu.scoring.alignment import align_all
from hf_slu.scoring.bootstrap import paired_test
from hf_slu.scoring.counts import Counts, ErrorCounts, MatchCounts, Tally
from hf_slu.scoring.figures import FIGURES, figures_of
from hf_slu.scoring.fillers import Filler
from hf_slu.scoring.measures import Measures

Scores = dict[str, Any]


def summarize(measures: Measures) -> Scores:
    """Every figure is there, as `None` where it is undefined."""
    totals = _totals(measures.tallies)
    figures = figures_of(totals)
    return {
        "utterances": len(measures.ids),
        "missing": measures.missing,
        "extra": measures.extra,
        **dict.fromkeys(FIGURES),
        **figures,
        "counts": {name: counts_as_dict(counts) for name, counts in totals.items()},
        "definitions": {name: measures.definitions.get(name, FIGURES[name].definition) for name in figures},
    }


def counts_as_dict(counts: Counts) -> dict[str, float]:
    derived = ("errors", "reference_length") if isinstance(counts, ErrorCounts) else ()
    return {**vars(counts), **{name: getattr(counts, name) for name in derived}}


def by_speaker(measures: Measures) -> dict[str, Scores]:
    """Utterances with no speaker go under the empty name."""
    rows = defaultdict(list)
    for row, speaker in enumerate(measures.speakers):
        rows[speaker or ""].append(row)
    return {
        speaker: {"utterances": len(rows[speaker]), **figures_of(_totals(_select(measures, rows[speaker])))}
        for speaker in sorted(rows)
    }


def by_label(measures: Measures) -> dict[str, Scores]:
    """Most frequent first. An error counts against the label expected, or else the one inserted."""
    expected, found = measures.fillers
    labels = [[[(label, "") for label, _ in fillers] for fillers in side] for side in measures.fillers]
    errors = {"cer": _errors_by_label(*labels), "cver": _errors_by_label(expected, found)}
    references, predictions = (Counter(label for label, _ in chain(*side)) for side in measures.fillers)
    shared = Counter(
        label
        for a, b in zip(expected, found, strict=True)
        for label, _ in (Counter(a) & Counter(b)).elements()
    )

    def figures(label: str) -> Scores:
        edits = {name: ErrorCounts.of("".join(operations[label])) for name, operations in errors.items()}
        matches = MatchCounts(
            shared[label], predictions[label] - shared[label], references[label] - shared[label]
        )
        sizes = {"references": references[label], "predictions": predictions[label]}
        return sizes | figures_of({**edits, "f1": matches})

    in_order = sorted(references | predictions, key=lambda label: (-references[label], label))
    return {label: figures(label) for label in in_order}


def compare(first: Measures, second: Measures, samples: int) -> Scores:
    """Test each figure on the utterances that both systems were scored on."""
    second_rows = {name: row for row, name in enumerate(second.ids)}
    shared = [row for row, name in enumerate(first.ids) if name in second_rows]
    if not shared:
        raise SLUError("the two systems have no utterance in common")
    ours = _select(first, shared)
    theirs = _select(second, [second_rows[first.ids[row]] for row in shared])
    values = figures_of(_totals(ours))
    baselines = figures_of(_totals(theirs))
    comparison: Scores = {"utterances": len(shared)}
    for name, test in paired_test(ours, theirs, samples).items():
        if (value := values[name]) is not None and (baseline := baselines[name]) is not None:
            comparison[name] = {"baseline": baseline, "difference": value - baseline, **test._asdict()}
    return comparison


def _errors_by_label(expected: list[list[Filler]], found: list[list[Filler]]) -> dict[str, list[str]]:
    operations = defaultdict(list)
    for alignment, said, heard in zip(align_all(expected, found), expected, found, strict=True):
        for step in alignment.steps():
            label, _ = heard[step.hypothesis or 0] if step.reference is None else said[step.reference]
            operations[label].append(step.operation)
    return operations


def _select(measures: Measures, rows: list[int]) -> dict[str, Tally]:
    return {name: tally.select(rows) for name, tally in measures.tallies.items()}


def _totals(tallies: Mapping[str, Tally]) -> dict[str, Counts]:
    return {name: tally.total() for name, tally in tallies.items()}
