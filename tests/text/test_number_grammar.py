import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from num2words import num2words

from hf_slu.text.normalization import normalize_word
from hf_slu.text.number_grammar import find_numbers, grammar, number_language, number_value
from hf_slu.text.tagged import TaggedText
from hf_slu.text.values import ValueTable

LOCALES = ["en", "fr", "fr_BE", "fr_CH"]


def said(number, locale, kind="cardinal"):
    return normalize_word(num2words(number, lang=locale, to=kind))


@pytest.mark.parametrize("locale", LOCALES)
def test_every_small_number_that_num2words_says_is_read_back(locale):
    for number in range(1200):
        words = said(number, locale)
        assert grammar(locale[:2], "cardinal").accepts(words), words
        assert number_value(words, locale[:2]) == str(number)


@settings(max_examples=300)
@given(st.integers(0, 10**14), st.sampled_from(LOCALES))
def test_any_large_number_is_read_back(number, locale):
    assert number_value(said(number, locale), locale[:2]) == str(number)


@pytest.mark.parametrize(("language", "suffix"), [("en", "th"), ("fr", "e")])
def test_ordinals_are_read_back(language, suffix):
    for number in range(1, 1200):
        words = normalize_word(f"{number}{suffix}", language)
        assert grammar(language, "ordinal").accepts(words), words
        assert number_value(words, language) == str(number)


def test_english_years_are_read_back():
    for year in range(1500, 2100):
        words = said(year, "en", "year")
        assert grammar("en", "year").accepts(words), words
        assert number_value(words, "en") == str(year)


@pytest.mark.parametrize(
    ("language", "kind", "words", "value"),
    [
        ("fr", "cardinal", "quatre vingt douze", "92"),
        ("fr", "cardinal", "octante et une", "81"),
        ("fr", "year", "dix neuf cent soixante huit", "1968"),
        ("fr", "decimal", "moins trois virgule zéro cinq", "-3.05"),
        ("fr", "digits", "zéro six soixante et onze quatre vingts", "067180"),
        ("en", "cardinal", "a thousand and one", "1001"),
        ("en", "decimal", "point oh five", "0.05"),
        ("en", "decimal", "two point five million", "2500000"),
        ("en", "digits", "double oh seven", "007"),
        ("en", "number", "five five five twelve thirty four", "5551234"),
    ],
)
def test_each_kind_has_its_value(language, kind, words, value):
    assert grammar(language, kind).accepts(words.split())
    assert number_value(words.split(), language) == value


@pytest.mark.parametrize(
    "words", ["", "a", "and one", "one hundred and", "five point", "two apples", "double"]
)
def test_what_is_no_number_has_no_value(words):
    assert number_value(words.split(), "en") is None


def test_a_run_of_numbers_is_one_span_and_an_article_is_none():
    words = "un train de cent quatre vingt cinq places et un autre de deux deux".split()  # noqa: SIM905
    assert list(find_numbers(words, "fr")) == [(3, 7), (12, 14)]


def test_words_tell_the_language_when_the_data_does_not():
    assert number_language(None, ["deux", "six", "douze", "chats"]) == "fr"
    assert number_language(None, ["six", "million", "katzen"]) is None
    assert number_language("de", ["one", "two", "three"]) is None
    assert number_language("en-GB") == "en"


def test_a_value_is_the_datas_own_then_the_grammars_then_the_words():
    texts = [
        TaggedText.parse("<stay> deux nuits </stay> <state> neuf </state>", ["2", "neuf"]),
        TaggedText.parse("<month> en mai </month>", ["05"]),
    ]
    table = ValueTable.fit(texts, "fr")
    expected = {
        ("month", "en mai"): "05",
        ("stay", "dix sept nuits"): "17",
        ("stay", "une nuits"): "1",
        ("state", "neuf"): "neuf",
        ("price", "neuf"): "9",
        ("price", "neuf euros"): "neuf euros",
        ("unit", "seconde"): "seconde",
    }
    assert {asked: table.value_of(*asked) for asked in expected} == expected
