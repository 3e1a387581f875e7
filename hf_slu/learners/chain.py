"""Decoding a linear chain: the best path, and each label's probability at each position."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Scores = NDArray[np.float64]


class Chain:
    """`transitions` is (from, to), and `emissions` is (position, label)."""

    def __init__(self, transitions: NDArray[np.floating]) -> None:
        self.transitions = np.ascontiguousarray(transitions, np.float64)
        self._lowest, self._highest = self.transitions.min(1), self.transitions.max(1)
        self._steps = np.exp(self.transitions - self.transitions.max())

    def best_path(self, emissions: Scores) -> NDArray[np.int64]:
        return _best_path(emissions, self.transitions, self._lowest, self._highest)

    def marginals(self, emissions: Scores) -> Scores:
        return _marginals(emissions, self._steps)


@njit(cache=True, nogil=True)
def _best_path(emissions: Scores, transitions: Scores, lowest: Scores, highest: Scores) -> NDArray[np.int64]:
    """`lowest` and `highest` bound each label's transitions, so that most labels need not be tried."""
    length, labels = emissions.shape
    path = np.zeros(length, np.int64)
    best = emissions.copy()
    entering = np.empty(labels)
    for at in range(1, length):
        leader = best[at - 1].argmax()
        floor = best[at - 1, leader] + lowest[leader]
        entering[:] = -np.inf
        for before in range(labels):
            score = best[at - 1, before]
            if score + highest[before] < floor:
                continue
            for label in range(labels):
                # Unlike `max`, a comparison compiles to vector instructions.
                through = score + transitions[before, label]
                entering[label] = through if through > entering[label] else entering[label]
        for label in range(labels):
            best[at, label] += entering[label]
    for at in range(length - 1, -1, -1):
        if at < length - 1:
            for label in range(labels):
                best[at, label] += transitions[label, path[at + 1]]
        path[at] = best[at].argmax()
    return path


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "arcp"})
def _marginals(emissions: Scores, steps: Scores) -> Scores:
    """The forward-backward algorithm, scaled at each position so that nothing underflows."""
    length, labels = emissions.shape
    weights = np.empty((length, labels))
    marginals = np.empty((length, labels))
    passed, backward = np.ones(labels), np.ones(labels)
    for at in range(length):
        if at:
            np.dot(marginals[at - 1], steps, passed)
        top = emissions[at].max()
        for label in range(labels):
            weights[at, label] = np.exp(emissions[at, label] - top)
            marginals[at, label] = weights[at, label] * passed[label]
        _normalise(marginals[at])
    for at in range(length - 2, -1, -1):
        for label in range(labels):
            passed[label] = backward[label] * weights[at + 1, label]
        _normalise(np.dot(steps, passed, backward))
        for label in range(labels):
            marginals[at, label] *= backward[label]
        _normalise(marginals[at])
    return marginals


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _normalise(row: Scores) -> None:
    total = 0.0
    for label in range(len(row)):
        total += row[label]
    for label in range(len(row)):
        row[label] *= 1 / total
