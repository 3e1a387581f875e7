import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from hf_slu.scoring.reliability import reliability


def test_bins_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    confidences = np.append(rng.beta(4, 1, 500), [0, 0.5, 1])
    correct = rng.random(len(confidences)) < confidences**2
    accuracy, confidence = calibration_curve(correct, confidences, n_bins=10)
    bins = reliability(correct, confidences).bins
    assert [each.accuracy for each in bins] == pytest.approx(accuracy)
    assert [each.confidence for each in bins] == pytest.approx(confidence)


def test_the_calibration_error_weighs_each_bin_by_its_size():
    found = reliability([True, True, True, False, True], [0.95] * 4 + [0.25])
    assert found.calibration_error == pytest.approx((4 * 0.2 + 0.75) / 5)


def test_nothing_has_no_calibration_error():
    assert reliability([], []).calibration_error is None
