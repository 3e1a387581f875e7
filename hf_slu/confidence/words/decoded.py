"""What this package's own network and search know of each word."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from hf_slu.confidence.calibration import Numbers, log_odds_of
from hf_slu.confidence.evidence import Evidence, Judged
from hf_slu.confidence.words.frames import frame_clues
from hf_slu.confidence.words.lexical import search_clues
from hf_slu.confidence.words.passage import Labelled, Passage
from hf_slu.decoding.search import BeamSearch

_FARTHEST_RIVAL = 12.0


def labelled_passages(judged: Sequence[Judged]) -> list[Labelled]:
    return [Labelled(passage_of(each.evidence), each.words, each.group) for each in judged if each.words]


def passage_of(evidence: Evidence) -> Passage:
    """The best hypothesis must have a word."""
    words, *numbers = zip(*evidence.best.words, strict=True)
    starts, stops, weakest, is_filler = map(np.array, numbers)
    share, margin = _against_rivals(evidence)
    clues = {"weakest_letter": log_odds_of(weakest), "filler": is_filler, "margin": margin}
    clues |= frame_clues(evidence, starts, stops)
    if isinstance(evidence.decoder, BeamSearch):
        clues |= search_clues(evidence.best.text, evidence.decoder.model)
    starts = starts * evidence.frame_seconds
    ends = stops * evidence.frame_seconds
    return Passage(
        words, starts, ends, log_odds_of(share * weakest), evidence.samples, evidence.sampling_rate, clues
    )


def _against_rivals(evidence: Evidence) -> tuple[Numbers, Numbers]:
    """Give the share of the hypotheses that keep each word, and the lead over the best that does not."""
    best, *rivals = evidence.hypotheses
    share = [1.0] * len(best.words)
    margin = [_FARTHEST_RIVAL if evidence.decoder else np.nan] * len(best.words)
    for rival in rivals:
        for edit in Levenshtein.editops(best.text.words, rival.text.words):
            if edit.tag != "insert":
                position = edit.src_pos
                share[position] -= rival.posterior
                margin[position] = min(margin[position], max(best.score - rival.score, 0))
    return np.array(share), np.array(margin)
