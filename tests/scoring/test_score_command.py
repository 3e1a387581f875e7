import json

import pytest
from typer.testing import CliRunner

from hf_slu.cli import app
from hf_slu.corpora.manifest import write_manifest

PROMISED_KEYS = {
    *(
        "utterances",
        "wer",
        "cer",
        "cver",
        "u_cver",
        "ser",
        "eter",
        "precision",
        "recall",
        "f1",
        "exact_match",
    ),
    *("intent_accuracy", "slu_f1", "nce", "word_nce", "counts"),
}


@pytest.fixture
def command(tmp_path):
    files = tmp_path / "ref.jsonl", tmp_path / "hyp.jsonl"
    write_manifest(files[0], [{"id": "1", "text": "a <[red]> b </[red]> c d", "speaker": "\x1b[2Jana"}])
    write_manifest(files[1], [{"id": "1", "text": "a <[red]> x </[red]> c d"}])

    def run(*options):
        arguments = ["score", *map(str, files), *(option.format(files[0]) for option in options)]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def test_a_pipe_gets_one_json_object(command):
    scores = json.loads(command())
    assert scores.keys() >= PROMISED_KEYS
    assert (scores["wer"], scores["cer"], scores["cver"], scores["nce"]) == (0.25, 0, 1, None)
    assert command("--json") == command()


def test_tables_name_the_variant_and_keep_users_text_as_text(command):
    output = command("--table", "--by-label", "--by-speaker", "--baseline", "{}", "--variant", "speechbrain")
    rows = [" ".join(line.split()) for line in output.splitlines()]
    assert "Word error rate 25.00% 4 SpeechBrain's; normalised" in rows
    assert "[red] 1 1 0.00% 100.00% 0.00%" in rows
    assert "Word error rate 0.00% +25.00% 25.00 to 25.00% 0.002" in rows
    assert "\x1b[2J" not in output


def test_the_table_shows_intervals(command):
    assert "25.00 to 25.00%" in command("--table", "--bootstrap", "20")
