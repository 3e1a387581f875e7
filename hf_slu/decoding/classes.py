"""Classes: one word of the n-grams that stands for listed values, for any number, or for any words."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hf_slu.decoding.letter_tree import LetterTree
from hf_slu.decoding.ngrams import Records
from hf_slu.text.number_grammar import Grammar, grammar, number_words

WORDS = "words"
SPACE = ord(" ")
ANY_WORD = 1
"""The letter of a node that takes any letters."""

CLASS_NODE = np.dtype(
    [
        ("letter", "i4"),
        ("first_child", "i4"),
        ("next_node", "i4"),  # After a space: where the next word begins.
        ("log_prob", "f4"),
        ("exit", "f4"),  # The log probability that the value ends here.
    ]
)

_EXIT = -1
_LENGTHS_TOLD_APART = 4
_PRIOR_LENGTHS = 0.3
_PRIOR_COUNT = 4
_SHORT_LIST = 100

_Arc = tuple[int, str, int, float]  # A state, a phrase, the state that it leads to, and its probability.


@dataclass(frozen=True, eq=False)
class WordClass:
    """With a `label`, the class is a whole concept, markers included.

    `counts` says how often each phrase was seen. `beyond` is where other values come from, if there are any:
    "words", or a kind of number in `language`. Of any words, the `likely` phrases come first.
    """

    name: str
    label: str | None = None
    counts: Mapping[str, float] = field(default_factory=dict)
    beyond: str | None = None
    language: str | None = None
    likely: Sequence[str] = ()

    @property
    def token(self) -> str:
        return f"[{self.name}:{self.label}]" if self.label else f"[{self.name}]"

    @property
    def is_common(self) -> bool:
        """Whether it holds numbers or courtesy, which are said on any topic."""
        return self.label is None or self._numbers is not None

    def holds(self, words: Sequence[str]) -> bool:
        """Whether they are a listed value or one of its numbers. Any other words are only possible."""
        return " ".join(words) in self._phrases or bool(self._numbers and self._numbers.accepts(words))

    @cached_property
    def _phrases(self) -> Container[str]:
        return {*self.counts, *self.likely} if self.likely else self.counts

    @property
    def _numbers(self) -> Grammar | None:
        return grammar(self.language, self.beyond) if self.beyond and self.beyond != WORDS else None

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(" ".join(self.counts).split()).union(*(self._numbers.arcs if self._numbers else ()))

    @cached_property
    def graphs(self) -> list[tuple[float, Records]]:
        """The letters of the listed values and of the others, each with its log probability."""
        novelty = 0.0 if self.beyond is None else _novelty(self.counts)
        graphs = []
        if self.counts:
            seen = [(0, phrase, _EXIT, count) for phrase, count in self.counts.items()]
            graphs.append((math.log(1 - novelty), _tempered(_letter_graph(seen), len(seen))))
        if self.likely:
            novelty /= 2
            likely = [(0, phrase, _EXIT, 1.0) for phrase in self.likely]
            graphs.append((math.log(novelty), _tempered(_letter_graph(likely), len(likely))))
        if self.beyond:
            phrases = [phrase.split() for phrase in self.counts]
            arcs = (
                _number_arcs(self._numbers, phrases) if self._numbers else _word_arcs(phrases, self.language)
            )
            graphs.append((math.log(novelty), _letter_graph(list(arcs))))
        return graphs


NUMBER_CLASS = WordClass("number", beyond="number")


def _novelty(counts: Mapping[str, float]) -> float:
    """The Good-Turing chance that the next one is new, kept away from 0 and 1."""
    return (sum(count == 1 for count in counts.values()) + 0.5) / (sum(counts.values()) + 1) if counts else 1


def _tempered(graph: Records, values: int) -> Records:
    """A value of a long list costs what one of a short list does. Else any garbled word would beat it."""
    if values > _SHORT_LIST:
        for field_ in ("log_prob", "exit"):
            graph[field_] *= math.log(_SHORT_LIST) / math.log(values)
    return graph


def _word_arcs(phrases: Sequence[Sequence[str]], language: str | None) -> Iterator[_Arc]:
    """A new value has about the length of the known ones, and some of their words, or other numbers."""
    words = Counter(word for phrase in phrases for word in phrase)
    novelty, total = _novelty(words), words.total()
    probabilities = {word: (1 - novelty) * count / total for word, count in words.items()}
    numbers = number_words(language)
    if share := sum(probability for word, probability in probabilities.items() if word in numbers):
        probabilities |= {word: (probabilities.get(word, 0) + share / len(numbers)) / 2 for word in numbers}
    for state in range(_LENGTHS_TOLD_APART):
        target = min(state + 1, _LENGTHS_TOLD_APART - 1)
        remaining = [len(phrase) - state for phrase in phrases if len(phrase) > state]
        stop = (remaining.count(1) + _PRIOR_LENGTHS) / (len(remaining) + 2 * _PRIOR_LENGTHS)
        for word, probability in (probabilities | {chr(ANY_WORD): novelty}).items():
            yield state, word, _EXIT, probability * stop
            yield state, word, target, probability * (1 - stop)


def _number_arcs(numbers: Grammar, phrases: Sequence[Sequence[str]]) -> Iterator[_Arc]:
    """Weigh the grammar by the numbers that were seen, and by their words where they say little."""
    taken: dict[int, Counter[str]] = defaultdict(Counter)
    for phrase in filter(numbers.accepts, phrases):
        state = 0
        for word in (*phrase, ""):
            taken[state][word] += 1
            state = numbers.arcs[state].get(word, _EXIT)
    words = sum(taken.values(), Counter())
    usual_stop = (words[""] + 1) / (words.total() + 2)
    smoothing = 1 + words.total() / 100

    def stop(state: int) -> float:
        if state not in numbers.final or not numbers.arcs[state]:
            return float(state in numbers.final)
        return (taken[state][""] + _PRIOR_COUNT * usual_stop) / (taken[state].total() + _PRIOR_COUNT)

    stops = list(map(stop, range(len(numbers.arcs))))
    for state, arcs in enumerate(numbers.arcs):
        prior_total = sum(words[word] + smoothing for word in arcs)
        total = taken[state].total() - taken[state][""] + _PRIOR_COUNT
        for word, target in arcs.items():
            probability = (
                taken[state][word] + _PRIOR_COUNT * (words[word] + smoothing) / prior_total
            ) / total
            if stops[target] > 0:
                yield state, word, _EXIT, probability * stops[target]
            if stops[target] < 1:
                yield state, word, target, probability * (1 - stops[target])


def _letter_graph(arcs: Sequence[_Arc]) -> Records:
    """Each letter has the probability of all that it can still lead to, so a value is charged early."""
    sources, targets, probabilities = (np.array([arc[column] for arc in arcs]) for column in (0, 2, 3))
    phrases = [phrase if target == _EXIT else f"{phrase} " for _, phrase, target, _ in arcs]
    tree = LetterTree.of(phrases, sources.tolist())
    mass = tree.gather(probabilities.astype(float), np.add, 1e-300)
    nodes, exits = tree.nodes(CLASS_NODE), targets == _EXIT
    nodes["log_prob"][:-1] = np.log(mass / np.where(tree.parents < 0, mass, mass[tree.parents]))
    nodes["next_node"] = np.arange(len(nodes))
    nodes["next_node"][tree.ends[~exits]] = targets[~exits]
    nodes["exit"] = -np.inf
    nodes["exit"][tree.ends[exits]] = np.log(probabilities[exits] / mass[tree.ends[exits]])
    return nodes
