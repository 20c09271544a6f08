"""The networks, fuzzy ARTMAP and the equal error rate, against scikit-learn and artlib."""

import os
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from avlab.corpus.manifest import load_corpus
from avlab.dsp.trajectories import stretch
from avlab.evaluation.detection import equal_error_rate
from avlab.features.voice import MFCC
from avlab.models.artmap import ARTMAPClassifier
from avlab.models.mlp import MLP
from benchmarks.timing import Row, race

DATA = Path(os.environ.get("AVLAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))


def rows() -> Iterator[Row]:
    random = np.random.default_rng(0)
    speakers, first_half = np.tile(np.arange(10), 10), np.arange(100) < 50
    texts = [0.2 * random.normal(size=(10, 2000))[speakers] + random.normal(size=(100, 2000)) for _ in range(28)]
    yield networks("28 networks, 50 × 2,000 generated inputs", [(text, speakers, first_half) for text in texts], 8)
    yield errors(random.normal(3, 1, 50_000), random.normal(0, 1, 4_950_000))
    if (DATA / "arabic-commands.csv").exists():
        corpus = load_corpus(DATA / "arabic-commands.csv")
        frames = MFCC().fit_transform(corpus)[:, 0]
        labels, trains = corpus["speaker"].factorize()[0], corpus["take"].astype(int).to_numpy() <= 5
        for count, target in ((105, 8), (20, None)):
            vectors = np.array([stretch(clip, count).ravel() for clip in frames])
            words = [(vectors[own], labels[own], trains[own]) for own in corpus.groupby("text").indices.values()]
            yield networks(f"10 networks, 75 × {vectors.shape[1]:,} inputs, Arabic commands", words, target)
        order = random.permutation(len(labels))
        yield from artmap("Arabic commands, 750 + 750 × 380 inputs", vectors[order].astype(float), labels[order])


def networks(work: str, texts: list[tuple[np.ndarray, np.ndarray, np.ndarray]], target: float | None) -> Row:
    """Fit and predict with one network for each (inputs, speakers, training mask)."""
    tasks = [(StandardScaler().fit(X[train]).transform(X).astype(np.float32), y, train) for X, y, train in texts]

    def accuracy(network: MLP | MLPClassifier) -> float:
        hits = [clone(network).fit(X[train], y[train]).predict(X[~train]) == y[~train] for X, y, train in tasks]
        return float(np.concatenate(hits).mean())

    ours = partial(accuracy, MLP(30, random_state=0))
    peer = partial(accuracy, MLPClassifier(30, activation="logistic", solver="lbfgs", max_iter=500, random_state=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        rates = ours(), peer()
        assert rates[0] >= rates[1], rates
        note = "accuracy {:.1%} against {:.1%}".format(*rates)
        return race(work, ours, {"scikit-learn, L-BFGS": peer}, target=target, note=note)


def artmap(work: str, X: np.ndarray, y: np.ndarray) -> Iterator[Row]:
    """Fit the first half of the rows and predict the second, against artlib's default and compiled classes."""
    import artlib
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP as Compiled

    half = len(X) // 2
    scaled = np.clip((X - X[:half].min(axis=0)) / np.ptp(X[:half], axis=0), 0, 1)
    coded = np.hstack([scaled, 1 - scaled])

    def ours() -> np.ndarray:
        return ARTMAPClassifier().fit(X[:half], y[:half]).predict(X[half:])

    def default() -> np.ndarray:
        return artlib.SimpleARTMAP(artlib.FuzzyART(0.0, 0.001, 1.0)).fit(coded[:half], y[:half]).predict(coded[half:])

    def compiled() -> np.ndarray:
        return Compiled(0.0, 0.001, 1.0).fit(coded[:half], y[:half]).predict(coded[half:])

    for name, peer, target in (("artlib", default, 2), ("artlib, C++", compiled, None)):
        agreement = np.mean(ours() == peer())
        assert agreement > 0.99, agreement
        yield race(f"fuzzy ARTMAP, {work}", ours, {name: peer}, target=target, note=f"{agreement:.1%} same answers")


def errors(genuine: np.ndarray, impostor: np.ndarray) -> Row:
    from sklearn.metrics import roc_curve

    def peer() -> float:
        labels = np.repeat([1, 0], [len(genuine), len(impostor)])
        false_accepts, accepts, _ = roc_curve(labels, np.concatenate([genuine, impostor]))
        return float(np.interp(1, false_accepts + accepts, false_accepts))

    ours = partial(equal_error_rate, genuine, impostor)
    assert abs(ours() - peer()) < 1e-9
    return race("equal error rate, 5 million trials", ours, {"scikit-learn, roc_curve": peer}, target=2, repeats=1)
