import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

from avlab.models.mlp import ACTIVATIONS, MLP, MLPRegressor, span, squared_error


def takes(seed, dtype=np.float64):
    """Five noisy takes each of ten speakers, with far more inputs than rows."""
    y = np.arange(50) % 10
    voices = np.random.default_rng(0).normal(size=(10, 400))
    return (voices[y] + np.random.default_rng(seed).normal(size=(50, 400))).astype(dtype), y


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize(("output", "decay"), [("logistic", 0), ("linear", 0.3)])
def test_the_gradient_matches_finite_differences(activation, output, decay):
    random = np.random.default_rng(0)
    objective = squared_error(random.normal(size=(7, 3)), random.random((7, 2)), 4, activation, output, decay)
    weights = random.normal(size=4 * 4 + 5 * 2)
    numerical = approx_fprime(weights, lambda w: objective(w)[0])
    np.testing.assert_allclose(objective(weights)[1], numerical, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_network_trained_in_the_span_reaches_the_goal_on_the_real_inputs(dtype):
    X, y = takes(1, dtype)
    network = MLP(random_state=0).fit(X, y)
    hidden = expit((X - network.centre_) @ network.coefs_[0] + network.intercepts_[0])
    error = ((expit(hidden @ network.coefs_[1] + network.intercepts_[1]) - np.eye(10)[y]) ** 2).sum()
    assert error == pytest.approx(network.loss_curve_[-1], rel=0.01)
    assert network.loss_curve_[-1] <= 1e-4
    assert network.n_iter_ == len(network.loss_curve_) - 1 < 500


def test_the_span_keeps_dot_products_even_of_repeated_rows():
    X = np.tile(takes(1, np.float32)[0], (2, 1))
    np.testing.assert_allclose(span(X) @ span(X).T, X @ X.T, atol=0.2)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_new_takes_are_recognised_without_tied_scores(activation):
    network = MLP(activation=activation, random_state=0).fit(*takes(1))
    assert network.score(*takes(2)) == 1
    assert len(np.unique(network.speaker_scores(takes(2)[0]))) == 500


def test_the_seed_decides_the_network_and_the_unit_does_not():
    X, y = takes(1)
    scores = [MLP(epochs=5, random_state=seed).fit(X, y).speaker_scores(X) for seed in (0, 0, 1)]
    assert (scores[0] == scores[1]).all() and not np.allclose(scores[0], scores[2])
    rescaled = MLP(epochs=5, random_state=0).fit(1000 * X + 5000, y).speaker_scores(1000 * X + 5000)
    np.testing.assert_allclose(rescaled, scores[0], atol=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_learns_what_no_line_can(dtype):
    X = np.random.default_rng(0).uniform(-1, 1, (1200, 2)).astype(dtype)
    product = X[:, 0] * X[:, 1]
    assert MLP(10, epochs=200, random_state=0).fit(X[:600], product[:600] > 0).score(X[600:], product[600:] > 0) > 0.95
    assert MLPRegressor(10, random_state=0).fit(X[:600], product[:600]).score(X[600:], product[600:]) > 0.95
