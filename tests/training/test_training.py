import itertools
import json
import logging
import re
import shutil

import numpy as np
import pytest
import soundfile
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_pre_hook

import hf_slu
from hf_slu import SLUError, SLUForCTC
from hf_slu.text.tagged import TaggedText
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


def test_recordings_at_another_rate_are_resampled_for_training(tone_model, tmp_path):
    data = write_corpus(tmp_path / "studio", rate=44_100, train=16, validation=5)
    stage = STILL | {"init": tone_model, "head": "carry"}
    (summary,) = hf_slu.train({"stages": [stage]}, data=data, output=tmp_path / "model")
    assert summary["wer"] < 0.1


def test_corpora_that_differ_only_in_their_sound_are_told_apart(small_corpus, tmp_path):
    twin = shutil.copytree(small_corpus, tmp_path / "twin")
    for file in (twin / "audio").iterdir():
        soundfile.write(file, soundfile.read(file)[0][::-1], RATE)
    hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    with pytest.raises(SLUError, match=r"another stages\.0\.data"):
        hf_slu.train(data=twin, output=tmp_path / "model", overrides=TINY)


def test_files_of_an_earlier_model_never_stand_in_for_the_new_ones(small_corpus, tmp_path):
    folder = tmp_path / "model"
    hf_slu.train({"stages": [{"labels": "words"}]}, data=small_corpus, output=folder, overrides=TINY)
    for name in ("model.safetensors", "config.json"):
        (folder / name).unlink()
    hf_slu.train(data=small_corpus, output=folder, overrides=TINY)
    assert hf_slu.SLUPipeline.from_pretrained(folder).tokenizer.labels == ["meal", "place"]


def test_every_bad_file_is_named_before_training(small_corpus, tmp_path):
    (small_corpus / "audio" / "train-2.wav").unlink()
    (small_corpus / "audio" / "validation-4.wav").write_text("broken")
    status, _, errors = hf_slu_command("train", "--data", small_corpus, "--output", tmp_path / "model")
    assert (status, errors.count("\n")) == (2, 1)
    assert f"train.jsonl, row 3: {small_corpus}/audio/train-2.wav: No such file" in errors
    assert f"validation.jsonl, row 5: {small_corpus}/audio/validation-4.wav: damaged" in errors
    assert not any((tmp_path / "model").iterdir())


def test_training_fits_the_intents_that_the_data_has(small_corpus, tmp_path):
    rows = read_rows(small_corpus / "train.jsonl")
    write_rows(
        small_corpus / "train.jsonl", [r | {"intent": "eat" if "meal" in r["text"] else "go"} for r in rows]
    )
    hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    intents = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model").parts.intents
    assert intents.classify(TaggedText.parse("do <meal> ale </meal>")) == "eat"
    assert intents.classify(TaggedText.parse("do <place> rome </place>")) == "go"


def test_a_clip_too_short_for_its_text_is_skipped_and_reported(small_corpus, tmp_path, caplog):
    # In 25 frames, the first two fit but for the blanks between repeats, or but for the markers.
    texts = {"train-1": "o" * 20, "train-2": "<place> a </place> " * 10, "train-3": "on" * 10}
    for name in texts:
        soundfile.write(small_corpus / "audio" / f"{name}.wav", np.ones(RATE // 2) / 2, RATE)
    soundfile.write(small_corpus / "audio" / "train-4.wav", np.zeros(3 * RATE), RATE)
    change_rows(
        small_corpus,
        lambda row: row | {"text": texts[row["id"]], "concepts": []} if row["id"] in texts else row,
    )
    (stage,) = hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    assert stage["skipped"] == 2
    assert "2 of 16 utterances are too short for their text" in caplog.text
    assert "train.jsonl, row 2" in caplog.text
    assert "not finite" not in caplog.text


def spoil_losses(monkeypatch, is_spoiled, spoil=lambda loss: loss * np.nan):
    """Every other loss is 2, so that the log's mean is known."""
    loss, calls = SLUForCTC.loss, itertools.count()

    def known(*given):
        two = loss(*given) * 0 + 2
        return spoil(two) if is_spoiled(next(calls)) else two

    monkeypatch.setattr(SLUForCTC, "loss", known)


@pytest.mark.parametrize(
    "spoil", [lambda loss: loss * np.nan, lambda loss: (loss - 2).sqrt()], ids=["loss", "gradient"]
)
def test_a_nan_update_reaches_neither_the_weights_nor_the_log(
    small_corpus, tmp_path, monkeypatch, caplog, spoil
):
    spoil_losses(monkeypatch, lambda call: call == 1, spoil)
    with caplog.at_level(logging.INFO, "hf_slu"):
        hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)
    assert all(weight.isfinite().all() for weight in weights(tmp_path / "model").values())
    assert "1 updates were skipped" in caplog.text
    assert re.findall(r"loss (\S+);", caplog.text) == ["2.000", "2.000"]


def test_lasting_nan_stops_with_its_likely_causes(small_corpus, tmp_path, monkeypatch):
    spoil_losses(monkeypatch, lambda call: True)
    with pytest.raises(SLUError, match=r"NaN .* learning rate"):
        hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=TINY)


def test_a_model_that_stays_blank_is_reported(small_corpus, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(SLUForCTC, "loss", lambda _, logits, *rest: -logits.log_softmax(-1)[..., 0].mean())
    hf_slu.train(data=small_corpus, output=tmp_path / "model", overrides=[*TINY, "stages.0.learning_rate=5"])
    assert "every validation output stayed blank; likely causes" in caplog.text


def test_the_best_epoch_is_kept_and_not_the_last(tone_model, small_corpus, tmp_path):
    def ruin_late(optimizer, *_):
        if next(updates) == 2:
            for parameter in optimizer.param_groups[0]["params"]:
                parameter.data.neg_()

    updates = itertools.count()
    stage = STILL | {"init": tone_model, "head": "carry", "epochs": 3, "batch_size": 16}
    with register_optimizer_step_pre_hook(ruin_late):
        (stage,) = hf_slu.train({"stages": [stage]}, data=small_corpus, output=tmp_path / "model")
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

    @pytest.mark.parametrize(("added", "shift"), [("", -1), ("<day> on </day> <hour> ab </hour> ", 1)])
    def test_a_carried_head_follows_symbols_and_not_positions(
        self, tone_model, renamed, tmp_path, added, shift
    ):
        change_rows(renamed, lambda row: row | {"text": added + row["text"], "concepts": []})
        old, new = self.next_stage(tone_model, renamed, tmp_path / "next", head="carry")
        before, after = (json.loads((f / "vocab.json").read_text()) for f in (tone_model, tmp_path / "next"))
        assert (len(before) + shift + 1, before["<place>"] + shift) == (len(after), after["<place>"])
        for name in old:
            if name.startswith("head."):
                for symbol in before.keys() & after.keys():
                    torch.testing.assert_close(new[name][after[symbol]], old[name][before[symbol]])
            elif "weight" in name:
                torch.testing.assert_close(new[name], old[name])
        for symbol in after.keys() - before.keys():
            assert not torch.isclose(old["head.weight"], new["head.weight"][after[symbol]]).all(1).any()


@pytest.mark.parametrize(
    ("field", "cells"), [("prompt", ["Which town?", "And what meal?"]), ("speaker_vector", [[1, 0], [0, 1]])]
)
def test_an_utterance_vector_decides_what_the_audio_cannot(tone_model, tmp_path, field, cells):
    speech, _ = voice("rome")
    soundfile.write(tmp_path / "rome.wav", speech, RATE)
    texts = ["<place> rome </place>", "<meal> rome </meal>"]
    rows = [{"id": n, "audio": "rome.wav", "text": texts[n % 2], field: cells[n % 2]} for n in range(16)]
    for split, size in {"train": 16, "validation": 2}.items():
        write_rows(tmp_path / f"{split}.jsonl", rows[:size])
    stage = {"init": tone_model, "head": "carry", "vector": field, "epochs": 40, "learning_rate": 0.02}
    hf_slu.train({"stages": [stage]}, data=tmp_path, output=tmp_path / "model")
    slu = hf_slu.SLUPipeline.from_pretrained(tmp_path / "model")
    assert [slu({"audio": speech, field: cell})["text"] for cell in cells] == texts
