import itertools
import json
import logging
import shutil

import numpy as np
import pytest
import soundfile
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_pre_hook

import hf_slu
from hf_slu import SLUError, SLUForCTC
from running import hf_slu_command
from tones import RATE, TINY, read_rows, voice, write_corpus, write_rows

STILL = {"epochs": 1, "learning_rate": 1e-12, "weight_decay": 0}


def weights(folder):
    return load_file(folder / "model.safetensors")


def change_rows(corpus, change, splits=("train", "validation")):
    for split in splits:
        write_rows(corpus / f"{split}.jsonl", [change(row) for row in read_rows(corpus / f"{split}.jsonl")])


def test_the_same_command_gives_the_same_model_and_another_seed_does_not(small_corpus, tmp_path):
    for name, seed in {"first": 0, "second": 0, "third": 1}.items():
        run = hf_slu_command(
            "train", "--data", small_corpus, "--output", tmp_path / name, *TINY, f"seed={seed}"
        )
        assert run.status == 0
    torch.testing.assert_close(weights(tmp_path / "first"), weights(tmp_path / "second"), rtol=0, atol=0)
    assert not torch.equal(
        weights(tmp_path / "first")["head.weight"], weights(tmp_path / "third")["head.weight"]
    )


def test_telephone_data_gives_a_telephone_model_and_mixed_data_does_not(small_corpus, tmp_path):
    calls = write_corpus(tmp_path / "calls", rate=8000, train=6, validation=2)
    for rate, data in {8000: [calls], 16_000: [calls, small_corpus]}.items():
        (stage,) = hf_slu.train({"data": data}, output=tmp_path / str(rate), overrides=TINY)
        assert hf_slu.SLUConfig.from_pretrained(tmp_path / str(rate)).sampling_rate == rate
    assert (stage["utterances"], stage["validation_utterances"]) == (22, 7)


def test_corpora_that_differ_only_in_their_sound_are_told_apart(small_corpus, tmp_path):
    twin = shutil.copytree(small_corpus, tmp_path / "twin")
    for file in (twin / "audio").iterdir():
        soundfile.write(file, soundfile.read(file)[0][::-1], RATE)
    hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    with pytest.raises(SLUError, match=r"another stages\.0\.data"):
        hf_slu.train(data=twin, output=tmp_path / "model", overrides=TINY)


def test_every_bad_file_is_named_before_training(small_corpus, tmp_path):
    (small_corpus / "audio" / "train-2.wav").unlink()
    (small_corpus / "audio" / "validation-4.wav").write_text("broken")
    status, _, errors = hf_slu_command("train", "--data", small_corpus, "--output", tmp_path / "model")
    assert (status, errors.count("\n")) == (2, 1)
    assert f"train.jsonl, row 3: {small_corpus}/audio/train-2.wav: No such file" in errors
    assert f"validation.jsonl, row 5: {small_corpus}/audio/validation-4.wav: damaged" in errors
    assert not any((tmp_path / "model").iterdir())


def test_a_clip_too_short_for_its_text_is_skipped_and_reported(small_corpus, tmp_path, caplog):
    soundfile.write(small_corpus / "audio" / "train-1.wav", np.ones(RATE // 2) / 2, RATE)
    soundfile.write(small_corpus / "audio" / "train-2.wav", np.zeros(3 * RATE), RATE)
    change_rows(
        small_corpus, lambda row: row | {"text": "o" * 20, "concepts": []} if row["id"] == "train-1" else row
    )
    (stage,) = hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    assert stage["skipped"] == 1
    assert "1 of 16 utterances are too short for their text" in caplog.text
    assert "train.jsonl, row 2" in caplog.text
    assert "not finite" not in caplog.text


def spoil_losses(monkeypatch, is_spoiled):
    loss, calls = SLUForCTC.loss, iter(range(1000))
    monkeypatch.setattr(
        SLUForCTC, "loss", lambda *given: loss(*given) * (np.nan if is_spoiled(next(calls)) else 1)
    )


def test_a_nan_update_reaches_neither_the_weights_nor_the_log(small_corpus, tmp_path, monkeypatch, caplog):
    spoil_losses(monkeypatch, lambda call: call == 1)
    with caplog.at_level(logging.INFO, "hf_slu"):
        hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    assert all(weight.isfinite().all() for weight in weights(tmp_path / "model").values())
    assert "1 updates were skipped" in caplog.text
    assert "loss nan" not in caplog.text
    assert "loss 0.000" not in caplog.text


def test_lasting_nan_stops_with_its_likely_causes(small_corpus, tmp_path, monkeypatch):
    spoil_losses(monkeypatch, lambda call: True)
    with pytest.raises(SLUError, match=r"NaN .* learning rate"):
        hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)


def test_a_model_that_stays_blank_is_reported(small_corpus, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(SLUForCTC, "loss", lambda _, logits, *rest: -logits.log_softmax(-1)[..., 0].mean())
    hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=[*TINY, "stages.0.learning_rate=5"])
    assert "every validation output stayed blank; likely causes" in caplog.text


def test_the_best_epoch_is_kept_and_not_the_last(tone_model, tone_corpus, tmp_path):
    def ruin_late(optimizer, *_):
        if next(updates) == 2:
            for parameter in optimizer.param_groups[0]["params"]:
                parameter.data.neg_()

    updates = itertools.count()
    stage = STILL | {"init": tone_model, "head": "carry", "epochs": 3, "batch_size": 160}
    with register_optimizer_step_pre_hook(ruin_late):
        (stage,) = hf_slu.train({"stages": [stage]}, data=tone_corpus, output=tmp_path / "model")
    assert (stage["updates"], stage["best_epoch"]) == (3, 2)
    assert hf_slu.SLUPipeline.from_pretrained(tmp_path / "model")(voice("do an")[0])["text"] == "do an"


@pytest.mark.parametrize("accumulation", [1, 4])
def test_the_learning_rate_ends_at_the_last_update(small_corpus, tmp_path, accumulation):
    rates = []
    with register_optimizer_step_pre_hook(
        lambda optimizer, *_: rates.append(optimizer.param_groups[0]["lr"])
    ):
        overrides = [*TINY, "stages.0.epochs=5", f"stages.0.accumulation={accumulation}"]
        (stage,) = hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=overrides)
    assert len(rates) == stage["updates"] == 10
    assert rates[-1] == pytest.approx(rates[-2] - rates[-1])  # One more update would be at zero.


class TestTransfer:
    @pytest.fixture
    def renamed(self, small_corpus):
        """The same number of symbols in another order: `meal` becomes `snack`, and sorts after `place`."""
        change_rows(small_corpus, lambda row: row | {"text": row["text"].replace("meal>", "snack>")})
        return small_corpus

    def next_stage(self, model, data, folder, **stage):
        hf_slu.train({"stages": [STILL | {"init": model} | stage]}, data=data, output=folder)
        return weights(model), weights(folder)

    def test_the_head_is_new_and_the_rest_is_kept(self, tone_model, renamed, tmp_path):
        old, new = self.next_stage(tone_model, renamed, tmp_path / "next", add_layers=1)
        for name in old:
            if "weight" in name:
                assert torch.allclose(old[name], new[name]) != name.startswith("head."), name
        assert "layers.1.forwards.weight_ih_l0" in new.keys() - old.keys()

    def test_a_carried_head_follows_symbols_and_not_positions(self, tone_model, renamed, tmp_path):
        old, new = self.next_stage(tone_model, renamed, tmp_path / "next", head="carry")
        before, after = (json.loads((f / "vocab.json").read_text()) for f in (tone_model, tmp_path / "next"))
        assert (len(before), before["<place>"] - 1) == (len(after), after["<place>"])
        for symbol in before.keys() & after.keys():
            torch.testing.assert_close(new["head.weight"][after[symbol]], old["head.weight"][before[symbol]])
        assert not torch.isclose(old["head.weight"], new["head.weight"][after["<snack>"]]).all(1).any()


@pytest.mark.parametrize(
    ("field", "cells"), [("prompt", ["Which town?", "And what meal?"]), ("speaker_vector", [[1, 0], [0, 1]])]
)
def test_an_utterance_vector_decides_what_the_audio_cannot(tone_model, tmp_path, field, cells):
    speech, _ = voice("rome")
    soundfile.write(tmp_path / "rome.wav", speech, RATE)
    texts = ["<place> rome </place>", "<meal> rome </meal>"]
    rows = [{"id": n, "audio": "rome.wav", "text": texts[n % 2], field: cells[n % 2]} for n in range(16)]
    for split in ("train", "validation"):
        write_rows(tmp_path / f"{split}.jsonl", rows)
    stage = {"init": tone_model, "head": "carry", "vector": field, "epochs": 40, "learning_rate": 0.02}
    hf_slu.train({"stages": [stage]}, data=tmp_path, output=tmp_path / "model")
    slu = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model")
    assert [slu({"audio": speech, field: cell})["text"] for cell in cells] == texts
