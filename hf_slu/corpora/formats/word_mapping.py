"""Which words of one transcription stand for which words of another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hf_slu.scoring.alignment import CORRECT, align

Match = tuple[int, int]

_MAX_TABLE_CELLS = 500**2
_ANCHOR_WORDS = 8
_STEM_LETTERS = 3


def equal_words(source: Sequence[str], target: Sequence[str], at: Match = (0, 0)) -> Iterator[Match]:
    """Yield the positions, counted from `at`, of the words that align and are the same.

    A long programme is divided at passages that both sides have just once, to keep the tables small.
    """
    if len(source) * len(target) > _MAX_TABLE_CELLS and (anchor := _middle_anchor(source, target)):
        left, right = anchor
        yield from equal_words(source[:left], target[:right], at)
        yield from equal_words(source[left:], target[right:], (at[0] + left, at[1] + right))
    elif source and target:
        for operation, read, written in align(source, target).steps():
            if operation == CORRECT and read is not None and written is not None:
                yield at[0] + read, at[1] + written


def counterparts(source: Sequence[str], target: Sequence[str]) -> list[range]:
    """Give each source word its positions in the target, which may be none.

    Equal words pair first, then those that begin alike. The rest share what lies between, so that
    `1998` gets all the words that spell it.
    """
    matches = list(equal_words(source, target))
    for left, right in _gaps(matches, len(source), len(target)):
        stems = (
            [words[at][:_STEM_LETTERS] for at in gap] for words, gap in ((source, left), (target, right))
        )
        matches += equal_words(next(stems), next(stems), (left.start, right.start))
    ranges = {left: range(right, right + 1) for left, right in matches}
    for left, right in _gaps(matches, len(source), len(target)):
        edges = [right.start + step * len(right) // len(left) for step in range(len(left) + 1)]
        for position, (start, stop) in zip(left, pairwise(edges), strict=True):
            ranges[position] = range(start, max(stop, min(start + 1, right.stop)))
    return [ranges[position] for position in range(len(source))]


def _gaps(matches: list[Match], source_length: int, target_length: int) -> list[tuple[range, range]]:
    """Give each run of unmatched source words, with the target words between the same matches."""
    ends = pairwise([(-1, -1), *sorted(matches), (source_length, target_length)])
    gaps = ((range(before[0] + 1, after[0]), range(before[1] + 1, after[1])) for before, after in ends)
    return [(left, right) for left, right in gaps if left]


def _middle_anchor(source: Sequence[str], target: Sequence[str]) -> Match | None:
    in_source, in_target = _unique_passages(source), _unique_passages(target)
    anchors = [(left, in_target[passage]) for passage, left in in_source.items() if passage in in_target]
    if not anchors:
        return None
    left, right = anchors[len(anchors) // 2]
    return left + _ANCHOR_WORDS // 2, right + _ANCHOR_WORDS // 2


def _unique_passages(words: Sequence[str]) -> dict[tuple[str, ...], int]:
    passages = list(zip(*(words[skip:] for skip in range(_ANCHOR_WORDS)), strict=False))
    counts = Counter(passages)
    return {passage: position for position, passage in enumerate(passages) if counts[passage] == 1}
