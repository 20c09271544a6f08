import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import norm
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import log_loss, roc_curve

from avlab.errors import NotTestable
from avlab.evaluation import detection as v

tied = st.lists(st.integers(-4, 4), min_size=1, max_size=30)


@given(tied, tied)
def test_measures_agree_with_scikit_learn_on_tied_scores(genuine, impostor):
    scores, counts = genuine + impostor, np.array([len(genuine), len(impostor)])
    labels, weights = np.repeat([1, 0], counts), np.repeat(1 / counts, counts)
    false, true, _ = roc_curve(labels, scores)
    assert v.equal_error_rate(genuine, impostor) == pytest.approx(np.interp(1, false + true, false))
    assert v.minimum_detection_cost(genuine, impostor) == pytest.approx((1 - true + 99 * false).min())
    posteriors = IsotonicRegression().fit_transform(scores, labels, sample_weight=weights)
    bits = log_loss(labels, posteriors, sample_weight=weights) / np.log(2)
    assert v.minimum_cllr(genuine, impostor) == pytest.approx(bits, abs=1e-9)
    assert bits <= v.cllr(genuine, impostor) + 1e-9


@given(tied, tied, st.floats(0, 1))
def test_a_threshold_is_the_most_lenient_that_keeps_its_promise(genuine, impostor, rate):
    false_accepts, false_rejects = v.error_rates(genuine, impostor, v.threshold_at(genuine, impostor, rate))
    others = [v.error_rates(genuine, impostor, threshold) for threshold in range(-4, 6)]
    assert false_accepts <= rate
    assert false_rejects == min(rejects for accepts, rejects in others if accepts <= rate)


def test_gaussian_scores_give_the_textbook_rate():
    genuine, impostor = np.random.default_rng(0).normal([[2], [0]], size=(2, 50_000))
    assert v.equal_error_rate(genuine, impostor) == pytest.approx(norm.cdf(-1), abs=0.003)
    assert v.threshold_at(genuine, impostor) == pytest.approx(1, abs=0.02)


def test_cllr_by_hand():
    assert v.cllr([np.log(3)], [np.log(1 / 7)]) == pytest.approx((np.log2(4 / 3) + np.log2(8 / 7)) / 2)


@pytest.mark.parametrize("unscored", [-np.inf, np.nan])
def test_an_unscored_trial_is_always_rejected(unscored):
    genuine, impostor = [unscored, 5, 6, 7], [unscored, 0]
    assert v.error_rates(genuine, impostor, -np.inf) == (0.5, 0.25)
    assert v.equal_error_rate(genuine, impostor) == 0.25
    assert v.threshold_at(genuine, impostor) in (0, 2.5)
    assert v.minimum_cllr(genuine, impostor) == pytest.approx((1 / 4 + 1 / 2) / 2)
    assert v.equal_error_rate([unscored], [unscored]) == v.cllr([unscored], [unscored]) == 1


def test_both_kinds_of_trial_are_needed():
    with pytest.raises(NotTestable):
        v.equal_error_rate([1], [])


def test_normalisation_removes_the_bias_of_speakers_and_of_rows():
    scores, cohort = np.random.default_rng(0).normal(size=(2, 20, 4))
    truth, bias = np.arange(20) % 4, np.arange(1, 5)
    np.testing.assert_allclose(
        v.z_norm(bias * scores + bias, bias * cohort + bias, truth), v.z_norm(scores, cohort, truth)
    )
    np.testing.assert_allclose(v.t_norm(scores * (truth[:, None] + 1) + truth[:, None]), v.t_norm(scores))
    z, t = cohort[truth != 0, 0], scores[0, 1:]
    expected = ((scores[0, 0] - z.mean()) / z.std() + (scores[0, 0] - t.mean()) / t.std()) / 2
    assert v.s_norm(scores, cohort, truth)[0, 0] == pytest.approx(expected)


def test_normalisation_copes_with_gaps_and_ties():
    normalised = v.t_norm([[8, 1, 3, np.nan], [-np.inf] * 4, [2, 2, 2, 2], [1, 0, 0, 0]])
    assert normalised[0, 0] == 6 and normalised[0, 3] == normalised[1].max() == -np.inf
    assert (normalised[2] == 0).all() and np.isfinite(normalised[3]).all()
    assert np.isfinite(v.z_norm([[1, 2]], [[9, np.nan], [1, 9], [3, 9]], [0, 1, 1])).all()
