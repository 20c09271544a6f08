"""A hidden Markov model for each speaker (Rabiner, Proceedings of the IEEE 77(2), 1989)."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from avlab.frames import spread
from avlab.models.classifier import SpeakerClassifier, check_counts, utterances
from avlab.models.gmm import density_terms, powers

PRIOR_FRAMES = 8.0  # each state's starting Gaussian counts as this many frames, so that few takes cannot collapse it
PRIOR_MOVES = 0.1  # added to the count of each transition, so that none becomes impossible
MAX_CLIPS = 100  # for one model


class Chain(NamedTuple):
    """One model: states × coefficients of ``means`` and ``variances``, and ``moves[i, j]``, the chance of going from
    state i to j. Every state is as likely to be the first."""

    means: np.ndarray
    variances: np.ndarray
    moves: np.ndarray


class HMM(SpeakerClassifier):
    """Gaussian states in a chain that may also jump, so that it accepts clips of any length and any text.

    A background model starts from equal slices of everybody's clips, and each speaker's model starts from it.
    Unlike a mixture, it learns the order of the sounds. ``X`` is frame features, as ``MFCC()`` gives them.

    Parameters
    ----------
    states : int
        States in each model. Each is one Gaussian with a diagonal covariance.
    iterations : int
        Rounds of Baum-Welch re-estimation.

    Attributes
    ----------
    background_ : Chain
        The model of everybody.
    models_ : list of Chain
        One for each speaker in ``classes_``.

    Examples
    --------
    >>> frames = avlab.MFCC().fit_transform(corpus)
    >>> HMM(states=3).fit(frames, corpus["speaker"]).background_.means.shape
    (3, 19)
    """

    def __init__(self, states: int = 8, *, iterations: int = 3) -> None:
        self.states = states
        self.iterations = iterations

    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        check_counts(states=self.states, iterations=self.iterations)
        check_consistent_length(X, y)
        clips, labels = utterances(X), self._enrol(y)
        sample = [clips[row] for row in spread(len(clips), MAX_CLIPS)]
        frames = np.concatenate(sample, dtype=float)
        self.centre_, self.scale_ = frames.mean(axis=0), np.where(np.ptp(frames, axis=0) > 0, frames.std(axis=0), 1)
        slices = np.concatenate([np.arange(len(clip)) * self.states // len(clip) for clip in sample])
        members = np.eye(self.states)[slices].T
        means = members @ ((frames - self.centre_) / self.scale_) / (members.sum(axis=1, keepdims=True) + 1)
        moves = 8 * np.eye(self.states) + np.eye(self.states, k=1) + 0.1
        start = Chain(means, np.ones_like(means), moves / moves.sum(axis=1, keepdims=True))
        (self.background_,) = self._train([sample], start)
        speakers = (np.flatnonzero(labels == label) for label in range(len(self.classes_)))
        own = [[clips[row] for row in rows[spread(len(rows), MAX_CLIPS)]] for rows in speakers]
        self.models_ = self._train(own, self.background_._replace(moves=start.moves))
        return self

    def speaker_scores(self, X: np.ndarray) -> np.ndarray:
        """The log-likelihood ratio to the background model, per frame."""
        check_is_fitted(self, "models_")
        clips = [(clip - self.centre_) / self.scale_ for clip in utterances(X, len(self.centre_))]
        models = [self.background_, *self.models_]
        totals = np.vstack([log_likelihoods(models, clips[row : row + 256]) for row in range(0, len(clips), 256)])
        return (totals[:, 1:] - totals[:, :1]) / np.array([[len(clip)] for clip in clips])

    def _train(self, groups: list[list[np.ndarray]], prior: Chain) -> list[Chain]:
        """Baum-Welch for each group of clips. All groups step through time together, which is far quicker."""
        frames = [(np.concatenate(clips) - self.centre_) / self.scale_ for clips in groups]
        lengths = np.array([len(clip) for clips in groups for clip in clips])
        owners, models = np.repeat(range(len(groups)), list(map(len, groups))), [prior] * len(groups)
        for _ in range(self.iterations):
            pairs = zip(models, frames, strict=True)
            densities = np.hstack([density_terms(model.means, model.variances) @ powers(own) for model, own in pairs])
            states, moves = forward_backward(densities.T, np.array([model.moves for model in models])[owners], lengths)
            shares = np.split(states, np.cumsum(list(map(len, frames))))
            models = [_estimate(prior, own, shares[n], moves[owners == n].sum(axis=0)) for n, own in enumerate(frames)]
        return models


def _estimate(prior: Chain, frames: np.ndarray, shares: np.ndarray, moves: np.ndarray) -> Chain:
    """The most probable model, given each state's share of each frame, and the expected number of each move."""
    count = shares.sum(axis=0)[:, None] + PRIOR_FRAMES
    means = (shares.T @ frames + PRIOR_FRAMES * prior.means) / count
    squares = (shares.T @ frames**2 + PRIOR_FRAMES * (prior.means**2 + prior.variances)) / count
    return Chain(means, squares - means**2, (moves + PRIOR_MOVES) / (moves + PRIOR_MOVES).sum(axis=1, keepdims=True))


def forward_backward(densities: np.ndarray, moves: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posterior of each state (frames × states), and each clip's expected moves (clips × states × states).

    ``densities`` holds the log densities of clips of these ``lengths``, end to end. Each clip has its own ``moves``.
    """
    starts, counts = np.cumsum(lengths) - lengths, np.zeros_like(moves)
    states, expected = np.exp(densities - densities.max(axis=1, keepdims=True), order="C"), np.ones(densities.shape)
    for time in range(lengths.max()):
        now = starts[running := lengths > time] + time
        if time:
            expected[now] = np.einsum("ci,cij->cj", states[now - 1], moves[running])
        forward = states[now] * expected[now]
        states[now] = forward / forward.sum(axis=1, keepdims=True)
    for time in range(lengths.max() - 1, 0, -1):
        now = starts[running := lengths > time] + time
        joint = states[now - 1, :, None] * moves[running] * (states[now] / expected[now])[:, None]
        states[now - 1] = joint.sum(axis=2)
        counts[running] += joint
    return states, counts


def log_likelihoods(models: list[Chain], clips: list[np.ndarray]) -> np.ndarray:
    """Clips × models, by one pass of the forward algorithm for all of them at once."""
    terms = np.vstack([density_terms(model.means, model.variances) for model in models])
    moves = np.array([model.moves.T for model in models])
    frames, lengths = np.concatenate(clips), np.array([len(clip) for clip in clips])
    starts, totals = np.cumsum(lengths) - lengths, np.zeros((len(models), len(clips)))
    expected = np.full((*moves.shape[:2], len(clips)), 1 / moves.shape[1])
    for time in range(lengths.max()):
        running = lengths > time
        densities = (terms @ powers(frames[starts[running] + time])).reshape(*expected.shape[:2], -1)
        peak = densities.max(axis=1, keepdims=True)
        forward = expected[..., running] * np.exp(densities - peak)
        evidence = forward.sum(axis=1, keepdims=True)
        totals[:, running] += (peak + np.log(evidence))[:, 0]
        expected[..., running] = moves @ (forward / evidence)
    return totals.T
