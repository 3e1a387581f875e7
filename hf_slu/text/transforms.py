"""Label transforms: what a stage of training makes of the tags in its data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from hf_slu.text.tagged import TaggedText

STAR = "*"


@dataclass(frozen=True)
class LabelTransform:
    """A named label set, then `rename` (pattern to label; other labels are dropped), then star mode."""

    labels: str = "full"
    rename: Mapping[str, str] = field(default_factory=dict)
    star: bool = False

    def __call__(self, text: TaggedText) -> TaggedText:
        if self.labels == "words":
            text = TaggedText(text.words)
        if self.rename:
            text = text.relabel(self._renamed(concept.label) for concept in text.concepts)
        return star(text) if self.star else text

    def _renamed(self, label: str) -> str | None:
        return next((new for pattern, new in self.rename.items() if fnmatchcase(label, pattern)), None)


def star(text: TaggedText) -> TaggedText:
    """Replace each run of words outside concepts with one star."""
    inside = {position for concept in text.concepts for position in range(concept.start, concept.stop)}
    return text.reword(
        [word] if position in inside else [STAR] if position == 0 or position - 1 in inside else []
        for position, word in enumerate(text.words)
    )
