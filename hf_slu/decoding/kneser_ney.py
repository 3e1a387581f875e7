"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with KenLM's conventions."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_slu.decoding.ngrams import END, NEVER, NGRAM, START, UNKNOWN, NgramModel
from hf_slu.errors import SLUError

MAX_ORDER = 12
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])

Integers = NDArray[np.integer]


class _Counts(NamedTuple):
    """The n-grams of one order. `contexts` and `suffixes` are positions in the order before."""

    contexts: Integers
    words: Integers
    suffixes: Integers
    counts: Integers
    begins_sentence: NDArray[np.bool_]


def estimate(
    sentences: Iterable[Sequence[str]],
    order: int = 4,
    prune: Sequence[int] = (),
    vocabulary: Collection[str] = (),
) -> NgramModel:
    """Estimate a model of the sentences' words, and of any others in `vocabulary`.

    `prune` drops the bigrams, trigrams and so on that were seen that many times or fewer. Its last figure
    holds for the higher orders.
    """
    if not 1 <= order <= MAX_ORDER:
        raise SLUError(f"the order must be from 1 to {MAX_ORDER}, not {order}")
    if any(low > high for low, high in pairwise([0, *prune])):
        raise SLUError("pruning counts must not be negative, nor fall from one order to the next")
    words, text = _number_words(sentences, vocabulary)
    start = words.index(START)
    thresholds = [-1, *prune, *[max(prune, default=0)] * order]
    return NgramModel.from_orders(
        words, _smoothed(list(_count(text, len(words), start, order)), thresholds, start)
    )


def _smoothed(counts: list[_Counts], thresholds: Sequence[int], start: int) -> list[NDArray[np.void]]:
    orders: list[NDArray[np.void]] = []
    shorter_probs = np.array([1 / (len(counts[0].words) - 1)])
    kept_before = np.array([True])
    for size in range(1, len(counts) + 1):
        ngrams = counts.pop(0)  # So that each order's counts are freed once used.
        adjusted = _adjusted(ngrams, counts[0] if counts else None)
        if size == 1:
            adjusted[start] = 0
        kept = ngrams.counts > thresholds[size - 1]
        discounted = (adjusted - _discounts(adjusted)[np.minimum(adjusted, 3)]) * kept
        totals = np.bincount(ngrams.contexts, adjusted, len(kept_before)).clip(1)
        backoffs = 1 - np.bincount(ngrams.contexts, discounted, len(kept_before)) / totals
        probs = (
            discounted / totals[ngrams.contexts] + backoffs[ngrams.contexts] * shorter_probs[ngrams.suffixes]
        )

        if orders:
            orders[-1]["backoff"] = np.log(backoffs[kept_before])
        orders.append(np.zeros(kept.sum(), NGRAM))
        orders[-1]["context"] = (np.cumsum(kept_before) - 1)[ngrams.contexts[kept]]
        orders[-1]["word"] = ngrams.words[kept]
        orders[-1]["log_prob"] = np.log(probs[kept])
        shorter_probs, kept_before = probs, kept
    orders[0]["log_prob"][start] = NEVER
    return orders


def _number_words(sentences: Iterable[Sequence[str]], others: Collection[str]) -> tuple[list[str], Integers]:
    numbers: dict[str, int] = defaultdict(count().__next__)
    text = array("i")
    for sentence in sentences:
        text.extend(map(numbers.__getitem__, (START, *sentence, END)))
    if not text:
        raise SLUError("a language model needs at least one sentence")
    words = sorted({*numbers, *others, UNKNOWN})
    ranks = np.argsort([numbers[word] for word in words]).astype(np.int32)
    return words, ranks[np.frombuffer(text, np.intc)]


def _count(text: Integers, words: int, start: int, order: int) -> Iterator[_Counts]:
    none = np.zeros(words, np.int32)
    every = np.arange(words)
    ngrams = _Counts(none, every, none, np.bincount(text, minlength=words), every == start)
    yield ngrams
    ending_at = text  # The n-gram of the present order that ends at each position, or -1.
    for _ in range(1, order):
        positions = np.flatnonzero((ending_at[:-1] >= 0) & (text[1:] != start)).astype(np.int32) + 1
        if not len(positions):
            return
        keys = ending_at[positions - 1].astype(np.int64) * words + text[positions]
        keys, found, counts = np.unique(keys, return_inverse=True, return_counts=True)
        contexts = (keys // words).astype(np.int32)
        suffixes = np.empty(len(keys), np.int32)
        suffixes[found] = ending_at[positions]
        last_words = (keys % words).astype(np.int32)
        ngrams = _Counts(
            contexts, last_words, suffixes, counts.astype(np.int32), ngrams.begins_sentence[contexts]
        )
        yield ngrams
        ending_at = np.full(len(text), -1, np.int32)
        ending_at[positions] = found
        del keys, found, counts  # The next order needs their room.


def _adjusted(ngrams: _Counts, longer: _Counts | None) -> Integers:
    """Below the highest order, an n-gram counts once for each word that was seen before it."""
    if longer is None:
        return ngrams.counts.copy()
    predecessors = np.bincount(longer.suffixes, minlength=len(ngrams.counts))
    return np.where(ngrams.begins_sentence, ngrams.counts, predecessors)


def _discounts(counts: Integers) -> NDArray[np.float64]:
    """Give what is taken from a count of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=5)[1:5]
    if seen.all():
        times = np.arange(1, 4)
        discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
        if (discounts > 0).all():
            return np.concatenate([[0], discounts])
    return _FALLBACK_DISCOUNTS  # Little text, or text from templates, does not follow Zipf's law.
