import artlib
import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.models.artmap import ARTMAPClassifier, FuzzyARTMAP


def square(count, seed=0):
    """Points that span the unit square, and whether each is in the circle of half its area."""
    points = np.vstack([[[0, 0], [1, 1]], np.random.default_rng(seed).random((count - 2, 2))])
    return points, (((points - 0.5) ** 2).sum(axis=1) < 0.5 / np.pi).astype(int)


def coded(values):
    return np.hstack([values, 1 - values])


@pytest.mark.parametrize("vigilance", [0.0, 0.8])
def test_the_classifier_equals_artlib(vigilance):
    (X, y), new = square(400), square(200, seed=1)[0]
    ours = ARTMAPClassifier(vigilance).fit(X, y)
    theirs = artlib.SimpleARTMAP(artlib.FuzzyART(vigilance, 0.001, 1.0)).fit(coded(X), y)
    np.testing.assert_allclose(ours.art_a_.weights, theirs.module_a.W)
    np.testing.assert_array_equal(ours.predict(new), theirs.predict(coded(new)))


def test_the_regressor_equals_artlib():
    X, new = square(200)[0], square(50, seed=1)[0]
    Y = np.column_stack([X[:, 0] * X[:, 1], X[:, 0] ** 2])
    ours = FuzzyARTMAP().fit(X, Y)
    theirs = artlib.ARTMAP(artlib.FuzzyART(0.0, 0.001, 1.0), artlib.FuzzyART(0.9, 0.001, 1.0)).fit(coded(X), coded(Y))
    np.testing.assert_allclose(ours.art_a_.weights, theirs.module_a.W)
    boxes = np.array(theirs.module_b.W)[theirs.predict(coded(new))]
    np.testing.assert_allclose(ours.predict(new), (boxes[:, :2] + 1 - boxes[:, 2:]) / 2)


def test_circle_in_the_square_improves_with_examples():
    few, many = (ARTMAPClassifier().fit(*square(count)).score(*square(2000, seed=1)) for count in (100, 10_000))
    assert 0.8 < few < 0.95 < many


def test_two_batches_equal_one():
    X, y = square(300)
    for learner in (ARTMAPClassifier, FuzzyARTMAP):
        parts = learner().partial_fit(X[:100], y[:100]).partial_fit(X[100:], y[100:])
        np.testing.assert_allclose(parts.predict(X), learner().fit(X, y).predict(X))


def test_a_newcomer_outside_the_known_range_moves_nobody():
    model = ARTMAPClassifier().fit([[0, 5], [1, 6], [3, 5], [4, 7]], ["m", "m", "z", "z"])
    before = np.array(model.art_a_.boxes())
    model.partial_fit([[-20, 30], [-21, 31]], ["anna", "anna"])
    np.testing.assert_allclose(np.array(model.art_a_.boxes())[:, :2], before, atol=1e-12)
    assert model.predict([[0.5, 5.5], [3.5, 6], [-19, 29]]).tolist() == ["m", "z", "anna"]


def test_one_input_with_two_labels_ends_the_search():
    assert ARTMAPClassifier().fit([[0], [0], [1]], [0, 1, 1]).art_a_.links.tolist() == [0, 1, 1]


def test_several_winners_are_averaged():
    assert FuzzyARTMAP(winners=2).fit([[0], [1], [9]], [0, 10, 50]).predict([[0.4]]) == pytest.approx(5)


@given(st.integers(0, 999), st.integers(1, 40), st.integers(1, 12), st.sampled_from([np.float32, np.float64]))
def test_a_prediction_is_the_mean_of_the_best_categories_and_the_oldest_wins_a_tie(seed, rows, winners, dtype):
    random = np.random.default_rng(seed)
    X, new = (random.integers(0, 5, (count, 2)).astype(dtype) for count in (rows, 30))  # a coarse grid makes ties
    model = FuzzyARTMAP(winners=winners).fit(X, random.random((rows, 3)))
    art = model.art_a_
    choices = np.vstack(list(art.choices(new)))
    overlaps = np.minimum(art.code(new)[:, None], art.weights).sum(axis=2)
    assert choices == pytest.approx(overlaps / (art.choice + art.weights.sum(axis=1)), abs=1e-6)
    centres = np.mean(model.art_b_.boxes(), axis=0)[art.links]
    assert model.predict(new) == pytest.approx(centres[np.argsort(-choices, kind="stable")[:, :winners]].mean(axis=1))
