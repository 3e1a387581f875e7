"""An analysis as one HTML file that needs nothing else."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import resources
from typing import TYPE_CHECKING

import jinja2
from markupsafe import Markup, escape

from hf_slu.analysis import advice, breakdowns
from hf_slu.analysis.analysis import MAX_LABELS, RESAMPLES, Analysis
from hf_slu.analysis.clips import Clip
from hf_slu.analysis.examples import MAX_NAME
from hf_slu.analysis.mistakes import Mistake
from hf_slu.scoring.figures import FIGURES

if TYPE_CHECKING:
    from hf_slu.analysis.states import States  # It imports torch.

_GOLDEN_ANGLE = 137.5  # Hues this far apart stay distinct, however many follow.
# Control characters, and those that would turn the text around them back to front.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render(analysis: Analysis, reference: str, clips: Mapping[int, Clip], states: "States | None") -> str:
    """Every value is escaped, and the page's policy lets only its own script run and nothing be fetched."""
    by_frequency = [label for label, _ in analysis.task.references.most_common(MAX_LABELS)]
    hues = {label: round((255 + rank * _GOLDEN_ANGLE) % 360) for rank, label in enumerate(by_frequency)}
    shown = {label for example in analysis.examples for m in example.mistakes for label in m.labels}
    worst_first = (row.label for row in analysis.labels[analysis.task.unit][:MAX_LABELS])
    filters = {label: number for number, label in enumerate(worst_first) if label in shown}
    script = _asset("filter.js")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "name": _name,
        "figure": _figure,
        "percent": _percent,
        "count": _count,
        "code": _code,
    }
    environment.globals |= {
        "analysis": analysis,
        "breakdowns": breakdowns,
        "needs_calibration": advice.needs_calibration,
        "FIGURES": FIGURES,
        "MAX_LABELS": MAX_LABELS,
        "RESAMPLES": RESAMPLES,
        "hues": hues,
        "filters": filters,
        "filter_keys": partial(_filter_keys, filters),
        "clips": clips,
        "states": states,
    }
    return environment.get_template("page.html").render(
        reference=reference,
        style=Markup(_asset("style.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (resources.files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _filter_keys(filters: Mapping[str, int], mistakes: Sequence[Mistake]) -> str:
    """Labels go by number, so that the script never reads the user's text."""
    return " ".join(
        sorted({f"{filters.get(label, '')}:{m.cause.name}" for m in mistakes for label in m.labels})
    )


def _name(text: str, length: int = MAX_NAME) -> str:
    """Make any of the user's text short and printable."""
    text = text if len(text) <= length else text[: length - 1] + "…"
    return _UNPRINTABLE.sub("\ufffd", text)


def _percent(value: float | None, digits: int = 1) -> str:
    return "n/a" if value is None else f"{value:.{digits}%}"


def _figure(value: float | None, name: str, sign: str = "") -> str:
    return FIGURES[name].written(value, sign)


def _count(number: float, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' if noun and number != 1 else ''}".rstrip()


def _code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
