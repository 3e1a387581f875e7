"""A back-off n-gram model, and the automaton through which compiled code reads it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_slu.decoding.compiled import entry_point, inner
from hf_slu.errors import SLUError

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
NEVER = -99 * math.log(10)
"""The log probability that ARPA files give to what cannot happen."""

NGRAM = np.dtype([("context", "i4"), ("word", "i4"), ("log_prob", "f4"), ("backoff", "f4")])
STATE = np.dtype(
    [
        ("word", "i4"),
        ("first_child", "i4"),
        ("suffix", "i4"),  # The longest shorter n-gram that ends this one; -1 for the empty one.
        ("next_context", "i4"),  # This n-gram, less the first words that no longer matter.
        ("log_prob", "f4"),
        ("backoff", "f4"),
        ("mass", "f8"),  # What it and its earlier siblings have beyond their backed-off probabilities.
    ]
)
Records = NDArray[Any]


@dataclass(frozen=True, eq=False)
class NgramModel:
    """Logarithms are natural ones.

    `vocabulary` is sorted, so the words that begin with given letters have consecutive numbers.
    `ngrams` holds the empty n-gram, a unigram for each word, and the rest, sorted by context and then word.
    A context is the position of the n-gram without its last word.
    """

    vocabulary: Sequence[str]
    ngrams: Records

    def __post_init__(self) -> None:
        size = len(self.vocabulary)
        contexts = self.ngrams["context"][1:]
        words = self.ngrams["word"][1:]
        is_sibling = contexts[1:] == contexts[:-1]
        if not (
            np.array_equal(words[contexts == 0], np.arange(size))
            and np.where(is_sibling, words[1:] > words[:-1], contexts[1:] > contexts[:-1]).all()
            and ((words >= 0) & (words < size)).all()
            and ((contexts >= 0) & (contexts <= np.arange(len(contexts), dtype=np.int32))).all()
        ):
            raise SLUError("the n-grams are damaged, or belong to another vocabulary")

    @classmethod
    def from_orders(cls, vocabulary: Sequence[str], orders: Sequence[Records]) -> "NgramModel":
        """Join unigrams, bigrams and so on, whose contexts are positions within the order before."""
        ngrams = np.concatenate([np.array([(-1, -1, 0, 0)], NGRAM), *orders])
        starts = np.cumsum([0, 1, *map(len, orders)]).tolist()
        for shorter, start, stop in zip(starts, starts[1:], starts[2:], strict=False):
            ngrams["context"][start:stop] += shorter
        return cls(vocabulary, ngrams)

    @cached_property
    def orders(self) -> list[range]:
        """The positions of the unigrams, the bigrams and so on."""
        orders = [range(1)]
        contexts = np.ascontiguousarray(self.ngrams["context"])
        while orders[-1].stop < len(contexts):
            orders.append(range(orders[-1].stop, int(np.searchsorted(contexts, orders[-1].stop))))
        return orders[1:]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}

    @cached_property
    def states(self) -> Records:
        """One for each n-gram, and a last that only ends the children of the one before."""
        states = np.zeros(len(self.ngrams) + 1, STATE)
        for name in ("word", "log_prob", "backoff"):
            states[name][:-1] = self.ngrams[name]
        states["first_child"][0] = 1
        states["first_child"][1:] = np.bincount(self.ngrams["context"][1:], minlength=len(self.ngrams))
        np.cumsum(states["first_child"], out=states["first_child"])
        _link(states)
        return states

    @property
    def first_context(self) -> int:
        return int(self.states["next_context"][1 + self.numbers[START]])

    def has_seen(self, phrase: Sequence[str]) -> bool:
        """Whether each word is predicted without backing off from all of the phrase that comes before it."""
        words = np.array([self.numbers.get(word, -1) for word in phrase])
        return bool(_has_seen(self.states, words, len(self.orders)))

    def log_probs(self, sentence: Iterable[str]) -> list[float]:
        """Score each word of a sentence, and then its end."""
        return self.read(sentence)[0].tolist()

    def read(self, sentence: Iterable[str]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Give the log probability of each word and of the end, and the n-gram that predicts each."""
        words = np.array([self.numbers.get(word, self.numbers[UNKNOWN]) for word in (*sentence, END)])
        log_probs = np.empty(len(words))
        ngrams = np.empty(len(words), np.int64)
        _walk(self.states, self.first_context, words, log_probs, ngrams)
        return log_probs, ngrams


@inner
def _first_child_from(states: Records, context: int, word: int) -> np.int64:
    low = np.int64(states[context].first_child)
    high = np.int64(states[context + 1].first_child)
    if states[context].suffix < 0:
        return low + word
    while low < high:
        middle = (low + high) >> 1
        if states[middle].word < word:
            low = middle + 1
        else:
            high = middle
    return low


@inner
def follow(states: Records, context: int, word: int) -> tuple[int, float]:
    """Find the longest n-gram that predicts `word` after `context`, and the word's log probability."""
    backoff = 0.0
    while True:
        child = _first_child_from(states, context, word)
        if child < states[context + 1].first_child and states[child].word == word:
            return child, backoff + states[child].log_prob
        backoff += states[context].backoff
        context = states[context].suffix


@inner
def log_prob_of_any(states: Records, context: int, first_word: int, stop_word: int) -> float:
    """Give the log probability that the next word is one of a range, without visiting the words."""
    total, backoff = 1e-100, 0.0
    while context >= 0:
        low = _first_child_from(states, context, first_word)
        high = _first_child_from(states, context, stop_word)
        if low < high:
            earlier = states[low - 1].mass if low > states[context].first_child else 0.0
            total += math.exp(backoff) * (states[high - 1].mass - earlier)
        backoff += states[context].backoff
        context = states[context].suffix
    return math.log(max(total, 1e-100))


@entry_point
def _link(states: Records) -> None:
    states[0].suffix = -1
    for context in range(len(states) - 1):
        parent, mass = states[context], 0.0
        for child in range(parent.first_child, states[context + 1].first_child):
            state = states[child]
            mass += math.exp(np.float64(state.log_prob))
            if context:
                state.suffix, shorter = follow(states, np.int64(parent.suffix), np.int64(state.word))
                mass -= math.exp(parent.backoff + shorter)
            state.mass = mass
            matters = state.backoff != 0 or state.first_child < states[child + 1].first_child
            state.next_context = child if matters else states[state.suffix].next_context


@entry_point
def _has_seen(states: Records, words: NDArray[np.int64], order: int) -> bool:
    for start in range(max(len(words) - order, 0) + 1):
        ngram = np.int64(0)
        for word in words[start : start + order]:
            ngram, stop = _first_child_from(states, ngram, max(word, 0)), states[ngram + 1].first_child
            if ngram == stop or states[ngram].word != word:
                return False
    return True


@entry_point
def _walk(states: Records, context: int, words: Records, log_probs: Records, ngrams: Records) -> None:
    for position, word in enumerate(words):
        ngrams[position], log_probs[position] = follow(states, context, word)
        context = states[ngrams[position]].next_context
