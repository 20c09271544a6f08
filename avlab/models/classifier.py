"""What avlab's classifiers share: each scores every enrolled speaker, and the highest score wins."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from avlab.dsp.spectrum import all_finite
from avlab.errors import AvlabError
from avlab.frames import frame_table

FLOATS = (np.float64, np.float32)  # either is kept, and anything else becomes the first


class SpeakerClassifier(ClassifierMixin, BaseEstimator):
    """Derives scikit-learn's methods from ``speaker_scores``."""

    classes_: np.ndarray

    def speaker_scores(self, X: Any) -> np.ndarray:
        """Rows × ``classes_``. Higher is likelier, NaN is no evidence, and rows share one scale."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """The speaker scores or, for two speakers, the second's lead over the first."""
        scores = self.speaker_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest speaker of each row."""
        scores = self.speaker_scores(X)
        return self.classes_[np.where(np.isnan(scores), -np.inf, scores).argmax(axis=1)]

    def _enrol(self, y: ArrayLike) -> np.ndarray:
        """Set ``classes_``, and return each row's position in it."""
        names = np.asarray(y)
        if names.dtype.kind not in "iuU" and not all(isinstance(name, str) for name in names):
            check_classification_targets(names)  # slow beside a small network, and names and integers always pass
        self.classes_, labels = np.unique(names, return_inverse=True)
        return labels


def check_counts(*, least: int = 1, **counts: object) -> None:
    """Refuse a setting that is not a whole number of at least ``least``."""
    for name, count in counts.items():
        if not isinstance(count, Integral) or int(count) < least:
            raise AvlabError(f"{name} must be a whole number of at least {least}, not {count!r}.")


def utterances(X: np.ndarray, width: int | None = None) -> list[np.ndarray]:
    """Each row's frames × coefficients as float32, with aligned streams side by side; ``width`` wide, if given."""
    table = frame_table(X)
    if any(len({len(frames) for frames in streams}) > 1 for streams in table):
        raise AvlabError("The streams have different numbers of frames. Put Align() before this step.")
    joined = [np.asarray(streams[0] if len(streams) == 1 else np.hstack(streams), np.float32) for streams in table]
    if not joined or not all(frames.size and all_finite(frames) for frames in joined):
        raise AvlabError("Expected rows with at least one frame each, and no NaN or infinity.")
    if any(frames.shape[1] != (width or joined[0].shape[1]) for frames in joined):
        raise AvlabError("The rows have different numbers of coefficients. Use the same features for all of them.")
    return joined
