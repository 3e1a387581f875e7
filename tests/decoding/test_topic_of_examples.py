"""What a model made from a few example sentences takes to be on its topic."""

import pytest

from scripted import heard, material, search_for, tokenizer_with

TOKENIZER = tokenizer_with()
EXAMPLES = [
    "a table for <guests> two </guests>",
    "we are <guests> six </guests> tonight",
    "book for <guests> four </guests> please",
]


def found(examples, said):
    search = search_for(material(examples, TOKENIZER).adapted_model(False), TOKENIZER)
    return str(search.decode(heard(said, TOKENIZER))[0].text)


@pytest.mark.parametrize("said", ["nine", "enter seven thirty eight", "four one two six"])
def test_numbers_with_no_word_of_the_examples_give_no_concept(said):
    assert found(EXAMPLES, said) == said


def test_one_word_of_the_examples_brings_a_number_on_topic():
    assert found(EXAMPLES, "table nine") == "table <guests> nine </guests>"


def test_a_bare_number_is_understood_once_an_example_has_one():
    assert found([*EXAMPLES, "<guests> three </guests>"], "nine") == "<guests> nine </guests>"
