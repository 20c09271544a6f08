import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles

from avlab.models import rbf
from avlab.models.rbf import PLACEMENTS, RBF


def test_it_is_equations_18_and_19_in_any_block_size(monkeypatch):
    monkeypatch.setattr(rbf, "BLOCK", 5)
    X, new = 1e6 + np.random.default_rng(0).normal(size=(2, 12, 20))
    y = np.arange(12) % 3
    sigma2 = cdist(X, X, "sqeuclidean").mean()
    weights = np.linalg.solve(np.exp(-cdist(X, X, "sqeuclidean") / sigma2), np.eye(3)[y])
    expected = np.exp(-cdist(new, X, "sqeuclidean") / sigma2) @ weights
    np.testing.assert_allclose(RBF(ridge=1e-12).fit(X, y).speaker_scores(new), expected, atol=1e-6)


@pytest.mark.parametrize("centres", PLACEMENTS)
def test_a_few_centres_separate_rings(centres):
    X, y = make_circles(400, noise=0.05, factor=0.5, random_state=0)
    network = RBF(20, centres=centres, random_state=0).fit(X[:200], y[:200])
    assert len(network.centres_) == 20
    assert network.score(X[200:], y[200:]) > 0.98


@pytest.mark.parametrize("centres", ["points", "class-kmeans"])
def test_a_rare_speaker_gets_a_centre(centres):
    X = np.append(np.linspace(0, 1, 99), 10)[:, None]
    network = RBF(4, centres=centres, random_state=0).fit(X, [0] * 99 + [1])
    assert (network.centres_ + network.mean_).max() == pytest.approx(10)
