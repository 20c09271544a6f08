import numpy as np

from avlab.frames import column
from avlab.models.hmm import HMM, log_likelihoods


def glides(seed):
    """Two speakers make the same sounds in opposite orders, which only a model of time can tell apart."""
    random, y = np.random.default_rng(seed), np.arange(12) % 2
    paths = [np.linspace(-3, 3, random.integers(20, 40))[:: 1 - 2 * who, None] for who in y]
    return column(path + 0.2 * random.normal(size=(len(path), 2)) for path in paths), y


def test_the_order_of_sounds_tells_speakers_apart():
    assert HMM(4).fit(*glides(0)).score(*glides(1)) == 1


def test_the_batched_forward_pass_equals_hmmlearn():
    models, clips = HMM(3).fit(*glides(0)).models_, [*glides(1)[0][:, 0], np.array([[500.0, -500.0]])]
    expected = [[model.score(clip) for model in models] for clip in clips]
    np.testing.assert_allclose(log_likelihoods(models, clips), expected)


def test_clips_shorter_than_the_chain_are_safe_and_quiet(caplog):
    X = column([np.array([[0.0, 1.0]]), np.array([[5.0, 1.0], [6.0, 1.0]])])
    model = HMM().fit(X, ["a", "b"])
    assert model.predict(X).tolist() == ["a", "b"]
    assert np.isfinite(model.speaker_scores(X)).all()
    assert not caplog.records
