"""The further decoders, against every path of a few frames."""

from itertools import groupby, product

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.special import log_softmax, logsumexp

from hf_slu import SLUTokenizer
from hf_slu.confidence.decision.decoders import Frames, Rescored
from hf_slu.confidence.forced import IMPOSSIBLE
from hf_slu.text.tagged import TaggedText
from scripted import heard, tokenizer_with

CHARACTERS = ["[blank]", "|", "a", "b", "c"]
SUBWORDS = ["[blank]", "▁", "a", "b", "▁ab", "ba"]
FRAMES = 5


def random_frames(symbols, seed):
    scores = log_softmax(3 * np.random.default_rng(seed).standard_normal((FRAMES, len(symbols))), axis=1)
    scores[:, 1] = -200  # The boundary is a second blank, which would only double the paths to list.
    return scores - scores.max(axis=1, keepdims=True), Frames(scores, SLUTokenizer(symbols=symbols))


def every_path(scores, symbols):
    """Yield what each path writes, as symbols, and its score."""
    for path in product([0, *range(2, len(symbols))], repeat=FRAMES):
        written = [symbols[column].lstrip("▁") for column, _ in groupby(path) if column]
        yield written, scores[range(FRAMES), path].sum()


@pytest.mark.parametrize("text", ["", "a", "aa", "ab c", "abba", "aaaa"])
@pytest.mark.parametrize("seed", range(3))
def test_each_decoder_finds_the_best_path_at_its_distance(text, seed):
    scores, frames = random_frames(CHARACTERS, seed)
    letters, rescored = text.replace(" ", ""), Rescored(TaggedText.parse(text), frames)
    kinds = {(0, 0): "exact", (1, 1): "insertion", (1, -1): "deletion", (1, 0): "substitution"}
    best = dict.fromkeys(kinds.values(), IMPOSSIBLE)
    for written, score in every_path(scores, CHARACTERS):
        if kind := kinds.get((Levenshtein.distance("".join(written), letters), len(written) - len(letters))):
            best[kind] = max(best[kind], score)
    assert {kind: rescored.score(kind) for kind in best} == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize("symbols", [CHARACTERS, SUBWORDS])
@pytest.mark.parametrize("letters", ["aba", "abab", "abba", "aa"])
def test_every_way_to_cut_a_word_into_symbols_counts(symbols, letters):
    scores, frames = random_frames(symbols, seed=len(letters))
    found = np.array([score for written, score in every_path(scores, symbols) if "".join(written) == letters])
    assert Rescored(TaggedText.parse(letters), frames).score("exact") == pytest.approx(found.max(), abs=1e-3)
    assert frames.lenient_score(letters) == pytest.approx(logsumexp(found / 3), abs=1e-3)


def test_markers_count_only_if_the_network_writes_them():
    tokenizer = tokenizer_with("city", "drink")
    frames = Frames(heard("to <city> bath >", tokenizer), tokenizer)

    def exact(text):
        return Rescored(TaggedText.parse(text), frames).score("exact")

    assert exact("to <city> bath </city>") == exact("<trip> to <city> bath </city> </trip>") == 0
    assert exact("to <drink> bath </drink>") == pytest.approx(-14)


def test_what_cannot_be_aligned_is_impossible_and_not_an_error():
    tokenizer = tokenizer_with()
    for scores, text in ((heard("ng", tokenizer), "ñg"), (heard("", tokenizer)[:0], "ng")):
        frames = Frames(scores, tokenizer)
        assert Rescored(TaggedText.parse(text), frames).score("exact") == IMPOSSIBLE
        assert frames.lenient_score(text) == IMPOSSIBLE
