"""What `score` returns, as tables for a terminal."""

from collections.abc import Iterable, Iterator

from rich.box import SIMPLE_HEAD
from rich.console import Console
from rich.table import Column, Table

from hf_slu.cli.output import printable
from hf_slu.scoring.figures import FIGURES
from hf_slu.scoring.summary import Scores

# The JSON has these too. They are steps towards SLU-F1, and would crowd the figures that people quote.
_DETAILS = ("slu_word_", "slu_character_", "slu_precision", "slu_recall")
_BREAKDOWN_COLUMNS = {
    "utterances": "Utterances",
    "references": "Expected",
    "predictions": "Found",
    "wer": "WER",
    "cer": "CER",
    "cver": "CVER",
    "ser": "SER",
    "f1": "F1",
    "intent_accuracy": "Intent",
    "word_nce": "Word NCE",
}


def print_tables(scores: Scores) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    for table in _tables(scores):
        console.print(table)


def _tables(scores: Scores) -> Iterator[Table]:
    shown = [name for name in scores["definitions"] if not name.startswith(_DETAILS)]
    yield _figures(scores, shown)
    for name, heading in (("by_label", "Label"), ("by_speaker", "Speaker")):
        if scores.get(name):
            yield _breakdown(heading, scores[name])
    if "comparison" in scores:
        yield _comparison(scores["comparison"], shown)


def _figures(scores: Scores, names: list[str]) -> Table:
    notes = [f"{scores[name]:,} {name}" for name in ("utterances", "missing", "extra") if scores[name]]
    intervals = scores.get("intervals")
    table = _table(", ".join(notes), "Figure", ["Value", "95% interval" if intervals else "Out of"])
    table.add_column("Definition")
    for name in names:
        detail = _interval(name, intervals.get(name)) if intervals else _denominator(name, scores)
        table.add_row(FIGURES[name].title, _number(name, scores[name]), detail, scores["definitions"][name])
    return table


def _breakdown(heading: str, groups: dict[str, Scores]) -> Table:
    names = [name for name in _BREAKDOWN_COLUMNS if name in next(iter(groups.values()))]
    table = _table(f"By {heading.lower()}", heading, map(_BREAKDOWN_COLUMNS.__getitem__, names))
    for group, figures in groups.items():
        table.add_row(printable(group) or "(none)", *(_number(name, figures[name]) for name in names))
    return table


def _comparison(tests: Scores, names: list[str]) -> Table:
    title = f"Against the baseline: paired bootstrap on {tests['utterances']:,} utterances"
    table = _table(title, "Figure", ["Baseline", "Difference", "95% interval", "p"])
    for name in filter(tests.__contains__, names):
        test = tests[name]
        cells = _number(name, test["baseline"]), _number(name, test["difference"], sign="+")
        table.add_row(
            FIGURES[name].title, *cells, _interval(name, test["interval"]), f"{test['p_value']:.3f}"
        )
    return table


def _table(title: str, heading: str, numbers: Iterable[str]) -> Table:
    columns = (Column(name, justify="right", no_wrap=True) for name in numbers)
    return Table(
        Column(heading, overflow="fold"),
        *columns,
        title=title,
        title_justify="left",
        box=SIMPLE_HEAD,
        padding=(0, 1, 0, 0),
        show_edge=False,
        caption=" ",
    )


def _number(name: str, value: float | None, sign: str = "") -> str:
    return FIGURES[name].written(value, sign) if name in FIGURES else f"{value:,}"


def _interval(name: str, bounds: list[float] | None) -> str:
    return " to ".join(_number(name, bound) for bound in bounds or ()).replace("% to", " to")


def _denominator(name: str, scores: Scores) -> str:
    counts = scores["counts"][FIGURES[name].tally]
    size = counts.get("reference_length", counts.get("total"))
    return "" if size is None else f"{size:,}"
