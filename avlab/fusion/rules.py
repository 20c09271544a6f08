"""The decision-level fusion rules of Chibelushi, Mason and Deravi (section 3).

Arrays are rows × streams × speakers, with NaN where a stream has nothing to say. Each rule first turns
every stream's scores into log-likelihood ratios. The rules that weigh speakers against each other add an
unknown speaker, whose ratio is 1, so that a row which suits nobody scores low for everybody.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from avlab.errors import AvlabError
from avlab.fusion.calibration import Calibration, at_most, logistic_weights, trials
from avlab.models.mlp import MLP


def linear(scores: ArrayLike, weights: ArrayLike) -> np.ndarray:
    """The weighted mean over the streams that are present, rows × speakers.

    >>> linear([[[4, 0], [0, np.nan]]], [1, 3]).tolist()
    [[1.0, 0.0]]
    """
    scores = np.asarray(scores, dtype=float)
    counted = np.asarray(weights, dtype=float)[:, None] * ~np.isnan(scores)
    total = counted.sum(axis=1)
    return (counted * np.nan_to_num(scores)).sum(axis=1) / np.where(total > 0, total, np.nan)


def bayes(log_ratios: ArrayLike) -> np.ndarray:
    """Each speaker's log posterior odds, for independent streams and equal priors on speakers and the unknown speaker.

    >>> np.exp(bayes(np.log([[[4, 1], [2, 3]]]))).round(3).tolist()
    [[2.0, 0.333]]
    """
    joint = np.nansum(np.asarray(log_ratios, dtype=float), axis=1)
    return joint - _rivals(_with_unknown(joint), np.logaddexp)[:, :-1]


def dempster_shafer(masses: ArrayLike) -> np.ndarray:
    """Dempster's rule for masses on single speakers and, in the last column, on ignorance (anyone at all).

    Total conflict, for which the rule is undefined, gives total ignorance.

    >>> dempster_shafer([[[0.5, 0, 0.5], [0, 0.5, 0.5]]]).round(3).tolist()
    [[0.333, 0.333, 0.333]]
    """
    masses = np.asarray(masses, dtype=float)
    named, ignorance = np.zeros_like(masses[:, 0, :-1]), np.ones((len(masses), 1))
    for stream in masses.swapaxes(0, 1):
        named = named * (stream[:, :-1] + stream[:, -1:]) + ignorance * stream[:, :-1]
        ignorance = ignorance * stream[:, -1:]
    agreed = np.hstack([named, ignorance])
    agreed[agreed.sum(axis=1) == 0, -1] = 1
    return agreed / agreed.sum(axis=1, keepdims=True)


def possibility(distributions: ArrayLike) -> np.ndarray:
    """Dubois and Prade's adaptive rule: the minimum as far as the streams agree, the maximum as far as they conflict.

    >>> possibility([[[1, 0.2, 0.1], [0.5, 1, 0]]]).tolist()
    [[1.0, 0.5, 0.1]]
    """
    distributions = np.asarray(distributions, dtype=float)
    every, some = np.fmin.reduce(distributions, axis=1), np.fmax.reduce(distributions, axis=1)
    agreement = np.fmax.reduce(every, axis=1, keepdims=True)
    return np.maximum(every / np.where(agreement > 0, agreement, 1), np.minimum(some, 1 - agreement))


class Rule(BaseEstimator):
    """Calibrates each stream, and leaves the combining to a subclass.

    ``reliability_`` is each stream's held-out accuracy, kept just inside 0 and 1. A stream with no held-out
    scores cannot be calibrated: its scores are standardised within each row instead.
    """

    def fit(self, scores: ArrayLike, truth: ArrayLike, quality: ArrayLike | None = None) -> Self:
        """Learn from held-out scores and each row's speaker column. ``quality`` is ignored."""
        scores, truth = _checked(scores), np.asarray(truth, dtype=int)
        if truth.shape != scores.shape[:1] or (truth >= scores.shape[2]).any():
            raise AvlabError("Fusion needs the true speaker's column for each row of scores.")
        self.calibrations_, reliability = [], []
        for stream in scores.swapaxes(0, 1):
            genuine, impostor = trials(stream, truth)
            scored = np.isfinite(genuine)
            usable = scored.any() and np.isfinite(impostor).any()
            self.calibrations_.append(Calibration().fit(genuine, impostor) if usable else None)
            hits = genuine >= np.fmax.reduce(stream[truth >= 0], axis=1)
            reliability.append((hits.sum() + 1) / (scored.sum() + 2))
        self.reliability_ = np.array(reliability)
        sides = trials(self._calibrated(scores).swapaxes(1, 2), truth)
        self._learn(*(np.nan_to_num(side[~np.isnan(side).all(axis=1)]) for side in sides))
        return self

    def combine(self, scores: ArrayLike, quality: ArrayLike | None = None) -> np.ndarray:
        """Fused scores, rows × speakers; NaN where no stream has evidence."""
        check_is_fitted(self)
        scores = _checked(scores)
        if scores.shape[1] != len(self.calibrations_):
            raise AvlabError(f"The rule was fitted on {len(self.calibrations_)} streams, not {scores.shape[1]}.")
        return np.where(np.isnan(scores).all(axis=1), np.nan, self._combine(self._calibrated(scores)))

    def evidence(self, scores: ArrayLike, quality: ArrayLike | None = None) -> np.ndarray:
        """Rows × streams × speakers: each stream's log-likelihood ratios, or NaN."""
        return self._calibrated(_checked(scores))

    def _calibrated(self, scores: np.ndarray) -> np.ndarray:
        pairs = zip(self.calibrations_, scores.swapaxes(0, 1), strict=True)
        return np.stack([line.transform(stream) if line else _standardised(stream) for line, stream in pairs], axis=1)

    def _learn(self, genuine: np.ndarray, impostor: np.ndarray) -> None:
        """Learn anything more from the calibrated trials × streams."""

    def _combine(self, log_ratios: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class LinearRule(Rule):
    """A weighted mean of the calibrated scores. ``weights_`` sums to 1; unless given, logistic regression finds it.

    Parameters
    ----------
    weights : list of float, optional
        One for each stream, none negative.

    Examples
    --------
    >>> held_out = [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]  # rows × streams × speakers
    >>> int(LinearRule().fit(held_out, [0, 1]).combine([[[0, 2], [0.5, 0.5]]]).argmax())
    1
    """

    def __init__(self, weights: Sequence[float] | None = None) -> None:
        self.weights = weights

    def _learn(self, genuine: np.ndarray, impostor: np.ndarray) -> None:
        streams = genuine.shape[1]
        weights = np.ones(streams) if self.weights is None else np.asarray(self.weights, dtype=float)
        if weights.shape != (streams,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
            raise AvlabError(f"weights needs {streams} numbers, none negative and not all 0, not {self.weights}.")
        if self.weights is None and len(genuine) and len(impostor):
            weights = logistic_weights(genuine, impostor, pull=1 / len(genuine))[0]
        self.weights_ = weights / weights.sum()

    def _combine(self, log_ratios: np.ndarray) -> np.ndarray:
        return linear(log_ratios, self.weights_)


class BayesRule(Rule):
    """Bayesian inference. The score is the log posterior odds.

    Examples
    --------
    >>> held_out = [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]  # rows × streams × speakers
    >>> int(BayesRule().fit(held_out, [0, 1]).combine([[[0, 2], [0.5, 0.5]]]).argmax())
    1
    """

    def _combine(self, log_ratios: np.ndarray) -> np.ndarray:
        return bayes(log_ratios)


class DempsterShaferRule(Rule):
    """Dempster-Shafer theory. The score is the log belief.

    A stream's masses are its posteriors times its reliability. The rest, with the unknown's share, is ignorance.

    Examples
    --------
    >>> held_out = [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]  # rows × streams × speakers
    >>> int(DempsterShaferRule().fit(held_out, [0, 1]).combine([[[0, 2], [0.5, 0.5]]]).argmax())
    1
    """

    def _combine(self, log_ratios: np.ndarray) -> np.ndarray:
        posteriors = softmax(_with_unknown(np.fmax(log_ratios, -np.inf)), axis=2)
        masses = self.reliability_[:, None] * posteriors
        masses[..., -1] += 1 - self.reliability_
        return np.log(np.maximum(dempster_shafer(masses)[:, :-1], np.finfo(float).tiny))


class PossibilityRule(Rule):
    """Possibility theory. The score is the log of a speaker's possibility over that of the strongest rival.

    A stream's possibilities are its likelihoods over the greatest, raised towards 1 as far as it is unreliable.

    Examples
    --------
    >>> held_out = [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]  # rows × streams × speakers
    >>> int(PossibilityRule().fit(held_out, [0, 1]).combine([[[0, 2], [0.5, 0.5]]]).argmax())
    1
    """

    def _combine(self, log_ratios: np.ndarray) -> np.ndarray:
        candidates = _with_unknown(log_ratios)
        candidates[np.isnan(log_ratios).all(axis=2)] = np.nan
        relative = np.exp(candidates - np.fmax.reduce(candidates, axis=2, keepdims=True))
        fused = np.log(possibility(1 - self.reliability_[:, None] * (1 - relative)))
        return (fused - _rivals(fused, np.fmax))[:, :-1]


class NeuralRule(Rule):
    """A small MLP tells genuine trials from impostor ones by the streams' calibrated scores. All speakers share it.

    Parameters
    ----------
    hidden : int
        The network's hidden units.
    random_state : int, optional
        Draws its starting weights.

    Examples
    --------
    >>> held_out = [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]  # rows × streams × speakers
    >>> int(NeuralRule().fit(held_out, [0, 1]).combine([[[0, 2], [0.5, 0.5]]]).argmax())
    1
    """

    def __init__(self, hidden: int = 6, *, random_state: int | None = None) -> None:
        self.hidden = hidden
        self.random_state = random_state

    def _learn(self, genuine: np.ndarray, impostor: np.ndarray) -> None:
        self.network_ = None
        if min(len(genuine), len(impostor)) >= 10:  # on fewer trials, weight decay would leave a flat output
            genuine, impostor = at_most(genuine, 1000), at_most(impostor, 3000)
            network = MLP(self.hidden, epochs=100, decay=0.05, random_state=self.random_state)
            self.network_ = network.fit(np.vstack([impostor, genuine]), [0] * len(impostor) + [1] * len(genuine))

    def _combine(self, log_ratios: np.ndarray) -> np.ndarray:
        inputs = np.nan_to_num(log_ratios).swapaxes(1, 2)
        if self.network_ is None or not len(inputs):
            return inputs.mean(axis=2)
        return self.network_.decision_function(np.concatenate(inputs)).reshape(inputs.shape[:2])


RULES = {
    "linear": LinearRule,
    "bayes": BayesRule,
    "dempster-shafer": DempsterShaferRule,
    "possibility": PossibilityRule,
    "neural": NeuralRule,
}


def _checked(scores: ArrayLike) -> np.ndarray:
    values = np.asarray(scores, dtype=float)
    if values.ndim != 3 or 0 in values.shape[1:]:
        raise AvlabError(f"Fusion needs scores of rows × streams × speakers, not of shape {values.shape}.")
    return np.where(np.isfinite(values), values, np.nan)


def _standardised(stream: np.ndarray) -> np.ndarray:
    known = np.ma.masked_invalid(stream)
    spread = known.std(axis=1, keepdims=True).filled(0)
    return (stream - known.mean(axis=1, keepdims=True).filled(0)) / np.where(spread > 0, spread, 1)


def _with_unknown(log_ratios: np.ndarray) -> np.ndarray:
    return np.concatenate([log_ratios, np.zeros_like(log_ratios[..., :1])], axis=-1)


def _rivals(values: np.ndarray, merge: np.ufunc) -> np.ndarray:
    """For each column, all the other columns merged: those on its left with those on its right."""
    padded = np.pad(values, ((0, 0), (1, 1)), constant_values=-np.inf)
    return merge(merge.accumulate(padded, axis=1)[:, :-2], merge.accumulate(padded[:, ::-1], axis=1)[:, -3::-1])
