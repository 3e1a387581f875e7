"""The classifier of intents and themes, as a model folder."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hf_slu.errors import loading
from hf_slu.model_folder import CONFIG_FILE, FORMAT_VERSION, THEMES, part_folders, read_config
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.documents import grouped, joined
from hf_slu.themes.linear import IntentClassifier
from hf_slu.themes.methods import Model
from hf_slu.themes.network import ThemeNetwork

_PARTS: dict[str, type[Model]] = {"intents": IntentClassifier, "network": ThemeNetwork}
_SETTINGS = ("method", "sharpness", "language", "by_conversation", "validation")
_BATCH_SIZE = 256


class Verdict(NamedTuple):
    """The likeliest class and its probability. A text with no word has neither."""

    intent: str | None = None
    score: float | None = None


@dataclass(frozen=True)
class ThemeClassifier:
    """`sharpness` makes the model's scores log probabilities. `validation` has each method's accuracy."""

    model: Model
    method: str
    sharpness: float = 1.0
    language: str | None = None
    by_conversation: bool = False
    validation: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path) -> ThemeClassifier:
        config = read_config(folder)
        with loading(folder):
            ((part, path),) = part_folders(folder, config["parts"]).items()
            classifier = cls(_PARTS[part].load(path), **{name: config[name] for name in _SETTINGS})
            classifier.predict([TaggedText(("a",))])  # Files that do not fit each other fail here.
        return classifier

    def save(self, folder: Path) -> None:
        part = next(name for name, kind in _PARTS.items() if isinstance(self.model, kind))
        (folder / part).mkdir()
        self.model.save(folder / part)
        config = {"model_type": THEMES, "format_version": FORMAT_VERSION, "parts": [part]}
        config |= {name: getattr(self, name) for name in _SETTINGS}
        (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2), encoding="utf-8")

    def predict(self, texts: Sequence[TaggedText], conversations: Sequence[object] = ()) -> list[Verdict]:
        """If it learned from whole conversations, the texts that name the same one get that one's theme."""
        groups = grouped(conversations if self.by_conversation and conversations else [None] * len(texts))
        verdicts = [Verdict()] * len(texts)
        for start in range(0, len(groups), _BATCH_SIZE):
            batch = groups[start : start + _BATCH_SIZE]
            documents = [joined((texts[at] for at in group), self.language) for group in batch]
            for group, verdict in zip(batch, self._verdicts(documents), strict=True):
                for at in group:
                    verdicts[at] = verdict
        return verdicts

    def _verdicts(self, documents: Sequence[TaggedText]) -> list[Verdict]:
        scores = self.sharpness * self.model.scores(documents).astype(np.float64)
        probabilities = 1 / np.exp(scores - scores.max(axis=1, keepdims=True)).sum(axis=1)
        return [
            Verdict(self.model.intents[best], round(probability, 4)) if document.words else Verdict()
            for document, best, probability in zip(
                documents, scores.argmax(axis=1), probabilities.tolist(), strict=True
            )
        ]
