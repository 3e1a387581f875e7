"""The scorer as metrics of the `evaluate` library. Their scripts and cards are in `metrics/`."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from hf_slu.errors import SLUError, check_choice
from hf_slu.extras import needs_extra
from hf_slu.scoring.figures import FIGURES
from hf_slu.workflows.score import score

with needs_extra("metrics", "a metric for the evaluate library"):
    import datasets
    import evaluate

Item = str | Mapping[str, Any]

_SCORED_FIELDS = ("text", "concepts", "words", "language", "label_transform")


def load_metric(name: str, **options: Any) -> evaluate.EvaluationModule:
    """Open one of this package's metrics, with no network. `options` go to `evaluate.load`."""
    package = Path(__file__).parents[1]
    # A wheel holds the folder inside the package, and a clone beside it.
    folder = package / "metrics" if (package / "metrics").is_dir() else package.parent / "metrics"
    names = sorted(card.parent.name for card in folder.glob("*/README.md"))
    check_choice("metric", name, names)
    return evaluate.load(str(folder / name), **options)


class TaggedTextMetric(evaluate.Metric):
    """A metric that gives some of the `figures` of `score`, and their counts."""

    figures: ClassVar[tuple[str, ...]]

    def add(self, *, prediction: Item, reference: Item) -> None:
        """Keep one pair for `compute`."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Sequence[Item], references: Sequence[Item]) -> None:
        """Keep several pairs for `compute`."""
        if isinstance(predictions, str) or isinstance(references, str):
            raise SLUError("predictions and references are lists, with an item for each utterance")
        if len(predictions) != len(references):
            raise SLUError(f"there are {len(references)} references but {len(predictions)} predictions")
        super().add_batch(
            predictions=list(map(_stored, predictions)), references=list(map(_stored, references))
        )

    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description=self.__doc__,
            citation="",
            inputs_description="Tagged strings or rows, paired in order. Other arguments go to hf_slu.score.",
            features=datasets.Features(
                predictions=datasets.Value("string"), references=datasets.Value("string")
            ),
        )

    def _compute(self, predictions: list[str], references: list[str], **options: Any) -> dict[str, Any]:
        scores = score(list(map(json.loads, references)), list(map(json.loads, predictions)), **options)
        tallies = {FIGURES[name].tally for name in self.figures}
        return {
            **{name: scores[name] for name in self.figures},
            "counts": {name: counts for name, counts in scores["counts"].items() if name in tallies},
        }


def _stored(item: Item) -> str:
    """`evaluate` keeps its inputs in a table of fixed types; as JSON, strings and rows both fit."""
    if isinstance(item, Mapping):
        item = {name: item[name] for name in _SCORED_FIELDS if name in item}
    return json.dumps(item, default=float)
