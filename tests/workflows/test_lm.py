import json
from pathlib import Path

import pytest
import soundfile

import hf_slu
from folders import files_of
from hf_slu.decoding.arpa import read_arpa, write_arpa
from hf_slu.decoding.kneser_ney import estimate
from running import hf_slu_command
from tones import RATE, SPEECH, TEXT, TIMES

# KenLM's probing format, of a trigram of "do <place> rome > an <meal> ale >" and "be <place> bern >".
KENLM_BINARY = Path(__file__).with_name("tones.kenlm")


@pytest.fixture
def uncalibrated(tone_model, tmp_path):
    hf_slu.lm(tone_model, output=tmp_path / "uncalibrated", settings={"width": 64})
    return tmp_path / "uncalibrated"


def test_training_leaves_a_language_model_that_is_used_unless_greedy(slu):
    alternatives = slu(SPEECH, n_best=3)["alternatives"]
    assert alternatives[0]["text"] == TEXT
    assert len(alternatives) > 1
    assert sum(each["posterior"] for each in alternatives) == pytest.approx(1, abs=1e-4)
    assert slu(SPEECH, n_best=3, greedy=True)["alternatives"] == [{"text": TEXT, "posterior": 1}]


def test_values_are_given_at_prediction_time(slu, tone_model, tmp_path):
    assert slu(SPEECH, values={"place": ["Romé", "Bern"]})["concepts"][0]["value"] == "Romé"
    assert slu(SPEECH)["concepts"][0]["value"] == "rome"
    soundfile.write(tmp_path / "clip.wav", SPEECH, RATE)
    (tmp_path / "places.txt").write_text("ROME\n\nBERN\n")
    run = hf_slu_command(
        "predict", tone_model, tmp_path / "clip.wav", "--values", f"place={tmp_path}/places.txt"
    )
    assert run.rows[0]["concepts"][0]["value"] == "ROME"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"values": {"plaec": ["rome"]}}, "did you mean 'place'"),
        ({"values": {"place": "rome"}}, "expected a list"),
        ({"values": {"place": ["Zug"]}}, "cannot spell 'Zug'"),
        ({"values": {"place": ["rome"]}, "greedy": True}, "need a language model"),
        ({"n_best": 0}, "n_best must be from 1"),
    ],
)
def test_a_mistake_in_an_option_is_named(slu, options, cause):
    with pytest.raises(hf_slu.SLUError, match=cause):
        slu(SPEECH, **options)


def test_other_text_and_a_class_replace_the_language_model(model, tone_corpus, tmp_path):
    (tmp_path / "text.txt").write_text(
        f"{TEXT.upper().replace('PLACE', 'place').replace('MEAL', 'meal')}\r\n\r\nbe an.\r\n"
    )
    (tmp_path / "places.txt").write_text("Rome\nLaon\n")
    options = ["--order", 3, "--class", f"place={tmp_path}/places.txt", "--set", "weight=0.4"]
    (row,) = hf_slu_command("lm", model, tmp_path / "text.txt", "--validation", tone_corpus, *options).rows
    assert row.items() >= {"order": 3, "classes": ["[place:place]"], "weight": 0.4, "tuned": True}.items()
    result = hf_slu.SLUPipeline.from_pretrained(model)(SPEECH)
    assert [concept["value"] for concept in result["concepts"]] == ["Rome", "BEER"]


def test_an_exported_arpa_file_comes_back_the_same_in_a_copy(model, slu, tmp_path):
    before = files_of(model)
    hf_slu.lm(model, export=tmp_path / "lm.arpa")
    hf_slu.lm(model, tmp_path / "lm.arpa", tmp_path / "copy")
    assert files_of(model) == before
    assert "<place>" in read_arpa(tmp_path / "lm.arpa").vocabulary
    copy = hf_slu.SLUPipeline.from_pretrained(tmp_path / "copy")  # Its scores are uncalibrated.
    assert copy(SPEECH)["text"] == slu(SPEECH)["text"]


def test_a_mistake_leaves_the_folder_as_it_was(uncalibrated, tmp_path):
    model = uncalibrated
    write_arpa(estimate([["DO", "ROME"], ["BE", "ALE"]]), tmp_path / "upper.arpa")
    (tmp_path / "open.txt").write_text("do\ndo <place> rome\n")
    before = files_of(model)
    for arguments, cause in [
        ([tmp_path / "upper.arpa"], "they have capitals"),
        ([tmp_path / "open.txt"], "open.txt, row 2"),
        ([tmp_path / "absent.txt"], "no such file"),
        (["--set", "wieght=1"], "did you mean 'weight'"),
        (["--set", "width=nan"], "width must be from 1"),
        (["--order", 3], "made from text"),
    ]:
        run = hf_slu_command("lm", model, *arguments)
        assert (run.status, cause in run.errors) == (2, True), run.errors
    assert files_of(model) == before


def test_damaged_ngrams_are_refused_and_can_be_replaced(uncalibrated, small_corpus):
    model = uncalibrated
    vocabulary = model / "language_model/vocabulary.json"
    vocabulary.write_text(json.dumps(json.loads(vocabulary.read_text())[:-2]))
    with pytest.raises(hf_slu.SLUError, match=r"language_model: .*damaged"):
        hf_slu.SLUPipeline.from_pretrained(model)
    assert hf_slu.lm(model, small_corpus)["tuned"]
    assert hf_slu.SLUPipeline.from_pretrained(model)(SPEECH)["text"] == TEXT


def test_a_kenlm_binary_file_decodes_and_refuses_values(uncalibrated):
    model = uncalibrated
    pytest.importorskip("kenlm")
    pytest.importorskip("pyctcdecode")
    hf_slu.lm(model, KENLM_BINARY, settings={"width": 20})
    slu = hf_slu.SLUPipeline.from_pretrained(model)
    result = slu(SPEECH)
    assert (result["text"], result["concepts"][1]["value"]) == (TEXT, "BEER")
    assert [word["start"] for word in result["words"]] == pytest.approx(
        [start for start, _ in TIMES], abs=0.25
    )
    with pytest.raises(hf_slu.SLUError, match="cannot take values"):
        slu(SPEECH, values={"place": ["rome"]})
    with pytest.raises(hf_slu.SLUError, match="made from text"):
        hf_slu.lm(model, KENLM_BINARY, classes={"place": "digits"})
