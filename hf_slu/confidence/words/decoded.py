"""What this package's own network and search know of each word."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from hf_slu.confidence.calibration import Numbers, log_odds_of
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.forced import log_likelihood
from hf_slu.confidence.words.lexical import search_clues
from hf_slu.confidence.words.passage import Columns, Labelled, Passage
from hf_slu.decoding.search import BeamSearch
from hf_slu.errors import SLUError
from hf_slu.model.tokenization import BLANK, SLUTokenizer, is_marker, spelling

Integers = NDArray[np.int64]

_FARTHEST_RIVAL = 12.0
_LEAST_LOG_LIKELIHOOD = -50.0


def labelled_passages(judged: Sequence[Judged]) -> list[Labelled]:
    return [Labelled(passage_of(each.evidence), each.words, each.group) for each in judged if each.words]


def passage_of(evidence: Evidence) -> Passage:
    """The best hypothesis must have a word."""
    words, *numbers = zip(*evidence.best.words, strict=True)
    starts, stops, weakest, is_filler = map(np.array, numbers)
    share, margin = _against_rivals(evidence)
    clues = {"weakest_letter": log_odds_of(weakest), "filler": is_filler, "margin": margin}
    clues |= _frame_clues(evidence, starts, stops)
    if isinstance(evidence.decoder, BeamSearch):
        clues |= search_clues(evidence.best.text, evidence.decoder.model)
    starts, ends = starts * evidence.frame_seconds, stops * evidence.frame_seconds
    return Passage(
        words, starts, ends, log_odds_of(share * weakest), evidence.samples, evidence.sampling_rate, clues
    )


def _against_rivals(evidence: Evidence) -> tuple[Numbers, Numbers]:
    """Give the share of the hypotheses that keep each word, and the lead over the best that does not."""
    best, *rivals = evidence.hypotheses
    share = [1.0] * len(best.words)
    margin = [_FARTHEST_RIVAL if evidence.decoder else np.nan] * len(best.words)
    for rival in rivals:
        for edit, position, _ in Levenshtein.editops(best.text.words, rival.text.words).as_list():
            if edit != "insert":
                share[position] -= rival.posterior
                margin[position] = min(margin[position], max(best.score - rival.score, 0))
    return np.array(share), np.array(margin)


def _frame_clues(evidence: Evidence, starts: Integers, stops: Integers) -> Columns:
    """A word's frames reach halfway to its neighbours: a letter that the search passed over counts too."""
    speller, scores = _speller(evidence.tokenizer), evidence.scores.copy()
    probabilities = np.exp(scores)
    entropy = -np.einsum("fs,fs->f", probabilities, np.maximum(scores, _LEAST_LOG_LIKELIHOOD))
    silence = (probabilities @ speller.is_silent).clip(1e-30, 1)
    scores[:, speller.blank] = np.log(silence)
    top = scores.max(axis=1)

    middles = ((stops[:-1] + starts[1:]) // 2).tolist()
    firsts, lasts = [0, *middles], [*middles, len(scores)]
    forced = np.array(
        [
            log_likelihood(scores[first:last], speller.symbols_of(word), speller.blank)
            for word, first, last in zip(evidence.best.text.words, firsts, lasts, strict=True)
        ]
    ).clip(_LEAST_LOG_LIKELIHOOD, 0)
    totals = np.zeros((len(scores) + 1, 3))
    np.cumsum(np.column_stack([entropy, 1 - silence, top]), axis=0, out=totals[1:])
    inside, around = (totals[stops] - totals[starts]).T, (totals[lasts] - totals[firsts]).T
    frames, spoken = np.maximum(stops - starts, 1), totals[-1, 1] + 1
    return {
        "spelling": np.log(1e-3 - forced),
        "spelling_a_frame": np.log(1e-3 - forced / frames),
        "behind_best_path": np.log1p(np.maximum(around[2] - forced, 0)),
        "entropy": np.log(1e-3 + np.maximum(inside[0], 0) / frames),
        "letters_a_frame": inside[1] / frames,
        "letters_outside": np.log(1e-2 + np.maximum(around[1] - inside[1], 0)),
        "passage_entropy": np.full(len(starts), np.log(1e-3 + max(totals[-1, 0], 0) / spoken)),
        "passage_spelling": np.full(len(starts), np.log(1e-3 - forced.mean())),
    }


class _Speller:
    """Markers and word boundaries write no letter, so they count as the blank."""

    def __init__(self, tokenizer: SLUTokenizer) -> None:
        self._tokenizer, self.blank = tokenizer, tokenizer.symbols.index(BLANK)
        self.is_silent = np.array([is_marker(s) or not spelling(s).strip() for s in tokenizer.symbols], "f4")
        self.symbols_of = lru_cache(maxsize=10_000)(self._spell)

    def _spell(self, word: str) -> Integers:
        try:
            symbols = self._tokenizer.ids_of([word])
        except SLUError:  # Subwords of another case than the word's, say.
            symbols = []
        return np.array([symbol for symbol in symbols if not self.is_silent[symbol]], np.int64)


_speller = lru_cache(maxsize=4)(_Speller)
