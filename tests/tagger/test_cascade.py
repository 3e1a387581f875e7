import shutil

import numpy as np
import pytest
import soundfile

import hf_slu
import tones
from running import hf_slu_command
from tones import RATE, read_rows, voice, write_rows


@pytest.fixture(scope="module")
def tagger(tone_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tone_tagger")
    hf_slu.train_tagger(tone_corpus, folder)
    return folder


def test_the_cascade_gives_what_the_end_to_end_model_gives(tagger, tone_model, tone_corpus, tmp_path):
    status, _, errors = hf_slu_command(
        "predict", tagger, tone_corpus, "--asr", tone_model, "--output", tmp_path / "cascade.jsonl"
    )
    assert (status, "Reading the words that" in errors) == (0, True)
    direct = hf_slu.predict(tone_model, tone_corpus)
    for ours, theirs in zip(read_rows(tmp_path / "cascade.jsonl"), direct, strict=True):
        assert (ours.keys(), ours["words"]) == (theirs.keys(), theirs["words"])
        assert [c | {"score": 0} for c in ours["concepts"]] == [c | {"score": 0} for c in theirs["concepts"]]
    assert hf_slu.score(tone_corpus, tmp_path / "cascade.jsonl", baseline=direct, bootstrap=10)["cver"] == 0


def test_it_reads_the_text_or_the_audio_and_says_which(tagger, tone_model, tone_corpus, tmp_path):
    soundfile.write(tmp_path / "a.wav", voice("do rome")[0], RATE)
    rows = write_rows(tmp_path / "in.jsonl", [{"audio": "a.wav", "text": "an bern"}, {"text": "do oran"}])
    _, typed, notice = hf_slu_command("predict", tagger, rows)
    assert [row["transcript"] for row in typed] == ["an bern", "do oran"]
    assert "Reading the rows' `text`, not their audio" in notice
    status, heard, errors = hf_slu_command("predict", tagger, rows, "--asr", tone_model)
    assert (status, [row["transcript"] for row in heard]) == (2, ["do rome"])
    assert "row 2: the row has no audio" in errors


def test_the_sides_of_a_call_are_tagged_apart_and_come_in_turn(tagger, tone_model, tmp_path):
    left = np.concatenate([voice("do rome")[0], voice("an ale", lead=1.5)[0]])
    right = voice("bern", lead=1.4)[0]
    soundfile.write(tmp_path / "c.wav", tones.call(left, right), RATE)
    (result,) = hf_slu.predict(tagger, tmp_path / "c.wav", asr=tone_model)
    assert result["text"] == "do <place> rome </place> <place> bern </place> an <meal> ale </meal>"
    assert [(c["value"], c["channel"]) for c in result["concepts"]] == [("rome", 0), ("bern", 1), ("BEER", 0)]
    assert (
        hf_slu.predict(tagger, tmp_path / "c.wav", asr=tone_model, channel=0)[0]["transcript"]
        == "do rome an ale"
    )


def test_mistaken_pairings_are_named(tagger, tone_model, tone_corpus):
    for arguments, message in [
        ((tagger, tone_corpus / "audio"), "give --asr MODEL"),
        ((tagger, tone_corpus, "--greedy"), "only with --asr"),
        ((tagger, tone_corpus, "--channel", 0), "only with --asr"),
        ((tone_model, tone_corpus, "--asr", tone_model), "hears audio by itself"),
        ((tagger, tone_corpus, "--asr", tagger), "not a speech recogniser"),
    ]:
        status, rows, errors = hf_slu_command("predict", *arguments)
        assert (status, rows, errors.count("\n"), message in errors) == (2, [], 1, True), errors


def test_a_recipes_stage_trains_on_silver_labels(tagger, tmp_path):
    source = tones.write_corpus(tmp_path / "source", seed=3, train=10)
    gold = read_rows(source / "train.jsonl")
    (source / "train.jsonl").unlink()
    plain = [" ".join(word for word in row["text"].split() if "<" not in word) for row in gold]
    rows = [{"file_name": row["audio"], "text": text} for row, text in zip(gold, plain, strict=True)]
    write_rows(source / "metadata.jsonl", rows)
    hf_slu.prepare("audiofolder", source, tmp_path / "transcribed")
    shutil.rmtree(source)

    options = ["--split", "train", "--copy-audio", "--output", tmp_path / "silver" / "train.jsonl"]
    assert hf_slu_command("predict", tagger, tmp_path / "transcribed", *options).status == 0
    shutil.rmtree(tmp_path / "transcribed")
    silver = read_rows(tmp_path / "silver" / "train.jsonl")
    assert sorted(row["text"] for row in silver) == sorted(row["text"] for row in gold)

    recipe = {"corpora": {"silver": tmp_path / "silver"}, "stages": [{"data": "silver"}]}
    (stage,) = hf_slu.train(recipe, output=tmp_path / "model", overrides=tones.TINY)
    assert sorted(stage["labels"]) == ["meal", "place"]


@pytest.mark.download
@pytest.mark.public_data
@pytest.mark.parametrize("asr", ["openai/whisper-tiny", "facebook/wav2vec2-base-960h"])
def test_any_transformers_recogniser_gives_words_with_times(public_data, tmp_path, asr):
    hf_slu.train_tagger(public_data / "coffee", tmp_path / "t", language="en")
    row = read_rows(public_data / "coffee" / "validation.jsonl")[0]
    (result,) = hf_slu.predict(tmp_path / "t", public_data / "coffee" / row["audio"], asr=asr)
    times = [time for word in result["words"] for time in (word["start"], word["end"])]
    assert times == sorted(times)
    assert hf_slu.score([row["text"]], [result], language="en")["cer"] <= 0.5


@pytest.mark.download
@pytest.mark.public_data
def test_whisper_keeps_the_turns_of_a_call_in_order(public_data, tagger, tmp_path):
    rows = read_rows(public_data / "coffee" / "validation.jsonl")[:2]
    (first, rate), (second, _) = (soundfile.read(public_data / "coffee" / row["audio"]) for row in rows)
    sides = [np.pad(first, (0, len(second))), np.pad(second, (len(first), 0))]
    soundfile.write(tmp_path / "call.wav", np.stack(sides, axis=1), rate)
    (result,) = hf_slu.predict(tagger, tmp_path / "call.wav", asr="openai/whisper-tiny")
    channels = [word["channel"] for word in result["words"]]
    assert channels == sorted(channels) and set(channels) == {0, 1}
