"""Recipes, domains, value lists and language-model text, saved as other systems save them."""

import unicodedata

import pytest

from hf_slu import SLUError
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.sentences import read_sentences
from hf_slu.corpora.value_lists import read_values
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText
from hf_slu.training.recipe_file import read_recipe

SENTENCE = "un <durée-séjour> été </durée-séjour>"
FILES = {
    "recipe": (
        "stages:\n  - data: calls\n    rename: {durée-*: durée}\n",
        lambda path: str(read_recipe(path).stages[0].transform(TaggedText.parse(SENTENCE))),
        "un <durée> été </durée>",
    ),
    "domain": (
        "language: fr\nexpressions:\n  rester: un $saison:durée-séjour\nslots:\n  saison: [été]\n",
        lambda path: str(next(read_domain(path).sentences(1))[1]),
        SENTENCE,
    ),
    "values": (
        "Été\nNoël\n",
        lambda path: read_values(path, Spoken("fr")).phrases,
        {"été": "Été", "noël": "Noël"},
    ),
    "text": (
        f"{SENTENCE}\nnon\n",
        lambda path: [str(row.text) for row in read_sentences(path)],
        [SENTENCE, "non"],
    ),
}
WAYS = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF and blank lines": lambda text: f"\n{text}".replace("\n", "\r\n\r\n").encode(),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", FILES)
def test_it_reads_as_a_clean_file_does(tmp_path, kind, way):
    text, read, expected = FILES[kind]
    (tmp_path / "saved").write_bytes(WAYS[way](text))
    assert read(tmp_path / "saved") == expected


def test_aliases_are_not_expanded_in_a_recipes_key(tmp_path):
    doublings = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(12))
    (tmp_path / "recipe.yaml").write_text(f"a0: &a0 [x]\n{doublings}*a12 : x")
    with pytest.raises(SLUError, match="a list or mapping cannot be a key"):
        read_recipe(tmp_path / "recipe.yaml")
