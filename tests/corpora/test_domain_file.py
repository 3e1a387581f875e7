import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from folders import ROOT
from hf_slu import SLUError
from hf_slu.corpora.domain_file import read_domain

ALPHABET = frozenset("abcdefghijklmnopqrstuvwxyz'")
DOMAIN = """context:
  expressions:
    answer:
      - "(@polite) [say, answer] $reply:choice"
    call:
      - call agent $agent, at $pv.TwoDigitInteger:hour
  slots:
    reply: [yes, no, on]
    agent:
      - 007
      - Zoë O'Hara
      - MI6: [the office, HQ]
  macros:
    polite:
      - please
      - "[can, could] you"
"""


def read(folder, text, encoding="utf-8"):
    (folder / "domain.yaml").write_bytes(text.encode(encoding))
    return read_domain(folder / "domain.yaml", alphabet=ALPHABET)


def test_the_templates_give_their_sentences_and_no_others(tmp_path):
    found = {str(text) for intent, text in read(tmp_path, DOMAIN).sentences(600) if intent == "answer"}
    assert found == {
        f"{polite}{verb} <choice> {reply} </choice>"
        for polite in ("", "please ", "can you ", "could you ")
        for verb in ("say", "answer")
        for reply in ("yes", "no", "on")
    }


@pytest.mark.parametrize(
    ("label", "words", "value"),
    [
        ("choice", "no", "no"),
        ("agent", "zero zero seven", "007"),
        ("agent", "oh oh seven", "007"),
        ("agent", "zoe o'hara", "Zoë O'Hara"),
        ("agent", "the office", "MI6"),
        ("agent", "h q", "MI6"),
        ("hour", "twenty three", "23"),
    ],
)
def test_a_value_comes_back_as_it_was_written(tmp_path, label, words, value):
    assert read(tmp_path, DOMAIN).values.value_of(label, words) == value


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (DOMAIN.replace("\n", "\r\n\r\n"), "utf-8-sig"),
        (unicodedata.normalize("NFD", DOMAIN), "utf-16"),
        (DOMAIN, "cp1252"),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(tmp_path, text, encoding):
    expected = list(read(tmp_path, DOMAIN).sentences(50))
    assert list(read(tmp_path, text, encoding).sentences(50)) == expected


@pytest.mark.parametrize("slot", ["names.txt", "{file: names.txt}"])
def test_a_slot_may_be_a_file(tmp_path, slot):
    (tmp_path / "names.txt").write_bytes("René\r\n\r\n  Room 101 \r\nRené\r\n".encode("utf-8-sig"))
    phrases = (
        read(tmp_path, f"expressions: {{find: find $name}}\nslots:\n  name: {slot}").slots["name"].phrases
    )
    assert phrases.items() >= {"rene": "René", "room one oh one": "Room 101"}.items()
    assert set(phrases.values()) == {"René", "Room 101"}


def test_an_empty_file_of_values_is_a_mistake(tmp_path):
    (tmp_path / "names.txt").write_text("\n")
    with pytest.raises(SLUError, match=r"line 2: .*names\.txt holds no value"):
        read(tmp_path, "expressions: {find: find $name}\nslots: {name: names.txt}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("$reply:", "$replly:", "line 4: unknown slot 'replly'; did you mean 'reply'"),
        ("answer] $", "answer $", r"line 4: the bracket '\[' is left open"),
        ("answer] $", "answer) $", r"line 4: '\)' cannot close"),
        ("(@polite)", "(@polit)", "line 4: unknown macro"),
        ("[say, answer]", "(say|answer)", r"line 4: unexpected '\|'"),
        ("[say, answer] $reply:choice", "", "line 4: a template needs a word"),
        ("could] you", "could you", r"line 16: the bracket"),
        ("- please", "- so @polite", "line 15: the macro 'polite' contains itself"),
        ('"[can, could] you"', "[can, could] you", "line 16: not valid YAML.*in quotes"),
        ("Zoë O'Hara", "Зоя", "line 11: the model cannot spell 'Зоя'"),
        ("Zoë O'Hara", "'?'", "line 11: '\\?' has no word"),
        ("Zoë O'Hara", "MI5: HQ", "line 12: 'HQ' cannot mean both"),
        (
            "[yes, no, on]",
            "numbr",
            "line 8: 'numbr' is no list, file or built-in slot; did you mean 'number'",
        ),
        ("    call:", "    answer:", "line 5: 'answer' is written twice"),
        ("  macros:", "  makros:", "unknown section 'makros'"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, old, new, message):
    with pytest.raises(SLUError, match=f"domain.yaml, .*{message}"):
        read(tmp_path, DOMAIN.replace(old, new))


def test_templates_of_trillions_of_sentences_are_not_expanded_and_lose_no_word(tmp_path):
    groups = [[f"{a}{b}" for b in "abcdefghijklmnopqrstuvwxyz"] for a in "abcdefghijkl"]
    template = " ".join(f"[{', '.join(group)}]" for group in groups)
    patterns = read(tmp_path, f"expressions:\n  many: '{template}'").patterns
    assert len(patterns) < 1000
    assert {word for _, words in patterns for word in words} == {word for group in groups for word in group}


@pytest.mark.parametrize(
    "text",
    [
        "expressions: {a: 'go @m30'}\nmacros:\n  m0: ha\n"
        + "".join(f"  m{n + 1}: '@m{n} @m{n}'\n" for n in range(30)),
        f"expressions: {{a: '{'[' * 5000}go{']' * 5000}'}}",
        "expressions: " + "[" * 600,
    ],
    ids=["doubling macros", "nested brackets", "nested YAML"],
)
def test_what_would_explode_is_refused(tmp_path, text):
    with pytest.raises(SLUError):
        read(tmp_path, text)


@given(st.integers(0, len(DOMAIN)), st.integers(0, 9), st.text("[](),$@:-\n \"'{}&*#é7", max_size=3))
def test_a_garbled_file_is_read_or_refused(tmp_path_factory, position, removed, added):
    try:
        domain = read(
            tmp_path_factory.getbasetemp(), DOMAIN[:position] + added + DOMAIN[position + removed :]
        )
    except SLUError as error:
        assert "domain.yaml" in str(error)
    else:
        assert all(ALPHABET.issuperset("".join(text.words)) for _, text in domain.sentences(5))


@pytest.mark.parametrize("name", ["smart_home", "phone_bank"])
def test_the_example_domains_load(name):
    domain = read_domain(ROOT / f"examples/{name}.yaml", alphabet=ALPHABET)
    assert {intent for intent, _ in domain.sentences(20)} == set(domain.templates)
