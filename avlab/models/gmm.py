"""Gaussian mixtures: one background model of everybody's frames, adapted to each speaker or utterance.

Reynolds, Quatieri and Dunn, Digital Signal Processing 10, 2000; Campbell, Sturim and Reynolds, IEEE Signal
Processing Letters 13(5), 2006.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from avlab.errors import AvlabError
from avlab.frames import numbered_names
from avlab.models.classifier import SpeakerClassifier, check_counts, utterances

FRAMES_PER_COMPONENT = 500  # more add time but no accuracy
BLOCK = 1024  # frames that are worked on at once, which fit the processor's cache
VARIANCE_FLOOR = 0.01  # as a share of the variance of all frames


def density_terms(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Diagonal Gaussians as rows of a matrix, whose product with ``powers(frames)`` is their log densities."""
    constant = -0.5 * (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1, keepdims=True)
    return np.hstack([constant, means / variances, -0.5 / variances])


def powers(frames: np.ndarray) -> np.ndarray:
    """A column of (1, x, x²) for each frame x."""
    return np.vstack([np.ones(len(frames), frames.dtype), frames.T, frames.T**2])


class UniversalBackgroundModel(BaseEstimator):
    """A diagonal mixture, fitted to a sample of the standardised frames by expectation-maximisation in float32.

    With under 20 frames for each of the ``components``, fewer are used. ``relevance`` is the number of frames
    at which an adapted mean lies halfway between the background's and the frames' own.
    """

    def __init__(
        self, components: int = 64, *, relevance: float = 8.0, iterations: int = 15, random_state: int | None = None
    ) -> None:
        self.components = components
        self.relevance = relevance
        self.iterations = iterations
        self.random_state = random_state

    def _fit_background(self, clips: list[np.ndarray]) -> None:
        check_counts(components=self.components, iterations=self.iterations)
        if not self.relevance > 0:
            raise AvlabError(f"relevance must be above 0, not {self.relevance}.")
        random = check_random_state(self.random_state)
        share = FRAMES_PER_COMPONENT * self.components / sum(map(len, clips))
        frames = np.concatenate([clip[random.random(len(clip)) < share] for clip in clips])
        self.centre_, self.scale_ = frames.mean(axis=0), np.where(np.ptp(frames, axis=0) > 0, frames.std(axis=0), 1)
        frames = (frames - self.centre_) / self.scale_
        count = max(1, min(self.components, len(frames) // 20))
        self.weights_, self.means_ = np.full(count, 1 / count), frames[random.choice(len(frames), count, replace=False)]
        self.variances_ = np.ones_like(self.means_)
        blocks = [powers(block) for block in np.array_split(frames, 1 + len(frames) // BLOCK)]
        for _ in range(self.iterations):
            terms = self._terms()
            moments = np.sum([_posteriors(terms, block) @ block.T for block in blocks], axis=0)
            self.means_, squares = np.hsplit(moments[:, 1:] / moments[:, :1], 2)
            self.weights_ = moments[:, 0] / len(frames)
            self.variances_ = np.maximum(squares - self.means_**2, VARIANCE_FLOOR)

    def _terms(self) -> np.ndarray:
        terms = density_terms(self.means_, self.variances_).astype(np.float32)
        terms[:, 0] += np.log(self.weights_)
        return terms

    def _statistics(self, clips: list[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each component's share of a clip's frames, and their summed offsets from it in its deviations.

        They come for a few clips at a time, as clips × components × 1 and clips × components × coefficients.
        """
        terms, deviations = self._terms(), np.sqrt(self.variances_)
        ends = np.cumsum([len(clip) for clip in clips])
        for rows in np.split(np.arange(len(clips)), np.flatnonzero(np.diff(ends // BLOCK)) + 1):
            columns = powers((np.concatenate([clips[row] for row in rows]) - self.centre_) / self.scale_)
            shares, firsts = _posteriors(terms, columns), np.ascontiguousarray(columns[: 1 + len(self.centre_)].T)
            spans = pairwise(np.cumsum([0, *(len(clips[row]) for row in rows)]).tolist())
            moments = np.array([shares[:, first:last] @ firsts[first:last] for first, last in spans])
            counts, sums = moments[..., :1], moments[..., 1:]
            yield counts, (sums - counts * self.means_) / deviations


def _posteriors(terms: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Components × frames: each component's share of each frame."""
    posteriors = terms @ columns
    posteriors -= posteriors.max(axis=0)
    # The floor keeps every component alive, and keeps out denormal numbers, which are very slow.
    np.exp(np.maximum(posteriors, -40, out=posteriors), out=posteriors)
    posteriors /= posteriors.sum(axis=0)
    return posteriors


class Supervector(TransformerMixin, UniversalBackgroundModel):
    """One vector for each utterance of frames: how far MAP adaptation moves each mean of the background model.

    The shifts are scaled so that squared distance bounds twice the divergence between two adapted mixtures.

    Parameters
    ----------
    components : int
        The Gaussians of the universal background model. Fewer are used if each would have under 20 frames.
    relevance : float
        The number of frames at which an adapted mean lies halfway between the background's and the frames' own.
    iterations : int
        Rounds of expectation-maximisation.
    random_state : int, optional
        Draws the frames that train the background model, and its start.

    Examples
    --------
    >>> Supervector(8, random_state=0).fit_transform(avlab.MFCC().transform(corpus)).shape  # 8 × 19
    (90, 152)
    """

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self._fit_background(utterances(X))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self, "means_")
        clips, roots = utterances(X, len(self.centre_)), np.sqrt(self.weights_)[:, None]
        vectors = np.empty((len(clips), self.means_.size), np.float32)
        shifts = (roots * offsets / (counts + self.relevance) for counts, offsets in self._statistics(clips))
        for vector, shift in zip(vectors, chain.from_iterable(shifts), strict=True):
            vector[:] = shift.ravel()
        return vectors

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return numbered_names(self, self.means_.size)


class GMMUBM(SpeakerClassifier, UniversalBackgroundModel):
    """A Gaussian mixture of frames for each speaker, adapted from a universal background model (UBM).

    Parameters
    ----------
    components : int
        The Gaussians of the universal background model. Fewer are used if each would have under 20 frames.
    relevance : float
        The number of frames at which an adapted mean lies halfway between the background's and the frames' own.
    iterations : int
        Rounds of expectation-maximisation.
    random_state : int, optional
        Draws the frames that train the background model, and its start.

    Examples
    --------
    >>> frames = avlab.MFCC().transform(corpus)
    >>> GMMUBM(8, random_state=0).fit(frames, corpus["speaker"]).speaker_scores(frames).shape
    (90, 5)
    """

    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        check_consistent_length(X, y)
        clips, labels = utterances(X), self._enrol(y)
        self._fit_background(clips)
        counts = np.zeros((len(self.classes_), len(self.means_), 1))
        offsets = np.zeros((len(self.classes_), *self.means_.shape))
        each_clip = chain.from_iterable(zip(*block, strict=True) for block in self._statistics(clips))
        for label, (clip_counts, clip_offsets) in zip(labels, each_clip, strict=True):
            counts[label] += clip_counts
            offsets[label] += clip_offsets
        self.shifts_ = offsets / (counts + self.relevance)
        return self

    def speaker_scores(self, X: np.ndarray) -> np.ndarray:
        """The log-likelihood ratio to the background per frame, the background assigning frames to components."""
        check_is_fitted(self, "shifts_")
        shifts, costs = self.shifts_.reshape(len(self.shifts_), -1), 0.5 * (self.shifts_**2).sum(axis=2)
        statistics = self._statistics(utterances(X, len(self.centre_)))
        return np.vstack(
            [
                (sums.reshape(len(sums), -1) @ shifts.T - counts[..., 0] @ costs.T) / counts.sum(axis=1)
                for counts, sums in statistics
            ]
        )
