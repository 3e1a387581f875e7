import shutil

import numpy as np
import pytest
import soundfile
import torch
import transformers
from transformers import pipeline

import hf_slu
from encoders import save_alphabet, save_encoder
from running import hf_slu_command
from tones import RATE, read_rows, voice

DOMAIN = """
expressions:
  travel: "(an) do $town:to"
  eat: be $food
slots:
  town: [Rome, Bérn]
  food:
    - BEER: [ale]
    - melon
"""


@pytest.fixture
def domain(tmp_path):
    (tmp_path / "domain.yaml").write_text(DOMAIN, encoding="utf-8")
    return tmp_path / "domain.yaml"


def meaning(result):
    return result["intent"], [(concept["label"], concept["value"]) for concept in result["concepts"]]


def test_a_domain_and_a_recogniser_make_a_model_that_pipeline_opens(domain, tone_model, tmp_path):
    run = hf_slu_command("adapt", domain, "--base", tone_model, "--output", tmp_path / "model")
    assert run.rows == [{"intents": ["eat", "travel"], "labels": ["food", "to"]}]
    slu = pipeline("automatic-speech-recognition", model=tmp_path / "model")
    assert meaning(slu(voice("an do bern")[0])) == ("travel", [("to", "Bérn")])
    assert meaning(slu(voice("be ale")[0])) == ("eat", [("food", "BEER")])
    assert meaning(slu(voice("do oran")[0], values={"town": ["Oran"]})) == ("travel", [("to", "Oran")])
    assert meaning(slu(np.zeros(RATE))) == (None, [])
    assert str(tone_model) not in (tmp_path / "model/README.md").read_text()


def test_noise_and_other_speech_are_no_command_and_score_low(domain, tone_model, tmp_path):
    hf_slu.adapt(domain, tmp_path / "model", base=tone_model)
    slu = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model")
    noises = np.random.default_rng(0).normal(0, 0.1, (5, 2 * RATE))
    command, talk, *others = slu([voice("do rome")[0], voice("bread oran laon bread")[0], *noises])
    assert talk["transcript"] and talk["score"] < 0.5 < command["score"]
    for result in (talk, *others):
        assert (*meaning(result), result["accepted"]) == (None, [], False)
        assert (result["score"] or 0) < 0.5


def test_example_sentences_in_a_spreadsheet_make_a_model(tone_model, tmp_path):
    examples = tmp_path / "examples.csv"
    examples.write_text(
        "Text;Intent\ndo <to> Rome </to>;travel\ndo <to> Laon </to>;travel\nbe <food> ale </food>;eat\n"
    )
    hf_slu.adapt(examples, tmp_path / "model", base=tone_model)
    slu = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model")
    assert meaning(slu(voice("do oran")[0])) == ("travel", [("to", "oran")])


def test_a_value_that_the_base_cannot_spell_is_named_and_nothing_is_written(domain, tone_model, tmp_path):
    domain.write_text(DOMAIN.replace("Rome", "Zug"), encoding="utf-8")
    run = hf_slu_command("adapt", domain, "--base", tone_model, "--output", tmp_path / "model")
    assert run.status == 2
    assert "domain.yaml, line 6: the model cannot spell 'Zug'" in run.errors
    assert list(tmp_path.iterdir()) == [domain]


def save_recogniser(kind, folder):
    """A tiny CTC model with random weights, and a tokenizer of the real kind."""
    model, extractor = save_encoder(kind, folder)
    letters, size = [*"abcdefghijklmnopqrstuvwxyz'"], model.config.vocab_size
    if kind == "wav2vec2":
        save_alphabet(["<pad>", "<s>", "-", "<unk>", "|", *map(str.upper, letters)], folder)
    else:
        from tokenizers import Tokenizer, models

        triples = (f"▁{a}{b}{c}" for a in letters for b in letters for c in letters)
        symbols = [*["<unk>", "▁", *letters, *triples][: size - 1], "<pad>"]
        vocabulary = Tokenizer(models.BPE({symbol: number for number, symbol in enumerate(symbols)}, []))
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=vocabulary, pad_token="<pad>")
        tokenizer.save_pretrained(folder)
    return model, extractor


@pytest.mark.parametrize("kind", ["wav2vec2", "parakeet"])
def test_any_ctc_model_keeps_its_own_frame_scores(kind, domain, tmp_path):
    model, extractor = save_recogniser(kind, tmp_path / "base")
    hf_slu.adapt(domain, tmp_path / "model", base=tmp_path / "base")
    slu, samples = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model"), voice("do rome")[0]
    with torch.no_grad():
        expected = (
            model(**extractor(samples, sampling_rate=RATE, return_tensors="pt")).logits[0].log_softmax(-1)
        )
    (scores,) = next(slu.frame_scores([samples]))
    np.testing.assert_allclose(scores, expected[: len(scores)], atol=1e-4)
    assert len(expected) - len(scores) <= 1
    assert slu.model.config.pad_token_id == slu.tokenizer.pad_token_id == model.config.pad_token_id
    assert slu.tokenizer.decode(slu.tokenizer.encode("Ann's abacus"), group_tokens=False) == "ann's abacus"
    assert slu(samples).keys() >= {"concepts", "intent", "accepted"}


def test_a_model_that_never_learned_to_transcribe_is_refused(domain, tmp_path):
    model, _ = save_recogniser("wav2vec2", tmp_path / "base")
    model.wav2vec2.save_pretrained(tmp_path / "base")
    with pytest.raises(hf_slu.SLUError, match="no trained CTC head"):
        hf_slu.adapt(domain, tmp_path / "model", base=tmp_path / "base")


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_a_domain_can_be_voiced_into_training_data(domain, tmp_path):
    hf_slu.synthesize(domain, tmp_path / "data", sentences=4, voices=2)
    rows = read_rows(tmp_path / "data/train.jsonl")
    assert [row["intent"] for row in rows] == ["travel", "eat"] * 2
    assert {row["concepts"][0]["value"] for row in rows} <= {"Rome", "Bérn", "BEER", "melon"}
    assert soundfile.info(tmp_path / "data" / rows[0]["audio"]).duration > 0.2


@pytest.mark.download
@pytest.mark.public_data
def test_a_published_recogniser_takes_real_orders(public_data, tmp_path):
    hf_slu.adapt(
        public_data / "coffee/coffee_maker.yaml", tmp_path / "model", base="facebook/wav2vec2-base-960h"
    )
    slu = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model")
    for row in read_rows(public_data / "coffee/validation.jsonl")[:3]:
        result = slu(public_data / "coffee" / row["audio"])
        assert (result["intent"], result["text"]) == ("orderDrink", row["text"])


def test_the_english_base_is_not_taken_for_another_language(domain, tmp_path):
    run = hf_slu_command("adapt", domain, "--language", "fr", "--output", tmp_path / "model")
    assert run.status == 2 and "hears only English; name a CTC model of 'fr' with --base" in run.errors


@pytest.mark.parametrize(
    ("name", "value"), [("topic_vague", 0), ("topic_vague", 1), ("unknown_penalty", 2), ("weight", 0.9)]
)
def test_a_setting_that_the_user_changed_outlives_new_examples(tone_model, tmp_path, name, value):
    (examples := tmp_path / "examples.txt").write_text("do <to> Rome </to>\nbe <food> ale </food>\n")
    hf_slu.adapt(examples, tmp_path / "model", base=tone_model)
    hf_slu.lm(tmp_path / "model", settings={name: value})
    assert [hf_slu.lm(tmp_path / "model", examples)[name] for _ in range(2)] == [value, value]


def test_new_examples_that_lack_a_label_are_reported(tone_model, tmp_path, caplog):
    (first := tmp_path / "first.txt").write_text("do <to> Rome </to>\nbe <food> ale </food>\n")
    (more := tmp_path / "more.txt").write_text("do <to> Bern </to>\n")
    hf_slu.adapt(first, tmp_path / "model", base=tone_model)
    hf_slu.lm(tmp_path / "model", [first, more])
    assert "replace the earlier text" not in caplog.text
    hf_slu.lm(tmp_path / "model", more)
    assert "replace the earlier text, and lack ['<food>']" in caplog.text
