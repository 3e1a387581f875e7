import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import torch
import transformers
from transformers import pipeline

import hf_slu
from encoders import save_encoder
from tones import RATE, voice

TASK = "automatic-speech-recognition"
SPEECH, _ = voice("an <meal> ale </meal>")


def run_python(code, *arguments, **options):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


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
import json, sys
from transformers import pipeline
slu = pipeline({TASK!r}, model=sys.argv[1], trust_remote_code=True)
slu.save_pretrained("copy")
print(json.dumps(slu("clip.wav")))
"""
    expected = slu(tmp_path / "clip.wav")
    assert json.loads(run_python(code, tone_model, cwd=tmp_path)) == expected

    copy = pipeline(TASK, model=tmp_path / "copy")
    assert copy(tmp_path / "clip.wav") == expected
    features = slu.feature_extractor(SPEECH)
    assert torch.equal(copy.model(**features).logits, slu.model(**features).logits)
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


def test_loading_runs_no_code_from_the_folder(tone_model, tmp_path):
    folder = shutil.copytree(tone_model, tmp_path / "model")
    (folder / "load_hf_slu.py").write_text("raise SystemExit('code from the folder ran')")
    assert pipeline(TASK, model=folder)(SPEECH) == hf_slu.SLUPipeline.from_pretrained(folder)(SPEECH)


@pytest.mark.parametrize(
    ("lost", "named"),
    [("values", "'values'"), ("vocab.json", "vocab.json"), ("model.safetensors", "model.safetensors")],
)
def test_a_missing_part_is_named(tone_model, tmp_path, lost, named):
    folder = shutil.copytree(tone_model, tmp_path / "model", ignore=shutil.ignore_patterns(lost))
    with pytest.raises(hf_slu.SLUError, match=named):
        hf_slu.SLUPipeline.from_pretrained(folder)


def test_the_light_commands_import_no_torch():
    code = "import sys, hf_slu, hf_slu.cli; hf_slu.score; print({'torch', 'transformers'} & set(sys.modules))"
    assert run_python(code) == "set()\n"


def test_another_model_gets_the_stock_pipeline(tmp_path):
    save_encoder("wav2vec2", tmp_path)
    (tmp_path / "vocab.json").write_text(json.dumps({chr(97 + index): index for index in range(32)}))
    transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json")).save_pretrained(tmp_path)
    assert type(pipeline(TASK, model=tmp_path)) is transformers.AutomaticSpeechRecognitionPipeline


@pytest.mark.download
@pytest.mark.parametrize("name", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_published_models_behave_as_without_this_package(name, tmp_path):
    np.save(tmp_path / "clip.npy", SPEECH)
    code = f"import numpy, transformers as t; print(t.pipeline({TASK!r}, {name!r})(numpy.load('clip.npy')))"
    assert f"{pipeline(TASK, name)(SPEECH)}\n" == run_python(code, cwd=tmp_path)
