import json
import re
import shutil

import numpy as np
import pytest

import hf_slu
import tones
from folders import files_of
from hf_slu import SLUPipeline
from hf_slu.confidence.assessment import Assessment
from hf_slu.corpora.data import load_split
from running import hf_slu_command


@pytest.fixture(scope="module")
def noisy_rows():
    """Sentences in noise of a kind that fitting never makes: other tones of the language."""
    rng, rows = np.random.default_rng(1), []
    for number in range(120):
        row = tones.sentence(rng)
        samples = tones.voice(row["text"])[0]
        rival = np.resize(tones.voice("".join(rng.choice(list(tones.PITCHES), 30)), lead=0)[0], len(samples))
        rows.append(row | {"id": str(number), "audio": samples + rival * [0, 0.02, 0.1, 0.5][number % 4]})
    return rows


@pytest.fixture
def few_copies(monkeypatch):
    """Fitting is quicker, for tests that do not judge its scores."""
    monkeypatch.setattr("hf_slu.workflows.fitting.trials._MOST_COPIES", 1)


def scored(slu, rows, **options):
    results = slu([row["audio"] for row in rows], **options)
    references = [{name: row[name] for name in ("id", "text", "concepts")} for row in rows]
    return results, hf_slu.score(
        references, [{"id": r["id"]} | each for r, each in zip(rows, results, strict=True)]
    )


def test_training_leaves_scores_that_tell_right_from_wrong_in_new_noise(slu, noisy_rows):
    results, figures = scored(slu, noisy_rows)
    assert figures["nce"] > 0.1 and figures["word_nce"] > 0.1
    clean, noisiest = ([result["score"] or 0 for result in results[level::4]] for level in (0, 3))
    assert np.mean(clean) > 0.7 > 0.5 > np.mean(noisiest) and max(clean) < 1
    assert np.mean([result["accepted"] for result in results[::4]]) > 0.9
    assert np.mean([result["accepted"] for result in results[3::4]]) < 0.5
    assert all(result["score"] <= concept["score"] for result in results for concept in result["concepts"])


def test_confidence_changes_no_word_and_silence_has_no_score(slu, model, noisy_rows):
    config = json.loads((model / "config.json").read_text())
    config["parts"].remove("confidence")
    (model / "config.json").write_text(json.dumps(config))
    long = np.concatenate([np.pad(row["audio"], tones.RATE) for row in noisy_rows[:12]])
    inputs = [long, *(row["audio"] for row in noisy_rows[:12])]

    def timed(results):
        return [(each["text"], [(word["start"], word["end"]) for word in each["words"]]) for each in results]

    assert timed(slu(inputs)) == timed(SLUPipeline.from_pretrained(model)(inputs))
    silence = slu(np.zeros(tones.RATE))
    assert (silence["score"], silence["accepted"]) == (None, False)


def test_dearer_false_accepts_reject_more_and_the_costs_are_kept(slu, model, tone_corpus, noisy_rows):
    run = hf_slu_command("calibrate", model, tone_corpus, "--false-accept", 30)
    assert run.status == 0 and run.rows[0]["rules"] and run.rows[0]["curve"]
    rows = load_split(tone_corpus, "validation")
    results = SLUPipeline.from_pretrained(model)([row.audio.file for row in rows])
    told = re.search(r"accepts (\d+) of its (\d+) right results, and (\d+) of its (\d+) wrong", run.errors)
    right_accepted, right, wrong_accepted, wrong = map(int, told.groups())
    assert (right + wrong, right_accepted + wrong_accepted) == (
        len(rows),
        sum(r["accepted"] for r in results),
    )
    assert hf_slu.lm(model, tone_corpus, order=2)["calibrated"]
    strict = SLUPipeline.from_pretrained(model)
    assert strict.parts.confidence.settings.costs.false_accept == 30
    accepted = [sum(result["accepted"] for result in scored(each, noisy_rows)[0]) for each in (strict, slu)]
    assert accepted[0] < accepted[1]


def test_a_probe_reads_its_layer_and_is_saved_without_pickle(tone_model, tone_corpus, tmp_path, noisy_rows):
    summary = hf_slu.calibrate(tone_model, tone_corpus, tmp_path / "probed", concepts="mlp", layer=1)
    assert summary["concepts"]["method"] == "mlp"
    probed = SLUPipeline.from_pretrained(tmp_path / "probed")
    results = scored(probed, noisy_rows)[0]
    clean, noisiest = (
        [c["score"] for each in results[level::4] for c in each["concepts"]] for level in (0, 3)
    )
    assert probed.parts.confidence.layers == [1] and np.mean(clean) > np.mean(noisiest)
    assert {name.suffix for name in files_of(tmp_path / "probed/confidence")} <= {
        ".json",
        ".safetensors",
        ".npy",
    }


@pytest.mark.usefixtures("few_copies")
def test_a_new_language_model_without_recordings_leaves_no_stale_confidence(
    model, tone_corpus, tmp_path, caplog
):
    rules = hf_slu.calibrate(model, tone_corpus, false_accept=9, decision="threshold")["rules"]
    assert "0.9" in rules
    (tmp_path / "text.txt").write_text(tones.TEXT)
    before = files_of(model)
    with pytest.raises(hf_slu.SLUError, match="would lose its confidence"):
        hf_slu.lm(model, tmp_path / "text.txt")
    few = tones.read_rows(tone_corpus / "test.jsonl")[:3]
    few = tones.write_rows(
        tmp_path / "few.jsonl", [row | {"audio": str(tone_corpus / row["audio"])} for row in few]
    )
    with pytest.raises(hf_slu.SLUError, match="would lose its confidence"):
        hf_slu.lm(model, validation=few)
    assert files_of(model) == before
    copy = tmp_path / "copy"
    assert not hf_slu.lm(model, tmp_path / "text.txt", copy)["calibrated"]
    assert "uncalibrated" in caplog.text and not (copy / "confidence").exists()
    assert SLUPipeline.from_pretrained(copy)(tones.SPEECH)["accepted"] is None
    assert hf_slu.calibrate(copy, tone_corpus)["rules"] == rules


def test_sound_that_holds_no_request_is_not_accepted(slu):
    rng = np.random.default_rng(0)
    words = [tones.voice("".join(rng.choice(list(tones.PITCHES), 6)))[0] for _ in range(20)]
    clicks = [rng.normal(0, 0.2, tones.RATE) * (rng.random(tones.RATE) < 0.01) for _ in range(10)]
    assert sum(result["accepted"] for result in slu(words + clicks)) <= 1


def test_a_long_recording_is_accepted_as_its_score_and_the_costs_say(slu):
    order, aside = (np.pad(tones.voice(text)[0], (0, 3 * tones.RATE)) for text in (tones.TEXT, "do"))
    alone, with_asides = slu(order), slu(np.concatenate([order, *[aside] * 10]))
    assert with_asides["accepted"] and with_asides["score"] == pytest.approx(alone["score"], abs=0.2)
    stretch = Assessment([], [0.8], 0.8, accepted=True, threshold=0.5)
    assert [Assessment.joined([stretch] * count).accepted for count in (3, 4)] == [True, False]


def test_with_other_values_a_result_is_no_surer_than_its_words_outside_concepts(slu):
    result = slu(tones.SPEECH, values={"place": ["bern", "laon"]})
    inside = [(concept["start"], concept["end"]) for concept in result["concepts"]]
    outside = [w for w in result["words"] if not any(start <= w["start"] < end for start, end in inside)]
    assert result["score"] <= min(word["score"] for word in outside)


def test_an_exported_copy_still_knows_its_training_rows(tone_model, tone_corpus, tmp_path):
    hf_slu.export(tone_model, tmp_path / "copy")
    with pytest.raises(hf_slu.SLUError, match="was trained on these"):
        hf_slu.calibrate(tmp_path / "copy", tone_corpus / "train.jsonl")


def test_a_language_model_is_not_tuned_on_its_own_text(model, tone_corpus):
    with pytest.raises(hf_slu.SLUError, match="its own text"):
        hf_slu.lm(model, tone_corpus / "test.jsonl", validation=tone_corpus / "test.jsonl")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["few.jsonl"], "at least 10 recordings in which the model gets a concept right"),
        (["train.jsonl"], "was trained on these recordings"),
        (["validation.jsonl", "--concepts", "serch"], "'search'"),
        (["validation.jsonl", "--layer", 2], "from 0 (the front end) to 1"),
        (["validation.jsonl", "--false-accept", -1], "false"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(
    model, tone_corpus, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(shutil.copytree(tone_corpus, tmp_path / "data"))
    tones.write_rows(tmp_path / "data/few.jsonl", tones.read_rows(tone_corpus / "test.jsonl")[:4])
    before = files_of(model)
    run = hf_slu_command("calibrate", model, *arguments)
    assert run.status == 2 and cause in run.errors
    assert files_of(model) == before


def test_a_manifest_that_was_trained_on_gives_only_its_held_out_rows(tone_corpus, tmp_path, caplog):
    manifest = tone_corpus / "test.jsonl"
    hf_slu.train(data=manifest, output=tmp_path / "model", overrides=tones.TINY)
    assert "uncalibrated" in caplog.text
    with pytest.raises(hf_slu.SLUError, match=r"only 1$"):
        hf_slu.calibrate(tmp_path / "model", manifest)
