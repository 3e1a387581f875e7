import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_slu.text.normalization import normalize, normalize_value, normalize_word
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText
from tagged_strategies import well_formed

LANGUAGES = [None, "fr", "en"]


def spoken(written, language=None):
    return str(normalize(TaggedText.parse(written), language))


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Été, ÉTÉ !", "été été"),
        (unicodedata.normalize("NFD", "Noël à Sète"), "noël à sète"),
        ("I’d say «Aix-les-Bains»…", "i'd say aix les bains"),
        ("l'île l’ île l 'île L ' île", "l' île l' île l' île l' île"),
        ("jusqu'<Day>à demain</Day>", "jusqu' <Day> à demain </Day>"),
        ("aujourd'hui aujourd’ hui quelqu' un", "aujourd'hui aujourd'hui quelqu'un"),
        ("qu'aujourd'hui", "qu' aujourd'hui"),
        ("the 'b' and 'd' guests' o'clock", "the b and d guests o'clock"),
        ("<who> Ann </who>'s", "<who> ann </who> 's"),
        ("Œuf ﬁn mer\N{SOFT HYPHEN}ci", "oeuf fin merci"),
        ("हिन्दी Привет 東京", "हिन्दी привет 東京"),
        ("* <x> cham* nuit(s) </x> *", "* <x> cham nuits </x> *"),
        ("a <x> ... </x>", "a"),
    ],
)
def test_what_every_language_shares(written, expected, language):
    assert spoken(written, language) == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("71 92", "soixante et onze quatre vingt douze"),
        ("12 500 ou 12\N{NARROW NO-BREAK SPACE}500", "douze mille cinq cents ou douze mille cinq cents"),
        ("<a> 2 </a> <b> 300 </b>", "<a> deux </a> <b> trois cents </b>"),
        ("2,75 et 0,05", "deux virgule soixante quinze et zéro virgule zéro cinq"),
        ("1er 1re 2nde 3e 21ème 80e", "premier première seconde troisième vingt et unième quatre vingtième"),
        ("8 % 1 € 9,90€", "huit pour cent un euro neuf euros quatre vingt dix"),
        ("1h, 21 h 05, 9:30", "une heure vingt et une heures cinq neuf heures trente"),
        ("2 hôtels 3 de plus", "deux hôtels trois de plus"),
        ("-3° 2-3 n°4", "moins trois degrés deux trois numéro quatre"),
        ("04 50", "zéro quatre cinquante"),
    ],
)
def test_french_numbers_are_spelled_out(written, expected):
    assert spoken(written, "fr") == spoken(written, "FR_fr") == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("105 1,250", "one hundred five one thousand two hundred fifty"),
        ("3.25%", "three point two five percent"),
        ("$1 $4.50 $1999", "one dollar four dollars fifty one thousand nine hundred ninety nine dollars"),
        ("1987, 2004 and the 1990s", "nineteen eighty seven two thousand four and the nineteen nineties"),
        ("2nd 23rd", "second twenty third"),
        ("6:05 7:00 8:00pm", "six oh five seven o'clock eight pm"),
        ("007 B52 R&B", "zero zero seven b fifty two r and b"),
        ("555 123", "five hundred fifty five one hundred twenty three"),
    ],
)
def test_english_numbers_are_spelled_out(written, expected):
    assert spoken(written, "en-US") == expected


@pytest.mark.parametrize("language", [None, "it"])
def test_numbers_keep_their_meaning_in_other_languages(language):
    assert spoken("-2,5% 10h30, $4.", language) == "-2,5 % 10h30 $ 4"


@pytest.mark.parametrize("suffix", ["", "th"])
def test_a_very_long_number_is_read_digit_by_digit(suffix):
    assert normalize_word("7" * 5_000 + suffix, "en") == ("seven",) * 5_000


def test_values_are_untouched_and_compare_without_case_or_punctuation():
    assert normalize(TaggedText.parse("<n> 12 </n>", ["12 OZ"]), "en").concepts[0].value == "12 OZ"
    assert normalize_value("L’Haÿ-les-Roses") == normalize_value("l' haÿ les roses")
    assert len({normalize_value(value) for value in ["1.5", "15", "-15", "15%", "?", "!"]}) == 6


tricky = st.lists(
    st.sampled_from([*"ldsaehÉ'’ -*(),.:%€015İ½\u0301\u200b", "qu", "aujourd", "000", " ", "'"]), max_size=10
).map("".join)


@settings(max_examples=500)
@given(tricky | st.text(st.characters(exclude_characters="<>"), max_size=8), st.sampled_from(LANGUAGES))
def test_normalising_twice_changes_nothing(written, language):
    once = spoken(written, language)
    assert spoken(once, language) == once
    assert spoken(once) == once


@given(well_formed(words=("L'eau", "d'", "21", "oui,", "?", "Saint-Lô")), st.sampled_from(LANGUAGES))
def test_tags_do_not_change_the_words(written, language):
    text = TaggedText.parse(written)
    assert normalize(text, language).words == normalize(TaggedText(text.words), language).words


@pytest.mark.parametrize(("bare", "whole"), [(".5", "0.5"), ("-.25", "-0.25"), ("$.50", "$0.50")])
@pytest.mark.parametrize("language", [None, "en", "fr"])
def test_a_decimal_with_no_zero_keeps_its_point(bare, whole, language):
    assert normalize(TaggedText((bare,)), language) == normalize(TaggedText((whole,)), language)


@given(
    st.text(st.characters(max_codepoint=0x17F, categories=["L"]) | st.just(" "), max_size=12),
    st.sampled_from(["fr", "en", None]),
)
def test_a_listed_value_is_read_as_any_text_is(written, language):
    assert Spoken(language).words(written) == normalize(TaggedText(tuple(written.split())), language).words
