"""The probability that a concept's label and value are both right."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, compress
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from hf_slu.confidence.calibration import Calibrator, Numbers, log_odds_of
from hf_slu.confidence.concept_features import Features, mean_frame_probability
from hf_slu.confidence.cross_fitting import Choice, Mask, choose, out_of_fold
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.linear import LogOdds
from hf_slu.confidence.probes import Emitted, Kind, Probe, emitted_concepts
from hf_slu.learners.weights import load_weights, save_weights

_SETTINGS_FILE, _PROBE_FILE = "concepts.json", "probe.safetensors"
_UNFITTED = LogOdds((), 0)

Described = tuple[str, list[float]]  # A concept's label and features.


class Measure(Protocol):
    """`read` gives an item for each concept. Once fitted on items, the measure scores them."""

    def read(self, evidence: Evidence) -> Sequence[Any]: ...

    def fitted(self, items: Sequence[Any], right: Mask) -> "Measure": ...

    def __call__(self, items: Sequence[Any]) -> Numbers: ...


@dataclass(frozen=True)
class FrameMeasure:
    """The thesis's baseline."""

    def read(self, evidence: Evidence) -> list[float]:
        return mean_frame_probability(evidence)

    def fitted(self, items: Sequence[float], right: Mask) -> "FrameMeasure":
        return self

    def __call__(self, items: Sequence[float]) -> Numbers:
        return log_odds_of(items)


@dataclass(frozen=True)
class SearchMeasure:
    """A regression on what the network and the beam search know."""

    labels: Sequence[str] = ()
    regression: LogOdds = _UNFITTED

    def read(self, evidence: Evidence) -> list[Described]:
        labels = (concept.label for concept in evidence.best.text.concepts)
        return list(zip(labels, Features.of(evidence).of_concepts(), strict=True))

    def fitted(self, items: Sequence[Described], right: Mask) -> "SearchMeasure":
        labels = sorted({label for label, _ in items})
        return SearchMeasure(labels, LogOdds.fit(_table(items, labels), right))

    def __call__(self, items: Sequence[Described]) -> Numbers:
        return self.regression(_table(items, self.labels))


def _table(items: Sequence[Described], labels: Sequence[str]) -> Numbers:
    return np.array([[*features, *(label == each for each in labels)] for label, features in items], float)


@dataclass(frozen=True)
class ProbeMeasure:
    """The thesis's measure: a probe's probability for the label that was written."""

    kind: Kind
    layer: int
    probe: Probe | None = None

    def read(self, evidence: Evidence) -> list[Emitted]:
        return emitted_concepts(evidence, self.layer)

    def fitted(self, items: Sequence[Emitted], right: Mask) -> "ProbeMeasure":
        probe = Probe.fit(self.kind, list(compress(items, right))) if right.any() else None
        return ProbeMeasure(self.kind, self.layer, probe)

    def __call__(self, items: Sequence[Emitted]) -> Numbers:
        return log_odds_of(self.probe.belief(items) if self.probe else np.zeros(len(items)))


def measures(layer: int) -> dict[str, Measure]:
    """Name the measures, cheapest first. The probes read the hidden states of `layer`."""
    probes: dict[str, Measure] = {kind: ProbeMeasure(kind, layer) for kind in ("mlp", "lstm")}
    return {"frames": FrameMeasure(), "search": SearchMeasure(), **probes}


@dataclass(frozen=True)
class ConceptConfidence:
    method: str
    measure: Measure
    calibrator: Calibrator

    @classmethod
    def fit(
        cls, judged: Sequence[Judged], among: Mapping[str, Measure]
    ) -> tuple["ConceptConfidence", Choice]:
        """Keep the measure that does best on recordings that it was not fitted on."""
        right = np.array([verdict for each in judged for verdict in each.concepts], bool)
        groups = [each.group for each in judged for _ in each.concepts]
        items = {
            name: list(chain.from_iterable(measure.read(each.evidence) for each in judged))
            for name, measure in among.items()
        }

        def cross_fitted(name: str) -> Numbers:
            def score(seen: Mask, held_out: Mask) -> Numbers:
                measure = among[name].fitted(list(compress(items[name], seen)), right[seen])
                return measure(list(compress(items[name], held_out)))

            return out_of_fold(groups, score)

        choice = choose({name: cross_fitted(name) for name in among}, right, groups)
        measure = among[choice.name].fitted(items[choice.name], right)
        return cls(choice.name, measure, choice.calibrator), choice

    @classmethod
    def load(cls, folder: Path) -> "ConceptConfidence":
        saved = json.loads((folder / _SETTINGS_FILE).read_bytes())
        measure = measures(saved.get("layer", 0))[saved["method"]]
        if isinstance(measure, SearchMeasure):
            measure = SearchMeasure(saved["labels"], LogOdds(**saved["regression"]))
        elif isinstance(measure, ProbeMeasure):
            probe = load_weights(Probe(measure.kind, saved["size"], saved["labels"]), folder / _PROBE_FILE)
            measure = ProbeMeasure(measure.kind, measure.layer, probe)
        return cls(saved["method"], measure, Calibrator(**saved["calibrator"]))

    def save(self, folder: Path) -> None:
        saved: dict[str, Any] = {"method": self.method, "calibrator": asdict(self.calibrator)}
        if isinstance(self.measure, SearchMeasure):
            saved |= asdict(self.measure)
        elif isinstance(self.measure, ProbeMeasure) and (probe := self.measure.probe):
            saved |= {"layer": self.measure.layer, "size": probe.size, "labels": probe.labels}
            save_weights(probe, folder / _PROBE_FILE)
        (folder / _SETTINGS_FILE).write_text(json.dumps(saved, indent=1), encoding="utf-8")

    @property
    def layers(self) -> list[int]:
        """Those whose hidden states the evidence must hold."""
        return [self.measure.layer] if isinstance(self.measure, ProbeMeasure) else []

    def scores(self, evidence: Evidence) -> list[float]:
        if not evidence.best.text.concepts:
            return []
        return self.calibrator(self.measure(self.measure.read(evidence))).tolist()
