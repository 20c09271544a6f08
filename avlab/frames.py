"""Frame features: one frames × coefficients array for each utterance, which knows its times."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from avlab.errors import AvlabError

NEEDS_VECTORS = (
    "A step that takes one vector for each utterance was given frames. Put Stretch(), MiddleFrame() or Statistics() "
    "before it, or wrap it in EachFrame or FrameVote."
)


class Frames(np.ndarray):
    """An array of frames × coefficients that knows its ``times``.

    Slicing and arithmetic give plain arrays, as the times may no longer fit.

    Parameters
    ----------
    values : array of shape (frames, coefficients)
        The features.
    times : array of shape (frames,)
        The middle of each frame, in seconds from the utterance's start.

    Examples
    --------
    >>> Frames([[1.0, 2.0], [3.0, 4.0]], [0.0, 0.04]).times.tolist()
    [0.0, 0.04]
    """

    times: np.ndarray = np.empty(0)

    def __new__(cls, values: ArrayLike, times: ArrayLike) -> "Frames":
        frames = np.asarray(values).view(cls)
        frames.times = np.asarray(times, dtype=np.float64)
        return frames

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __float__(self) -> float:
        """scikit-learn tries this on each utterance when it expects a table of numbers."""
        raise AvlabError(NEEDS_VECTORS)

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Frames) and source.shape[:1] == self.shape[:1]:
            self.times = source.times

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (self.tobytes(), self.dtype.str, self.shape, self.times.tobytes())


def _unpacked(values: bytes, dtype: str, shape: tuple[int, ...], times: bytes) -> Frames:
    """Quicker than unpickling two arrays, which counts when the cache gives thousands."""
    frames = np.ndarray.__new__(Frames, shape, dtype, bytearray(values))
    frames.times = np.frombuffer(bytearray(times))
    return frames


def column(utterances: Iterable[np.ndarray]) -> np.ndarray:
    """Pack one array for each utterance as an (n, 1) object array, the shape that pipelines pass on."""
    items = list(utterances)
    packed = np.empty((len(items), 1), dtype=object)
    for row, item in enumerate(items):
        packed[row, 0] = item
    return packed


def frame_table(X: Any) -> np.ndarray:
    """``X``, which must be frame features: an (n, streams) object array of frames × coefficients arrays."""
    X = X.to_numpy() if hasattr(X, "iloc") and "audio" not in X else X  # as after set_output(transform="pandas")
    if not (isinstance(X, np.ndarray) and X.dtype == object and X.ndim == 2):
        raise AvlabError(
            "This step needs frame features. Put it after a feature such as MFCC(), and before Stretch or MiddleFrame."
        )
    return X


def as_vectors(X: Any) -> np.ndarray:
    """``X``, which must hold one vector for each utterance."""
    if (X := np.asarray(X)).dtype == object or X.ndim != 2:
        raise AvlabError(NEEDS_VECTORS)
    return X


def numbered_names(transformer: Any, count: int) -> np.ndarray:
    """Names for a transformer's output, by scikit-learn's custom."""
    return np.array([f"{type(transformer).__name__.lower()}{number}" for number in range(count)], dtype=object)


def spread(length: int, count: int | None) -> np.ndarray:
    """The middles of ``count`` equal parts of ``length`` frames, or every frame."""
    if count is None or count >= length:
        return np.arange(length)
    return ((np.arange(count) + 0.5) * length / count).astype(int)
