import shutil
import sys

import numpy as np
import pytest

import hf_slu
from folders import files_of
from hf_slu.audio.voices import ESPEAK_VARIANTS, EspeakVoice
from hf_slu.corpora.data import load_split, load_training_data
from hf_slu.corpora.manifest import write_manifest
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.synthesize import say
from running import hf_slu_command

needs_espeak = pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
VOICE = EspeakVoice("m3", 170, 50)


@pytest.fixture
def sentences(tmp_path):
    path = tmp_path / "sentences.txt"
    path.write_text(
        "Dim the <room> hall </room>.\r\n\r\nwake me at <time> 6:30 </time>\r\n", encoding="utf-8-sig"
    )
    return path


@needs_espeak
def test_the_command_makes_training_data(sentences, tmp_path):
    options = ["--output", tmp_path / "out", "--repeats", 3, "--sample-rate", 8000]
    (summary,) = hf_slu_command("synthesize", sentences, *options).rows
    train, validation = load_training_data((tmp_path / "out").rename(tmp_path / "moved"))
    rows = train + validation
    clips = [row.audio.read() for row in rows]
    assert {str(row.text) for row in rows} == {
        "Dim the <room> hall </room> .",
        "wake me at <time> 6:30 </time>",
    }
    assert len({row.speaker for row in rows}) == summary["utterances"] == 6
    assert all(clip.rate == 8_000 and 0.4 < clip.duration < 3 and clip.samples.std() > 0.01 for clip in clips)
    assert summary["seconds"] == pytest.approx(sum(clip.duration for clip in clips), abs=0.01)


@needs_espeak
def test_the_seed_decides_every_byte(sentences, tmp_path):
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        hf_slu.synthesize(sentences, tmp_path / name, seed=seed)
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b") != files_of(tmp_path / "c")


@needs_espeak
def test_splits_keep_their_fields_and_share_no_voice(tmp_path):
    row = {"id": "r", "text": "<n> deux </n>", "concepts": [{"value": 2}], "intent": "book", "language": "fr"}
    for split in ("train", "test"):
        write_manifest(tmp_path / "in" / f"{split}.csv", [row | {"theme": "hotel", "duration": 9}])
    hf_slu.synthesize(tmp_path / "in", tmp_path / "out", voices=1)
    (train,), (test,) = (load_split(tmp_path / "out", split) for split in ("train", "test"))
    assert (test.id, test.intent, test.language, test.text.concepts[0].value) == ("r", "book", "fr", "2")
    assert set(test.extra) == {"concepts", "theme"}
    assert train.speaker != test.speaker


@needs_espeak
def test_every_variant_sounds_different_under_a_regional_code():
    sounds = {EspeakVoice(name, 170, 50).speak("oui", "fr-FR").samples.tobytes() for name in ESPEAK_VARIANTS}
    assert len(sounds) == len(ESPEAK_VARIANTS)


@needs_espeak
def test_the_normalised_words_are_what_is_said():
    said = say(TaggedText.parse("L'<x>hôtel</x> à 1h"), VOICE, "fr", 22_050)
    assert np.array_equal(said.samples, VOICE.speak("l'hôtel à une heure", "fr").samples)


@needs_espeak
def test_text_is_never_phonemes_a_command_or_an_option():
    for written, plain in [("[[hello]]", "hello"), ("\x0180S go", "80S go")]:
        assert np.array_equal(VOICE.speak(written, "en").samples, VOICE.speak(plain, "en").samples)
    assert VOICE.speak("--version", "en").duration > 0.3


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("a\n\n<x> b", {}, "row 3: .*never closed"),
        ("a\n?!", {}, "row 2: a sentence must have from 1 to 1000 words"),
        ("* <x> b </x>", {}, "row 1: a star cannot be voiced"),
        ("\n", {}, "holds no sentence"),
        ("a", {"language": "../fr"}, "has no language"),
        ("a", {"voices": 2, "repeats": 3}, "repeats"),
        ("a", {"sample_rate": 16}, "sample rate"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_output(content, options, cause, sentences, tmp_path):
    sentences.write_text(content)
    with pytest.raises(hf_slu.SLUError, match=cause):
        hf_slu.synthesize(sentences, tmp_path / "out", **options)
    assert list(tmp_path.iterdir()) == [sentences]


def test_a_missing_engine_gives_its_install_command(sentences, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(hf_slu.SLUError, match="apt install espeak-ng"):
        hf_slu.synthesize(sentences, tmp_path / "out")
    with pytest.raises(hf_slu.SLUError, match=r'pip install "hf_slu\[piper\]"'):
        hf_slu.synthesize(sentences, tmp_path / "out", piper="en_US-ljspeech-medium")


@pytest.mark.download
def test_a_piper_voice_is_repeatable_and_speaks_only_its_language(sentences, tmp_path):
    pytest.importorskip("piper")
    for name in "ab":
        hf_slu.synthesize(sentences, tmp_path / name, piper="en_US-ljspeech-medium")
    assert files_of(tmp_path / "a") == files_of(tmp_path / "b")
    for row in load_split(tmp_path / "a", "train"):
        assert row.speaker == "en_US-ljspeech-medium"
        assert 0.5 < row.audio.read().duration < 4
    with pytest.raises(hf_slu.SLUError, match="not fr"):
        hf_slu.synthesize(sentences, tmp_path / "c", piper="en_US-ljspeech-medium", language="fr")
