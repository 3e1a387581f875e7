import json
import shutil
import sys
from unittest import mock

import pytest
from huggingface_hub import ModelCard
from transformers import AutoModelForCTC, AutoProcessor, pipeline

import hf_slu
from running import hf_slu_command
from stand_in_hub import READ_TOKEN, Repository, stand_in_hub
from tones import voice, write_rows

TASK, REPO = "automatic-speech-recognition", "tester/tones"
SPEECH, _ = voice("an <meal> ale </meal> do <place> bern </place>")


@pytest.fixture
def hub(tmp_path):
    with stand_in_hub(tmp_path / "cache") as hub:
        yield hub


def names_in(folder):
    found = {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}
    return {name for name in found if not name.startswith("training/")} - {"trained_rows.npy"}


def sent(hub, revision=None):
    return hub.repositories[REPO].files(revision).keys() - {".gitattributes"}


def test_the_model_goes_whole_and_nothing_else_does(hub, model, tone_model, tone_corpus, tmp_path):
    strays = ["call.wav", "test.jsonl", "notes.json", ".env", "values/call.wav", "training/1.checkpoint"]
    for name in strays:
        (model / name).write_text("private")
    run = hf_slu_command("publish", model, "tones")

    assert run.status == 0 and hub.repositories[REPO].private
    assert sent(hub) == names_in(tone_model) == run.rows[0]["files"].keys()
    assert {"language_model/settings.json", "values/values.json"} < sent(hub)
    assert (run.rows[0]["url"], run.rows[0]["repo_id"]) == (f"{hub.url}/{REPO}", REPO)
    for path in (tmp_path.parent, tone_corpus):
        assert not any(bytes(path) in content for content in hub.repositories[REPO].files().values())
    assert (
        "not sent: .env, call.wav, notes.json, test.jsonl, trained_rows.npy, training, values/call.wav"
        in run.errors
    )
    card = ModelCard(hub.repositories[REPO].files()["README.md"].decode())
    assert f'model="{REPO}"' in card.text and card.data.eval_results


def test_a_file_left_behind_deep_in_a_part_is_named(model):
    (model / "values" / "more").mkdir()
    for name in ("sent.json", "kept.csv"):
        (model / "values" / "more" / name).write_text("{}")
    errors = hf_slu_command("publish", model, REPO, "--dry-run").errors
    assert "not sent: trained_rows.npy, training, values/more/kept.csv\n" in errors


def test_the_list_comes_before_anything_is_sent(hub, tone_model):
    run = hf_slu_command("publish", tone_model, REPO, "--dry-run")
    assert all(name in run.errors for name in names_in(tone_model)) and "hold phrases" in run.errors
    with mock.patch.object(sys.stdin, "isatty", lambda: True), mock.patch("typer.confirm") as asked:
        asked.return_value = False
        assert hf_slu_command("publish", tone_model, REPO).rows[0]["url"] is None
    assert asked.called and hub.requests == []


def test_each_revision_loads_with_its_own_parts_and_then_offline(hub, slu, model):
    first = hf_slu.publish(model, REPO)["revision"]
    table = model / "values" / "values.json"
    table.write_text(table.read_text().replace("BEER", "STOUT"))
    hf_slu.publish(model, REPO, revision="stout")

    def meal(**options):
        return pipeline(TASK, REPO, **options)(SPEECH)["concepts"][0]["value"]

    assert pipeline(TASK, REPO)(SPEECH) == slu(SPEECH)
    assert (meal(revision=first), meal(revision="stout")) == ("BEER", "STOUT")
    hub.requests.clear()
    assert meal(revision="stout", local_files_only=True) == "STOUT"
    with mock.patch("huggingface_hub.constants.HF_HUB_OFFLINE", True):
        assert (meal(), meal(revision="stout")) == ("BEER", "STOUT")
        ours = hf_slu.SLUPipeline.from_pretrained(REPO, revision="stout")
        assert ours(SPEECH)["concepts"][0]["value"] == "STOUT"
    assert hub.requests == []


def test_a_pipeline_from_the_hub_saves_a_complete_folder(hub, slu, tone_model, tmp_path):
    hf_slu.publish(tone_model, REPO)
    pipeline(TASK, REPO).save_pretrained(tmp_path / "copy")
    shutil.rmtree(tmp_path / "cache")
    assert names_in(tmp_path / "copy") == names_in(tone_model)
    assert pipeline(TASK, tmp_path / "copy")(SPEECH) == slu(SPEECH)


@pytest.mark.parametrize(
    "push",
    [
        lambda slu, folder: slu.push_to_hub(REPO),
        lambda slu, folder: slu.model.push_to_hub("tones", tags=["toy"]),
        lambda slu, folder: slu.save_pretrained(folder / "tones", push_to_hub=True),
        lambda slu, folder: slu.model.save_pretrained(folder / "other", push_to_hub=True, repo_id=REPO),
    ],
    ids=["pipeline", "network", "saved pipeline", "saved network"],
)
def test_push_to_hub_sends_the_whole_model_privately(hub, slu, tone_model, tmp_path, push):
    push(slu, tmp_path)
    assert hub.repositories[REPO].private and len(hub.repositories[REPO].commits) == 2
    assert sent(hub) == names_in(tone_model)
    assert pipeline(TASK, REPO)(SPEECH) == slu(SPEECH)


def test_a_processor_and_a_network_pushed_apart_keep_each_others_files(hub, slu, tone_model):
    AutoProcessor.from_pretrained(tone_model).push_to_hub(REPO)
    assert hub.repositories[REPO].private and "vocab.json" in sent(hub)
    network = AutoModelForCTC.from_pretrained(tone_model)
    network.home = None  # As one that was built in memory.
    network.push_to_hub(REPO)
    slu.tokenizer.push_to_hub(REPO)
    assert pipeline(TASK, REPO)(SPEECH) == slu(SPEECH)


def test_an_earlier_models_files_go_and_the_owners_stay(hub, tone_model):
    hub.repositories[REPO] = Repository(private=True)
    earlier = ["language_model/kenlm.bin", "roots/crf.json", "model.onnx", "LICENSE", "notes/a.json"]
    hub.repositories[REPO].files().update(dict.fromkeys(earlier, b"old"))
    hub.repositories[REPO].files()["config.json"] = b'{"model_type": "hf_slu_tagger", "parts": ["roots"]}'
    hf_slu.publish(tone_model, REPO)
    assert sent(hub) == names_in(tone_model) | {"LICENSE", "notes/a.json"}


def test_a_repository_is_public_only_on_request(hub, slu, tone_model):
    assert hf_slu_command("publish", tone_model, REPO, "--public").status == 0
    assert not hub.repositories[REPO].private
    assert "this repository is public" in hf_slu_command("publish", tone_model, REPO).errors
    with pytest.raises(hf_slu.SLUError, match="is public"):
        slu.push_to_hub(REPO)
    assert len(hub.repositories[REPO].commits) == 2


@pytest.mark.parametrize("token", ["hf_wrong", READ_TOKEN, ""])
@pytest.mark.parametrize("repo_id", [REPO, "tones"])
def test_a_refused_token_gives_one_line(hub, tone_model, monkeypatch, token, repo_id):
    monkeypatch.setenv("HF_TOKEN", token)
    run = hf_slu_command("publish", tone_model, repo_id)
    last = run.errors.splitlines()[-1]
    assert run.status == 2 and last.startswith(f"error: {repo_id}: ") and "hf auth login" in last
    assert "hf_wrong" not in run.errors and not hub.repositories


@pytest.mark.parametrize("step", ["/storage/", "/commit/", "/api/"])
def test_an_upload_that_breaks_off_leaves_nothing_and_can_be_repeated(hub, tone_model, step):
    hub.repositories[REPO], hub.breaks_at = Repository(private=True), step
    run = hf_slu_command("publish", tone_model, REPO)
    assert run.status == 2 and "the upload failed" in run.errors.splitlines()[-1] and not sent(hub)
    hub.breaks_at = None
    assert hf_slu_command("publish", tone_model, REPO).status == 0 and sent(hub) == names_in(tone_model)


def test_scores_join_the_card_here_and_there(hub, model, tmp_path):
    scores = hf_slu.score(["<meal> ale </meal> <place> bern </place>"], ["<meal> ale </meal> bern"])
    (tmp_path / "scores.json").write_text(json.dumps(scores))
    assert hf_slu_command("publish", model, REPO, "--scores", f"Tones={tmp_path}/scores.json").status == 0
    for card in (ModelCard.load(model / "README.md"), ModelCard.load(REPO)):
        found = {(r.dataset_name, r.metric_type): r.metric_value for r in card.data.eval_results}
        assert found["Tones", "concept_error_rate"] == 50


@pytest.mark.parametrize("lost", ["config.json", "values", "vocab.json", "model.safetensors"])
def test_an_incomplete_folder_is_refused(hub, tone_model, tmp_path, lost):
    folder = shutil.copytree(tone_model, tmp_path / "model", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(hf_slu.SLUError, match=lost.replace("model.safetensors", "weights")):
        hf_slu.publish(folder, REPO)
    assert hub.requests == []


def test_a_wrong_name_is_refused(hub, tone_model):
    with pytest.raises(hf_slu.SLUError, match="cannot name a repository"):
        hf_slu.publish(tone_model, "my model")
    with pytest.raises(hf_slu.SLUError, match="tester/absent: cannot be loaded"):
        hf_slu.SLUPipeline.from_pretrained("tester/absent")


def test_an_exported_model_takes_the_place_of_its_original(hub, slu, tone_model, tmp_path):
    hf_slu.publish(tone_model, REPO)
    hf_slu.export(REPO, tmp_path / "copy")
    hf_slu.publish(tmp_path / "copy", REPO)
    assert sent(hub) == names_in(tone_model) - {"model.safetensors"} | {"model.onnx", "model.onnx.data"}
    assert pipeline(TASK, REPO)(SPEECH)["text"] == slu(SPEECH)["text"]
    card = ModelCard.load(REPO)
    assert "onnx" in card.data.tags and "ONNX copy" in card.text and card.data.eval_results


@pytest.mark.parametrize("train", ["train_tagger", "train_themes"])
def test_a_text_model_predicts_from_the_hub(hub, tmp_path, train):
    intents = {"sail to <port> Brest </port>": "travel", "pay <sum> ten </sum> now": "payment"}
    rows = [
        {"id": f"{text} {n}", "text": text, "intent": intents[text]} for text in intents for n in range(12)
    ]
    getattr(hf_slu, train)(write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "model")
    hf_slu.publish(tmp_path / "model", REPO)
    assert sent(hub) == names_in(tmp_path / "model")
    assert not any(bytes(tmp_path) in content for content in hub.repositories[REPO].files().values())
    asked = write_rows(tmp_path / "asked.jsonl", [{"text": "sail to Brest"}])
    (found,) = hf_slu_command("predict", REPO, asked).rows
    assert [found] == hf_slu_command("predict", tmp_path / "model", asked).rows and found[
        "intent"
    ] == "travel"
