"""Turn scores on any scale into log-likelihood ratios, by logistic regression on held-out trials."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from avlab.errors import NotTestable

MAX_TRIALS = 50_000  # of each kind; a few weights need no more
LEAST_WEIGHT = 1e-3  # above zero, so that a weak stream's scores keep their order


def trials(scores: np.ndarray, truth: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Split rows × speakers (× anything) into genuine and impostor trials. A negative ``truth`` is nobody enrolled.

    >>> [side.tolist() for side in trials(np.array([[1, 2], [3, 4]]), [1, -1])]
    [[2], [1, 3, 4]]
    """
    own = np.asarray(truth).reshape(-1, 1) == np.arange(scores.shape[1])
    return scores[own], scores[~own]


def at_most(rows: np.ndarray, count: int) -> np.ndarray:
    """All the rows, or a repeatable random ``count`` of them."""
    return rows if len(rows) <= count else rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]


def logistic_weights(genuine: np.ndarray, impostor: np.ndarray, *, pull: float = 0.0) -> tuple[np.ndarray, float]:
    """Positive weights and an offset that make trials × measures a log-likelihood ratio, by minimising Cllr.

    Platt's targets, just inside 0 and 1, keep the weights finite when the two kinds of trial do not overlap.
    ``pull`` is the cost of the weights' squared differences from their mean.
    """
    from scipy.optimize import minimize

    genuine, impostor = at_most(genuine, MAX_TRIALS), at_most(impostor, MAX_TRIALS)
    counts = np.array([len(genuine), len(impostor)])
    inputs, share = np.vstack([genuine, impostor]), np.repeat(0.5 / counts, counts)
    doubt = 1 / (counts.min() + 2)
    targets = np.repeat([1 - doubt, doubt], counts)

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        ratios, uneven = inputs @ line[:-1] + line[-1], line[:-1] - line[:-1].mean()
        softplus = np.logaddexp(0, ratios)
        miss = share * (np.exp(ratios - softplus) - targets)
        value = share @ (softplus - targets * ratios) + pull * uneven @ uneven
        return value, np.append(miss @ inputs + 2 * pull * uneven, miss.sum())

    bounds = [(LEAST_WEIGHT, None)] * inputs.shape[1] + [(None, None)]
    line = minimize(cost, np.append(np.ones(inputs.shape[1]), 0), jac=True, method="L-BFGS-B", bounds=bounds).x
    return line[:-1], float(line[-1])


class Calibration(BaseEstimator):
    """A rising straight line from scores to natural-log likelihood ratios. NaN and -inf pass through.

    >>> Calibration().fit([30, 40, 50], [0, 10, 20]).transform([0, 50]).round().tolist()
    [-2.0, 2.0]
    """

    def fit(self, genuine: ArrayLike, impostor: ArrayLike) -> Self:
        genuine, impostor = (np.ma.masked_invalid(side).compressed().astype(float) for side in (genuine, impostor))
        if not (len(genuine) and len(impostor)):
            raise NotTestable("Calibration needs held-out genuine and impostor scores. Enrol more takes or speakers.")
        middle, gap = (genuine.mean() + impostor.mean()) / 2, genuine.mean() - impostor.mean()
        spread = np.sqrt((genuine.var() + impostor.var()) / 2 + gap**2 / 4) or 1.0
        weights, offset = logistic_weights((genuine[:, None] - middle) / spread, (impostor[:, None] - middle) / spread)
        self.slope_ = float(weights[0] / spread)
        self.offset_ = float(offset - self.slope_ * middle)
        return self

    def transform(self, scores: ArrayLike) -> np.ndarray:
        return self.slope_ * np.asarray(scores, dtype=float) + self.offset_
