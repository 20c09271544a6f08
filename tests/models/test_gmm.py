import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from avlab.errors import AvlabError
from avlab.frames import column
from avlab.models.gmm import GMMUBM, Supervector

SOUNDS = np.array([[0, 0], [9, 0], [0, 9]])
ACCENTS = np.array([[0.6, 0], [-0.6, 0], [0, 0.6]])


def speech(seed):
    random, y = np.random.default_rng(seed), np.arange(18) % 3
    return column(SOUNDS[random.integers(3, size=80)] + ACCENTS[who] + random.normal(size=(80, 2)) for who in y), y


def densities(model, frames, means):
    standard = (frames - model.centre_) / model.scale_
    return np.log(model.weights_) + norm.logpdf(standard[:, None], means, np.sqrt(model.variances_)).sum(axis=2)


def test_the_background_fits_as_well_as_scikit_learn():
    X = speech(0)[0]
    frames, model = np.concatenate(X[:, 0]), Supervector(8, random_state=0).fit(X)
    ours = logsumexp(densities(model, frames, model.means_), axis=1).mean() - np.log(model.scale_).sum()
    theirs = GaussianMixture(8, covariance_type="diag", random_state=0).fit(frames).score(frames)
    assert ours == pytest.approx(theirs, abs=0.03)


def test_a_supervector_is_the_scaled_map_shift():
    X = speech(0)[0]
    model = Supervector(4, relevance=5, random_state=0).fit(X)
    posteriors = softmax(densities(model, X[0, 0], model.means_), axis=1)
    sums = posteriors.T @ ((X[0, 0] - model.centre_) / model.scale_)
    adapted = (sums + 5 * model.means_) / (posteriors.sum(axis=0)[:, None] + 5)
    expected = (adapted - model.means_) * np.sqrt(model.weights_[:, None] / model.variances_)
    np.testing.assert_allclose(model.transform(X)[0], expected.ravel(), atol=1e-4)


def test_scores_are_a_close_lower_bound_of_the_likelihood_ratio():
    model, (X, y) = GMMUBM(4, random_state=0).fit(*speech(0)), speech(1)
    means = model.means_ + model.shifts_ * np.sqrt(model.variances_)
    totals = [logsumexp(densities(model, X[0, 0], each), axis=1).mean() for each in (model.means_, *means)]
    gaps = np.array(totals[1:]) - totals[0] - model.speaker_scores(X)[0]
    assert gaps.min() > -1e-4 and gaps.max() < 0.05
    assert model.score(X, y) == 1


def test_single_frames_and_constant_coefficients_are_safe():
    X = column([np.array([[0.0, 0.1]]), np.array([[5.0, 0.1]])])
    model = GMMUBM().fit(X, ["a", "b"])
    assert model.predict(X).tolist() == ["a", "b"]
    with pytest.raises(AvlabError, match="coefficients"):
        model.predict(column([np.ones((4, 3))]))
