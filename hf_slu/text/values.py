"""Normalised values: what the words of a concept stand for."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hf_slu.text.tagged import TaggedText

_FILE = "values.json"


@dataclass(frozen=True)
class ValueTable:
    """For each label, the value of the phrases whose value is not their own words."""

    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def fit(cls, texts: Iterable[TaggedText]) -> "ValueTable":
        """Give each phrase its most frequent value."""
        seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for text in texts:
            for concept in text.concepts:
                if concept.value:
                    seen[concept.label, text.words_of(concept)][concept.value] += 1
        values: dict[str, dict[str, str]] = {}
        for (label, words), counts in sorted(seen.items()):
            if (value := counts.most_common(1)[0][0]) != words:
                values.setdefault(label, {})[words] = value
        return cls(values)

    @classmethod
    def load(cls, folder: Path) -> "ValueTable":
        return cls(json.loads((folder / _FILE).read_bytes()))

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(self.values, ensure_ascii=False, indent=1), encoding="utf-8")

    def value_of(self, label: str, words: str) -> str:
        return self.values.get(label, {}).get(words, words)
