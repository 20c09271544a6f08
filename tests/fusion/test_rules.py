import numpy as np
import pytest
from sklearn.base import clone

from avlab.errors import AvlabError
from avlab.evaluation.detection import equal_error_rate
from avlab.fusion.rules import RULES, LinearRule, bayes, dempster_shafer, linear, possibility

pytestmark = pytest.mark.filterwarnings("error")


def streams(seed, gaps=(2, 2, 2), rows=400):
    """Independent streams on very different scales, where the true speaker leads by ``gaps`` deviations."""
    truth = np.arange(rows) % 5
    scores = np.random.default_rng(seed).normal(size=(rows, len(gaps), 5))
    scores[np.arange(rows), :, truth] += gaps
    return (scores + 10) * 100.0 ** np.arange(len(gaps))[:, None], truth


def accuracy(scores, truth):
    return np.mean(scores.argmax(axis=1) == truth)


@pytest.fixture(params=RULES)
def rule(request):
    return clone(RULES[request.param](**{"random_state": 0} if request.param == "neural" else {}))


def test_linear_by_hand():
    fused = linear([[[2, 6, np.nan], [10, np.nan, np.nan]]], [0.75, 0.25])
    np.testing.assert_allclose(fused, [[1.5 + 2.5, 6, np.nan]])


def test_bayes_by_hand():
    # The products are 6, 2 and 1, and the stranger's is 1: posteriors of 6, 2 and 1 tenths.
    odds = np.exp(bayes(np.log([[[3, 4, 1], [2, 0.5, np.nan]]])))
    np.testing.assert_allclose(odds / (1 + odds), [[0.6, 0.2, 0.1]])
    np.testing.assert_allclose(bayes([[[2000, 1000]]]), [[1000, -1000]])


def test_dempster_shafer_by_hand():
    # A: .6 × .2 + .6 × .3 + .3 × .2; B: .1 × .5 + .1 × .3 + .3 × .5; ignorance: .3 × .3; conflict: .32.
    two = [[0.6, 0.1, 0.3], [0.2, 0.5, 0.3]]
    np.testing.assert_allclose(dempster_shafer([two]), np.array([[0.36, 0.23, 0.09]]) / 0.68)
    np.testing.assert_allclose(dempster_shafer([[*two, [0, 0, 1]]]), dempster_shafer([two[::-1]]))


def test_zadehs_paradox_and_total_conflict():
    assert dempster_shafer([[[0.99, 0.01, 0, 0], [0, 0.01, 0.99, 0]]]).tolist() == [[0, 1, 0, 0]]
    assert dempster_shafer([[[1, 0, 0], [0, 1, 0], [0.5, 0, 0.5]]]).tolist() == [[0, 0, 1]]


def test_possibility_by_hand():
    # The minima are .8, .4 and 0, so the agreement is .8; the third keeps min(.3, 1 - .8).
    np.testing.assert_allclose(possibility([[[1, 0.4, 0.3], [0.8, 1, 0]]]), [[1, 0.5, 0.2]])
    assert possibility([[[1, 0, 0], [0, 1, 0]]]).tolist() == [[1, 1, 0]]


def test_fusion_beats_each_stream(rule):
    scores, truth = streams(1)
    single = max(accuracy(stream, truth) for stream in scores.swapaxes(0, 1))
    assert accuracy(rule.fit(*streams(0)).combine(scores), truth) > single + 0.05


def test_a_useless_stream_does_little_harm(rule):
    scores, truth = streams(1, (3, 0))
    assert accuracy(rule.fit(*streams(0, (3, 0))).combine(scores), truth) > accuracy(scores[:, 0], truth) - 0.02


def test_strangers_score_below_enrolled_speakers(rule):
    rule.fit(*streams(0, (3, 3)))
    enrolled, strangers = (rule.combine(streams(1, gaps)[0]).max(axis=1) for gaps in ((3, 3), (0, 0)))
    assert equal_error_rate(enrolled, strangers) < 0.12


def test_missing_evidence(rule):
    training, truth = streams(0, (9, 9))
    training[:50, 0], training[50:99, :, 2], training[99] = np.nan, np.nan, np.nan
    scores, answers = streams(1, (9, 9), rows=5)
    scores[0, 0], scores[1, 1], scores[2, :, 0], scores[3, 0, 0], scores[4] = np.nan, np.nan, np.nan, -np.inf, np.nan
    fused = rule.fit(training, truth, quality=np.ones((400, 2, 1))).combine(scores)
    assert np.argwhere(np.isnan(fused[:4])).tolist() == [[2, 0]] and np.isnan(fused[4]).all()
    assert np.nanargmax(fused[:4], axis=1).tolist() == answers[:4].tolist()


@pytest.mark.parametrize("rows", [0, 1, 10, 400])
def test_few_or_perfectly_separated_training_rows_stay_sane(rule, rows):
    scores, truth = streams(1, (6, 6))
    fused = rule.fit(*streams(0, (12, 12), rows)).combine(scores)
    assert np.isfinite(fused).all() and accuracy(fused, truth) > 0.97
    assert len(np.unique(fused.max(axis=1))) == len(fused)


def test_rows_are_fused_independently(rule):
    scores = streams(1)[0]
    np.testing.assert_allclose(rule.fit(*streams(0)).combine(scores[:1]), rule.combine(scores)[:1], atol=1e-6)


def test_linear_weights():
    assert LinearRule().fit(*streams(0, rows=0)).weights_ == pytest.approx([1 / 3] * 3)
    assert LinearRule([3, 1, 0]).fit(*streams(0)).weights_.tolist() == [0.75, 0.25, 0]
    scores, truth = streams(0, (2, 2))
    assert LinearRule().fit(scores[:, [0, 0, 1]], truth).weights_ == pytest.approx([0.25, 0.25, 0.5], abs=0.05)


@pytest.mark.parametrize("weights", [[1, 1], [1, -1, 1], [0, 0, 0], [1, np.nan, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(AvlabError, match="3 numbers"):
        LinearRule(weights).fit(*streams(0))
