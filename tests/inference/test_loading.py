import json
import os
import shutil
from functools import partial

import numpy as np
import pytest
import soundfile
import torch
import transformers
from transformers import pipeline

import hf_slu
from encoders import save_alphabet, save_encoder
from folders import change_json
from running import run_python
from tones import RATE, voice

TASK = "automatic-speech-recognition"
SPEECH, _ = voice("an <meal> ale </meal>")


def test_the_auto_classes_give_ours(tone_model):
    for auto, ours in {
        "AutoConfig": "SLUConfig",
        "AutoModel": "SLUForCTC",
        "AutoModelForCTC": "SLUForCTC",
        "AutoTokenizer": "SLUTokenizer",
        "AutoFeatureExtractor": "SLUFeatureExtractor",
        "AutoProcessor": "SLUProcessor",
    }.items():
        assert type(getattr(transformers, auto).from_pretrained(tone_model)) is getattr(hf_slu, ours)


def test_code_written_for_any_ctc_model_works(tone_model):
    processor = transformers.AutoProcessor.from_pretrained(tone_model)
    network = transformers.AutoModelForCTC.from_pretrained(tone_model)
    batch = processor([SPEECH, voice("do <place> oran </place> be an")[0]], sampling_rate=RATE)
    texts = processor.batch_decode(network(**batch).logits.argmax(-1))
    assert texts == ["an <meal> ale </meal>", "do <place> oran </place> be an"]


def test_a_new_process_without_the_import_loads_saves_and_loads_again(slu, tone_model, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_MODULES_CACHE", str(tmp_path / "modules"))
    soundfile.write(tmp_path / "clip.wav", SPEECH, RATE)
    code = f"""
import json, sys, soundfile, torch
from transformers import pipeline
slu = pipeline({TASK!r}, model=sys.argv[1], trust_remote_code=True)
slu.save_pretrained("copy")
torch.save(slu.model(**slu.feature_extractor(soundfile.read("clip.wav")[0])).logits, "logits")
print(json.dumps(slu("clip.wav")))
"""
    expected = slu(tmp_path / "clip.wav")
    assert json.loads(run_python(code, tone_model, cwd=tmp_path)) == expected

    copy = pipeline(TASK, model=tmp_path / "copy")
    assert copy(tmp_path / "clip.wav") == expected
    features = slu.feature_extractor(soundfile.read(tmp_path / "clip.wav")[0])
    for logits in (torch.load(tmp_path / "logits"), copy.model(**features).logits):
        assert torch.equal(logits, slu.model(**features).logits)
    assert [file.read_text() for file in (tmp_path / "copy").glob("*.py")] == [
        file.read_text() for file in tone_model.glob("*.py")
    ]
    assert copy.model.config.auto_map == slu.model.config.auto_map


@pytest.mark.parametrize("umask", [0o022, 0o077])
def test_every_saved_file_follows_the_umask(slu, tmp_path, umask):
    earlier = os.umask(umask)
    try:
        slu.save_pretrained(tmp_path)
    finally:
        os.umask(earlier)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.rglob("*.*")} == {0o666 & ~umask}


def test_saving_replaces_the_card_of_another_model_and_keeps_its_own(slu, tone_model, tmp_path):
    (tmp_path / "card.json").write_text('{"command": "adapt", "data": ["ferries"]}')
    (tmp_path / "README.md").write_text("It was made from ferries.")
    slu.save_pretrained(tmp_path)
    for name in ("card.json", "README.md"):
        assert (tmp_path / name).read_text() == (tone_model / name).read_text()
    (tmp_path / "README.md").write_text("Mine.")
    slu.save_pretrained(tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine."


def test_loading_runs_no_code_from_the_folder(model):
    (model / "load_hf_slu.py").write_text("raise SystemExit('code from the folder ran')")
    assert pipeline(TASK, model=model)(SPEECH) == hf_slu.SLUPipeline.from_pretrained(model)(SPEECH)


@pytest.mark.parametrize(
    "load", [partial(pipeline, TASK), hf_slu.SLUPipeline.from_pretrained], ids=["pipeline", "ours"]
)
@pytest.mark.parametrize(
    "lost",
    [
        "values",
        "language_model",
        "ngrams-0.npy",
        "confidence",
        "vocab.json",
        "preprocessor_config.json",
        "model.safetensors",
    ],
)
def test_a_missing_part_is_named(tone_model, tmp_path_factory, load, lost):
    folder = (
        tmp_path_factory.mktemp("incomplete") / "model"
    )  # Unlike `tmp_path`, it is not named after `lost`.
    shutil.copytree(tone_model, folder, ignore=shutil.ignore_patterns(lost))
    # Transformers reports some files itself, before any code of ours runs.
    errors = (
        hf_slu.SLUError
        if load == hf_slu.SLUPipeline.from_pretrained
        else (hf_slu.SLUError, OSError, ValueError)
    )
    with pytest.raises(errors, match=lost):
        load(folder)


def test_a_tokenizer_of_another_size_is_refused_at_loading(model, slu):
    size = slu.tokenizer.vocab_size
    change_json(model / "vocab.json", z=size)
    with pytest.raises(hf_slu.SLUError, match=f"writes {size} symbols, and its tokenizer has {size + 1}"):
        pipeline(TASK, model)


def test_another_model_gets_the_stock_pipeline(tmp_path):
    save_encoder("wav2vec2", tmp_path)
    save_alphabet([chr(97 + index) for index in range(32)], tmp_path)
    assert type(pipeline(TASK, model=tmp_path)) is transformers.AutomaticSpeechRecognitionPipeline


@pytest.mark.download
@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_published_models_behave_as_without_this_package(name, tmp_path):
    np.save(tmp_path / "clip.npy", SPEECH)
    code = f"import numpy, transformers as t; print(t.pipeline({TASK!r}, {name!r})(numpy.load('clip.npy')))"
    assert f"{pipeline(TASK, name)(SPEECH)}\n" == run_python(code, cwd=tmp_path)


def test_a_config_whose_blank_is_not_the_tokenizers_is_refused(model):
    change_json(model / "config.json", pad_token_id=3)
    with pytest.raises(hf_slu.SLUError, match="blank"):
        pipeline(TASK, model)
