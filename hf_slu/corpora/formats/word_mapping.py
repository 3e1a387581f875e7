"""Which words of one transcription stand for which words of another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hf_slu.scoring.alignment import CORRECT, align_all

Match = tuple[int, int]
Stretch = tuple[range, range]  # Positions in the source, and in the target.

_MAX_TABLE_CELLS = 100**2
_ANCHOR_WORDS = 8
_STEM_LETTERS = 3


def equal_words(source: Sequence[str], target: Sequence[str]) -> list[Match]:
    """Give the positions of the words that align and are the same.

    A long programme is divided at passages that both sides have just once, to keep the tables small.
    """
    in_source, in_target = _unique_passages(source), _unique_passages(target)
    anchors = [(left, in_target[passage]) for passage, left in in_source.items() if passage in in_target]
    return _matches(source, target, list(_divide(range(len(source)), range(len(target)), anchors)))


def counterparts(source: Sequence[str], target: Sequence[str], matches: list[Match]) -> list[range]:
    """Give each source word its positions in the target, which may be none.

    After the `matches` of equal words, those that begin alike pair up. The rest share what lies between, so
    that `1998` gets all the words that spell it.
    """
    source_stems, target_stems = ([word[:_STEM_LETTERS] for word in words] for words in (source, target))
    matches = matches + _matches(source_stems, target_stems, _gaps(matches, len(source), len(target)))
    ranges = {left: range(right, right + 1) for left, right in matches}
    for left, right in _gaps(matches, len(source), len(target)):
        edges = [right.start + step * len(right) // len(left) for step in range(len(left) + 1)]
        for position, (start, stop) in zip(left, pairwise(edges), strict=True):
            ranges[position] = range(start, max(stop, min(start + 1, right.stop)))
    return [ranges[position] for position in range(len(source))]


def _matches(source: Sequence[str], target: Sequence[str], stretches: list[Stretch]) -> list[Match]:
    stretches = [(left, right) for left, right in stretches if left and right]
    alignments = align_all(
        [source[left.start : left.stop] for left, _ in stretches],
        [target[right.start : right.stop] for _, right in stretches],
    )
    return [
        (left[read], right[written])
        for (left, right), alignment in zip(stretches, alignments, strict=True)
        for operation, read, written in alignment.steps()
        if operation == CORRECT and read is not None and written is not None
    ]


def _gaps(matches: list[Match], source_length: int, target_length: int) -> list[Stretch]:
    """Give each run of unmatched source words, with the target words between the same matches."""
    ends = pairwise([(-1, -1), *sorted(matches), (source_length, target_length)])
    return [
        (range(before[0] + 1, after[0]), range(before[1] + 1, after[1]))
        for before, after in ends
        if after[0] > before[0] + 1
    ]


def _divide(left: range, right: range, anchors: list[Match]) -> Iterator[Stretch]:
    if len(left) * len(right) <= _MAX_TABLE_CELLS or not anchors:
        yield left, right
        return
    # The median on the target's side too, so that a passage that was moved is not chosen.
    middle = len(anchors) // 2
    nearby = sorted(
        anchors[max(0, middle - 4 * _ANCHOR_WORDS) : middle + 4 * _ANCHOR_WORDS], key=lambda at: at[1]
    )
    source_cut, target_cut = nearby[len(nearby) // 2]
    before = [anchor for anchor in anchors if anchor[0] < source_cut and anchor[1] < target_cut]
    after = [anchor for anchor in anchors if anchor[0] > source_cut and anchor[1] > target_cut]
    yield from _divide(range(left.start, source_cut), range(right.start, target_cut), before)
    yield from _divide(range(source_cut, left.stop), range(target_cut, right.stop), after)


def _unique_passages(words: Sequence[str]) -> dict[tuple[str, ...], int]:
    """Give the middle of each passage that occurs once."""
    passages = list(zip(*(words[skip:] for skip in range(_ANCHOR_WORDS)), strict=False))
    counts = Counter(passages)
    return {passage: at for at, passage in enumerate(passages, _ANCHOR_WORDS // 2) if counts[passage] == 1}
