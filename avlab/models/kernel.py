"""Ridge regression on the cosines between utterances and on their squares. It is fitted in one step."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from avlab.errors import AvlabError
from avlab.models.classifier import FLOATS, SpeakerClassifier, check_counts

BLOCK = 2048  # rows whose kernel values are held in memory at once


class CosineRidge(SpeakerClassifier):
    """Least squares on one-hot targets for rows × features, with the kernel (1 - ``square``) c + ``square`` c².

    c is the cosine between two standardised rows, so one ``ridge`` suits any feature. The square favours close
    matches, such as the same word in the same noise, and leaves a row that resembles nothing with scores near 0.

    Parameters
    ----------
    ridge : float
        The penalty on the weights.
    square : float
        From 0 to 1: the share of the squared cosine in the kernel.
    max_samples : int
        Past so many training rows, half that many are drawn as centres, so that memory stays bounded.

    Examples
    --------
    >>> CosineRidge().fit([[0, 0], [0, 1], [3, 3]], ["a", "a", "b"]).predict([[3, 2]]).tolist()
    ['b']
    """

    def __init__(self, ridge: float = 0.03, *, square: float = 0.9, max_samples: int = 6000) -> None:
        self.ridge = ridge
        self.square = square
        self.max_samples = max_samples

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        from scipy.linalg import cho_factor, cho_solve

        check_counts(max_samples=self.max_samples)
        if not (self.ridge > 0 and 0 <= self.square <= 1):
            raise AvlabError(f"ridge must be above 0 and square from 0 to 1, not {self.ridge} and {self.square}.")
        inputs, names = validate_data(self, X, y, dtype=FLOATS)
        labels = self._enrol(names)
        targets = (labels[:, None] == np.arange(len(self.classes_))).astype(inputs.dtype) - 1 / len(self.classes_)
        self.mean_ = inputs.mean(axis=0, dtype=np.float64).astype(inputs.dtype)
        spread = np.sqrt(sum(((block - self.mean_) ** 2).sum(axis=0) for block in _blocks(inputs)) / len(inputs))
        self.scale_ = np.maximum(spread, 0.01 * spread.mean() or 1)  # a value that hardly varied must not take over
        if len(inputs) <= self.max_samples:
            self.centres_ = self._directions(inputs)
            normal, moments = self._kernel(self.centres_), targets
            normal[np.diag_indices_from(normal)] += self.ridge
        else:  # the subset of regressors (Rasmussen and Williams, 2006, section 8.3.1)
            chosen = np.random.default_rng(0).permutation(len(inputs))[: self.max_samples // 2 + 1]
            self.centres_ = self._directions(inputs[chosen])
            normal = self.ridge * (self._kernel(self.centres_) + 1e-3 * np.eye(len(chosen)))
            moments = np.zeros((len(chosen), len(self.classes_)))
            for block, wanted in zip(_blocks(inputs), _blocks(targets), strict=True):
                kernel = self._kernel(self._directions(block)).astype(np.float64)
                normal += kernel.T @ kernel
                moments += kernel.T @ wanted
        factor = cho_factor(normal.T, lower=True, overwrite_a=True, check_finite=False)
        self.coef_ = cho_solve(factor, moments, check_finite=False)
        return self

    def speaker_scores(self, X: ArrayLike) -> np.ndarray:
        """Near 1 for the speaker, and near 0 for the others."""
        check_is_fitted(self, "coef_")
        inputs = validate_data(self, X, dtype=FLOATS, reset=False)
        return np.vstack([self._kernel(self._directions(block)) @ self.coef_ for block in _blocks(inputs)])

    def _directions(self, inputs: np.ndarray) -> np.ndarray:
        centred = (inputs - self.mean_) / self.scale_
        centred /= np.maximum(np.sqrt(np.vecdot(centred, centred)), 1e-30)[:, None]
        return centred

    def _kernel(self, directions: np.ndarray) -> np.ndarray:
        cosines = directions @ self.centres_.T
        cosines *= 1 - self.square + self.square * cosines
        return cosines


def _blocks(rows: np.ndarray) -> list[np.ndarray]:
    return np.split(rows, range(BLOCK, len(rows), BLOCK))
