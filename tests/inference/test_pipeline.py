import io

import datasets
import numpy as np
import pytest
import soundfile
import torch

import hf_slu
from hf_slu import SLUError
from tones import RATE, SPEECH, TEXT, TIMES, call, sentence, voice


def encoded(samples, rate=RATE):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="FLAC")
    return file.getvalue()


def assert_heard_at(parts, times):
    edges = [edge for part in parts for edge in (part["start"], part["end"])]
    assert edges == sorted(edges) and edges[0] >= 0
    for part, (start, end) in zip(parts, times, strict=True):
        assert (part["start"], part["end"]) == pytest.approx((start, end), abs=0.25)


def test_concepts_come_with_values_and_times(slu):
    assert isinstance(slu, hf_slu.SLUPipeline)
    result = slu(SPEECH)
    assert (result["text"], result["transcript"]) == (TEXT, "do rome an ale")
    found = [(c["label"], c["text"], c["value"], c["parent"]) for c in result["concepts"]]
    assert found == [("place", "rome", "rome", None), ("meal", "ale", "BEER", None)]
    assert_heard_at(result["words"], TIMES)
    assert_heard_at(result["concepts"], TIMES[1::2])


def test_every_form_of_one_clip_gives_one_result(slu, tmp_path):
    pcm = (SPEECH * 32768).astype(np.int16)
    floats, path = pcm / 32768, tmp_path / "clip.flac"
    path.write_bytes(encoded(pcm))
    forms = [
        pcm,
        floats.tolist(),
        torch.from_numpy(floats),
        floats[np.newaxis],
        np.stack([floats, floats], axis=1),
        path,
        str(path),
        path.read_bytes(),
        io.BytesIO(path.read_bytes()),
        {"raw": floats, "sampling_rate": RATE},
        {"audio": {"array": floats, "sampling_rate": RATE}, "text": "<ignored"},
        {"audio": {"bytes": path.read_bytes(), "path": "elsewhere.flac"}},
        {"audio": str(path)},
    ]
    expected = slu(floats)
    assert [slu(form) for form in forms] == [expected] * len(forms)


def test_a_dataset_with_an_audio_feature_is_streamed(slu):
    table = datasets.Dataset.from_dict({"audio": [{"bytes": encoded(SPEECH), "path": None}] * 2})
    assert [result["text"] for result in slu(table.cast_column("audio", datasets.Audio()))] == [TEXT] * 2


@pytest.mark.parametrize("rate", [8_000, 44_100])
def test_other_rates_are_resampled(slu, rate):
    samples, _ = voice(TEXT, rate)
    for result in (slu(encoded(samples, rate)), slu(samples, sampling_rate=rate)):
        assert result["text"] == TEXT
        assert_heard_at(result["words"], TIMES)


@pytest.mark.parametrize("samples", [np.zeros(0), np.ones(80), np.zeros(3 * RATE), encoded(np.zeros(1))])
def test_nothing_is_heard_in_nothing(slu, samples):
    result = slu(samples)
    assert (result["text"], result["concepts"], result["words"]) == ("", [], [])


def without_scores(parts):
    return [part | {"score": None} for part in parts]


def test_a_batch_gives_each_clip_its_own_result_in_order(slu):
    rng, lengths = np.random.default_rng(1), []
    clips = [voice(" ".join(sentence(rng)["text"] for _ in range(count)))[0] for count in (14, 1, 4, 1, 2)]
    with slu.model.register_forward_hook(lambda *given: lengths.append(given[-1].lengths)):
        results = slu(clips, batch_size=8)
    assert any(batch.max() > 10 * batch.min() for batch in lengths), "no clip was padded"
    for clip, together, (scores,) in zip(clips, results, slu.frame_scores(clips), strict=True):
        alone = slu(clip)
        assert together["text"] == alone["text"]
        for name in ("words", "concepts"):
            assert without_scores(together[name]) == without_scores(alone[name])
        np.testing.assert_allclose(scores, next(slu.frame_scores([clip]))[0], atol=1e-3)
    assert slu([]) == []


def test_the_sides_of_a_call_are_heard_apart(slu):
    agent, _ = voice("be <place> bern </place>", lead=2.5)
    sides = call(SPEECH, agent).T
    result = slu(sides)
    assert result["text"] == f"{TEXT} be <place> bern </place>"
    assert [(c["text"], c["channel"]) for c in result["concepts"]] == [("rome", 0), ("ale", 0), ("bern", 1)]
    assert [word["channel"] for word in result["words"]] == [0, 0, 0, 0, 1, 1]
    assert slu(sides, channel=1)["text"] == "be <place> bern </place>"


def test_times_count_from_the_start_of_the_file(slu):
    recording = encoded(np.concatenate([np.zeros(2 * RATE), SPEECH]))
    assert_heard_at(slu({"audio": recording, "start": 2})["words"], np.add(TIMES, 2))


def speech_to_the_last_sample(sentences, seed):
    rng = np.random.default_rng(seed)
    text = " ".join(sentence(rng)["text"] for _ in range(sentences))
    samples, times = voice(text)
    return text, samples[: round(times[-1][1] * RATE)], times


@pytest.mark.parametrize("chunk_seconds", [4, 4.3, 5.1, 20])
def test_no_letter_is_doubled_or_lost_at_a_seam(slu, chunk_seconds):
    text, samples, times = speech_to_the_last_sample(sentences=30, seed=2)
    result = slu(samples, chunk_length_s=chunk_seconds)
    assert result["text"] == text
    assert_heard_at(result["words"], times)
    assert result["words"][-1]["end"] <= len(samples) / RATE


@pytest.mark.parametrize("chunk_seconds", [4, 4.7])
def test_without_a_language_model_no_letter_is_doubled_or_lost_at_a_seam(slu, chunk_seconds):
    text, samples, times = speech_to_the_last_sample(sentences=12, seed=4)
    result = slu(samples, chunk_length_s=chunk_seconds, greedy=True)
    assert result["transcript"].split() == [word for word in text.split() if "<" not in word]
    assert_heard_at(result["words"], times)
    assert result["words"][-1]["end"] <= len(samples) / RATE


def test_a_pause_longer_than_a_chunk_still_parts_words(slu):
    samples = np.concatenate([voice("<place> oran </place> do")[0], np.zeros(9 * RATE), SPEECH])
    assert slu(samples, chunk_length_s=4)["text"] == f"<place> oran </place> do {TEXT}"


def test_the_network_never_hears_more_than_a_batch_of_chunks(slu):
    shapes = []
    with slu.model.register_forward_pre_hook(lambda _, arguments: shapes.append(arguments[0].shape)):
        result = slu(np.tile(np.pad(SPEECH, (0, 10 * RATE - len(SPEECH))), 60), batch_size=8)
    # A batch is bounded in seconds too, so long chunks come in smaller ones.
    assert np.max(shapes, axis=0)[:2].tolist() in ([3, 2001], [4, 2001])
    assert [concept["text"] for concept in result["concepts"]] == ["rome", "ale"] * 60


@pytest.mark.parametrize(
    ("given", "options", "cause"),
    [
        ("missing.wav", {}, "missing.wav: No such file"),
        (3, {}, "not int"),
        (SPEECH, {"chanel": 1}, "did you mean 'channel'"),
        (SPEECH, {"channel": 1}, "no channel 1"),
        (SPEECH, {"chunk_length_s": 0.1}, "at least 1 s"),
    ],
)
def test_a_mistake_is_named(slu, given, options, cause):
    with pytest.raises(SLUError, match=cause):
        slu(given, **options)


def test_the_three_steps_of_a_transformers_pipeline_give_the_same_result(slu):
    (heard,) = slu.forward([slu.preprocess(SPEECH)])
    assert slu.postprocess(heard) == slu(SPEECH)
