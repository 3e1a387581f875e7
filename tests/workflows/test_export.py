import json
import shutil

import numpy as np
import onnx
import pytest
import torch
from transformers import AutoModelForCTC, pipeline

import hf_slu
from encoders import BUILDERS, save_encoder
from hf_slu import SLUConfig, SLUError, SLUFeatureExtractor, SLUForCTC, SLUTokenizer
from hf_slu.model.exported import building
from hf_slu.model.layers import MaskedBatchNorm
from hf_slu.model.loading import Encoder, SpeechModel
from hf_slu.workflows.export import export
from running import hf_slu_command
from tones import RATE, SPEECH, TEXT

CLIPS = [SPEECH, np.tile(SPEECH, 2)[:-777], np.zeros(80), SPEECH[: RATE // 2]]
SMALL = {"hidden_size": 8, "num_hidden_layers": 2, "residual": True}
THESIS_KERNELS = SMALL | {"conv_channels": 10, "num_features": 24}
WITH_VECTORS = {"vector_field": "voice", "vector_size": 3, "frames_per_step": 2}


def save_random_model(folder, kind, **settings):
    torch.manual_seed(0)
    tokenizer, extractor = SLUTokenizer.from_texts([TEXT]), SLUFeatureExtractor(num_mel_bins=24)
    if kind in BUILDERS:
        save_encoder(kind, folder.parent / "encoder")
        encoder = Encoder.load(folder.parent / "encoder")
        settings |= {"encoder_config": encoder.front_end.encoder.config, "encoder_stride": encoder.stride}
        extractor = encoder.feature_extractor
    network = SLUForCTC(SLUConfig(vocab_size=tokenizer.vocab_size, **settings))
    for norm in (module for module in network.modules() if isinstance(module, MaskedBatchNorm)):
        for statistic in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            statistic.data.uniform_(0.2, 1)
    SpeechModel(network, tokenizer, extractor).save(folder)
    return folder


def outputs(folder, clips):
    model = SpeechModel.load(folder)
    vectors = torch.eye(4, 3)[: len(clips)]
    with torch.no_grad():
        return model.network(**model.feature_extractor(clips), vectors=vectors, output_hidden_states=True)


@pytest.fixture(scope="module")
def exported(tone_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    export(tone_model, folder)
    return folder


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("convolutions", THESIS_KERNELS | WITH_VECTORS),
        ("wav2vec2", SMALL | WITH_VECTORS),
        ("parakeet", {"num_hidden_layers": 0}),
        ("whisper", SMALL),
    ],
)
def test_a_copy_gives_the_outputs_of_the_original(kind, settings, tmp_path):
    model = save_random_model(tmp_path / "model", kind, **settings)
    in_float, in_int8 = export(model, tmp_path / "float"), export(model, tmp_path / "int8", int8=True)
    assert in_float["max_difference"] < 1e-5
    assert in_float["relative_error"] < in_int8["relative_error"] < 0.1
    onnx.checker.check_model(tmp_path / "float" / "model.onnx", full_check=True)

    expected, found = outputs(model, CLIPS), outputs(tmp_path / "float", CLIPS)
    torch.testing.assert_close(found.logits, expected.logits, atol=1e-4, rtol=0)
    assert found.lengths.tolist() == expected.lengths.tolist()
    torch.testing.assert_close(found.hidden_states, expected.hidden_states, atol=1e-4, rtol=1e-4)
    alone = outputs(tmp_path / "float", CLIPS[:1]).logits[0]
    torch.testing.assert_close(found.logits[0, : len(alone)], alone, atol=1e-5, rtol=0)

    rounded = outputs(tmp_path / "int8", CLIPS).hidden_states
    for states, exact in zip(rounded, expected.hidden_states, strict=True):
        assert 0 < (states - exact).norm() < 0.1 * exact.norm()


def test_the_pipeline_runs_a_copy_with_all_its_parts(exported, slu, tmp_path):
    copy = pipeline("automatic-speech-recognition", model=exported)
    assert not list(exported.glob("*.safetensors"))
    assert copy.model.part_folders.keys() == slu.model.part_folders.keys() >= {"language_model", "values"}
    assert copy.model.num_parameters() == slu.model.num_parameters()
    for found, expected in zip(copy(CLIPS), slu(CLIPS), strict=True):
        assert (found["text"], found["accepted"]) == (expected["text"], expected["accepted"])
        for ours, theirs in zip(found["concepts"], expected["concepts"], strict=True):
            assert ours == pytest.approx(theirs, abs=1e-3)

    copy.save_pretrained(tmp_path / "again")
    copy.save_pretrained(tmp_path / "again")
    assert {file.name for file in (tmp_path / "again").iterdir()} >= {
        file.name for file in exported.iterdir()
    }
    assert hf_slu.SLUPipeline.from_pretrained(tmp_path / "again")(SPEECH) == copy(SPEECH)


def test_the_commands_take_an_int8_copy(tone_model, tone_corpus, tmp_path):
    run = hf_slu_command("export", tone_model, "--output", tmp_path / "int8", "--int8", "--data", tone_corpus)
    (summary,) = run.rows
    assert (run.status, summary["precision"], summary["compared_on"]) == (0, "int8", "12 recordings")
    assert summary["changed_frames"] < 0.02

    (tmp_path / "text.txt").write_text(TEXT)
    assert not hf_slu_command(
        "lm", tmp_path / "int8", tmp_path / "text.txt", "--output", tmp_path / "new"
    ).status
    assert pipeline(model=str(tmp_path / "new"), task="automatic-speech-recognition")(SPEECH)["text"] == TEXT
    found, expected = (
        hf_slu_command("predict", each, tone_corpus).rows for each in (tmp_path / "int8", tone_model)
    )
    assert [row["text"] for row in found] == [row["text"] for row in expected]


def test_a_copy_that_differs_is_not_kept(tone_model, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "_GATE_ORDER", [0, 1, 2, 3])
    for int8 in (False, True):
        with pytest.raises(SLUError, match="differ from the original's"):
            export(tone_model, tmp_path / "copy", int8=int8)
    assert not list(tmp_path.iterdir())


def test_a_text_model_and_empty_data_are_refused_as_such(tone_model, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "hf_slu_themes"}')
    with pytest.raises(SLUError, match="this model reads text"):
        export(tmp_path, tmp_path / "copy")
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(SLUError, match="the data has no recording"):
        export(tone_model, tmp_path / "copy", data=tmp_path / "empty.jsonl")


def test_a_copy_is_neither_exported_again_nor_trained(exported, small_corpus, tmp_path):
    with pytest.raises(SLUError, match="already an ONNX copy"):
        export(exported, tmp_path / "again")
    with pytest.raises(SLUError, match="cannot be trained"):
        hf_slu.train({"stages": [{"init": exported}]}, data=small_corpus, output=tmp_path / "trained")


@pytest.mark.parametrize("name", ["model.onnx", "model.onnx.data"])
def test_a_damaged_copy_is_named(exported, name, tmp_path):
    file = shutil.copytree(exported, tmp_path / "copy") / name
    file.write_bytes(file.read_bytes()[:1000])
    with pytest.raises(SLUError, match=r"model\.onnx cannot be loaded"):
        SpeechModel.load(file.parent)
    file.unlink()
    with pytest.raises(SLUError, match=f"{name} is missing"):
        SpeechModel.load(file.parent)


@pytest.mark.parametrize("location", ["../elsewhere", "{folder}/elsewhere", "link"])
def test_weights_outside_the_folder_are_not_read(exported, location, tmp_path):
    folder = shutil.copytree(exported, tmp_path / "copy")
    (folder / "link").symlink_to(shutil.copy(folder / "model.onnx.data", tmp_path / "elsewhere"))
    graph = onnx.load(folder / "model.onnx", load_external_data=False)
    for entry in (entry for tensor in graph.graph.initializer for entry in tensor.external_data):
        if entry.key == "location":
            entry.value = location.format(folder=tmp_path)
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    with pytest.raises(SLUError, match="cannot be loaded"):
        SpeechModel.load(folder)


def test_a_copy_loads_from_the_links_of_the_hub_cache(exported, tmp_path):
    repository, commit = tmp_path / "models--team--orders", "a" * 40
    (repository / "blobs").mkdir(parents=True)
    snapshot = shutil.copytree(exported, repository / "snapshots" / commit)
    for number, file in enumerate([file for file in snapshot.rglob("*") if file.is_file()]):
        file.symlink_to(file.rename(repository / "blobs" / str(number)))
    network = AutoModelForCTC.from_pretrained(
        "team/orders", revision=commit, cache_dir=tmp_path, local_files_only=True
    )
    assert network.config.exported == json.loads((exported / "config.json").read_text())["exported"]
    assert network(torch.zeros(1, 20, network.config.num_features)).lengths.tolist() == [10]
