"""Precision, recall and F1 over the concepts of an utterance, wherever they stand in it."""

from collections.abc import Hashable, Iterable, Sequence

from hf_slu.scoring.counts import MatchCounts, Tally
from hf_slu.scoring.fillers import Filler

# SLUE-VoxPopuli is scored on these combined labels. `None` marks those that it leaves out.
SLUE_LABELS: dict[str, str | None] = {
    **dict.fromkeys(("PLACE", "GPE", "LOC"), "PLACE"),
    **dict.fromkeys(("QUANT", "CARDINAL", "ORDINAL", "QUANTITY", "MONEY", "PERCENT"), "QUANT"),
    **dict.fromkeys(("WHEN", "DATE", "TIME"), "WHEN"),
    **{label: label for label in ("NORP", "ORG", "LAW", "PERSON")},
    **dict.fromkeys(("FAC", "EVENT", "WORK_OF_ART", "PRODUCT", "LANGUAGE")),
}


def matches(expected: Iterable[Sequence[Hashable]], found: Iterable[Sequence[Hashable]]) -> Tally:
    """Count, for each utterance, the items that both sides hold, each as often as both hold it."""
    return Tally.of(MatchCounts, map(_match, expected, found))


def slue_combined(fillers: Sequence[Filler]) -> list[Filler]:
    return [(combined, words) for label, words in fillers if (combined := SLUE_LABELS.get(label, label))]


def _match(expected: Sequence[Hashable], found: Sequence[Hashable]) -> tuple[int, int, int]:
    if expected == found:
        return len(found), 0, 0
    unused = dict.fromkeys(expected, 0)
    for item in expected:
        unused[item] += 1
    shared = 0
    for item in found:
        if unused.get(item):
            unused[item] -= 1
            shared += 1
    return shared, len(found) - shared, len(expected) - shared
