from dataclasses import replace

import numpy as np
import pytest

from folders import change_json
from hf_slu import SLUError
from hf_slu.confidence.cross_fitting import nce
from hf_slu.confidence.words import WordConfidence, WordSettings
from hf_slu.confidence.words.passage import Labelled
from hf_slu.scoring.reliability import reliability
from misheard import FRUITS, TOOLS, labelled


def fitted(trace, count=80, **settings):
    return WordConfidence.fit_passages(labelled(trace, count), WordSettings(**settings))


def on_new_words(detector, trace, count=40):
    test = labelled(trace, count, seed=1)
    scores = np.concatenate([detector.passage_scores(each.passage) for each in test])
    return np.concatenate([each.right for each in test]), scores


@pytest.mark.parametrize("trace", ["word", "duration", "tag", "governor"])
def test_each_kind_of_feature_is_read(trace):
    assert nce(*on_new_words(fitted(trace, 40), trace)) > 0.8


@pytest.mark.parametrize(
    ("trace", "enough", "too_little"), [("duration", "timing", "none"), ("pitch", "pitch", "timing")]
)
def test_prosody_is_read_only_as_far_as_asked(trace, enough, too_little):
    assert nce(*on_new_words(fitted(trace, 30, prosody=enough), trace, 15)) > 0.4
    assert nce(*on_new_words(fitted(trace, 30, prosody=too_little, method="logistic"), trace, 15)) < 0.15


def test_the_network_is_chosen_where_only_it_tells_left_from_right():
    detector = fitted("left", 200)
    assert detector.method == "network"
    assert nce(*on_new_words(detector, "left")) > 0.5 > detector.nce["logistic"]


def test_where_the_posterior_says_all_it_is_kept_and_calibrated():
    detector = fitted("posterior", 150)
    right, scores = on_new_words(detector, "posterior", 300)
    posteriors = np.concatenate([each.passage.posteriors for each in labelled("posterior", 300, seed=1)])
    by_bayes = 1 / (1 + np.exp(-2 * posteriors) * 0.3 / 0.7)
    assert detector.method == "posterior"
    assert np.abs(scores - by_bayes).mean() < 0.03
    assert reliability(right, scores).calibration_error < 0.03


def test_copies_of_a_recording_do_not_vouch_for_each_other():
    copies = labelled("none", 12) * 15
    figures = WordConfidence.fit_passages(copies, WordSettings()).nce
    assert max(figures.values()) < 0.03


@pytest.mark.parametrize("method", ["posterior", "logistic", "network", "crf"])
def test_a_saved_detector_gives_the_same_scores(method, tmp_path):
    detector = fitted("posterior", 40, method=method)
    detector.save(tmp_path)
    right, scores = on_new_words(WordConfidence.load(tmp_path), "posterior")
    assert nce(right, scores) > 0.1
    assert scores.tolist() == on_new_words(detector, "posterior")[1].tolist()
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}


def test_damaged_or_mismatched_files_are_named_at_loading(tmp_path):
    fitted("word", 30).save(tmp_path)
    for path in list(tmp_path.iterdir()):
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2])
        with pytest.raises(SLUError, match="cannot be loaded"):
            WordConfidence.load(tmp_path)
        path.write_bytes(content)
    change_json(tmp_path / "detector.json", governors=True)
    with pytest.raises(SLUError, match="cannot be loaded"):
        WordConfidence.load(tmp_path)


def test_with_no_error_to_learn_from_scores_stay_under_one():
    flawless = [replace(each, right=[True] * 8) for each in labelled("posterior", 5)]
    detector = WordConfidence.fit_passages(flawless, WordSettings())
    assert detector.method == "posterior"
    assert 0.9 < detector.passage_scores(flawless[0].passage).max() < 0.99
    with pytest.raises(SLUError, match=r"needs 20 right and as many wrong.*40 right and 0 wrong"):
        WordConfidence.fit_passages(flawless, WordSettings("network"))


def test_errors_in_one_recording_alone_teach_no_learner():
    rows = [Labelled(each.passage, [n > 4] * 8, max(n - 4, 0)) for n, each in enumerate(labelled("none", 20))]
    assert list(WordConfidence.fit_passages(rows, WordSettings()).nce) == ["posterior"]


def test_words_that_are_not_judged_are_not_learned_as_wrong():
    rows = [replace(each, right=[*each.right[:4], *[None] * 4]) for each in labelled("word")]
    assert nce(*on_new_words(WordConfidence.fit_passages(rows, WordSettings()), "word")) > 0.8


def test_embeddings_carry_a_verdict_over_to_a_word_that_fitting_never_met(tmp_path):
    vectors = [f"{word} 1 0.{n}" for n, word in enumerate([*FRUITS, "guava"])]
    vectors += [f"{word} -1 0.{n}" for n, word in enumerate([*TOOLS, "lathe"])]
    (file := tmp_path / "private" / "kinds.txt").parent.mkdir()
    file.write_text("\n".join(vectors))
    fitted("word", 40, embeddings=[str(file)]).save(tmp_path)
    file.unlink()
    new = replace(labelled("word", 1)[0].passage, words=["guava", "lathe"] * 4)
    assert WordConfidence.load(tmp_path).passage_scores(new).round().tolist() == [1, 0] * 4
    assert "private" not in (tmp_path / "detector.json").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "netwrok"}, "did you mean 'network'"),
        ({"prosody": True}, "unknown prosody"),
        ({"fusion": "pca"}, "needs embeddings"),
        ({"method": "crf", "embeddings": ["cbow"]}, "reads no embeddings"),
        ({"embeddings": "cbow"}, "must be a list"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(SLUError, match=message):
        WordSettings(**settings)
