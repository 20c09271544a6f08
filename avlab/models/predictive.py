"""Models of how sound maps to lip motion (Chibelushi, Mason and Deravi, section 3).

They take (n, 2) aligned frames: sound, then lips.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from avlab.errors import AvlabError, NotTestable
from avlab.frames import frame_table, spread
from avlab.models.classifier import SpeakerClassifier, check_counts, utterances

Pair = tuple[np.ndarray, np.ndarray]
BLOCK = 64  # clips that are scored at once
SAMPLE_CLIPS = 2000  # enough for what all speakers share


def motion(frames: np.ndarray) -> np.ndarray:
    """Frames × coefficients without the clip's mean and overall scale, which hold its looks and lighting.

    >>> motion(np.array([[10.0], [30.0]])).tolist()
    [[-1.0], [1.0]]
    """
    centred = frames - frames.sum(axis=0) / len(frames)
    return centred / (np.sqrt(np.vdot(centred, centred) / centred.size) or 1)


def with_context(frames: np.ndarray, context: int) -> np.ndarray:
    """Each frame between its ``context`` neighbours on either side. The end frames are repeated."""
    if not context:
        return frames
    places = np.arange(len(frames))[:, None] + np.arange(-context, context + 1)
    return frames.take(places, axis=0, mode="clip").reshape(len(frames), -1)


def moving_pairs(X: np.ndarray, widths: tuple[int, int] | None = None) -> dict[int, Pair]:
    """By row, the centred sound and the lips' motion, for rows with three or more frames in which both change."""
    if (X := frame_table(X)).shape[1] != 2:
        raise AvlabError("Expected two streams: make_union(sound, lips), then Align().")
    sounds, lips = (utterances(X[:, [stream]], widths and widths[stream]) for stream in (0, 1))
    if list(map(len, sounds)) != list(map(len, lips)):
        raise AvlabError("Sound and lips have different numbers of frames. Put Align() before this step.")
    return {
        row: (sound - sound.mean(axis=0), motion(lip))
        for row, (sound, lip) in enumerate(zip(sounds, lips, strict=True))
        if len(lip) >= 3 and (lip != lip[0]).any() and (sound != sound[0]).any()
    }


def explained(predicted: np.ndarray, lips: np.ndarray, caution: float = 0.0, starts: Any = None) -> Any:
    """1 - squared error / motion, less ``caution`` standard deviations of that share over all orders of the frames.

    A model that merely knows a speaker's mouth shapes fits well by luck more often than others do. A deduction
    takes that advantage away, but with it much true evidence. If the frames are those of several clips, which begin
    at ``starts``, each clip gets a share.

    >>> explained(np.array([[-0.5], [0.5]]), np.array([[-1.0], [1.0]]))
    0.75
    """
    if starts is None:
        return float(explained(predicted, lips, caution, [0])[0])
    lengths = np.diff(starts, append=len(lips))
    predicted = predicted - np.repeat(np.add.reduceat(predicted, starts) / lengths[:, None], lengths, axis=0)
    gain = np.add.reduceat(2 * np.vecdot(predicted, lips) - np.vecdot(predicted, predicted), starts)
    if caution:
        clips = zip(np.split(predicted, starts[1:]), np.split(lips, starts[1:]), strict=True)
        gain -= caution * 2 * np.array([np.linalg.norm(guess @ true.T) for guess, true in clips]) / np.sqrt(lengths - 1)
    return gain / np.add.reduceat(np.vecdot(lips, lips), starts)


class Predictive(SpeakerClassifier):
    """One regressor for each speaker predicts lip motion from sound, and the least error wins. See notebook 07.

    Parameters
    ----------
    regressor : regressor
        From frames of sound to frames of lip coefficients, which count equally.
    context : int
        Frames of sound on either side that are also seen.
    components : int
        The regressor sees so many principal components of the standardised sound.
    caution : float
        See :func:`explained`. At 0, the score is the paper's plain prediction error.
    max_frames : int
        The most frames that train a regressor or score a clip.

    Examples
    --------
    >>> pairs = avlab.sound_and_lips().transform(corpus)
    >>> Predictive(avlab.FuzzyARTMAP()).fit(pairs, corpus["speaker"]).speaker_scores(pairs[:2]).shape
    (2, 5)
    """

    def __init__(
        self, regressor: Any, *, context: int = 0, components: int = 12, caution: float = 0.0, max_frames: int = 1000
    ) -> None:
        self.regressor = regressor
        self.context = context
        self.components = components
        self.caution = caution
        self.max_frames = max_frames

    def fit(self, X: np.ndarray, y: ArrayLike) -> Self:
        check_counts(components=self.components)
        check_counts(least=0, context=self.context)
        check_counts(least=3, max_frames=self.max_frames)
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
            examples = [self._example(*pairs[row]) for row in np.flatnonzero(names == name).tolist() if row in pairs]
            sound, lips = map(np.concatenate, zip(*examples, strict=True))
            kept = spread(len(sound), self.max_frames)
            learn = self.regressors_[name].partial_fit if name in known else clone(self.regressor).fit
            self.regressors_[name] = learn(sound[kept], lips[kept])
        return self

    def speaker_scores(self, X: np.ndarray) -> np.ndarray:
        """The share of the lips' motion that each speaker's model explains. A still picture gives NaN."""
        check_is_fitted(self, "regressors_")
        scores = np.full((len(X), len(self.classes_)), np.nan)
        pairs = moving_pairs(X, self.widths_)
        for start in range(0, len(pairs), BLOCK):
            rows = list(pairs)[start : start + BLOCK]
            sounds, motions = zip(*(self._example(*pairs[row]) for row in rows), strict=True)
            sound, lips = np.concatenate(sounds), np.concatenate(motions, dtype=np.float64)
            starts = np.cumsum([0, *map(len, motions[:-1])])
            for place, name in enumerate(self.classes_.tolist()):
                if name in self.regressors_:
                    guesses = self.regressors_[name].predict(sound).reshape(len(sound), -1)
                    scores[rows, place] = explained(guesses, lips, self.caution, starts)
        return scores

    def _example(self, sound: np.ndarray, lips: np.ndarray) -> Pair:
        kept = spread(len(lips), self.max_frames)
        return with_context(sound, self.context)[kept] @ self.projection_, motion(lips[kept] / self.lip_scale_)


class Synchrony(BaseEstimator):
    """How well a clip's sound and lips move together, whoever speaks. ``score_samples`` works even without ``fit``.

    Unfitted, the score is the correlation between how fast the sound changes and how fast the lips do. ``fit``
    learns from anybody's true clips which changes go together, by canonical correlation analysis (Slaney and
    Covell, NIPS 2000), and the correlation of those ``components`` then makes two thirds of the score.

    Parameters
    ----------
    components : int
        The canonical correlations that are kept.
    context : int
        Frames of sound on either side that are also seen.

    Examples
    --------
    >>> Synchrony().score_samples(avlab.sound_and_lips().transform(corpus.head(3))).shape
    (3,)
    """

    def __init__(self, components: int = 8, *, context: int = 2) -> None:
        self.components = components
        self.context = context

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        check_counts(components=self.components)
        check_counts(least=0, context=self.context)
        sample = _sample(moving_pairs(X))
        self.widths_ = (sample[0][0].shape[1], sample[0][1].shape[1])
        sound, lips = map(np.concatenate, zip(*(self._changes(*pair) for pair in sample), strict=True))
        to_sound, to_lips = _whitening(sound), _whitening(lips)
        left, strengths, right = np.linalg.svd(to_sound.T @ (sound.T @ lips) @ to_lips, full_matrices=False)
        self.sound_axes_ = (to_sound @ left * strengths / len(sound))[:, : self.components]
        self.lip_axes_ = (to_lips @ right.T * strengths / len(sound))[:, : self.components]
        return self

    def score_samples(self, X: np.ndarray) -> np.ndarray:
        """One score for each row, from -1 to 1. A still picture or unchanging sound gives -inf, which is rejected."""
        scores = np.full(len(X), -np.inf)
        for row, pair in moving_pairs(X, getattr(self, "widths_", None)).items():
            scores[row] = _correlation(*(np.linalg.norm(np.diff(frames, axis=0), axis=1) for frames in pair))
            if hasattr(self, "lip_axes_"):
                sound, lips = self._changes(*pair)
                scores[row] = (scores[row] + 2 * _correlation(sound @ self.sound_axes_, lips @ self.lip_axes_)) / 3
        return scores

    def _changes(self, sound: np.ndarray, lips: np.ndarray) -> Pair:
        steps = np.diff(with_context(sound, self.context), axis=0)
        return steps - steps.mean(axis=0), motion(np.diff(lips, axis=0))


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.mean(motion(a) * motion(b)))


def _whitening(frames: np.ndarray) -> np.ndarray:
    """The matrix that decorrelates centred frames, with a ridge so that weak directions are not trusted."""
    scale = _deviations(frames)
    variances, axes = np.linalg.eigh((frames / scale).T @ (frames / scale) / len(frames))
    return axes / np.sqrt(variances + 0.3) / scale[:, None]


def _sample(pairs: dict[int, Pair]) -> list[Pair]:
    if not pairs:
        raise NotTestable("No recording has three or more frames of changing sound and moving lips. Use video.")
    rows = list(pairs)
    return [pairs[rows[place]] for place in spread(len(rows), SAMPLE_CLIPS)]


def _deviations(frames: np.ndarray) -> np.ndarray:
    """Each coefficient's standard deviation, floored so that mere rounding noise is not magnified."""
    deviations = frames.std(axis=0)
    return np.maximum(deviations, 1e-3 * (deviations.max() or 1))
