"""The one alignment of two sequences, with sclite's costs and its order among ties.

Pairs of like size are aligned together, one NumPy row at a time, so there is nothing to compile.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, compress, count
from operator import eq, not_
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from hf_slu.errors import SLUError

OPERATIONS = CORRECT, SUBSTITUTION, DELETION, INSERTION = "C", "S", "D", "I"
MAX_LENGTH = 40_000  # The table takes a byte a cell.

Tokens = Sequence[Hashable]

_BATCH_CELLS = 1 << 21
# A cell of the table holds bits that say how it is best reached. With none set, it is by a deletion.
_FROM_LEFT, _FROM_DIAGONAL, _SAME_TOKEN, _ORIGIN = 1, 2, 4, 8
_OPERATION_OF_CELL = np.frombuffer(b"DISSDICC\0", np.uint8)


@dataclass(frozen=True)
class Costs:
    """`gap` is the cost of a deletion or an insertion. Among ties, an insertion beats a deletion."""

    substitution: int
    gap: int
    ties_prefer_gaps: bool = False


SCLITE = Costs(substitution=4, gap=3)
SPEECHBRAIN = Costs(substitution=1, gap=1, ties_prefer_gaps=True)


class Step(NamedTuple):
    """An operation, and the index that it reads on each side. `None` marks the side that it skips."""

    operation: str
    reference: int | None
    hypothesis: int | None


class Alignment(str):
    """One letter an operation, in order: Correct, Substitution, Deletion or Insertion."""

    __slots__ = ()

    def steps(self) -> Iterator[Step]:
        reference, hypothesis = count(), count()
        for operation in self:
            yield Step(
                operation,
                None if operation == INSERTION else next(reference),
                None if operation == DELETION else next(hypothesis),
            )

    def correct_in_reference(self) -> list[bool]:
        return [operation == CORRECT for operation in self if operation != INSERTION]

    def correct_in_hypothesis(self) -> list[bool]:
        return [operation == CORRECT for operation in self if operation != DELETION]


def align(reference: Tokens, hypothesis: Tokens, costs: Costs = SCLITE) -> Alignment:
    """Align one pair. For many pairs, `align_all` is far quicker.

    >>> align("a big red door".split(), "a bed door too".split())
    'CDSCI'
    """
    return align_all([reference], [hypothesis], costs)[0]


def align_all(
    references: Sequence[Tokens], hypotheses: Sequence[Tokens], costs: Costs = SCLITE
) -> list[Alignment]:
    """Align each reference with the hypothesis at the same index."""
    if len(references) != len(hypotheses):
        raise SLUError(f"there are {len(references)} references but {len(hypotheses)} hypotheses")
    same = list(map(eq, references, hypotheses))
    differ = list(map(not_, same))
    aligned = iter(
        _align_differing(list(compress(references, differ)), list(compress(hypotheses, differ)), costs)
    )
    return [
        _all_correct(len(tokens)) if is_same else next(aligned)
        for tokens, is_same in zip(references, same, strict=True)
    ]


def check_size(reference_length: int, hypothesis_length: int, limit: int = MAX_LENGTH) -> None:
    if reference_length * hypothesis_length > limit**2:
        raise SLUError(
            f"{reference_length:,} words against {hypothesis_length:,} are too many to align as one "
            f"utterance (the limit is {limit:,} a side); cut it into segments"
        )


@lru_cache(maxsize=256)
def _all_correct(length: int) -> Alignment:
    return Alignment(CORRECT * length)


def _align_differing(references: list[Tokens], hypotheses: list[Tokens], costs: Costs) -> list[Alignment]:
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    rows = _Packed.of(references, numbers)
    columns = _Packed.of(hypotheses, numbers)
    alignments = [Alignment()] * len(references)
    for batch in _batches(rows.lengths, columns.lengths):
        table = _fill(rows.padded(batch), columns.padded(batch), costs)
        trails = _trace_back(table, rows.lengths[batch], columns.lengths[batch])
        for index, trail in zip(batch.tolist(), trails, strict=True):
            alignments[index] = Alignment(trail[::-1], "ascii")
    return alignments


class _Packed(NamedTuple):
    """Sequences laid end to end, with a number for each token."""

    tokens: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, sequences: Sequence[Tokens], numbers: dict[Hashable, int]) -> "_Packed":
        lengths = np.fromiter(map(len, sequences), np.int64, len(sequences))
        tokens = np.fromiter(map(numbers.__getitem__, chain.from_iterable(sequences)), np.int32)
        return cls(tokens, lengths.cumsum() - lengths, lengths)

    def padded(self, batch: np.ndarray) -> np.ndarray:
        """Shape (position, sequence). What follows a sequence's end is never traced, so may be anything."""
        positions = np.arange(self.lengths[batch].max())[:, None]
        return self.tokens.take(self.starts[batch] + positions, mode="clip")


def _batches(heights: np.ndarray, widths: np.ndarray) -> Iterator[np.ndarray]:
    """Group pairs whose lengths are within about 40% of each other on both sides."""
    shapes = (3 * np.log1p(heights)).astype(int) * 100 + (3 * np.log1p(widths)).astype(int)
    for shape in set(shapes.tolist()):
        members = np.flatnonzero(shapes == shape)
        largest = members[np.argmax(heights[members] * widths[members])]
        check_size(heights[largest], widths[largest])
        size = max(1, _BATCH_CELLS // ((heights[largest] + 1) * (widths[largest] + 1)))
        yield from (members[first : first + size] for first in range(0, len(members), size))


def _fill(references: np.ndarray, hypotheses: np.ndarray, costs: Costs) -> np.ndarray:
    """Give the table of moves, shaped (reference position, hypothesis position, pair).

    A row holds what is saved over deleting and inserting everything. Gaps then add nothing,
    and a row's insertions come down to a running maximum.
    """
    table = np.zeros((len(references) + 1, len(hypotheses) + 1, hypotheses.shape[1]), np.uint8)
    table[0], table[0, 0] = _FROM_LEFT, _ORIGIN
    savings = np.zeros(table.shape[1:], np.int32)
    reach = _reach(references, hypotheses, costs)
    for position, tokens in enumerate(references):
        first, last = max(position - reach, 0), position + reach + 1
        same = (hypotheses[first:last] == tokens).view(np.uint8)
        left = savings[first : first + len(same)]
        row = savings[first + 1 : last + 1]
        diagonal = left + (same * costs.substitution + (2 * costs.gap - costs.substitution))
        beats_deletion = diagonal > row if costs.ties_prefer_gaps else None
        np.maximum.accumulate(np.maximum(diagonal, row), out=row)
        from_left = row == left
        from_diagonal = diagonal == row if beats_deletion is None else beats_deletion & ~from_left
        moves = same * _SAME_TOKEN + from_diagonal.view(np.uint8) * _FROM_DIAGONAL + from_left
        table[position + 1, first + 1 : last + 1] = moves
    return table


def _reach(references: np.ndarray, hypotheses: np.ndarray, costs: Costs) -> int:
    """Bound how far the best path strays from the diagonal. Long pairs come alone, and gain most by it."""
    if hypotheses.shape[1] > 1:
        return len(references) + len(hypotheses)
    edits = Levenshtein.distance(references.ravel().tolist(), hypotheses.ravel().tolist())
    most_gaps = edits * max(costs.substitution, costs.gap) // costs.gap
    return (most_gaps + abs(len(references) - len(hypotheses))) // 2 + 1


def _trace_back(table: np.ndarray, heights: np.ndarray, widths: np.ndarray) -> list[bytes]:
    """Give each pair's operations, last first."""
    up, left, _ = table.strides
    stride_of_cell = np.array([up, left, up + left, up + left] * 2 + [0])
    cells = heights * up + widths * left + np.arange(len(heights))
    trails = np.empty((sum(table.shape[:2]), len(heights)), np.uint8)
    for moves in trails:
        moves[:] = table.take(cells)
        cells -= stride_of_cell.take(moves)
    letters = np.ascontiguousarray(_OPERATION_OF_CELL[trails.T])
    return letters.view(f"S{len(trails)}").ravel().tolist()  # NumPy strips the zeros written at the origin.
