"""Numbers and symbols as French and English speakers say them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import ClassVar

from hf_slu.text.languages import without_region

_MAX_DIGITS = 15
_NO_LETTER_NEXT = r"(?![^\W\d_])"


@lru_cache(maxsize=2**16)
def _in_words(number: int, language: str, kind: str = "cardinal") -> str:
    from num2words import num2words  # Slow to import, and most transcripts have no digit.

    return num2words(number, lang=language, to=kind).replace(" and ", " ")


class Speller:
    """What the two languages share. A subclass gives the patterns and words of its own."""

    code: ClassVar[str]
    grouped_integer: ClassVar[str]
    decimal_mark: ClassVar[str]
    ordinal_suffix: ClassVar[str]
    clock: ClassVar[str]
    minus: ClassVar[str]
    point: ClassVar[str]
    units: ClassVar[Mapping[str, tuple[str, str]]]
    symbols: ClassVar[Mapping[str, str]]

    def __init__(self) -> None:
        integer = rf"(?:{self.grouped_integer}(?!\d)|\d+)"
        self._number = re.compile(
            rf"(?:{self.clock})"
            rf"|(?P<rank>{integer})(?P<suffix>{self.ordinal_suffix}){_NO_LETTER_NEXT}"
            rf"|(?P<minus>(?<!\S)-)?(?:(?P<currency>[$€£]) ?)?(?P<whole>{integer})"
            rf"(?:{self.decimal_mark}(?P<fraction>\d+))?(?(currency)| ?(?P<unit>[{''.join(self.units)}])?)"
        )
        symbols = {**self.symbols, **{symbol: plural for symbol, (_, plural) in self.units.items()}}
        self._symbols = str.maketrans({symbol: f" {word} " for symbol, word in symbols.items()})

    def spell(self, text: str) -> str:
        """Put words in place of each number and symbol of lower-case `text`."""
        return self._number.sub(lambda match: f" {self._say(match)} ", text).translate(self._symbols)

    def _say(self, match: re.Match[str]) -> str:
        if match["hour"]:
            return self._time(int(match["hour"]), int(match["minute"] or 0))
        if match["rank"]:
            digits = re.sub(r"\D", "", match["rank"])
            return (
                self._ranked(int(digits), match["suffix"])
                if len(digits) <= _MAX_DIGITS
                else self._digits(digits)
            )
        amount = self._amount(match["whole"], match["fraction"], match["currency"] or match["unit"])
        return f"{self.minus} {amount}" if match["minus"] else amount

    def _amount(self, whole: str, fraction: str | None, unit: str | None) -> str:
        words = self._integer(re.sub(r"\D", "", whole))
        if unit and unit in "$€£" and fraction and len(fraction) == 2:
            cents = self._integer(str(int(fraction))) if int(fraction) else ""
            return f"{words} {self.units[unit][self._is_plural(whole, None)]} {cents}"
        if fraction:
            words += f" {self.point} {self._fraction(fraction)}"
        return f"{words} {self.units[unit][self._is_plural(whole, fraction)]}" if unit else words

    def _integer(self, digits: str) -> str:
        if len(digits) > _MAX_DIGITS or int(digits[0]) == 0:
            return self._digits(digits)
        return _in_words(int(digits), self.code)

    def _digits(self, digits: str) -> str:
        return " ".join(_in_words(int(digit), self.code) for digit in digits)

    def _fraction(self, digits: str) -> str:
        raise NotImplementedError

    def _is_plural(self, whole: str, fraction: str | None) -> bool:
        raise NotImplementedError

    def _ranked(self, number: int, suffix: str) -> str:
        raise NotImplementedError

    def _time(self, hour: int, minute: int) -> str:
        raise NotImplementedError


class French(Speller):
    code = "fr"
    grouped_integer = r"[1-9]\d{0,2}(?:[ .]\d{3}){1,4}"
    decimal_mark = "[,.]"
    ordinal_suffix = "ers?|[eè]?res?|n?des?|nds?|i?[eè]mes?|[eè]s?"
    clock = (
        rf"(?P<hour>\d\d?)(?: ?h{_NO_LETTER_NEXT}(?!')|:(?=[0-5]\d(?!\d)))(?: ?(?P<minute>[0-5]\d)(?!\d))?"
    )
    minus = "moins"
    point = "virgule"
    units: ClassVar = {
        "€": ("euro", "euros"),
        "$": ("dollar", "dollars"),
        "£": ("livre", "livres"),
        "%": ("pour cent", "pour cent"),
        "°": ("degré", "degrés"),
    }
    symbols: ClassVar = {"&": "et", "+": "plus", "@": "arobase"}

    def spell(self, text: str) -> str:
        return super().spell(re.sub(r"\bn°", "numéro ", text))

    def _fraction(self, digits: str) -> str:
        return self._integer(digits) if len(digits) <= 3 else self._digits(digits)

    def _is_plural(self, whole: str, fraction: str | None) -> bool:
        return whole not in ("0", "1")

    def _ranked(self, number: int, suffix: str) -> str:
        plural = "s" if suffix.endswith("s") else ""
        suffix = suffix.removesuffix("s")
        if number == 1:
            return ("première" if suffix.endswith("re") else "premier") + plural
        if number == 2 and "d" in suffix:
            return ("seconde" if suffix.endswith("e") else "second") + plural
        # num2words keeps the plural of "quatre-vingts" and "deux cents" inside their ordinals.
        return re.sub("(vingt|cent|ion|iard)sième", r"\1ième", _in_words(number, "fr", "ordinal")) + plural

    def _time(self, hour: int, minute: int) -> str:
        words = f"{_in_words(hour, 'fr')} {'heures' if hour > 1 else 'heure'}"
        if minute:
            words += f" {_in_words(minute, 'fr')}"
        return re.sub(r"\bun\b", "une", words)


class English(Speller):
    code = "en"
    grouped_integer = r"[1-9]\d{0,2}(?:,\d{3}){1,4}"
    decimal_mark = r"\."
    ordinal_suffix = "st|nd|rd|th|(?<=[1-9]0)'?s|(?<=[1-9]00)'?s"
    clock = r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?!\d)"
    minus = "minus"
    point = "point"
    units: ClassVar = {
        "€": ("euro", "euros"),
        "$": ("dollar", "dollars"),
        "£": ("pound", "pounds"),
        "%": ("percent", "percent"),
        "°": ("degree", "degrees"),
    }
    symbols: ClassVar = {"&": "and", "+": "plus", "@": "at"}

    def spell(self, text: str) -> str:
        return super().spell(re.sub(r"(?<=\d):00(?= ?(?:[ap]\.?m\b|o'clock))", "", text))

    def _amount(self, whole: str, fraction: str | None, unit: str | None) -> str:
        if re.fullmatch(r"(1[5-9]|20)\d\d", whole) and not (fraction or unit):
            return self._year(int(whole))
        return super()._amount(whole, fraction, unit)

    def _year(self, year: int) -> str:
        return _in_words(year, "en", "year")

    def _fraction(self, digits: str) -> str:
        return self._digits(digits)

    def _is_plural(self, whole: str, fraction: str | None) -> bool:
        return whole != "1" or fraction is not None

    def _ranked(self, number: int, suffix: str) -> str:
        if suffix.endswith("s"):  # A decade, such as the 1980s.
            return re.sub("y$", "ie", self._amount(str(number), None, None)) + "s"
        return _in_words(number, "en", "ordinal")

    def _time(self, hour: int, minute: int) -> str:
        if not minute:
            return f"{_in_words(hour, 'en')} o'clock"
        return f"{_in_words(hour, 'en')} {'oh' if minute < 10 else ''} {_in_words(minute, 'en')}"


_SPELLERS: dict[str, type[Speller]] = {
    **dict.fromkeys(("fr", "fra", "fre", "french", "français"), French),
    **dict.fromkeys(("en", "eng", "english"), English),
}


@cache
def speller_for(language: str | None) -> Speller | None:
    """Take a code such as `fr` or `en-US`. Other languages have no speller, and keep their digits."""
    speller = _SPELLERS.get(without_region(language or ""))
    return speller() if speller else None
