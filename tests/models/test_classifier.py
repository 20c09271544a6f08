import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from avlab.corpus.manifest import load_corpus
from avlab.errors import AvlabError
from avlab.features.sequence import Stretch
from avlab.features.voice import MFCC
from avlab.frames import column
from avlab.models.artmap import ARTMAPClassifier, FuzzyARTMAP
from avlab.models.classifier import utterances
from avlab.models.mlp import MLP, MLPRegressor
from avlab.models.rbf import RBF


@parametrize_with_checks([MLP(), MLPRegressor(), RBF(), ARTMAPClassifier(), FuzzyARTMAP()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classifier", [MLP(random_state=0), RBF(), ARTMAPClassifier()])
@pytest.mark.parametrize("names", [["a"] * 4, ["007", "007", "NA", "NA"], ["a", "b", "c", "d"]])
def test_there_is_a_score_for_every_speaker(classifier, names):
    X = np.eye(4, 9)
    assert classifier.fit(X, np.array(names, dtype=object)).predict(X).tolist() == names
    assert classifier.speaker_scores(X).shape == (4, len(set(names)))


@pytest.mark.parametrize("classifier", [MLP(random_state=0), RBF(), ARTMAPClassifier()])
def test_identical_rows_give_finite_scores(classifier):
    X = np.ones((4, 9), np.float32)
    assert np.isfinite(classifier.fit(X, [0, 0, 1, 1]).speaker_scores(X)).all()


@pytest.mark.parametrize(
    ("estimator", "setting"),
    [
        (MLP(0), "hidden"),
        (MLP(2.5), "hidden"),
        (MLP(activation="sine"), "activation"),
        (MLP(decay=-1), "decay"),
        (RBF(centres="grid"), "centres"),
        (RBF(width=0), "width"),
        (ARTMAPClassifier(1.5), "Vigilance"),
        (FuzzyARTMAP(winners=0), "winners"),
    ],
)
def test_a_bad_setting_is_named(estimator, setting):
    with pytest.raises(AvlabError, match=setting):
        estimator.fit(np.eye(2), [0, 1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones((3, 2)), "frame features"),
        (column([np.ones((0, 2))]), "at least one frame"),
        (column([np.full((3, 2), np.nan)]), "NaN"),
        (column([np.ones((3, 2)), np.ones((3, 4))]), "coefficients"),
        (np.hstack([column([np.ones((3, 2))]), column([np.ones((4, 2))])]), "Align"),
    ],
)
def test_bad_frames_are_refused(X, message):
    with pytest.raises(AvlabError, match=message):
        utterances(X)


@pytest.mark.parametrize("network", [MLP(random_state=0), RBF()])
def test_the_networks_know_real_voices_from_five_takes_of_a_word(network, data):
    corpus = load_corpus(data / "arabic-commands.csv")
    X, y = Stretch(20).transform(MFCC().fit_transform(corpus)), corpus["speaker"].to_numpy()
    early, rates = corpus["take"].astype(int).to_numpy() <= 5, []
    for rows in corpus.groupby("text").indices.values():
        train, test = rows[early[rows]], rows[~early[rows]]
        rates.append(make_pipeline(StandardScaler(), network).fit(X[train], y[train]).score(X[test], y[test]))
    assert np.mean(rates) > 0.92
