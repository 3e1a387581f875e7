"""How probable the network finds a given sequence of symbols, over all its alignments."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hf_slu.decoding.greedy import FrameScores

IMPOSSIBLE = -1e4


@njit(cache=True, nogil=True)
def log_likelihood(scores: FrameScores, symbols: NDArray[np.int64], blank: int) -> float:
    """The CTC forward algorithm, rescaled at each frame. Too few frames give `IMPOSSIBLE`."""
    after = np.zeros(len(symbols) + 1)  # In the blank that follows this many symbols.
    inside = np.zeros(len(symbols) + 1)  # In the last of this many symbols.
    after[0], total = 1.0, 0.0
    for frame in scores:
        stay = np.exp(np.float64(frame[blank]))
        mass = 0.0
        for count in range(len(symbols), -1, -1):
            after[count] = (after[count] + inside[count]) * stay
            if count:
                arriving = inside[count] + after[count - 1]
                if count > 1 and symbols[count - 1] != symbols[count - 2]:
                    arriving += inside[count - 1]
                inside[count] = arriving * np.exp(np.float64(frame[symbols[count - 1]]))
            mass += after[count] + inside[count]
        if mass == 0:
            return IMPOSSIBLE
        after /= mass
        inside /= mass
        total += np.log(mass)
    ending = after[-1] + inside[-1]
    return max(total + np.log(ending), IMPOSSIBLE) if ending else IMPOSSIBLE
