from itertools import permutations

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.detection import equal_error_rate
from avlab.frames import column
from avlab.models.artmap import FuzzyARTMAP
from avlab.models.mlp import MLPRegressor
from avlab.models.predictive import Predictive, Synchrony, explained, motion


def talk(seed, speakers=("b", "c", "a")):
    """Everybody sounds alike, but each maps sound to lips in their own way."""
    y = np.repeat(speakers, 5)
    sounds = np.random.default_rng(seed).normal(size=(len(y), 20, 3))
    mouths = [np.random.default_rng(ord(name)).normal(size=(3, 6)) for name in y]
    return np.hstack([column(sounds), column(sounds @ mouths)]), y


def test_caution_is_in_deviations_over_all_frame_orders():
    predicted, lips = np.random.default_rng(0).normal(size=(2, 5, 3))
    lips = motion(lips)
    shares = [explained(predicted[list(order)], lips) for order in permutations(range(5))]
    assert shares[0] == pytest.approx(1 - np.mean((predicted - predicted.mean(axis=0) - lips) ** 2))
    assert explained(predicted, lips, 2) == pytest.approx(shares[0] - 2 * np.std(shares))


@pytest.mark.parametrize("regressor", [MLPRegressor(random_state=0), FuzzyARTMAP()])
def test_enrolling_a_speaker_changes_nobody_else(regressor):
    model, (X, y) = Predictive(regressor).fit(*talk(0, ["b", "c"])), talk(1)
    before, first = model.speaker_scores(X), model.regressors_["b"]
    model.partial_fit(*talk(2, ["a"]))
    np.testing.assert_array_equal(model.speaker_scores(X)[:, 1:], before)
    assert model.regressors_["b"] is first
    assert model.score(X, y) == 1


def test_only_an_incremental_regressor_learns_more_of_a_known_speaker():
    model = Predictive(FuzzyARTMAP()).fit(*talk(0))
    categories = len(model.regressors_["a"].art_a_.weights)
    assert len(model.partial_fit(*talk(1, ["a"])).regressors_["a"].art_a_.weights) > categories
    with pytest.raises(AvlabError, match="already enrolled"):
        Predictive(Ridge()).fit(*talk(0)).partial_fit(*talk(1, ["a"]))


def test_lighting_and_channel_are_ignored():
    model, X = Predictive(Ridge(), context=1).fit(*talk(0)), talk(1)[0]
    changed = np.hstack([column(X[:, 0] + 7), column(3 * X[:, 1] + 50)])
    np.testing.assert_allclose(model.speaker_scores(changed), model.speaker_scores(X), atol=1e-4)


def test_a_still_is_no_evidence():
    X, y = talk(0)
    X[:5, 1] = column([np.full((20, 6), 0.1)] * 5)[:, 0]
    scores = Predictive(Ridge()).fit(X, y).speaker_scores(X)
    assert np.isnan(scores[:5]).all() and np.isnan(scores[:, 1]).all() and np.isfinite(scores[5:, ::2]).all()
    assert (Synchrony().score_samples(X)[:5] == -np.inf).all()
    with pytest.raises(NotTestable, match="video"):
        Predictive(Ridge()).fit(X[:5], y[:5])


def test_synchrony_works_unfitted_and_better_when_fitted():
    true = talk(1, ["a"] * 6)[0]
    dubbed = np.column_stack([np.roll(true[:, 0], 1), true[:, 1]])
    for scorer in (Synchrony(), Synchrony().fit(talk(0, ["a"])[0])):
        genuine, forged = scorer.score_samples(true), scorer.score_samples(dubbed)
        assert equal_error_rate(genuine, forged) < 0.1
    assert genuine.min() > forged.max() + 0.2


@pytest.mark.parametrize("caution", [0, 1])
def test_clips_scored_together_get_their_own_shares(caution):
    predicted, lips = np.random.default_rng(0).normal(size=(2, 20, 3))
    alone = [explained(predicted[a:b], lips[a:b], caution) for a, b in ((0, 3), (3, 12), (12, 20))]
    assert explained(predicted, lips, caution, [0, 3, 12]) == pytest.approx(alone)
