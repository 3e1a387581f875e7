"""Recipes, domains, value lists and language-model text, saved as other systems save them."""

import gzip
import json
import unicodedata

import pytest

import hf_slu
from hf_slu import SLUError
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.nist import read_stm
from hf_slu.corpora.sentences import read_sentences
from hf_slu.corpora.value_lists import read_values
from hf_slu.decoding.arpa import is_arpa
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText
from hf_slu.training.recipe_file import read_recipe
from tones import write_rows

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


def test_intents_typed_in_several_ways_are_one(tmp_path):
    intents = ["Réserver", "Réserver", "reserver.", "annuler", "ANNULER", "annuler"]
    texts = ["<a> book </a> it"] * 3 + ["<a> drop </a> it"] * 3
    rows = [{"text": text, "intent": intent} for text, intent in zip(texts, intents, strict=True)]
    data = write_rows(tmp_path / "data.jsonl", rows)
    assert hf_slu.train_tagger(data, tmp_path / "tagger")["intents"] == ["Réserver", "annuler"]
    assert hf_slu.score(data, hf_slu.predict(tmp_path / "tagger", data))["intent_accuracy"] == 1


def test_a_sheet_of_themes_scores_the_calls_that_it_names(tmp_path):
    (sheet := tmp_path / "themes.csv").write_text(
        "Fichier;Thème;Split\nA.wav;Panne;\nb;Facture;test\nc.wav;panne;\nd.wav;Panne;train\n", "utf-8"
    )
    rows = [{"id": f"calls/{name}.wav", "intent": "Panne"} for name in "abc"]
    scores = hf_slu.score(sheet, rows)
    assert (scores["utterances"], scores["intent_accuracy"]) == (3, 2 / 3)
    assert "Facture" in hf_slu.report(sheet, rows, output=tmp_path / "report.html").read_text("utf-8")
    with pytest.raises(SLUError, match=r"cannot tell 'other/a\.wav' from 'calls/a\.wav'"):
        hf_slu.score(sheet, [*rows, {"id": "other/a.wav", "intent": "Panne"}])


@pytest.mark.parametrize("field", ["", "<o,f0,male> ", "<male> "])
def test_a_concept_may_begin_an_stm_segment(tmp_path, field):
    (tmp_path / "a.stm").write_text(f"call A ana 0 2 {field}<town> pau </town> please\n")
    assert [segment.text for segment in read_stm(tmp_path / "a.stm")] == ["<town> pau </town> please"]


def test_aliases_are_not_expanded_in_a_recipes_key(tmp_path):
    doublings = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(12))
    (tmp_path / "recipe.yaml").write_text(f"a0: &a0 [x]\n{doublings}*a12 : x")
    with pytest.raises(SLUError, match="a list or mapping cannot be a key"):
        read_recipe(tmp_path / "recipe.yaml")
