import logging
import shutil
from itertools import islice

import numpy as np
import pytest
import soundfile

import hf_slu
from hf_slu.cli import main
from hf_slu.corpora.manifest import read_manifest
from hf_slu.workflows.predict import stream_predictions
from running import hf_slu_command
from tones import RATE, SPEECH, read_rows, voice, write_rows


def test_predictions_score_against_their_references(tone_model, tone_corpus, tmp_path):
    assert hf_slu_command("predict", tone_model, tone_corpus, "--output", tmp_path / "out.jsonl")[:2] == (
        0,
        [],
    )
    (scores,) = hf_slu_command("score", tone_corpus / "test.jsonl", tmp_path / "out.jsonl", "--json").rows
    assert [scores[name] for name in ("utterances", "wer", "cer", "cver")] == [12, 0, 0, 0]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_an_output_is_the_next_input(tone_model, tone_corpus, tmp_path, suffix):
    first = hf_slu.predict(tone_model, tone_corpus, tmp_path / f"out{suffix}")
    second = hf_slu.predict(tone_model, tmp_path / f"out{suffix}")
    assert [(row["id"], row["concepts"]) for row in second] == [(row["id"], row["concepts"]) for row in first]


def test_a_broken_file_costs_only_its_own_result(tone_model, tone_corpus, tmp_path):
    for name in ("a.wav", "c.WAV"):
        shutil.copy(tone_corpus / "audio" / "test-0.wav", tmp_path / name)
    (tmp_path / "b.wav").write_text("broken")
    status, rows, errors = hf_slu_command("predict", tone_model, tmp_path, tmp_path / "missing.mp3")
    assert status == 2
    assert [row["id"] for row in rows] == [str(tmp_path / "a.wav"), str(tmp_path / "c.WAV")]
    assert [line.split(": ")[1] for line in errors.splitlines()] == [
        f"{tmp_path}/b.wav",
        f"{tmp_path}/missing.mp3",
    ]

    with pytest.raises(hf_slu.SLUError, match=r"1 of 3 inputs failed: .*b\.wav") as raised:
        hf_slu.predict(tone_model, tmp_path, tmp_path / "out.jsonl")
    assert len(raised.value.predictions) == len(read_rows(tmp_path / "out.jsonl")) == 2


def test_a_speech_model_never_reads_the_text(tone_model, tone_corpus, tmp_path):
    row = read_rows(tone_corpus / "test.jsonl")[0]
    manifest = write_rows(
        tmp_path / "in.jsonl", [{"audio": str(tone_corpus / row["audio"]), "text": "<broken"}]
    )
    assert hf_slu.predict(tone_model, manifest)[0]["text"] == row["text"]


def test_the_input_is_never_overwritten(tone_model, small_corpus):
    manifest = small_corpus / "validation.jsonl"
    before = manifest.read_bytes()
    for given in (manifest, small_corpus):
        status, _, errors = hf_slu_command("predict", tone_model, given, "--output", manifest)
        assert (status, "is an input" in errors) == (2, True)
    assert manifest.read_bytes() == before


def test_a_folder_that_is_no_model_is_named(tone_corpus):
    status, _, errors = hf_slu_command("predict", tone_corpus, tone_corpus)
    assert status == 2
    assert errors == f"error: {tone_corpus}: not an hf_slu model: it has no config.json of that type\n"


def test_a_chosen_channel_is_recorded_so_that_the_output_can_be_the_next_input(tone_model, tmp_path):
    sides = [voice(text)[0] for text in ("do rome", "an bern")]
    soundfile.write(tmp_path / "call.wav", np.stack(sides, axis=1), RATE)
    hf_slu.predict(tone_model, tmp_path / "call.wav", tmp_path / "out.jsonl", channel=1)
    assert [row["transcript"] for row in hf_slu.predict(tone_model, tmp_path / "out.jsonl")] == ["an bern"]


@pytest.mark.parametrize("name", ["gone.xyz", "gone", "gone.jsonl"])
def test_a_missing_input_of_any_kind_costs_only_its_own_result(tone_model, tone_corpus, tmp_path, name):
    status, rows, errors = hf_slu_command(
        "predict", tone_model, tmp_path / name, tone_corpus / "audio/test-0.wav"
    )
    assert (status, len(rows), errors) == (2, 1, f"error: {tmp_path / name}: no such file or folder\n")


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_an_interrupted_run_is_readable_and_spares_an_earlier_output(
    tone_model, tone_corpus, tmp_path, suffix
):
    output, partial = tmp_path / f"out{suffix}", tmp_path / f"out.partial{suffix}"

    def ids_after(count, file):
        run = stream_predictions(tone_model, [tone_corpus], output, "test", pytest.fail)
        list(islice(run, count))
        ids = [row.id for row in read_manifest(file)]  # While the run is still under way.
        run.close()
        return ids

    assert ids_after(3, output) == ["test-0", "test-1", "test-2"]
    hf_slu.predict(tone_model, tone_corpus, output)
    complete = output.read_bytes()
    assert (len(read_manifest(output)), partial.exists()) == (12, False)
    assert ids_after(2, partial) == ["test-0", "test-1"]
    assert output.read_bytes() == complete


@pytest.mark.parametrize("name", ["dev.jsonl", "Train.jsonl"])
def test_no_split_of_the_input_is_overwritten(tone_model, tmp_path, name):
    split = write_rows(tmp_path / name, [{"text": "do"}])
    run = hf_slu_command("predict", tone_model, tmp_path, "--output", split)
    assert (run.status, read_rows(split)) == (2, [{"text": "do"}]) and "is an input" in run.errors


def test_values_are_read_from_a_spreadsheet_as_a_domain_reads_them(tone_model, tmp_path):
    (tmp_path / "towns.csv").write_text('\nTowns;\n"ROME";\n')
    soundfile.write(tmp_path / "a.wav", voice("do rome")[0], RATE)
    run = hf_slu_command(
        "predict", tone_model, tmp_path / "a.wav", "--values", f"place={tmp_path / 'towns.csv'}"
    )
    assert [concept["value"] for concept in run.rows[0]["concepts"]] == ["ROME"]


def test_a_terminal_shows_the_score_and_the_decision(tone_model, tmp_path, capsys, monkeypatch):
    soundfile.write(tmp_path / "a.wav", SPEECH, RATE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setattr(logging.getLogger("hf_slu"), "handlers", [])
    with pytest.raises(SystemExit):
        main(["predict", str(tone_model), "a.wav"])
    (result,) = hf_slu.predict(tone_model, "a.wav")
    assert f"{result['score']:.2f} accepted" in capsys.readouterr().out
