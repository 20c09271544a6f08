"""Models of how sound maps to lip motion (Chibelushi, Mason and Deravi, section 3).

They take (n, 2) aligned frames: sound, then lips.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from avlab.errors import AvlabError, NotTestable
from avlab.frames import frame_table
from avlab.models.classifier import SpeakerClassifier, check_counts, spread, utterances

Pair = tuple[np.ndarray, np.ndarray]
SAMPLE_CLIPS = 2000  # enough for what all speakers share


def motion(frames: np.ndarray) -> np.ndarray:
    """Frames × coefficients without the clip's mean and overall scale, which hold its looks and lighting.

    >>> motion(np.array([[10.0], [30.0]])).tolist()
    [[-1.0], [1.0]]
    """
    centred = frames - frames.mean(axis=0)
    return centred / (np.sqrt(np.vdot(centred, centred) / centred.size) or 1)


def with_context(frames: np.ndarray, context: int) -> np.ndarray:
    """Each frame between its ``context`` neighbours on either side. The end frames are repeated."""
    places = np.arange(len(frames))[:, None] + np.arange(-context, context + 1)
    return frames.take(places, axis=0, mode="clip").reshape(len(frames), -1)


def moving_pairs(X: np.ndarray, widths: tuple[int, int] | None = None) -> dict[int, Pair]:
    """By row, the centred sound and the lips' motion, for rows with three or more frames in which both change."""
    if frame_table(X).shape[1] != 2:
        raise AvlabError("Expected two streams: make_union(sound, lips), then Align().")
    sounds, lips = (utterances(X[:, [stream]], widths and widths[stream]) for stream in (0, 1))
    if list(map(len, sounds)) != list(map(len, lips)):
        raise AvlabError("Sound and lips have different numbers of frames. Put Align() before this step.")
    return {
        row: (sound - sound.mean(axis=0), motion(lip))
        for row, (sound, lip) in enumerate(zip(sounds, lips, strict=True))
        if len(lip) >= 3 and (lip != lip[0]).any() and (sound != sound[0]).any()
    }


class Predictive(SpeakerClassifier):
    """One regressor for each speaker predicts lip motion from sound, and the least error wins.

    The regressor sees the first ``components`` principal components of the standardised sound and its
    ``context`` frames on either side, in at most ``most_frames`` frames. Lip coefficients count equally.
    """

    def __init__(self, regressor: Any, *, context: int = 0, components: int = 12, most_frames: int = 1000) -> None:
        self.regressor = regressor
        self.context = context
        self.components = components
        self.most_frames = most_frames

    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        check_counts(components=self.components, most_frames=self.most_frames, **{"context + 1": self.context + 1})
        sample = _sample(moving_pairs(X))
        self.widths_ = (sample[0][0].shape[1], sample[0][1].shape[1])
        sound = np.concatenate([with_context(sound, self.context) for sound, _ in sample])
        scale = _deviations(sound)
        axes = np.linalg.eigh((sound / scale).T @ (sound / scale))[1][:, ::-1]
        self.projection_ = axes[:, : self.components] / scale[:, None]
        self.lip_scale_ = _deviations(np.concatenate([lips for _, lips in sample]))
        self.regressors_: dict[Any, Any] = {}
        self.classes_ = np.unique(y)
        return self.partial_fit(X, y)

    def partial_fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        """Enrol new speakers, or teach known ones more if the regressor is incremental. Nobody else's scores change."""
        if not hasattr(self, "regressors_"):
            return self.fit(X, y)
        check_consistent_length(X, y)
        names, pairs = np.asarray(y), moving_pairs(X, self.widths_)
        known = [name for name in np.unique(names).tolist() if name in self.regressors_]
        if known and not hasattr(self.regressor, "partial_fit"):
            raise AvlabError(f"{known[0]} is already enrolled, and this regressor cannot learn more. Use fit instead.")
        self._enrol(np.concatenate([self.classes_, names]))
        for name in np.unique(names[list(pairs)]).tolist():
            sound, lips = self._examples([pairs[row] for row in np.flatnonzero(names == name).tolist() if row in pairs])
            kept = spread(len(sound), self.most_frames)
            learn = self.regressors_[name].partial_fit if name in known else clone(self.regressor).fit
            self.regressors_[name] = learn(sound[kept], lips[kept])
        return self

    def speaker_scores(self, X: np.ndarray) -> np.ndarray:
        """The share of the lips' motion that each speaker's model explains: 1 - error / motion. NaN for a still."""
        check_is_fitted(self, "regressors_")
        scores = np.full((len(X), len(self.classes_)), np.nan)
        pairs = moving_pairs(X, self.widths_)
        for start in range(0, len(pairs), 256):
            rows = list(pairs)[start : start + 256]
            sound, lips = self._examples([pairs[row] for row in rows])
            lengths = np.array([len(pairs[row][1]) for row in rows])
            for place, name in enumerate(self.classes_.tolist()):
                if name in self.regressors_:
                    miss = self.regressors_[name].predict(sound).reshape(lips.shape) - lips
                    errors = np.add.reduceat(np.vecdot(miss, miss), np.cumsum(lengths) - lengths)
                    scores[rows, place] = 1 - errors / (lengths * lips.shape[1])
        return scores

    def _examples(self, pairs: list[Pair]) -> Pair:
        sound = np.concatenate([with_context(sound, self.context) for sound, _ in pairs])
        return sound @ self.projection_, np.concatenate([motion(lips / self.lip_scale_) for _, lips in pairs])


def _sample(pairs: dict[int, Pair]) -> list[Pair]:
    if not pairs:
        raise NotTestable("No recording has three or more frames of changing sound and moving lips. Use video.")
    rows = list(pairs)
    return [pairs[rows[place]] for place in spread(len(rows), SAMPLE_CLIPS)]


def _deviations(frames: np.ndarray) -> np.ndarray:
    """Each coefficient's standard deviation, floored so that mere rounding noise is not magnified."""
    deviations = frames.std(axis=0)
    return np.maximum(deviations, 1e-3 * deviations.max())
