"""The number words of English and French, and the orders in which they come, as templates."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class NumberLanguage:
    """`ordinals` maps each ordinal to its cardinal. A word of `ambiguous` is seldom a number when alone."""

    values: Mapping[str, int]
    ordinals: Mapping[str, str]
    rules: Mapping[str, str]
    minus: str
    point: str
    repeats: Mapping[str, int]
    ambiguous: frozenset[str]


def _counting(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(words.split())}


_ENGLISH_VALUES = {
    **_counting("zero one two three four five six seven eight nine ten eleven twelve", 0),
    **_counting("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13),
    **_counting("twenty thirty forty fifty sixty seventy eighty ninety hundred", 20, 10),
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
    "oh": 0,
}
_IRREGULAR = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_IRREGULAR |= {"nine": "ninth", "twelve": "twelfth"}

ENGLISH = NumberLanguage(
    values=_ENGLISH_VALUES,
    ordinals={
        _IRREGULAR.get(word, word.replace("ty", "tie") + "th"): word
        for word in _ENGLISH_VALUES
        if word != "oh"
    },
    rules={
        "unit": "[one, two, three, four, five, six, seven, eight, nine]",
        "teen": "[eleven, twelve, thirteen, fourteen, fifteen, sixteen, seventeen, eighteen, nineteen]",
        "pair": "[ten, @teen, [twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety] (@unit)]",
        "tens": "[@unit, @pair]",
        "hundreds": "[@tens, (a, @unit) hundred ((and) @tens)]",
        "thousands": "[@hundreds, (a, @hundreds) thousand (and @tens, @hundreds)]",
        "millions": "[@thousands, (a, @hundreds) million (and @tens, @thousands)]",
        "billions": "[@millions, (a, @hundreds) billion (and @tens, @millions)]",
        "trillions": "[@billions, (a, @hundreds) trillion (and @tens, @billions)]",
        "cardinal": "[zero, @trillions, @pair hundred ((and) @tens)]",
        "digit": "(double, triple) [zero, oh, @unit]",
        "year": "[@pair [@pair, oh @unit, hundred ((and) @tens)], @unit thousand (and @tens, @hundreds)]",
        "fraction": "[@pair, @digit (@digit (@digit (@digit (@digit (@digit)))))] (million, billion)",
        "decimal": "(minus) [@cardinal, (oh, @cardinal) point @fraction]",
    },
    minus="minus",
    point="point",
    repeats={"double": 2, "triple": 3},
    ambiguous=frozenset({"oh", "second"}),
)

_FRENCH_VALUES = {
    **_counting(
        "zéro un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize", 0
    ),
    **_counting("vingt trente quarante cinquante soixante septante huitante nonante cent", 20, 10),
    "octante": 80,
    "mille": 10**3,
    "million": 10**6,
    "milliard": 10**9,
    "billion": 10**12,
}
_STEMS = {"cinq": "cinqu", "neuf": "neuv"}

FRENCH = NumberLanguage(
    values=_FRENCH_VALUES
    | {f"{word}s": _FRENCH_VALUES[word] for word in ("vingt", "cent", "million", "milliard", "billion")}
    | {"une": 1, "mil": 1000},
    ordinals={_STEMS.get(word, word.removesuffix("e")) + "ième": word for word in _FRENCH_VALUES}
    | {"premier": "un", "première": "un", "second": "deux", "seconde": "deux"},
    rules={
        "one": "[un, une]",
        "several": "[deux, trois, quatre, cinq, six, sept, huit, neuf]",
        "teen": "[dix (sept, huit, neuf), onze, douze, treize, quatorze, quinze, seize]",
        "round": "[vingt, trente, quarante, cinquante, soixante, septante, huitante, octante, nonante]",
        "pair": "[@teen, @round ((et) @one, @several), soixante [@teen, et onze],"
        " quatre [vingt, vingts] ((et) @one, @several, @teen)]",
        "tens": "[@one, @several, @pair]",
        "hundreds": "[@tens, (@several) [cent, cents] (@tens, et @one)]",
        "thousands": "[@hundreds, (@hundreds) [mille, mil] (@hundreds, et @one)]",
        "millions": "[@thousands, (@hundreds) [million, millions] (@thousands)]",
        "milliards": "[@millions, (@hundreds) [milliard, milliards] (@millions)]",
        "billions": "[@milliards, @hundreds [billion, billions] (@milliards)]",
        "cardinal": "[zéro, @billions, @teen [cent, cents] (@tens)]",
        "digit": "[zéro, @tens]",  # Telephone numbers are said in pairs.
        "year": "[@teen [cent, cents] (@tens), (deux) [mille, mil] (@hundreds)]",
        "fraction": "(zéro (zéro)) [zéro, @thousands] (million, millions, milliard, milliards)",
        "decimal": "(moins) @cardinal (virgule @fraction)",
    },
    minus="moins",
    point="virgule",
    repeats={},
    ambiguous=frozenset({"un", "une", "second", "seconde", "mil", "cents"}),
)
