"""The one normalisation that training and scoring apply to words."""

import re
import unicodedata
from functools import cache
from itertools import pairwise

import regex

from hf_slu.text.number_words import speller_for
from hf_slu.text.tagged import STAR, TaggedText

_APOSTROPHES = "'’‘ʼ`´′＇"  # noqa: RUF001
_VARIANTS = str.maketrans({**dict.fromkeys(_APOSTROPHES, "'"), "œ": "oe", "\N{MINUS SIGN}": "-"})
_UNSPOKEN = regex.compile(r"[\p{Cf}\p{Variation_Selector}]|(?<=\p{L})\((?=\p{L}+\))")

_BARE_POINT = re.compile(r"(?<!\S)([-$€£]?)\.(?=\d)")

_ELIDED = "(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|quoiqu)"
_STRAY_SPACE = re.compile(rf"(?<![\w'])({_ELIDED}) (?=' |'[aeiouyhàâéèêîôû])|\b(aujourd'|quelqu') ")
_LETTERS = r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}]|(?<=\d)[.,:](?=\d))*"
_WORD = regex.compile(
    rf"(?<!(?<!\S)'(?=.'(?!\w))){_ELIDED}'"  # But not a letter in quotation marks.
    r"|(?<!\S)'(?:s|d|m|ll|re|ve)(?![\w'])"
    rf"|(?:(?<!\S)-(?=\d))?{_LETTERS}(?:'{_LETTERS})*"
    r"|[%€$£°&+@]"
    rf"|(?<!\S){regex.escape(STAR)}(?!\S)"
)
# What a word-by-word reading would get wrong: "l 'étage", "aujourd' hui" and, if it is spelled, "10 000".
_SPLIT_WORD = re.compile(rf"^[{_APOSTROPHES}]|(?i:aujourd|quelqu)[{_APOSTROPHES}]$")
_MAX_REMEMBERED_WORDS = 2**18


def normalize(text: TaggedText, language: str | None = None) -> TaggedText:
    """Give the words as they are spoken, in lower case. Labels and values stay as they are."""
    lexicon = _lexicon(language)
    if lexicon.unchanged.issuperset(text.words):
        return text
    spoken = list(map(lexicon.__getitem__, text.words))
    if not lexicon.read_with_neighbours.isdisjoint(text.words):
        spoken = [()] * len(text.words)
        edges = {0, len(text.words)}.union(*((concept.start, concept.stop) for concept in text.concepts))
        for start, stop in pairwise(sorted(edges)):
            spoken[start] = lexicon[" ".join(text.words[start:stop])]
    return text.reword(spoken)


def normalize_word(word: str, language: str | None = None) -> tuple[str, ...]:
    """Give the spoken words that one written word stands for."""
    return _lexicon(language)[word]


def normalize_value(value: str) -> str:
    """Give the form in which two values compare. Digits stay digits, with their sign and decimals."""
    return " ".join(normalize_word(value)) or value.strip()


def join_elisions(transcript: str) -> str:
    """Write `l' hôtel` as `l'hôtel` again, as a synthesiser must read it."""
    return re.sub(r"(?<=') | (?=')", "", transcript)


class _Lexicon(dict[str, tuple[str, ...]]):
    """The spoken words of each written one met so far, in one language."""

    def __init__(self, language: str | None) -> None:
        self._speller = speller_for(language)
        self.unchanged: set[str] = set()
        self.read_with_neighbours: set[str] = set()

    def __missing__(self, written: str) -> tuple[str, ...]:
        text = unicodedata.normalize("NFKC", written.translate(_VARIANTS)).lower().translate(_VARIANTS)
        text = _STRAY_SPACE.sub(r"\1\2", unicodedata.normalize("NFKC", _UNSPOKEN.sub("", text)))
        text = _BARE_POINT.sub(r"\g<1>0.", text)
        spoken = tuple(_WORD.findall(self._speller.spell(text) if self._speller else text))
        if len(self) > _MAX_REMEMBERED_WORDS:
            _lexicon.cache_clear()
        if _SPLIT_WORD.search(written) or (self._speller and any(map(str.isdecimal, text))):
            self.read_with_neighbours.add(written)
        elif spoken == (written,):
            self.unchanged.add(written)
        self[written] = spoken
        return spoken


_lexicon = cache(_Lexicon)
