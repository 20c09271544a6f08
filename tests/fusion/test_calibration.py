import numpy as np
import pytest

from avlab.errors import NotTestable
from avlab.fusion.calibration import Calibration


def test_it_finds_the_true_ratio_of_two_gaussians_whatever_their_counts():
    random = np.random.default_rng(0)
    line = Calibration().fit(random.normal(120, 10, 5000), random.normal(100, 10, 100_000))
    np.testing.assert_allclose(line.transform([100, 110, 120]), [-2, 0, 2], atol=0.1)


def test_separated_scores_claim_no_more_than_their_number_allows():
    line = Calibration().fit([1e6] * 9, [-1e6] * 90)
    assert line.transform(1e6) == pytest.approx(np.log(10), abs=0.01)


def test_useless_scores_keep_their_order_and_say_nothing():
    ratios = Calibration().fit([0, 1, np.nan], [2, 3, -np.inf]).transform([0, 3, np.nan, -np.inf])
    assert -0.01 < ratios[0] < ratios[1] < 0.01
    assert np.isnan(ratios[2]) and ratios[3] == -np.inf


def test_both_kinds_of_trial_are_needed():
    with pytest.raises(NotTestable):
        Calibration().fit([np.nan], [1, 2])
