"""A model's whole confidence: that of concepts, words and results, and the decision that rests on them."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from scipy.special import expit

from hf_slu.confidence.concepts import ConceptConfidence, Measure, measures
from hf_slu.confidence.decision import Costs, Decision, check_method
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.whole import WholeConfidence
from hf_slu.confidence.words import WordConfidence
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.errors import SLUError, check_choice

_SETTINGS_FILE = "settings.json"
_ERRORS_FOR_A_PROBE = 100


class Assessment(NamedTuple):
    """A score for each word and concept of a hypothesis, and one for all of it unless it has no word."""

    words: Sequence[float]
    concepts: Sequence[float]
    score: float | None
    accepted: bool | None
    is_off_topic: bool = False
    threshold: float = 0.0  # From which the costs make accepting the cheaper.

    @classmethod
    def uncalibrated(cls, hypothesis: Hypothesis) -> "Assessment":
        """Everything is as probable as its weakest letter. Only what is off topic can be rejected."""
        words = [word.probability for word in hypothesis.words]
        on_topic = hypothesis.on_topic
        concepts = [min(words[concept.start : concept.stop]) for concept in hypothesis.text.concepts]
        score = min(concepts or words) * (1 if on_topic is None else on_topic) if words else None
        is_off_topic = hypothesis.is_off_topic
        return cls(words, concepts, score, None if on_topic is None else not is_off_topic, is_off_topic)

    @classmethod
    def joined(cls, parts: Sequence["Assessment"]) -> "Assessment":
        """A recording is right if each stretch is, leaving aside silence and asides."""
        spoken = [part for part in parts if part.score is not None]
        on_topic = [part for part in spoken if not part.is_off_topic]
        decisive = [part for part in on_topic if part.concepts] or on_topic or spoken or parts
        score = math.prod(part.score or 0 for part in decisive)
        threshold = decisive[0].threshold
        verdicts = [*(part.accepted for part in decisive), len(decisive) == 1 or score >= threshold]
        return cls(
            [each for part in parts for each in part.words],
            [each for part in parts for each in part.concepts],
            score if spoken else None,
            None if None in verdicts else all(verdicts),
            all(part.is_off_topic for part in decisive),
            threshold,
        )


@dataclass(frozen=True)
class Settings:
    """`concepts` names a measure, or "auto". `layer` is the one that probes read; by default, the last."""

    concepts: str = "auto"
    layer: int | None = None
    decision: str = "auto"
    costs: Costs = field(default_factory=Costs)

    def __post_init__(self) -> None:
        check_method(self.decision)
        check_choice("concept measure", self.concepts, ["auto", *measures(0)])

    def probed_layer(self, last: int) -> int:
        if self.layer is not None and not 0 <= self.layer <= last:
            raise SLUError(f"layer must be from 0 (the front end) to {last}, not {self.layer}")
        return last if self.layer is None else self.layer


@dataclass(frozen=True)
class Confidence:
    """`nce` holds the cross-fitted figure of each measure that was tried on the concepts.

    With `other_values` than it was fitted with, any doubtful word may be what is left of an unlisted one.
    """

    settings: Settings
    concepts: ConceptConfidence | None
    words: WordConfidence
    whole: WholeConfidence
    decision: Decision
    nce: Mapping[str, float | None]
    other_values: bool = False

    @classmethod
    def fit(
        cls,
        judged: Sequence[Judged],
        settings: Settings,
        layer: int,
        fit_words: Callable[[Sequence[Judged]], WordConfidence] = WordConfidence.fit,
    ) -> "Confidence":
        """The evidence holds the hidden states of `layer`."""
        understood = [
            each for each in judged if each.evidence.best.words and not each.evidence.best.is_off_topic
        ]
        concepts, nce, flat_scores = None, {}, iter(())
        if any(each.concepts for each in understood):
            concepts, choice = ConceptConfidence.fit(understood, _candidates(settings, layer, understood))
            nce = choice.nce
            flat_scores = iter(choice.scores.tolist())
        concept_scores = [list(islice(flat_scores, len(each.concepts))) for each in understood]
        whole, scores = WholeConfidence.fit(understood, concept_scores)
        decision = Decision.fit(understood, scores, settings.costs, settings.decision)
        return cls(settings, concepts, fit_words(judged), whole, decision, nce)

    @classmethod
    def load(cls, folder: Path) -> "Confidence":
        saved = json.loads((folder / _SETTINGS_FILE).read_bytes())
        return cls(
            Settings(saved["concepts"], saved["layer"], saved["decision"], Costs(**saved["costs"])),
            ConceptConfidence.load(folder / "concepts") if saved["nce"] else None,
            WordConfidence.load(folder / "words"),
            WholeConfidence.from_dict(saved["whole"]),
            Decision.load(folder / "decision"),
            saved["nce"],
        )

    def save(self, folder: Path) -> None:
        saved = asdict(self.settings) | {"nce": self.nce, "whole": asdict(self.whole)}
        (folder / _SETTINGS_FILE).write_text(json.dumps(saved, indent=1))
        parts: dict[str, Any] = {"concepts": self.concepts, "words": self.words, "decision": self.decision}
        for name, part in parts.items():
            if part:
                (folder / name).mkdir()
                part.save(folder / name)

    @property
    def layers(self) -> list[int]:
        """Those whose hidden states the evidence must hold."""
        return self.concepts.layers if self.concepts else []

    def assess(self, evidence: Evidence) -> Assessment:
        if not evidence.best.words:
            return Assessment([], [], None, False)
        words = self.words.scores(evidence).tolist()
        if evidence.best.is_off_topic:
            return Assessment(words, [], (evidence.best.on_topic or 0) * min(words), False, is_off_topic=True)
        concepts = self.concepts.scores(evidence) if self.concepts else []
        score = self.whole.score(evidence, concepts)
        if self.other_values:
            inside = {index for each in evidence.text.concepts for index in range(each.start, each.stop)}
            score = min([score, *(each for index, each in enumerate(words) if index not in inside)])
        accepted = self.decision.accepts(evidence, score)
        threshold = expit(self.settings.costs.log_odds)
        return Assessment(words, concepts, score, accepted, threshold=float(threshold))


def _candidates(settings: Settings, layer: int, judged: Sequence[Judged]) -> dict[str, Measure]:
    """The bLSTM probe takes minutes to cross-fit, so it is tried only when asked for."""
    errors = sum(each.concepts.count(False) for each in judged)
    tried = ["frames", "search", *["mlp"] * (errors >= _ERRORS_FOR_A_PROBE)]
    return {
        name: measures(layer)[name]
        for name in (tried if settings.concepts == "auto" else [settings.concepts])
    }
