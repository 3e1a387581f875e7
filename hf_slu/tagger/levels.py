"""Nested concepts as levels of labels, one label a token at each level.

A label is `O`, or the `B-` and `I-` tags of the level's concepts at that token, outermost first and parted
by spaces. So a level holds any depth, and the levels together lose nothing.
"""

from collections.abc import Sequence
from functools import cache
from typing import Literal

from hf_slu.text.tagged import Concept, TaggedText

Scheme = Literal["three-level", "concatenated"]

OUTSIDE = "O"
LEVELS: dict[Scheme, tuple[str, ...]] = {
    "three-level": ("roots", "middle", "leaves"),
    "concatenated": ("all",),
}


def to_levels(text: TaggedText, scheme: Scheme) -> dict[str, list[str]]:
    tags: dict[str, list[list[str]]] = {level: [[] for _ in text.words] for level in LEVELS[scheme]}
    parents = {concept.parent for concept in text.concepts}
    for index, concept in enumerate(text.concepts):
        level = "roots" if concept.parent is None else "middle" if index in parents else "leaves"
        for at in range(concept.start, concept.stop):
            tag = f"{'B' if at == concept.start else 'I'}-{concept.label}"
            tags["all" if scheme == "concatenated" else level][at].append(tag)
    return {level: [" ".join(each) or OUTSIDE for each in row] for level, row in tags.items()}


def from_levels(levels: Sequence[Sequence[str]]) -> list[Concept]:
    """Rebuild the tree. An `I-` tag with nothing to continue at its depth opens a concept."""
    concepts: list[Concept] = []
    enclosing: list[int] = []
    for at, labels in enumerate([*zip(*levels, strict=True), ()]):
        tags, depth = _tags(labels), 0
        while (
            depth < min(len(tags), len(enclosing)) and tags[depth] == f"I-{concepts[enclosing[depth]].label}"
        ):
            depth += 1
        while len(enclosing) > depth:
            index = enclosing.pop()
            concepts[index] = concepts[index]._replace(stop=at)
        for tag in tags[depth:]:
            concepts.append(Concept(tag[2:], at, at, enclosing[-1] if enclosing else None))
            enclosing.append(len(concepts) - 1)
    return concepts


@cache
def _tags(labels: tuple[str, ...]) -> list[str]:
    return [tag for label in labels if label != OUTSIDE for tag in label.split()]


def can_follow(before: str, after: str) -> bool:
    """Tell whether each `I-` tag of a label continues a concept of the label before it."""
    continued = [tag[2:] for tag in _tags((after,)) if tag[0] == "I"]
    return continued == [tag[2:] for tag in _tags((before,))][: len(continued)]
