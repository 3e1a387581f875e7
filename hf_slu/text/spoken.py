"""Written text in the letters that a given network writes, and the ways in which a value may be said."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from hf_slu.errors import SLUError
from hf_slu.text.normalization import normalize, normalize_word
from hf_slu.text.number_words import speller_for
from hf_slu.text.tagged import TaggedText

_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i"}
)
_LATIN_WORDS = re.compile("[A-Za-zÀ-ÖØ-öø-ÿ ]+")
_LONG_NUMBER = re.compile(r"(?<![\d.,:])\d{3,}(?![\d.,:])")
_INITIALS = re.compile(r"\b[A-Z]{2,5}\b")
_OTHER_WORDINGS = (
    (r"\bzero\b", "oh"),
    (r"\bhundred (?!thousand|million|percent)", "hundred and "),
    (r"^one (?=hundred|thousand|million)", "a "),
    (r"\bun$", "une"),
)


@dataclass(frozen=True)
class Spoken:
    """`language` spells out digits. Without an `alphabet`, any letter will do."""

    language: str | None = None
    alphabet: frozenset[str] | None = None

    def text(self, text: TaggedText) -> TaggedText:
        text = normalize(text, self.language)
        return text if self.can_spell("".join(text.words)) else text.reword(map(self._fitted, text.words))

    def words(self, written: str) -> tuple[str, ...]:
        """Give a phrase's words, which the alphabet must be able to spell."""
        # Most of a long list is plain letters, which this reads many times faster.
        if _LATIN_WORDS.fullmatch(written):
            words = tuple(written.lower().split())
        else:
            words = normalize_word(written, self.language)
        if not self.can_spell("".join(words)):
            words = tuple(fitted for word in words for fitted in self._fitted(word))
            for letter in "".join(words):
                if not self.can_spell(letter):
                    raise SLUError(f"the model cannot spell {written!r}: its alphabet has no {letter!r}")
        return words

    def variants(self, written: str) -> Iterator[str]:
        """Yield other ways to say a phrase with digits, initials or a hyphen: 101 is also "one oh one"."""
        has_digits = speller_for(self.language) and re.search(r"\d", written)
        if not (has_digits or "-" in written or _INITIALS.search(written)):
            return
        forms = [
            written,
            re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", "", written),
            _INITIALS.sub(_one_by_one, written),
        ]
        if has_digits:
            forms += [
                _LONG_NUMBER.sub(regroup, written) for regroup in (_one_by_one, _in_pairs, _as_cardinal)
            ]
        for form in forms:
            yield (phrase := " ".join(self.words(form)))
            for pattern, replacement in _OTHER_WORDINGS if has_digits else ():
                yield re.sub(pattern, replacement, phrase)

    def can_spell(self, letters: str) -> bool:
        return self.alphabet is None or self.alphabet.issuperset(letters)

    def _fitted(self, word: str) -> tuple[str, ...]:
        """Drop the accents that the alphabet lacks, and spell out a number in a language with no speller."""
        if word.isdecimal() and self.language and not self.can_spell(word):
            from num2words import num2words

            try:
                word = " ".join(normalize_word(num2words(int(word), lang=self.language.replace("-", "_"))))
            except (NotImplementedError, OverflowError, ValueError):
                return (word,)
        return tuple("".join(letter if self.can_spell(letter) else _plain(letter) for letter in word).split())


def _plain(letter: str) -> str:
    parts = unicodedata.normalize("NFKD", letter.translate(_PLAIN_LETTERS))
    return "".join(part for part in parts if not unicodedata.combining(part) and part != "'")


def _one_by_one(match: re.Match[str]) -> str:
    return " ".join(match[0])


def _in_pairs(match: re.Match[str]) -> str:
    return re.sub(r"(?<=\d)(?=(?:\d\d)+$)", " ", match[0])


def _as_cardinal(match: re.Match[str]) -> str:
    """The English speller takes 1984 for a year; it may be a thousand and 984 too."""
    return re.sub(r"^([12])0*([1-9]\d*)$", r"\g<1>000; \2", match[0]) if len(match[0]) == 4 else match[0]
