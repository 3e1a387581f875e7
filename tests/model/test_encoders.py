import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoFeatureExtractor, AutoModelForCTC, Wav2Vec2Model

import hf_slu
import tones
from encoders import BUILDERS, save_alphabet, save_encoder

SMALL = ["network.hidden_size=8", "network.num_hidden_layers=1", "stages.0.epochs=2"]
SPEECH, _ = tones.voice("do rome an melon")


def heard(folder, clips):
    network, extractor = AutoModelForCTC.from_pretrained(folder), AutoFeatureExtractor.from_pretrained(folder)
    with torch.no_grad():
        return network(**extractor(clips), output_hidden_states=True), network.config


def own_output(model, extractor):
    with torch.no_grad():
        inputs = dict(extractor(SPEECH, sampling_rate=16_000, return_tensors="pt"))
        if model.config.model_type == "whisper":
            return model.get_encoder()(inputs["input_features"][..., :200]).last_hidden_state[0]
        return (model.encoder if hasattr(model, "encoder") else model.wav2vec2)(**inputs).last_hidden_state[0]


@pytest.mark.parametrize("kind", BUILDERS)
def test_a_frozen_encoder_is_kept_whole_in_the_model_folder(kind, small_corpus, tmp_path):
    expected = own_output(*save_encoder(kind, tmp_path / "encoder"))
    hf_slu.train(data=small_corpus, encoder=tmp_path / "encoder", output=tmp_path / "model", overrides=SMALL)
    shutil.rmtree(tmp_path / "encoder")

    alone, config = heard(tmp_path / "model", [SPEECH])
    states = alone.hidden_states[0][0]
    torch.testing.assert_close(states, expected[: len(states)], atol=1e-3, rtol=1e-3)
    assert config.frame_seconds == 0.02
    assert alone.lengths[0] * 0.02 == pytest.approx(len(SPEECH) / 16_000, abs=0.08)
    assert str(tmp_path) not in (tmp_path / "model" / "config.json").read_text()

    together, _ = heard(tmp_path / "model", [SPEECH, np.tile(SPEECH, 4), np.zeros(80), np.zeros(0)])
    torch.testing.assert_close(together.logits[0, : alone.lengths[0]], alone.logits[0], atol=1e-5, rtol=0)
    assert together.logits.isfinite().all()


@pytest.mark.parametrize("kind", ["wav2vec2", "parakeet"])
def test_a_later_stage_can_train_the_encoder(kind, small_corpus, tmp_path):
    save_encoder(kind, tmp_path / "encoder")
    stages = [{"epochs": 1}, {"epochs": 1, "freeze_encoder": False}]
    recipe = {"network": {"num_hidden_layers": 0, "encoder_layers": 1}, "stages": stages}
    hf_slu.train(recipe, data=small_corpus, encoder=tmp_path / "encoder", output=tmp_path / "model")
    before = load_file(tmp_path / "model" / "training" / "stage-1" / "model.safetensors")
    after = load_file(tmp_path / "model" / "model.safetensors")
    projections = [name for name in before if name.endswith("q_proj.weight")]
    assert len(projections) == 1
    assert 0 < (after[projections[0]] - before[projections[0]]).abs().max() < 1e-3


def test_a_frozen_encoder_hears_each_clip_once(small_corpus, tmp_path, monkeypatch):
    save_encoder("wav2vec2", tmp_path / "encoder")
    calls, forward = [], Wav2Vec2Model.forward

    def counted(self, samples):
        calls.append(bool(samples.any()))
        return forward(self, samples)

    monkeypatch.setattr(Wav2Vec2Model, "forward", counted)
    recipe = {"network": {"hidden_size": 8}, "stages": [{"epochs": 3, "labels": "words"}, {"epochs": 3}]}
    hf_slu.train(recipe, data=small_corpus, encoder=tmp_path / "encoder", output=tmp_path / "model")
    rows = 16 + 5
    assert rows <= sum(calls) <= rows + 5  # Fitting the other parts may hear the validation split again.


@pytest.mark.download
@pytest.mark.parametrize("name", ["facebook/wav2vec2-base-960h", "nvidia/parakeet-ctc-0.6b"])
def test_a_published_encoder_gives_its_own_outputs(name, small_corpus, tmp_path):
    hf_slu.train(data=small_corpus, encoder=name, output=tmp_path / "model", overrides=SMALL)
    states = heard(tmp_path / "model", [SPEECH])[0].hidden_states[0][0]
    published = AutoModelForCTC.from_pretrained(name, dtype=torch.float32)
    expected = own_output(published, AutoFeatureExtractor.from_pretrained(name))
    torch.testing.assert_close(states, expected[: len(states)], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("kind", ["wav2vec2", "parakeet"])
def test_a_stage_can_start_from_any_ctc_recogniser(kind, small_corpus, tmp_path):
    model, _ = save_encoder(kind, tmp_path / "base")
    letters = ["|", *(chr(0x4E00 + number) for number in range(model.config.vocab_size - 2))]
    letters.insert(model.config.pad_token_id, "<pad>")
    save_alphabet(letters, tmp_path / "base")

    stage = {"init": tmp_path / "base", "epochs": 1, "freeze_encoder": False}
    (summary,) = hf_slu.train({"stages": [stage]}, data=small_corpus, output=tmp_path / "model")
    config = hf_slu.SLUConfig.from_pretrained(tmp_path / "model")
    assert (summary["skipped"], config.pad_token_id, config.frame_seconds) == (0, 0, 0.02)
    assert config.encoder_config.layerdrop == 0
