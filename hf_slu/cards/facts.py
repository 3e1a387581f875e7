"""What a card says of a model: how it was made and measured, and what its files show."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from hf_slu.cards.sources import Base, public_name
from hf_slu.errors import SLUError
from hf_slu.model_folder import FACTS_FILE, SPEECH, STAGES_FILE, model_files, read_config, read_json
from hf_slu.scoring.figures import FIGURES

_HEADLINES = (
    *("wer", "cer", "cver", "u_cver", "ser", "eter", "f1", "slu_f1", "slue_f1"),
    *("exact_match", "intent_accuracy", "nce", "word_nce"),
)
_GREEDY = "greedy"


@dataclass(frozen=True)
class Scores:
    """What `score` gave on one split of some data, in a `condition` such as "kitchen noise at 12 dB"."""

    data: Any
    split: str
    figures: Mapping[str, Any]
    condition: str = ""
    parts_digest: str | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.data, self.split, self.condition

    def headlines(self) -> dict[str, float]:
        known = [name for name in _HEADLINES if self.figures.get(name) is not None]
        known = known or [name for name in FIGURES if self.figures.get(name) is not None]
        return {name: float(self.figures[name]) for name in known}

    def citable(self) -> dict[str, Any]:
        """Give the headline figures, with their intervals and the size of the split where they are known."""
        kept: dict[str, Any] = self.headlines()
        if intervals := {name: self.interval(name) for name in kept if self.interval(name)}:
            kept["intervals"] = intervals
        if "utterances" in self.figures:
            kept["utterances"] = int(self.figures["utterances"])
        return kept

    def interval(self, name: str) -> list[float]:
        return [
            float(end) for end in (self.figures.get("intervals") or {}).get(name) or () if end is not None
        ]


@dataclass(frozen=True)
class Record:
    """What only the command that made a model knew. It is kept in the folder."""

    command: str | None = None
    base: Base | None = None
    data: Sequence[str] = ()
    language: str | None = None
    labels: Sequence[str] = ()
    intents: Sequence[str] = ()
    scores: Sequence[Scores] = ()

    @classmethod
    def load(cls, folder: Path) -> "Record":
        saved = read_json(folder / FACTS_FILE, {})
        try:
            base = Base(**saved["base"]) if saved.get("base") else None
            return cls(**saved | {"base": base, "scores": [Scores(**s) for s in saved.get("scores", ())]})
        except (TypeError, AttributeError) as error:
            raise SLUError(f"{folder / FACTS_FILE} is damaged: {error}") from None

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False)

    def with_scores(self, scores: Iterable[Scores], parts_digest: str) -> "Record":
        """New scores replace earlier ones of the same data, split and condition."""
        new = [
            replace(each, data=public_name(each.data), figures=each.citable(), parts_digest=parts_digest)
            for each in scores
        ]
        return replace(self, scores=list({each.key: each for each in (*self.scores, *new)}.values()))


@dataclass(frozen=True)
class Facts:
    """A record, and what the folder's other files say today."""

    record: Record
    config: Mapping[str, Any]
    stages: Sequence[Mapping[str, Any]]
    language: str | None
    labels: Sequence[str]
    intents: Sequence[str]
    is_exported: bool
    parts_digest: str

    @classmethod
    def read(cls, folder: Path, record: Record) -> "Facts":
        config = read_config(folder)
        files = model_files(folder, config["parts"])

        def content(name: str) -> Any:
            return read_json(folder / name) if name in files else {}

        labels, intents, language = record.labels, record.intents, record.language
        if config["model_type"] == SPEECH:  # `lm` may have changed them since.
            markers = {symbol[1:-1] for symbol in content("vocab.json") if symbol[0] + symbol[-1] == "<>"}
            nestings = content("language_model/settings.json").get("nestings", ())
            labels = sorted(markers | {label for _, label in nestings})
            intents = content("intents/names.json").get("intents", intents)
            language = content("tokenizer_config.json").get("language") or language
        is_exported = any(name.endswith(".onnx") for name in files)
        digest = _digest(folder, files)
        return cls(record, config, content(STAGES_FILE) or (), language, labels, intents, is_exported, digest)

    @property
    def data(self) -> list[str]:
        of_stages = (name for stage in self.stages for name in stage.get("data", ()))
        return list(dict.fromkeys([*of_stages, *self.record.data]))

    @property
    def scores(self) -> list[Scores]:
        """Those that were recorded, then the last stage's on its validation split."""
        last = [
            Scores(
                " + ".join(stage.get("validation_data", self.data)) or "dataset",
                "validation",
                {name: stage[name] for name in FIGURES if name in stage},
                _GREEDY,
            )
            for stage in self.stages[-1:]
        ]
        return [each for each in (*self.record.scores, *last) if each.headlines()]

    def caveat(self, scores: Scores) -> str:
        is_current = scores.parts_digest in (None, self.parts_digest)
        return "" if is_current else " (before the model last changed)"


def _digest(folder: Path, files: Sequence[str]) -> str:
    """It changes when a part is fitted again, or the network is exported."""
    digest = hashlib.sha256()
    for name in files:
        if "/" in name:
            with (folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        elif name.endswith(".onnx"):
            digest.update(name.encode())
    return digest.hexdigest()[:16]
