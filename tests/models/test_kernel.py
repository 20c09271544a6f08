import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.kernel_ridge import KernelRidge
from sklearn.preprocessing import normalize
from sklearn.utils.estimator_checks import parametrize_with_checks

from avlab.errors import AvlabError
from avlab.models.kernel import CosineRidge

X, y = make_blobs(600, 30, centers=5, cluster_std=6, random_state=0)


@parametrize_with_checks([CosineRidge()])
def test_conforms(estimator, check):
    check(estimator)


def test_equals_scikit_learn_on_the_same_kernel():
    unit = normalize((X - X[:400].mean(axis=0)) / X[:400].std(axis=0))
    cosines = unit @ unit[:400].T
    kernel = 0.1 * cosines + 0.9 * cosines**2
    reference = KernelRidge(0.03, kernel="precomputed").fit(kernel[:400], np.eye(5)[y[:400]] - 0.2)
    scores = CosineRidge().fit(X[:400], y[:400]).speaker_scores(X[400:])
    np.testing.assert_allclose(scores, reference.predict(kernel[400:]), atol=1e-8)


def test_many_rows_keep_few_centres_and_their_accuracy(monkeypatch):
    monkeypatch.setattr("avlab.models.kernel.BLOCK", 64)
    twice = np.repeat(X[:400], 2, axis=0).astype(np.float32)  # copies make the centres' kernel singular
    model = CosineRidge(max_samples=300).fit(twice, np.repeat(y[:400], 2))
    assert len(model.centres_) == 151
    assert model.score(X[400:], y[400:]) > 0.97


@pytest.mark.parametrize("settings", [{"ridge": 0}, {"square": 2}, {"max_samples": 0}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(AvlabError, match=next(iter(settings))):
        CosineRidge(**settings).fit(X, y)


def test_a_value_that_hardly_varied_in_training_does_not_take_over():
    extra = np.r_[1e-17 * X[:400, 0], np.full(200, 0.1)]
    rows = np.column_stack([X, extra]).astype(np.float32)
    assert CosineRidge().fit(rows[:400], y[:400]).score(rows[400:], y[400:]) > 0.97
