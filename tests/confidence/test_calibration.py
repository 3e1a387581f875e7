import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

import hf_slu
from hf_slu.confidence.calibration import Calibrator
from hf_slu.confidence.cross_fitting import choose, out_of_fold
from hf_slu.confidence.forced import IMPOSSIBLE, log_likelihood
from hf_slu.confidence.judging import judge
from hf_slu.text.tagged import TaggedText


def test_a_bent_score_is_mapped_back_to_the_true_probability():
    rng = np.random.default_rng(0)
    odds = rng.normal(1, 2, 20_000)
    score = np.where(odds > 0, odds / 3, odds) + 5
    calibrator = Calibrator.fit(score, rng.random(len(odds)) < expit(odds))
    assert np.abs(calibrator(score) - expit(odds)).mean() < 0.01


@settings(max_examples=60)
@given(st.lists(st.tuples(st.floats(-50, 50), st.booleans()), max_size=80))
def test_any_calibrator_rises_and_never_reaches_certainty(items):
    probabilities = Calibrator.fit([s for s, _ in items], [r for _, r in items])(np.linspace(-60, 60, 50))
    assert (np.diff(probabilities) >= -1e-12).all()
    assert probabilities.round(4).min() > 0 and probabilities.round(4).max() < 1


def test_a_few_results_with_no_error_do_not_warrant_certainty():
    assert Calibrator.fit(np.arange(18), [True] * 18)([17]) == pytest.approx(19 / 20, abs=0.01)


def test_no_item_is_scored_by_a_model_that_saw_a_copy_of_its_recording():
    groups = np.random.default_rng(0).integers(23, size=200)
    leaks = out_of_fold(groups, lambda seen, held_out: 1 + np.isin(groups[held_out], groups[seen]))
    assert (leaks == 1).all()


def test_a_dearer_candidate_wins_only_if_it_is_clearly_better():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, 3000)
    right, groups = rng.random(3000) < expit(odds), np.arange(3000)
    nearly, poor = odds + rng.normal(0, 0.05, 3000), odds + rng.normal(0, 3, 3000)
    assert choose({"cheap": nearly, "dear": odds}, right, groups).name == "cheap"
    assert choose({"cheap": poor, "dear": odds}, right, groups).name == "dear"


@settings(max_examples=40)
@given(st.lists(st.integers(1, 3), max_size=6), st.integers(1, 12))
def test_the_likelihood_of_symbols_is_that_of_the_ctc_loss(symbols, frames):
    scores = torch.randn(frames, 4, generator=torch.Generator().manual_seed(frames)).log_softmax(1)
    targets = torch.tensor(symbols, dtype=torch.long)
    loss = torch.nn.functional.ctc_loss(scores, targets, [frames], [len(symbols)], reduction="sum")
    expected = max(-loss.item(), IMPOSSIBLE)
    assert log_likelihood(scores.numpy(), targets.numpy(), 0) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("hypothesis", "values", "concepts", "is_same"),
    [
        ("<size> big </size> <drink> tea </drink>", ["L", "tea"], [True, True], True),
        ("<size> large </size> <drink> tea </drink>", ["S", "tea"], [False, True], False),
        ("<drink> large </drink> <drink> tea </drink>", ["L", "tea"], [False, True], False),
        ("large <drink> tea </drink>", ["tea"], [True], False),
    ],
)
def test_a_concept_is_right_exactly_when_score_finds_it_so(hypothesis, values, concepts, is_same):
    reference = "<size> large </size> <drink> tea </drink>"
    verdicts = judge(TaggedText.parse(reference, ["L"]), TaggedText.parse(hypothesis, values))
    assert (verdicts.concepts, verdicts.same_concepts) == (concepts, is_same)
    scored = hf_slu.score(
        [{"text": reference, "concepts": [{"value": "L"}, {}]}],
        [{"text": hypothesis, "concepts": [{"value": value} for value in values]}],
    )
    assert (scored["cver"] == 0) == is_same


@pytest.mark.parametrize(("value", "is_right"), [("6 pm", True), ("6 am", False)])
def test_a_time_is_judged_by_its_value_however_the_network_spells_it(value, is_right):
    heard = TaggedText.parse("at <time> six p m </time>", [value])
    verdicts = judge(TaggedText.parse("at <time> six pm </time>"), heard, "en")
    assert (verdicts.concepts, verdicts.same_concepts) == ([is_right], is_right)
