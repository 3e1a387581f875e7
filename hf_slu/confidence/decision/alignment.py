"""The best alignment of a text with the frames: exactly as it is spelled, or one symbol away.

A text is a graph whose nodes are the places between its letters, and whose arcs are the symbols that spell
them, so that every way to cut it into subwords counts. Column 0 of the scores is the blank.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Table = NDArray[np.float32]
Arcs = NDArray[np.int64]
"""Rows of a first place, a last place, and a column of the scores, sorted by their first place."""

NO_SYMBOL = 0


@njit(cache=True, nogil=True)
def lattice(scores: Table, arcs: Arcs, letters: int) -> Table:
    """For each count of frames and each place, score the best path that has spelled the text up to there.

    The last axis holds that score, the column of the path's last frame, and the best score of a path that
    ends in another column: CTC cannot write a symbol again without a blank between.
    """
    reached = np.full((len(scores) + 1, letters + 1, 3), -np.inf, np.float32)
    reached[0, 0, 0], reached[0, 0, 1] = 0, NO_SYMBOL
    inside = np.full(len(arcs), -np.inf, np.float32)
    for frame in range(len(scores)):
        before, after = reached[frame], reached[frame + 1]
        for place in range(letters + 1):
            after[place, 0] = before[place, 0] + scores[frame, 0]
            after[place, 1] = NO_SYMBOL
        for arc in range(len(arcs)):
            first, last, symbol = arcs[arc, 0], arcs[arc, 1], arcs[arc, 2]
            score = max(inside[arc], _beside(reached, frame, first, symbol)) + scores[frame, symbol]
            inside[arc] = score
            if score > after[last, 0]:
                after[last, 0], after[last, 1], after[last, 2] = score, symbol, after[last, 0]
            else:
                after[last, 2] = max(after[last, 2], score)
    return reached


@njit(cache=True, nogil=True)
def best_without(forward: Table, backward: Table, gaps: Arcs) -> float:
    """Score the best path that skips one of the `gaps`. `backward` is the lattice of everything reversed."""
    frames, letters, best = len(forward) - 1, forward.shape[1] - 1, -np.inf
    for gap in range(len(gaps)):
        first, left = gaps[gap, 0], letters - gaps[gap, 1]
        for frame in range(frames + 1):
            rest = frames - frame
            symbol = forward[frame, first, 1]
            next_symbol = backward[frames - frame, left, 1]
            best = max(
                best,
                forward[frame, first, 0] + _beside(backward, rest, left, symbol),
                _beside(forward, frame, first, next_symbol) + backward[rest, left, 0],
            )
    return best


@njit(cache=True, nogil=True)
def best_with_another(
    scores: Table, forward: Table, backward: Table, gaps: Arcs, symbols: NDArray[np.int64]
) -> float:
    """Score the best path that fills one of the `gaps` with one of the `symbols`, other than its own."""
    frames, letters, best = len(scores), forward.shape[1] - 1, -np.inf
    for gap in range(len(gaps)):
        first, left = gaps[gap, 0], letters - gaps[gap, 1]
        # No score is above 0, so the gap can only be filled where both of its sides still beat the best.
        start, stop = 0, frames
        while start < stop and forward[start, first, 0] <= best:
            start += 1
        while start < stop and backward[frames - stop, left, 0] <= best:
            stop -= 1
        for symbol in symbols:
            inside = -np.inf
            for frame in range(start, start if symbol == gaps[gap, 2] else stop):
                inside = max(inside, _beside(forward, frame, first, symbol)) + scores[frame, symbol]
                best = max(best, inside + _beside(backward, frames - frame - 1, left, symbol))
    return best


@njit(cache=True, nogil=True)
def all_paths(weights: NDArray[np.float64], arcs: Arcs, letters: int) -> float:
    """Give the logarithm of the sum, over every path, of the product of its frames' `weights`."""
    twin = np.full(len(arcs), len(arcs))  # The arc just before with the same symbol, or an unused one.
    for arc in range(len(arcs)):
        for other in range(arc):
            if arcs[other, 1] == arcs[arc, 0] and arcs[other, 2] == arcs[arc, 2]:
                twin[arc] = other
    inside, reached, total = np.zeros(len(arcs) + 1), np.zeros(letters + 1), 0.0
    reached[0] = mass = 1.0
    for frame in weights:
        before = reached / mass
        reached = before * frame[0]
        inside /= mass
        for arc in range(len(arcs) - 1, -1, -1):
            arriving = max(before[arcs[arc, 0]] - inside[twin[arc]], 0.0)
            inside[arc] = (inside[arc] + arriving) * frame[arcs[arc, 2]]
            reached[arcs[arc, 1]] += inside[arc]
        total, mass = total + np.log(mass), reached.sum()
    return total + np.log(reached[-1]) if reached[-1] > 0 else -np.inf


@njit(inline="always")
def _beside(reached: Table, frames: int, place: int, symbol: int) -> float:
    """Score the best path that `symbol` may touch."""
    is_repeat = symbol != NO_SYMBOL and reached[frames, place, 1] == symbol
    return reached[frames, place, 2 if is_repeat else 0]
