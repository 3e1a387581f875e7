"""Folders of format version 1, which every later hf_slu must read with the same results.

Never make them again: a change that they cannot follow needs a new format version, and a folder of its own.
`make_format_fixture.py` made them, from the toy language of `tones`.
"""

import json
import shutil
from pathlib import Path

import datasets
import pytest

import hf_slu
from folders import change_json
from running import hf_slu_command
from tones import read_rows, write_rows

KEPT = Path(__file__).parent / "format_1"
TEXTS = ["do <place> rome </place> an <meal> ale </meal>", "<place> bern </place> be"]


def assert_holds(found, expected):
    """A later version may add fields, and round otherwise."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == pytest.approx(expected, abs=0.005)


def test_the_model_with_every_part_gives_its_results_on_the_corpus():
    parts = json.loads((KEPT / "model" / "config.json").read_text())["parts"]
    assert sorted(parts) == ["confidence", "intents", "language_model", "values"]
    rows = hf_slu_command("predict", KEPT / "model", KEPT / "corpus").rows
    assert [row["text"] for row in rows] == TEXTS
    assert_holds(rows, read_rows(KEPT / "expected.jsonl"))


def test_the_corpus_opens_in_datasets_and_scores(tmp_path):
    splits = datasets.load_dataset(str(KEPT / "corpus"), cache_dir=tmp_path)
    assert (splits.num_rows, list(splits["test"]["text"])) == ({"train": 1, "test": 2}, TEXTS)
    scores = hf_slu.score(KEPT / "corpus", KEPT / "expected.jsonl")
    assert (scores["utterances"], scores["wer"], scores["cer"]) == (2, 0, 0)


def test_the_text_models_give_their_results(tmp_path):
    asked = write_rows(tmp_path / "asked.jsonl", [{"text": "do rome an ale"}, {"text": "bern be"}])
    assert [row["text"] for row in hf_slu_command("predict", KEPT / "tagger", asked).rows] == TEXTS
    assert [row["intent"] for row in hf_slu_command("predict", KEPT / "themes", asked).rows] == ["eat", "go"]


@pytest.mark.parametrize("kind", ["model", "tagger", "themes"])
def test_a_newer_format_is_refused_by_name(tmp_path, kind):
    folder = shutil.copytree(KEPT / kind, tmp_path / kind)
    change_json(folder / "config.json", format_version=2)
    for command in (["predict", folder, KEPT / "corpus"], ["publish", folder, "a/b", "--dry-run"]):
        run = hf_slu_command(*command)
        assert run.status == 2 and f"{folder}: this model has format version 2" in run.errors
