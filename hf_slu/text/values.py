"""Normalised values: what the words of a concept stand for."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import regex

from hf_slu.errors import SLUError
from hf_slu.text.number_grammar import find_numbers, number_value
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText

logger = logging.getLogger(__name__)

NUMBER = "#"
_TABLE_FILE, _LANGUAGE_FILE = "values.json", "number_language.txt"
_HOMOPHONES_NAMED = 5
_AROUND_VALUES = ' .,;:!?¿¡…"“”«»'
_BRACKETS = "()[]"
_INITIALS = regex.compile(r"\b\p{L}\.\p{L}$")
_SELDOM_NUMBERS = ("oh", "second", "seconde", "cents")


@dataclass(frozen=True)
class ValueTable:
    """For each label, the value of its known phrases. `#` in a phrase and its value stands for any number.

    `language` is that of the number grammar, which gives the value of any other number.
    """

    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    language: str | None = None

    @classmethod
    def fit(cls, texts: Iterable[TaggedText], language: str | None = None) -> "ValueTable":
        """Give each phrase its most frequent value. "deux nuits" as 2 teaches that "sept nuits" is 7."""
        table = cls({}, language)
        seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for text in texts:
            for concept in text.concepts:
                if value := concept.value:
                    seen[concept.label, words := text.words_of(concept)][value] += 1
                    pattern, number = table._pattern(words)
                    if number and number in value.split():
                        general = " ".join(NUMBER if part == number else part for part in value.split())
                        seen[concept.label, pattern][general] += 1
        values: dict[str, dict[str, str]] = {}
        for (label, words), counts in sorted(seen.items()):
            values.setdefault(label, {})[words] = counts.most_common(1)[0][0]
        return cls(values, language)

    @classmethod
    def load(cls, folder: Path) -> "ValueTable":
        language = (
            (folder / _LANGUAGE_FILE).read_text().strip() if (folder / _LANGUAGE_FILE).exists() else None
        )
        return cls(json.loads((folder / _TABLE_FILE).read_bytes()), language)

    def save(self, folder: Path) -> None:
        (folder / _TABLE_FILE).write_text(
            json.dumps(self.values, ensure_ascii=False, indent=1), encoding="utf-8"
        )
        if self.language:
            (folder / _LANGUAGE_FILE).write_text(self.language)

    def updated(self, values: Mapping[str, Mapping[str, str]]) -> "ValueTable":
        merged = {label: {**self.values.get(label, {}), **phrases} for label, phrases in values.items()}
        return ValueTable({**self.values, **merged}, self.language)

    def value_of(self, label: str, words: str) -> str:
        known = self.values.get(label, {})
        if words in known:
            return known[words]
        pattern, number = self._pattern(words)
        if number and pattern in known:
            return known[pattern].replace(NUMBER, number)
        return number if number and pattern == NUMBER and words not in _SELDOM_NUMBERS else words

    def _pattern(self, phrase: str) -> tuple[str, str | None]:
        """Put `#` in place of the phrase's one number, and give that number in digits."""
        if self.language is None:
            return phrase, None
        words = phrase.split()
        spans = list(find_numbers(words, self.language)) or [(0, 1)]
        start, stop = spans[0]
        number = number_value(words[start:stop], self.language) if len(spans) == 1 else None
        return " ".join([*words[:start], NUMBER, *words[stop:]]), number


class Phrasebook:
    """Collects the values of one slot, and gives the value of each phrase in which one may be said."""

    def __init__(self, spoken: Spoken) -> None:
        self._spoken = spoken
        self._phrases: dict[str, str] = {}
        self._variants: dict[str, str] = {}
        self._homophones = 0

    def add(self, value: str, synonyms: Sequence[str] = ()) -> None:
        """A value is said as it is written too, unless it has synonyms and cannot be."""
        for synonym in synonyms:
            if (other := self._add(synonym, value)) != value:
                raise SLUError(f"{synonym!r} cannot mean both {other!r} and {value!r}")
        if synonyms:
            with suppress(SLUError):
                self._add(value, value)
        elif (other := self._add(value, value)) != value:
            self._warn_of_homophone(value, other)

    def _warn_of_homophone(self, value: str, other: str) -> None:
        self._homophones += 1
        if self._homophones <= _HOMOPHONES_NAMED:
            logger.warning("%r is said like %r, and will be heard as that", value, other)
        elif self._homophones == _HOMOPHONES_NAMED + 1:
            logger.warning("More values are said like earlier ones, and will be heard as those")

    def _add(self, written: str, value: str) -> str:
        if not (words := self._spoken.words(written)):
            raise SLUError(f"{written!r} has no word to say")
        for variant in self._spoken.variants(written):
            self._variants.setdefault(variant, value)
        return self._phrases.setdefault(" ".join(words), value)

    @property
    def phrases(self) -> dict[str, str]:
        return self._variants | self._phrases


def without_marks(phrase: str) -> str:
    """Take off the sentence's punctuation, which a concept's first and last words may carry.

    The points of `.5` and `p.m.` are their own.
    """
    bare = phrase.strip(_AROUND_VALUES + _BRACKETS)
    if any(bracket in bare for bracket in _BRACKETS):  # `Help (live)` needs its last one.
        bare = phrase.strip(_AROUND_VALUES)
    if not bare:
        return phrase
    before, _, after = phrase.partition(bare)
    is_decimal = bare[0].isdecimal() and before.endswith(".") and not before.endswith("..")
    is_abbreviation = after.startswith(".") and bool(_INITIALS.search(bare))
    return "." * is_decimal + bare + "." * is_abbreviation
