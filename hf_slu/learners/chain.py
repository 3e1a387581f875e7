"""Decoding a linear chain: the best path, and each label's probability at each position."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Scores = NDArray[np.float64]


class Chain:
    """`transitions` is (from, to), and `emissions` is (position, label)."""

    def __init__(self, transitions: NDArray[np.floating]) -> None:
        self.transitions = np.ascontiguousarray(transitions, np.float64)
        self._steps = np.exp(self.transitions - self.transitions.max())

    def best_path(self, emissions: Scores) -> NDArray[np.int64]:
        return _best_path(emissions, self.transitions)

    def marginals(self, emissions: Scores) -> Scores:
        return _marginals(np.exp(emissions - emissions.max(1, keepdims=True)), self._steps)


@njit(cache=True, nogil=True)
def _best_path(emissions: Scores, transitions: Scores) -> NDArray[np.int64]:
    length, labels = emissions.shape
    path, best = np.zeros(length, np.int64), emissions.copy()
    for at in range(1, length):
        entering = np.full(labels, -np.inf)
        for before in range(labels):
            score, row = best[at - 1, before], transitions[before]
            for label in range(labels):
                through = score + row[label]  # Unlike `max`, a comparison compiles to vector instructions.
                entering[label] = through if through > entering[label] else entering[label]
        best[at] += entering
    for at in range(length - 1, -1, -1):
        path[at] = np.argmax(best[at] if at == length - 1 else best[at] + transitions[:, path[at + 1]])
    return path


@njit(cache=True, nogil=True)
def _marginals(weights: Scores, steps: Scores) -> Scores:
    """The forward-backward algorithm, scaled at each position so that nothing underflows."""
    marginals = weights.copy()
    for at in range(len(weights)):
        if at:
            marginals[at] *= marginals[at - 1] @ steps
        marginals[at] /= marginals[at].sum()
    backward = np.ones(len(steps))
    for at in range(len(weights) - 2, -1, -1):
        backward = steps @ (backward * weights[at + 1])
        backward /= backward.sum()
        marginals[at] *= backward
        marginals[at] /= marginals[at].sum()
    return marginals
