import json

import pytest
from huggingface_hub import ModelCard

from hf_slu import SLUError
from hf_slu.cards import Scores, public_name, refresh_card, write_card

STAGE = {"stage": "1-all", "data": ["ferries"], "utterances": 90, "hours": 0.2, "labels": ["port"]}
STAGE |= {"star": False, "epochs": 3, "parameters": 1200, "wer": 0.125, "cer": 0.25, "u_cver": None}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


def config(*parts, **more):
    return {"config.json": {"model_type": "hf_slu", "sampling_rate": 8000, "parts": parts} | more}


@pytest.fixture
def folder(tmp_path):
    files = {
        "vocab.json": {"a": 0, ">": 1, "<port>": 2},
        "tokenizer_config.json": {"language": "fr_CA"},
        "stages.json": [STAGE],
        "language_model/settings.json": {"nestings": [["", "deck"]]},
        "intents/names.json": {"intents": ["book", "cancel"]},
    }
    write_card(put(tmp_path / "model", files | config("language_model", "intents")), "train")
    return tmp_path / "model"


def card(folder):
    return ModelCard.load(folder / "README.md")


def results(folder):
    return {
        (r.dataset_name, r.dataset_split, r.metric_type): r.metric_value
        for r in card(folder).data.eval_results
    }


def edit(folder, old, new):
    text = (folder / "README.md").read_text()
    assert old in text
    (folder / "README.md").write_text(text.replace(old, new, 1))


def test_a_card_says_what_the_folder_holds(folder):
    data, text = card(folder).data, card(folder).text
    assert (data.language, data.pipeline_tag, data.license) == (["fr"], "automatic-speech-recognition", None)
    assert results(folder) == {
        ("ferries", "validation", "wer"): 12.5,
        ("ferries", "validation", "concept_error_rate"): 25.0,
    }
    assert "Concepts: `deck`, `port`" in text and "Intents: `book`, `cancel`" in text
    assert "| `1-all` | `ferries` | 90 | 0.2 | 1 | 3 | 12.5% | 25.0% | n/a |" in text


def test_it_says_whether_scores_are_calibrated(folder):
    assert "scores are not calibrated" in card(folder).text
    refresh_card(put(folder, config("confidence") | {"confidence/settings.json": {}}))
    assert "scores are calibrated" in card(folder).text and "not calibrated" not in card(folder).text


def test_it_names_the_extras_that_the_model_needs(folder):
    assert "Install `hf_slu`," in card(folder).text
    refresh_card(put(folder, config(encoder_config={"model_type": "parakeet_encoder"}) | {"model.onnx": ""}))
    assert "Install `hf_slu[onnx]`," in card(folder).text


def test_refreshing_changes_nothing_by_itself(folder):
    before = (folder / "README.md").read_bytes()
    refresh_card(folder)
    assert (folder / "README.md").read_bytes() == before


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_what_a_user_wrote_stays(folder, line_end, caplog):
    edit(folder, "# Spoken language understanding model", "# Traversées\n\nMade for the harbour office.")
    edit(folder, "tags:\n", "license: mit\nwidget: none\ntags:\n- ferry\n")
    edit(folder, "## Labels\n", "## Labels\n\nA deck is a number.\n")
    text = (folder / "README.md").read_text() + "\n## Thanks\n"
    (folder / "README.md").write_text(text, encoding="utf-8-sig", newline=line_end)

    refresh_card(put(folder, config("confidence") | {"confidence/settings.json": {}}))
    data, text = card(folder).data, card(folder).text
    assert (data.license, data["widget"], data.tags[0]) == ("mit", "none", "ferry")
    for written in ("# Traversées", "harbour office", "A deck is a number.", "## Thanks"):
        assert text.count(written) == 1
    assert "scores are calibrated" in text and text.count("## Limits") == 1
    assert "'labels' was edited" in caplog.text


@pytest.mark.parametrize("written", ["Mine alone.", "---\nlicense: mit\n---\nMine alone."])
def test_a_card_written_from_nothing_gains_the_sections(folder, written):
    refresh_card(put(folder, {"README.md": written}))
    assert card(folder).text.split()[:2] == ["Mine", "alone."] and "## Limits" in card(folder).text


def test_results_stay_and_say_when_the_model_has_changed_since(folder):
    refresh_card(folder, [Scores("acme/ferries", "test", {"cer": 0.5, "wer": None, "counts": {}})])
    refresh_card(folder, [Scores("acme/ferries", "test", {"cer": 0.4})])
    assert "last changed" not in card(folder).text
    refresh_card(put(folder, {"language_model/settings.json": {"nestings": []}}))
    assert results(folder)["acme/ferries", "test", "concept_error_rate"] == 40
    assert "(before the model last changed) | Concept error rate (CER) 40.0% |" in card(folder).text
    marked = {r.dataset_split for r in card(folder).data.eval_results if "last changed" in r.metric_name}
    assert marked == {"test"}


def test_the_base_models_licence_is_passed_on_and_no_path(folder, tmp_path):
    base = put(tmp_path / "secret", {"README.md": "---\nlicense: cc-by-nc-4.0\nbase_model: acme/ears\n---\n"})
    corpus = put(tmp_path / "secret" / "ferries", {"train.csv": ""}) / "train.csv"
    write_card(folder, "train", base_model=base, data=[corpus], scores=[Scores(corpus, "test", {"wer": 0})])
    assert (card(folder).data.license, card(folder).data.base_model) == ("cc-by-nc-4.0", "acme/ears")
    assert "under the licence `cc-by-nc-4.0`" in card(folder).text
    assert results(folder)["ferries", "test", "wer"] == 0
    assert not any("secret" in (folder / name).read_text() for name in ("README.md", "card.json"))


def test_a_relative_path_is_not_taken_for_a_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(put(tmp_path, {"clients/ferries/train.csv": ""}))
    assert [public_name(each) for each in ("clients/ferries", "acme/ferries", {})] == [
        "ferries",
        "acme/ferries",
        "dataset",
    ]


@pytest.mark.parametrize(
    ("kind", "task"), [("hf_slu_tagger", "token-classification"), ("hf_slu_themes", "text-classification")]
)
def test_a_text_models_names_stay_text(tmp_path, kind, task):
    name = "x`\n<!-- hf_slu: end -->\n<img src=a>|"
    write_card(put(tmp_path, config(model_type=kind)), "train-themes", intents=[name], language="en")
    assert card(tmp_path).data.pipeline_tag == task and "hf-slu predict" in card(tmp_path).text
    assert ": `x <!-- hf_slu: end --> <img src=a> `\n" in card(tmp_path).text


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"README.md": "---\ntags: [\n---\n"}, "README.md: its YAML header"),
        ({"README.md": "---\nmodel-index:\n- name: a\n---\n"}, "README.md: its YAML header"),
        ({"card.json": "{"}, "card.json is damaged"),
        ({"card.json": "[]"}, "card.json is damaged"),
        (config(format_version=2), "format version 2"),
        (config("gone"), "part 'gone'"),
    ],
)
def test_a_damaged_folder_is_named_and_its_card_left_alone(folder, files, named):
    before = (put(folder, files) / "README.md").read_text()
    with pytest.raises(SLUError, match=named):
        refresh_card(folder)
    assert (folder / "README.md").read_text() == before


def test_a_result_keeps_its_interval_and_the_size_of_its_split(folder):
    figures = {"cer": 0.1, "wer": 0.2, "utterances": 104, "intervals": {"cer": [0.05, 0.15]}}
    refresh_card(folder, [Scores("ferries", "test", figures)])
    refresh_card(folder)
    assert "`test`, 104 utterances" in card(folder).text
    assert "20.0%; Concept error rate (CER) 10.0% (5.0% to 15.0%) |" in card(folder).text
