"""The one normalisation that training and scoring apply to words."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from itertools import chain, pairwise

import regex

from hf_slu.text.number_words import speller_for
from hf_slu.text.tagged import STAR, TaggedText

_APOSTROPHES = "'’‘ʼ`´′＇"  # noqa: RUF001
_VARIANTS = str.maketrans({**dict.fromkeys(_APOSTROPHES, "'"), "œ": "oe", "\N{MINUS SIGN}": "-"})
_UNSPOKEN = regex.compile(r"[\p{Cf}\p{Variation_Selector}]|(?<=\p{L})\((?=\p{L}+\))")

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
# What a word-by-word reading would get wrong: "10 000", "l 'étage", "aujourd' hui".
_DEPENDS_ON_NEIGHBOURS = re.compile(rf"\d| [{_APOSTROPHES}]|[uU][{_APOSTROPHES}] |[rR][dD][{_APOSTROPHES}] ")


def normalize(text: TaggedText, language: str | None = None) -> TaggedText:
    """Give the words as they are spoken, in lower case. Labels and values stay as they are."""
    spoken = list(map(_cached_reader(language), text.words))
    if tuple(chain.from_iterable(spoken)) == text.words:
        return text
    if _DEPENDS_ON_NEIGHBOURS.search(text.transcript):
        spoken = [()] * len(text.words)
        edges = {0, len(text.words)}.union(*((concept.start, concept.stop) for concept in text.concepts))
        for start, stop in pairwise(sorted(edges)):
            spoken[start] = _read(language, " ".join(text.words[start:stop]))
    return text.reword(spoken)


def normalize_word(word: str, language: str | None = None) -> tuple[str, ...]:
    """Give the spoken words that one written word stands for."""
    return _cached_reader(language)(word)


def normalize_value(value: str) -> str:
    """Give the form in which two values compare. Digits stay digits, with their sign and decimals."""
    return " ".join(normalize_word(value)) or value.strip()


def join_elisions(transcript: str) -> str:
    """Write `l' hôtel` as `l'hôtel` again, as a synthesiser must read it."""
    return re.sub(r"(?<=') | (?=')", "", transcript)


@cache
def _cached_reader(language: str | None) -> Callable[[str], tuple[str, ...]]:
    return lru_cache(maxsize=2**18)(partial(_read, language))


def _read(language: str | None, written: str) -> tuple[str, ...]:
    text = unicodedata.normalize("NFKC", written.translate(_VARIANTS)).lower().translate(_VARIANTS)
    text = unicodedata.normalize("NFKC", _UNSPOKEN.sub("", text))
    text = _STRAY_SPACE.sub(r"\1\2", text)
    if speller := speller_for(language):
        text = speller.spell(text)
    return tuple(_WORD.findall(text))
