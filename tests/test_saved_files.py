"""Recipes, domains, value lists and language-model text, saved as other systems save them."""

import gzip
import json
import unicodedata

import pytest

from hf_slu import SLUError
from hf_slu.corpora.data import load_split
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.sentences import read_sentences
from hf_slu.corpora.value_lists import read_values
from hf_slu.decoding.arpa import is_arpa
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
        lambda path: read_values(path, "town", Spoken("fr")).phrases,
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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("said.txt", SENTENCE),
        ("said.jsonl", json.dumps({"text": SENTENCE})),
        ("said.CSV", f"Text\n{SENTENCE}"),
    ],
)
def test_a_compressed_file_is_read_as_what_it_holds(tmp_path, name, text):
    (packed := tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    assert [str(row.text) for row in read_sentences(packed)] == [SENTENCE]
    assert not is_arpa(packed)


def test_a_folder_may_hold_compressed_splits(tmp_path):
    (tmp_path / "Train.jsonl.gz").write_bytes(gzip.compress(json.dumps({"text": SENTENCE}).encode()))
    assert [str(row.text) for row in read_sentences(tmp_path)] == [SENTENCE]


def test_a_split_may_be_in_compressed_shards(tmp_path):
    for number in range(2):
        row = json.dumps({"id": number, "text": "tea"})
        (tmp_path / f"train-0000{number}.jsonl.gz").write_bytes(gzip.compress(row.encode()))
    assert len(load_split(tmp_path, "train")) == 2


def test_a_text_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "text.txt").open("wb") as file:
        file.truncate(2 * 10**9 + 1)
    with pytest.raises(SLUError, match="at most 2 GB"):
        list(read_sentences(tmp_path / "text.txt"))
