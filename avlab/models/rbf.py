"""The radial basis function network of Chelali and Djeradi (section 5.2, equations 17 to 19)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from avlab.errors import AvlabError
from avlab.models.classifier import SpeakerClassifier, check_counts

BLOCK = 4096  # rows whose unit outputs are held in memory at once
PLACEMENTS = ("points", "kmeans", "class-kmeans")


class RBF(SpeakerClassifier):
    """A radial basis function network for rows × features: Gaussian units, no bias, and least-squares outputs.

    Parameters
    ----------
    hidden : int
        The most units.
    centres : str
        Where they lie: on the training ``points`` (drawn evenly from the speakers when there are more), by ``kmeans``
        over all rows, or by ``class-kmeans`` within each speaker.
    width : float
        The units' sigma, in root-mean-square distances between training rows, so that it follows the features' unit.
    ridge : float
        Steadies the least squares.
    random_state : int, optional
        Draws the centres.

    Examples
    --------
    >>> RBF().fit([[0, 0], [0, 1], [3, 3]], ["a", "a", "b"]).predict([[3, 2]]).tolist()
    ['b']
    """

    def __init__(
        self,
        hidden: int = 1000,
        *,
        centres: str = "points",
        width: float = 1.0,
        ridge: float = 1e-4,
        random_state: int | None = None,
    ) -> None:
        self.hidden = hidden
        self.centres = centres
        self.width = width
        self.ridge = ridge
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_counts(hidden=self.hidden)
        if self.centres not in PLACEMENTS:
            raise AvlabError(f"centres must be one of {', '.join(PLACEMENTS)}, not {self.centres!r}.")
        if not (self.width > 0 and self.ridge > 0):
            raise AvlabError(f"width and ridge must be above 0, not {self.width} and {self.ridge}.")
        inputs, names = validate_data(self, X, y, dtype=np.float64)
        labels = self._enrol(names)
        self.mean_ = inputs.mean(axis=0)  # distances from dot products are accurate only near the origin
        inputs = inputs - self.mean_
        self.sigma_ = self.width * (float(np.linalg.norm(inputs)) * (2 / len(inputs)) ** 0.5 or 1.0)
        self.centres_ = self._place(inputs, labels)
        normal = self.ridge * np.eye(len(self.centres_))
        moments = np.zeros((len(self.centres_), len(self.classes_)))
        for start in range(0, len(inputs), BLOCK):
            units = self._units(inputs[start : start + BLOCK])
            normal += units.T @ units
            moments += units.T @ np.eye(len(self.classes_))[labels[start : start + BLOCK]]
        self.coef_ = np.linalg.solve(normal, moments)
        return self

    def speaker_scores(self, X: ArrayLike) -> np.ndarray:
        """The outputs (equation 19): near 1 for the speaker, near 0 for others and far from all training rows."""
        check_is_fitted(self, "coef_")
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        blocks = (inputs[start : start + BLOCK] - self.mean_ for start in range(0, len(inputs), BLOCK))
        return np.vstack([self._units(block) @ self.coef_ for block in blocks])

    def _units(self, inputs: np.ndarray) -> np.ndarray:
        """Equation 18, rows × centres."""
        lengths2 = np.vecdot(inputs, inputs)[:, None] + np.vecdot(self.centres_, self.centres_)
        return np.exp((2 * (inputs @ self.centres_.T) - lengths2) / self.sigma_**2)

    def _place(self, inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        if len(inputs) <= self.hidden:
            return inputs
        random = check_random_state(self.random_state)
        if self.centres == "kmeans":
            return _cluster(inputs, self.hidden, random)
        # Deal the units to the speakers in turn, each speaker's rows in a random order.
        turn = np.empty(len(labels), dtype=int)
        for label, count in enumerate(np.bincount(labels)):
            turn[labels == label] = random.permutation(count)
        chosen = np.argsort(turn, kind="stable")[: self.hidden]
        if self.centres == "points":
            return inputs[chosen]
        shares = enumerate(np.bincount(labels[chosen]))
        return np.vstack([_cluster(inputs[labels == label], share, random) for label, share in shares if share])


def _cluster(inputs: np.ndarray, count: int, random: np.random.RandomState) -> np.ndarray:
    from sklearn.cluster import KMeans

    return KMeans(count, n_init=1, max_iter=20, random_state=random).fit(inputs).cluster_centers_
