"""A hidden Markov model for each speaker (Rabiner, Proceedings of the IEEE 77(2), 1989), trained by hmmlearn."""

import logging
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from avlab.frames import spread
from avlab.models.classifier import SpeakerClassifier, check_counts, utterances
from avlab.models.gmm import density_terms, powers

PRIOR_FRAMES = 8.0  # each state's starting Gaussian counts as this many frames, so that few takes cannot collapse it
MAX_CLIPS = 100  # for one model


class HMM(SpeakerClassifier):
    """Gaussian states in a chain that may also jump, so that it accepts clips of any length and any text.

    A background model starts from equal slices of everybody's clips, and each speaker's model starts from it.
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
        self.background_ = self._train(sample, means, np.ones_like(means))
        self.models_ = []
        for label in range(len(self.classes_)):
            rows = np.flatnonzero(labels == label)
            own = [clips[row] for row in rows[spread(len(rows), MAX_CLIPS)]]
            self.models_.append(self._train(own, self.background_.means_, _variances(self.background_)))
        return self

    def speaker_scores(self, X: np.ndarray) -> np.ndarray:
        """The log-likelihood ratio to the background model, per frame."""
        check_is_fitted(self, "models_")
        clips = [(clip - self.centre_) / self.scale_ for clip in utterances(X, len(self.centre_))]
        models = [self.background_, *self.models_]
        totals = np.vstack([log_likelihoods(models, clips[row : row + 256]) for row in range(0, len(clips), 256)])
        return (totals[:, 1:] - totals[:, :1]) / np.array([[len(clip)] for clip in clips])

    def _train(self, clips: list[np.ndarray], means: np.ndarray, variances: np.ndarray) -> Any:
        from hmmlearn.hmm import GaussianHMM

        model = GaussianHMM(self.states, n_iter=self.iterations, init_params="", params="tmc", transmat_prior=1.1)
        model.means_prior, model.means_weight = means, PRIOR_FRAMES
        model.covars_prior, model.covars_weight = PRIOR_FRAMES * variances, PRIOR_FRAMES + 1
        model.means_, model.covars_, model.startprob_ = means, variances, np.full(self.states, 1 / self.states)
        chain = 8 * np.eye(self.states) + np.eye(self.states, k=1) + 0.1
        model.transmat_ = chain / chain.sum(axis=1, keepdims=True)
        # hmmlearn warns of few frames and of a falling likelihood. The priors answer the first and cause the second.
        logger = logging.getLogger("hmmlearn.base")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            return model.fit((np.concatenate(clips) - self.centre_) / self.scale_, [len(clip) for clip in clips])
        finally:
            logger.disabled = was_disabled


def log_likelihoods(models: list[Any], clips: list[np.ndarray]) -> np.ndarray:
    """Clips × models: hmmlearn's ``score``, by one pass of the forward algorithm for all of them at once."""
    terms = np.vstack([density_terms(model.means_, _variances(model)) for model in models])
    moves = np.array([model.transmat_.T for model in models])
    frames, lengths = np.concatenate(clips), np.array([len(clip) for clip in clips])
    starts, totals = np.cumsum(lengths) - lengths, np.zeros((len(models), len(clips)))
    expected = np.array([model.startprob_ for model in models])[..., None].repeat(len(clips), axis=2)
    for time in range(lengths.max()):
        running = lengths > time
        densities = (terms @ powers(frames[starts[running] + time])).reshape(*expected.shape[:2], -1)
        peak = densities.max(axis=1, keepdims=True)
        forward = expected[..., running] * np.exp(densities - peak)
        evidence = forward.sum(axis=1, keepdims=True)
        totals[:, running] += (peak + np.log(evidence))[:, 0]
        expected[..., running] = moves @ (forward / evidence)
    return totals.T


def _variances(model: Any) -> np.ndarray:
    return np.diagonal(model.covars_, axis1=1, axis2=2).copy()
