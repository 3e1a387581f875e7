"""What the network's frame scores say of each word."""

from functools import lru_cache
from itertools import chain
from math import exp, log, log1p

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hf_slu.confidence.calibration import Numbers
from hf_slu.confidence.evidence import Evidence
from hf_slu.confidence.forced import log_likelihood
from hf_slu.confidence.words.passage import Columns
from hf_slu.decoding.greedy import FrameScores
from hf_slu.errors import SLUError
from hf_slu.model.tokenization import BLANK, SLUTokenizer, is_marker, spelling

Integers = NDArray[np.int64]

_NAMES = (
    "spelling",
    "spelling_a_frame",
    "behind_best_path",
    "entropy",
    "letters_a_frame",
    "letters_outside",
    "passage_entropy",
    "passage_spelling",
)
_HIGHEST_COST = 50.0
_NEGLIGIBLE = -12.0
_FLOOR = 1e-3


def frame_clues(evidence: Evidence, starts: Integers, stops: Integers) -> Columns:
    speller = _speller(evidence.tokenizer)
    spelled = list(map(speller.symbols_of, evidence.best.text.words))
    symbols = np.fromiter(chain(*spelled), np.int64)
    lengths = np.fromiter(map(len, spelled), np.int64)
    clues = np.empty((len(_NAMES), len(starts)))
    scores = evidence.scores.copy()
    totals = np.zeros((len(evidence.scores) + 1, 3))
    _sum_frames(scores, speller.is_silent, speller.blank, totals)
    _describe_words(scores, totals, starts, stops, symbols, lengths, speller.blank, clues)
    return dict(zip(_NAMES, clues, strict=True))


@njit(cache=True, nogil=True)
def _sum_frames(scores: FrameScores, is_silent: NDArray[np.bool_], blank: int, totals: Numbers) -> None:
    """Give the blank all that writes no letter. Sum up entropy, letters and the best path's score."""
    for frame in range(len(scores)):
        entropy, silence, top = 0.0, 0.0, _NEGLIGIBLE
        for symbol in range(len(is_silent)):
            score = scores[frame, symbol]
            if score > _NEGLIGIBLE:
                probability = exp(score)
                entropy = entropy - probability * score
                top = max(top, score)
                silence += probability * is_silent[symbol]
        silence = min(max(silence, exp(_NEGLIGIBLE)), 1.0)
        scores[frame, blank] = log(silence)
        for column, value in enumerate((max(entropy, 0.0), 1 - silence, max(top, log(silence)))):
            totals[frame + 1, column] = totals[frame, column] + value


@njit(cache=True, nogil=True)
def _describe_words(
    scores: FrameScores,
    totals: Numbers,
    starts: Integers,
    stops: Integers,
    symbols: Integers,
    lengths: Integers,
    blank: int,
    clues: Numbers,
) -> None:
    """A word's spelling must explain the frames up to halfway to its neighbours, skipped letters included."""
    count, first, spelled, costs = len(starts), 0, 0, 0.0
    for word in range(count):
        start = min(starts[word], len(scores))
        stop = min(stops[word], len(scores))
        last = min((stop + starts[word + 1]) // 2, len(scores)) if word + 1 < count else len(scores)
        own = symbols[spelled : spelled + lengths[word]]
        frames = max(stop - start, 1)
        cost = min(max(-log_likelihood(scores[first:last], own, blank), 0.0), _HIGHEST_COST)
        letters = totals[stop, 1] - totals[start, 1]
        clues[0, word] = log(_FLOOR + cost)
        clues[1, word] = log(_FLOOR + cost / frames)
        clues[2, word] = log1p(max(totals[last, 2] - totals[first, 2] + cost, 0.0))
        clues[3, word] = log(_FLOOR + (totals[stop, 0] - totals[start, 0]) / frames)
        clues[4, word] = letters / frames
        clues[5, word] = log(10 * _FLOOR + max(totals[last, 1] - totals[first, 1] - letters, 0.0))
        first, spelled, costs = last, spelled + lengths[word], costs + cost
    for word in range(count):
        clues[6, word] = log(_FLOOR + totals[-1, 0] / (totals[-1, 1] + 1))
        clues[7, word] = log(_FLOOR + costs / count)


class _Speller:
    """Markers and word boundaries are silent: they write no letter."""

    def __init__(self, tokenizer: SLUTokenizer) -> None:
        self._tokenizer = tokenizer
        self.blank = tokenizer.symbols.index(BLANK)
        self.is_silent = np.array(
            [is_marker(each) or not spelling(each).strip() for each in tokenizer.symbols]
        )
        self.symbols_of = lru_cache(maxsize=10_000)(self._spell)

    def _spell(self, word: str) -> list[int]:
        try:
            return [symbol for symbol in self._tokenizer.ids_of([word]) if not self.is_silent[symbol]]
        except SLUError:  # The network wrote it in subwords that are not the longest, or in capitals.
            return []


_speller = lru_cache(maxsize=4)(_Speller)
