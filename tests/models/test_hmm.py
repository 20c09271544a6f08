from itertools import product

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from avlab.frames import column
from avlab.models.hmm import HMM, forward_backward, log_likelihoods


def glides(seed):
    """Two speakers make the same sounds in opposite orders, which only a model of time can tell apart."""
    random, y = np.random.default_rng(seed), np.arange(12) % 2
    paths = [np.linspace(-3, 3, random.integers(20, 40))[:: 1 - 2 * who, None] for who in y]
    return column(path + 0.2 * random.normal(size=(len(path), 2)) for path in paths), y


def test_the_order_of_sounds_tells_speakers_apart():
    assert HMM(4).fit(*glides(0)).score(*glides(1)) == 1


def test_both_passes_equal_a_sum_over_every_path():
    (model, _), clips = HMM(3).fit(*glides(0)).models_, [clip[::8] for clip in glides(1)[0][:3, 0]]
    densities = [norm.logpdf(clip[:, None], model.means, model.variances**0.5).sum(axis=2) for clip in clips]
    totals, posteriors, counts = [], [], []
    for own in densities:
        paths = np.array(list(product(range(3), repeat=len(own))))
        logs = own[range(len(own)), paths].sum(axis=1) + np.log(model.moves[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
        weights, visits = softmax(logs), np.eye(3)[paths]
        totals.append(logsumexp(logs) - np.log(3))
        posteriors.append(np.einsum("p,pts->ts", weights, visits))
        counts.append(np.einsum("p,pti,ptj->ij", weights, visits[:, :-1], visits[:, 1:]))
    found = forward_backward(np.vstack(densities), np.array([model.moves] * 3), np.array(list(map(len, clips))))
    np.testing.assert_allclose(log_likelihoods([model], clips)[:, 0], totals)
    np.testing.assert_allclose(found[0], np.vstack(posteriors), atol=1e-9)
    np.testing.assert_allclose(found[1], counts, atol=1e-9)
    assert np.isfinite(log_likelihoods([model], [np.array([[500.0, -500.0]] * 2)])).all()


def test_clips_shorter_than_the_chain_are_safe():
    X = column([np.array([[0.0, 1.0]]), np.array([[5.0, 1.0], [6.0, 1.0]])])
    model = HMM().fit(X, ["a", "b"])
    assert model.predict(X).tolist() == ["a", "b"]
    assert np.isfinite(model.speaker_scores(X)).all()
