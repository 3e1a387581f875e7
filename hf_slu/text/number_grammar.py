"""A finite grammar of every spoken number (after Boisvert 2008), and the value of each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from hf_slu.errors import SLUError
from hf_slu.text.number_languages import ENGLISH, FRENCH, NumberLanguage
from hf_slu.text.number_words import speller_for
from hf_slu.text.templates import Choice, Piece, parse_template

# For each kind: its rule, and what may follow that any number of times.
_KINDS = {
    "number": ("[@decimal, @digit]", "[@cardinal, @digit]"),
    "cardinal": ("@cardinal", None),
    "ordinal": ("@cardinal", None),
    "year": ("@year", None),
    "decimal": ("@decimal", None),
    "digits": ("@digit", "@digit"),
}
KINDS = tuple(_KINDS)

_LANGUAGES = {"en": ENGLISH, "fr": FRENCH}
_WORDS_THAT_TELL_A_LANGUAGE = 3


@dataclass(frozen=True)
class Grammar:
    """A deterministic automaton over words, which starts in state 0."""

    arcs: Sequence[Mapping[str, int]]
    final: frozenset[int]

    def longest_match(self, words: Sequence[str], start: int = 0) -> int:
        """Give the end of the longest number that begins at `start`, or `start` if none does."""
        state, end = 0, start
        for position in range(start, len(words)):
            if (state := self.arcs[state].get(words[position], -1)) < 0:
                break
            end = position + 1 if state in self.final else end
        return end

    def accepts(self, words: Sequence[str]) -> bool:
        return 0 < len(words) == self.longest_match(words)


def number_language(language: str | None, vocabulary: Iterable[str] = ()) -> str | None:
    """Give "en" or "fr" if numbers have a grammar in `language`. If it is unknown, its words may tell."""
    if language:
        return speller.code if (speller := speller_for(language)) else None
    words = set(vocabulary)
    found, code = max((len(words & numbers.values.keys()), code) for code, numbers in _LANGUAGES.items())
    return code if found >= _WORDS_THAT_TELL_A_LANGUAGE else None


@cache
def grammar(language: str | None, kind: str = "number") -> Grammar:
    if language not in _LANGUAGES:
        raise SLUError(f"numbers have a grammar in English and French only; list the values of {kind!r}")
    numbers = _LANGUAGES[language]
    rule, again = _KINDS[kind]
    arcs, final = _determinise(_parse(rule, numbers), _parse(again, numbers) if again else None)
    if kind in ("number", "ordinal"):  # An ordinal is a cardinal with another last word.
        for state in arcs:
            state |= {
                word: len(arcs) for word, plain in numbers.ordinals.items() if state.get(plain) in final
            }
        final = {len(arcs)} | (final if kind == "number" else set())
        arcs.append({})
    return Grammar(arcs, frozenset(final))


def number_words(language: str | None) -> list[str]:
    """Give the words that are surely numbers, or none if the language has no grammar."""
    if language not in _LANGUAGES:
        return []
    numbers = _LANGUAGES[language]
    return sorted({*numbers.values, *numbers.ordinals}.difference(numbers.ambiguous))


def find_numbers(words: Sequence[str], language: str) -> Iterator[tuple[int, int]]:
    """Yield the start and stop of each run of numbers."""
    numbers, stop = grammar(language), 0
    for start, word in enumerate(words):
        if start >= stop and word in numbers.arcs[0]:
            stop = numbers.longest_match(words, start)
            if stop - start > (word in _LANGUAGES[language].ambiguous):
                yield start, stop


def number_value(words: Sequence[str], language: str) -> str | None:
    """Write a number in digits. Numbers in a row are joined, as in a year or a telephone number."""
    if not grammar(language).accepts(words):
        return None
    numbers = _LANGUAGES[language]
    cardinals = grammar(language, "cardinal")
    words = [numbers.ordinals.get(word, word) for word in words]
    digits, position, times = "", 0, 1
    while position < len(words):
        word = words[position]
        stop = max(cardinals.longest_match(words, position), position + 1)
        if word == numbers.minus:
            digits += "-"
        elif word == numbers.point:
            if (scale := numbers.values.get(words[-1], 0)) >= 10**6:  # "one point five million"
                return f"{(Decimal(number_value(words[:-1], language) or 1) * scale).normalize():f}"
            digits += "." if digits.strip("-") else "0."
        elif word in numbers.repeats:
            times = numbers.repeats[word]
        else:
            digits = digits + str(_cardinal(words[position:stop], numbers)) * times
            times = 1
        position = stop
    return digits


def _cardinal(words: Sequence[str], numbers: NumberLanguage) -> int:
    total = group = 0
    for value in (numbers.values[word] for word in words if word in numbers.values):
        if value >= 1000:
            total = total + max(group, 1) * value
            group = 0
        elif value == 100:
            group = max(group, 1) * value
        else:
            group += 76 if value == 20 and group % 100 == 4 else value  # "quatre-vingts"
    return total + group


@cache
def _parse(template: str, numbers: NumberLanguage) -> Choice:
    return parse_template(template, lambda name: _parse(numbers.rules[name], numbers))


_Rest = tuple[Piece, ...]


def _determinise(rule: Choice, again: Choice | None) -> tuple[list[dict[str, int]], set[int]]:
    """A state is the set of what may remain to be said. `again` may follow any number of times."""
    states: dict[frozenset[_Rest], int] = {frozenset({(rule,)}): 0}
    queue, final = list(states), set()
    arcs: list[dict[str, int]] = []
    for state in queue:
        following = defaultdict(set)
        for word, rest in (step for remaining in state for step in _first_words(remaining)):
            following[word].add(rest)
        if following.pop("", None):
            final.add(states[state])
            for word, rest in _first_words((again,)) if again else ():
                following[word].add(rest)
        arcs.append({})
        for word, rests in sorted(following.items()):
            if (target := frozenset(rests)) not in states:
                states[target] = len(states)
                queue.append(target)
            arcs[-1][word] = states[target]
    return arcs, final


def _first_words(pieces: _Rest) -> Iterator[tuple[str, _Rest]]:
    if not pieces:
        yield "", ()
    elif isinstance(pieces[0], Choice):
        for option in pieces[0].options:
            yield from _first_words(option + pieces[1:])
    else:
        yield str(pieces[0]), pieces[1:]
