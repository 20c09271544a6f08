"""What every feature shares: being a transformer of rows, and naming the rows that fail."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from avlab.corpus.clip import Clip, clips
from avlab.corpus.manifest import where
from avlab.dsp.spectrum import all_finite
from avlab.errors import AvlabError, BadRows, MissingStream, NotTestable, UnusableMedia
from avlab.features import storage
from avlab.fingerprint import BOOKKEEPING
from avlab.frames import Frames, column, numbered_names

BLOCK = 8192  # clips whose features are in memory at once while they are only being checked


class Stateless(TransformerMixin, BaseEstimator):
    """A transformer that learns nothing and treats each row alone, so it may run before the rows are split."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Only notes the width of the output, for ``get_feature_names_out``."""
        with suppress(BadRows, NotTestable):
            self.transform(X[:1])
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.transform(X)

    def transform(self, X: Any) -> np.ndarray:
        """A vector for each row, as an (n, d) array; or its frames, as an (n, streams) array of :class:`Frames`."""
        values = self._apply(X)
        self._n_features_out = values.shape[1]
        return values

    def _apply(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The output's columns, named as scikit-learn names a PCA's: ``stretch0``, ``stretch1`` and so on."""
        if not hasattr(self, "_n_features_out"):
            raise NotFittedError("The number of features depends on the recordings. Call fit or transform first.")
        return numbered_names(self, self._n_features_out)

    def __sklearn_clone__(self) -> Self:
        """There is nothing learnt to forget, and an attribute that was set by hand must not be lost."""
        copy = super().__sklearn_clone__()
        vars(copy).update(
            {name: value for name, value in vars(self).items() if name not in BOOKKEEPING} | copy.get_params(deep=False)
        )
        return copy

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


class Feature(Stateless):
    """A transformer from corpus rows to arrays. A subclass writes ``extract``, and gets the rest.

    ``extract`` returns :class:`Frames`, which makes an (n, 1) object array, or a vector, which makes an (n, d) array.
    Each row is read once, in parallel, and its values are kept in the cache.

    Attributes
    ----------
    streams : tuple of str
        Which of "sound" and "picture" it reads, so that noise in the sound does not recompute a picture feature.
    bulky : bool
        Its values are large and quick to make again, so the cache keeps them only until the run ends.

    Examples
    --------
    >>> class Peak(Feature):
    ...     streams = ("sound",)
    ...
    ...     def extract(self, clip):
    ...         return [abs(clip.sound().samples).max()]
    >>> Peak().transform(corpus).shape
    (90, 1)
    """

    streams: ClassVar[tuple[str, ...]] = ("sound", "picture")
    bulky: ClassVar[bool] = False

    def extract(self, clip: Clip) -> np.ndarray:
        """The feature of one utterance."""
        raise NotImplementedError

    def sources(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, with the files that this feature reads in their ``audio`` and ``visual`` columns."""
        return rows

    def networks(self) -> dict[str, str]:
        """The SHA-256 sum of each pretrained network that this feature runs, by name."""
        return {}

    def _apply(self, X: pd.DataFrame) -> np.ndarray:
        values = list(self._outcomes(clips(self.sources(X))))
        _refuse(X, values, np.array([isinstance(value, UnusableMedia) for value in values]))
        if not values or isinstance(values[0], Frames):
            return column(values)
        return np.stack(values)

    def usable(self, X: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
        """Which rows have this feature. Raises for the others, unless they are excused.

        A row is excused by ``keep_going``, by being degraded on purpose, or by merely lacking an ``optional`` stream.
        """
        rows = clips(self.sources(X))
        values = [value if isinstance(value, UnusableMedia) else value.shape[-1] for value in self._outcomes(rows)]
        if len(widths := Counter(value for value in values if isinstance(value, int))) > 1:
            usual = widths.most_common(1)[0][0]
            odd = (row for row, value in enumerate(values) if isinstance(value, int) and value != usual)
            cause = f"values a frame, and most rows have {usual}. Compute all alike, as frames × coefficients."
            raise BadRows([f"{where(X, X.index[row])}: it has {values[row]} {cause}" for row in odd])
        failed = np.array([isinstance(value, UnusableMedia) for value in values], dtype=bool)
        absent = np.array([isinstance(value, MissingStream) for value in values], dtype=bool)
        if not optional and absent.all():
            _refuse(X, values, absent)
        degraded = np.array([bool(clip.degradation.of_picture()) for clip in rows], dtype=bool)
        if "_keep_going" not in X:
            _refuse(X, values, failed & ~degraded & ~(absent & optional))
        return ~failed

    def _outcomes(self, rows: list[Clip]) -> Iterator[Any]:
        """Each clip's feature, or the error that stands in its place."""
        for first in range(0, len(rows), BLOCK):
            yield from storage.values(self, rows[first : first + BLOCK])

    def _outcome(self, clip: Clip) -> Any:
        """What ``extract`` gives, checked and as float32; or the error that stands in its place."""
        try:
            value = self.extract(clip)
        except UnusableMedia as error:
            return error.with_traceback(None)
        numbers = np.asarray(value, dtype=np.float32)
        if numbers.ndim != (2 if isinstance(value, Frames) else 1):
            raise AvlabError(f"{type(self).__name__}.extract must return a vector, or Frames(values, times).")
        if not numbers.size or not all_finite(numbers):
            return UnusableMedia(f"its {type(self).__name__} values are empty or not finite. Check the recording.")
        return Frames(numbers, value.times) if isinstance(value, Frames) else numbers


def _refuse(rows: pd.DataFrame, values: list[Any], bad: np.ndarray) -> None:
    problems = [f"{where(rows, rows.index[row])}: {values[row]}" for row in np.flatnonzero(bad)]
    if problems and all(isinstance(value, MissingStream) for value in values):
        raise NotTestable(problems[0] + (" The other rows are alike." if len(problems) > 1 else ""))
    if problems:
        raise BadRows(problems)
