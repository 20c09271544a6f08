import numpy as np
from scipy.optimize import rosen, rosen_der

from avlab.models.scg import minimise


def test_a_quadratic_takes_one_step_for_each_dimension():
    curvature = np.arange(1.0, 7.0)
    weights, _ = minimise(lambda w: (w @ (curvature * w), 2 * curvature * w), np.ones(6), epochs=6)
    assert np.abs(weights).max() < 1e-4


def test_it_follows_a_curved_valley_and_the_error_never_rises():
    weights, errors = minimise(lambda w: (rosen(w), rosen_der(w)), np.array([-1.2, 1.0]), goal=1e-10)
    np.testing.assert_allclose(weights, 1, atol=1e-3)
    assert (np.diff(errors) <= 0).all()
    assert errors[-1] <= 1e-10 < errors[-2]


def test_it_leaves_a_hilltop_and_stays_at_a_minimum():
    def wave(w):
        return np.cos(w).sum(), -np.sin(w)

    assert minimise(wave, np.array([0.01]), goal=-2)[1][-1] < -0.999
    assert minimise(wave, np.array([np.pi]), goal=-2)[1] == [-1]
