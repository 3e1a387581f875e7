"""Label transforms: what a stage of training makes of the tags in its data."""

import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from hf_slu.errors import SLUError, check_choice
from hf_slu.text.label_sets import entity_class, relax
from hf_slu.text.tagged import STAR, TaggedText, is_label

LabelSet = Literal["full", "words", "entities", "types", "segments", "relax"]

SEGMENT = "concept"


@dataclass(frozen=True)
class LabelTransform:
    """A named label set, then `rename` (pattern to label; other labels are dropped), then star mode."""

    labels: LabelSet = "full"
    rename: Mapping[str, str] = field(default_factory=dict)
    star: bool = False

    def __post_init__(self) -> None:
        check_choice("label set", self.labels, _LABEL_SETS)
        if self.labels == "words" and (self.star or self.rename):
            raise SLUError("labels 'words' leaves no concept, so it cannot go with star or rename")
        for label in self.rename.values():
            if not is_label(label):
                raise SLUError(f"cannot rename to {label!r}: a label has no space, < or >, and no leading /")
        # The labels of data are read with composed accents, so a pattern with others would match none.
        composed = {_composed(pattern): _composed(label) for pattern, label in self.rename.items()}
        object.__setattr__(self, "rename", composed)

    def __call__(self, text: TaggedText) -> TaggedText:
        text = _LABEL_SETS[self.labels](text)
        if self.rename:
            text = text.relabel(self._renamed(concept.label) for concept in text.concepts)
        return star(text) if self.star else text

    def _renamed(self, label: str) -> str | None:
        if label in self.rename:
            return self.rename[label]
        if label in self.rename.values():  # Already renamed, as a model's own output is.
            return label
        return next((new for pattern, new in self.rename.items() if fnmatchcase(label, pattern)), None)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def star(text: TaggedText) -> TaggedText:
    """Replace each run of words outside concepts with one star."""
    inside = {position for concept in text.concepts for position in range(concept.start, concept.stop)}
    return text.reword(
        [word] if position in inside else [STAR] if position == 0 or position - 1 in inside else []
        for position, word in enumerate(text.words)
    )


def _types(text: TaggedText) -> TaggedText:
    return text.relabel(concept.label if entity_class(concept.label) else None for concept in text.concepts)


def _flat_entities(text: TaggedText) -> TaggedText:
    types = _types(text)
    parents = {concept.parent for concept in types.concepts}
    return types.relabel(
        None if index in parents else entity_class(concept.label)
        for index, concept in enumerate(types.concepts)
    )


_LABEL_SETS: dict[LabelSet, Callable[[TaggedText], TaggedText]] = {
    "full": lambda text: text,
    "words": lambda text: TaggedText(text.words),
    "entities": _flat_entities,
    "types": _types,
    "segments": lambda text: text.relabel(SEGMENT for _ in text.concepts),
    "relax": lambda text: text.relabel(relax(concept.label) for concept in text.concepts),
}
