"""Score embeddings against each speaker's mean, on a scale that does not depend on the microphone."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from avlab.models.classifier import SpeakerClassifier

FEWEST_TO_CENTRE = 6  # speakers; the mean of fewer is mostly those people themselves
BLOCK = 4096  # pairs whose vectors are gathered at once
PRIOR_SPEAKERS = 8  # the usual spread counts for as much as this many speakers' scores


class CentredCosine(SpeakerClassifier):
    """How many standard deviations nearer a vector is to each speaker's mean than an impostor's would be.

    A shared microphone or room raises every cosine. Two steps undo that, and neither needs a second clip of anybody.
    *Centring* takes the mean of the enrolled speakers from all vectors. *T-norm* standardises a row's scores by its
    scores for the other speakers. With few speakers, both give way to what is usual for the network, so that one
    enrolled speaker is enough. A cosine c is used as the distance between unit vectors, √(2 - 2c).

    Parameters
    ----------
    distance, spread : float
        The usual mean and standard deviation of the distance between two people. The defaults are CAM++'s.
    centred_spread : float
        The usual standard deviation after centring.

    Attributes
    ----------
    means_ : ndarray of shape (speakers, values)
        The mean of each speaker's unit vectors.
    counts_ : ndarray of shape (speakers,)
        The number of those vectors.

    Examples
    --------
    >>> CentredCosine().fit(np.eye(3), ["a", "b", "c"]).speaker_scores([[0.9, 0.3, 0.3]]).round().tolist()
    [[9.0, 0.0, 0.0]]
    """

    def __init__(self, distance: float = 1.29, spread: float = 0.078, centred_spread: float = 0.078) -> None:
        self.distance = distance
        self.spread = spread
        self.centred_spread = centred_spread

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, names = validate_data(self, X, y, dtype=np.float64)
        labels = self._enrol(names)
        self.counts_ = np.bincount(labels)
        self.means_ = np.zeros((len(self.classes_), vectors.shape[1]))
        np.add.at(self.means_, labels, normalize(vectors) / self.counts_[labels, None])
        return self

    def speaker_scores(self, X: ArrayLike) -> np.ndarray:
        """Rows × speakers: near 0 for an impostor, and about 4 to 8 for the speaker."""
        check_is_fitted(self)
        vectors, means = normalize(validate_data(self, X, dtype=np.float64, reset=False)), normalize(self.means_)
        plain = t_norm(_distances(vectors @ means.T), self.distance, self.spread)
        if len(means) <= FEWEST_TO_CENTRE:
            return plain
        centre, usual = means.mean(axis=0), np.sqrt(2 + 2 / len(means))
        cosines = normalize(vectors - centre) @ normalize(means - centre).T
        centred = t_norm(_distances(cosines), usual, self.centred_spread)
        return centred + (plain - centred) * FEWEST_TO_CENTRE / len(means)

    def pair_scores(self, X: ArrayLike, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For pairs of positions in ``X``: the score of each second vector, were the first alone enrolled."""
        cosines = pair_cosines(normalize(X), first, second)
        return t_norm(_distances(cosines[:, None]), self.distance, self.spread)[:, 0]


def pair_cosines(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The cosine for each pair of positions in some unit vectors."""
    blocks = gen_batches(len(first), BLOCK)
    return np.concatenate([np.vecdot(vectors[first[block]], vectors[second[block]]) for block in blocks])


def t_norm(distances: np.ndarray, usual: float, spread: float) -> np.ndarray:
    """Standardise rows × speakers by each row's cohort: all but its nearest speaker, who may be the true one.

    The ``usual`` distance counts as one more member of the cohort. The result rises as the distance falls.
    """
    cohort, speakers = np.sort(distances, axis=1)[:, 1:], distances.shape[1]
    mean = (cohort.sum(axis=1, keepdims=True) + usual) / speakers
    squares = ((cohort - mean) ** 2).sum(axis=1, keepdims=True) + PRIOR_SPEAKERS * spread**2
    variance = squares / (speakers - 1 + PRIOR_SPEAKERS) * (1 + 1 / speakers)  # the mean is uncertain too
    return (mean - distances) / np.sqrt(variance)


def _distances(cosines: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(2 - 2 * cosines, 0))
