import json
import shutil

import pytest

import hf_slu
import trips
from folders import change_json
from hf_slu.corpora.manifest import write_manifest
from running import hf_slu_command, run_python
from tones import read_rows, write_rows


def trained(folder, rows, **options):
    hf_slu.train_tagger(write_rows(folder / "train.jsonl", rows), folder / "tagger", **options)
    return folder / "tagger"


def tags(tagger, *texts):
    return [row["text"] for row in hf_slu.predict(tagger, [{"text": text} for text in texts])]


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("trips"), trips.flat(80))


def test_the_commands_train_predict_and_score(tmp_path):
    data, test = tmp_path, tmp_path / "test.jsonl"
    for seed, split in enumerate(("train", "validation"), 2):
        write_rows(data / f"{split}.jsonl", trips.flat(40, seed))
    (summary,) = hf_slu_command(
        "train-tagger", "--data", data, "--output", tmp_path / "t", "--epochs", 20
    ).rows
    assert (summary["levels"], summary["labels"], summary["f1"]) == (["roots"], ["count", "from", "to"], 1)
    write_rows(test, trips.flat(20, seed=1))
    assert hf_slu_command("predict", tmp_path / "t", test, "--output", tmp_path / "out.csv") == (0, [], "")
    (scores,) = hf_slu_command("score", test, tmp_path / "out.csv", "--json").rows
    assert (scores["cver"], scores["wer"], scores["intent_accuracy"]) == (0, 0, 1)


def test_the_users_words_case_and_punctuation_are_kept(tagger):
    (result,) = hf_slu_command("predict", tagger, "--text", "Book 3 seats, FROM Vichy to Le Mans!").rows
    assert result["text"] == "Book <count> 3 </count> seats, FROM <from> Vichy </from> to <to> Le Mans! </to>"
    assert [(c["value"], c["start"]) for c in result["concepts"]] == [
        ("3", None),
        ("Vichy", None),
        ("Le Mans", None),
    ]
    assert 0 < result["score"] <= min(concept["score"] for concept in result["concepts"]) < 1


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_text_without_case_is_tagged_alike(tagger, case):
    (text,) = tags(tagger, case("book two seats from la baule to pau"))
    assert text.lower() == "book <count> two </count> seats from <from> la baule </from> to <to> pau </to>"


def test_tags_in_the_input_are_not_read(tagger):
    assert tags(tagger, "<x> to Pau </x>") == tags(tagger, "to Pau") == ["to <to> Pau </to>"]


def test_empty_and_very_long_sentences_are_tagged(tagger):
    empty, marks, long = hf_slu.predict(tagger, [{"text": t} for t in ("", "? !", "from Pau to Nice " * 500)])
    assert [empty[name] for name in ("text", "concepts", "intent", "score")] == ["", [], None, None]
    assert (marks["text"], len(long["words"]), len(long["concepts"])) == ("? !", 2000, 1000)


def test_a_text_file_has_a_sentence_a_line(tagger, tmp_path):
    (tmp_path / "in.txt").write_bytes("\ufeffto Pau\r\n\r\nto Nîmes\r\n".encode())
    found = [row["concepts"][0]["text"] for row in hf_slu.predict(tagger, tmp_path / "in.txt")]
    assert found == ["Pau", "Nîmes"]


def test_several_text_files_keep_every_sentence(tagger, tmp_path):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for file in files:
        file.write_text("to Pau")
    ids = [row["id"] for row in hf_slu.predict(tagger, [*files, {"text": "to Nice"}])]
    assert ids == [*(f"{file.as_posix()}:1" for file in files), "1"]


def test_a_text_file_trains_and_values_keep_their_own_punctuation(tmp_path):
    values = {".5,": ".5", "...5.": "5", "3.5.": "3.5", "9 p.m.!": "9 p.m.", "(Pau),": "Pau", "(Dax": "Dax"}
    values |= {"Help (live).": "Help (live)", "x.org.": "x.org"}
    (data := tmp_path / "tagged.txt").write_text("".join(f"say <x> {each} </x>\n" for each in values))
    hf_slu.train_tagger(data, tmp_path / "tagger")
    results = hf_slu.predict(tmp_path / "tagger", data)
    assert [result["concepts"][0]["value"] for result in results] == list(values.values())


@pytest.mark.parametrize(
    ("nesting", "levels"), [("three-level", ["roots", "middle", "leaves"]), ("concatenated", ["all"])]
)
def test_nesting_deeper_than_three_levels_is_learned(tmp_path, nesting, levels):
    tagger, texts = (
        trained(tmp_path, trips.nested(40), nesting=nesting),
        [r["text"] for r in trips.nested(9, 1)],
    )
    assert json.loads((tagger / "config.json").read_text())["levels"] == levels
    assert tags(tagger, *texts) == texts


def test_a_class_with_one_example_is_never_held_out(tmp_path):
    rare = [{"text": f"on <day{n}> d{n} </day{n}>", "intent": f"i{n}"} for n in range(12)]
    data = write_rows(tmp_path / "d.jsonl", rare + [{"text": "to <to> Pau </to>", "intent": "go"}] * 200)
    summary = hf_slu.train_tagger(data, tmp_path / "network", method="network", epochs=1)
    assert (len(summary["labels"]), len(summary["intents"]), summary["sentences"] < 212) == (13, 13, True)
    assert hf_slu.train_tagger(data, tmp_path / "crf")["sentences"] == 212
    assert tags(tmp_path / "crf", *(row["text"] for row in rare)) == [row["text"] for row in rare]


@pytest.mark.parametrize(
    ("field", "cells"),
    [("pos", ("V N", "V V")), ("lemmas", (["a", "b"], ["a", "c"])), ("dependencies", ("0:x 1:x", "0:x 0:x"))],
)
def test_syntax_tells_apart_what_the_words_cannot(tmp_path, field, cells):
    texts = ["will <a> book </a>", "will <b> book </b>"]
    rows = [{"text": text, field: cell} for text, cell in zip(texts, cells, strict=True)]
    tagger = trained(tmp_path, rows * 10)
    write_manifest(tmp_path / "in.csv", rows)
    assert [row["text"] for row in hf_slu.predict(tagger, tmp_path / "in.csv")] == texts
    status, found, errors = hf_slu_command(
        "predict", tagger, write_rows(tmp_path / "bad.jsonl", [{"text": "a b c", field: cells[0]}, rows[0]])
    )
    assert (status, len(found)) == (2, 1)
    assert f"row 1: `{field}` has 2 entries, and `text` has 3 words" in errors


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"text": "no tag"}], {}, "has no concept"),
        ([{"text": "<a> b </a>"}, {"audio": "a.wav"}], {}, "row 2: a tagger needs `text`"),
        (trips.flat(2), {"method": "cfr"}, "did you mean 'crf'"),
        (trips.flat(2), {"method": "crf", "encoder": "bert"}, "go with the method network"),
        (trips.flat(2), {"fine_tune": True}, "without an encoder"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(tmp_path, rows, options, message):
    with pytest.raises(hf_slu.SLUError, match=message):
        trained(tmp_path, rows, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["train.jsonl"]


def test_every_damaged_file_and_a_newer_format_are_refused(tagger, tmp_path):
    copy = shutil.copytree(tagger, tmp_path / "copy")
    for file in [copy / "config.json", *copy.glob("*/*.json"), *copy.glob("*/*.safetensors")]:
        whole = file.read_bytes()
        file.write_bytes(whole[: len(whole) // 2])
        with pytest.raises(hf_slu.SLUError, match="copy"):
            tags(copy, "to Pau")
        file.write_bytes(whole)
    change_json(copy / "config.json", format_version=99)
    with pytest.raises(hf_slu.SLUError, match="format version 99"):
        tags(copy, "to Pau")


def test_a_crf_runs_without_torch(tagger, tmp_path):
    script = (
        "import sys, hf_slu; hf_slu.predict(sys.argv[1], {'text': 'to Pau'}, sys.argv[2]); "
        "assert not {'torch', 'transformers', 'sklearn'} & set(sys.modules)"
    )
    run_python(script, tagger, tmp_path / "out.jsonl")
    assert read_rows(tmp_path / "out.jsonl")[0]["text"] == "to <to> Pau </to>"


def test_intents_typed_in_several_ways_are_one(tmp_path):
    intents = ["Réserver", "Réserver", "réserver.", "annuler", "ANNULER", "annuler"]
    texts = ["<a> book </a> it"] * 3 + ["<a> drop </a> it"] * 3
    rows = [{"text": text, "intent": intent} for text, intent in zip(texts, intents, strict=True)]
    data = write_rows(tmp_path / "data.jsonl", rows)
    assert hf_slu.train_tagger(data, tmp_path / "tagger")["intents"] == ["Réserver", "annuler"]
    assert hf_slu.score(data, hf_slu.predict(tmp_path / "tagger", data))["intent_accuracy"] == 1
