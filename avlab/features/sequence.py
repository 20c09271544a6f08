"""Steps on frame features. Each takes an (n, streams) object array of frames × coefficients arrays."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone

from avlab.dsp.trajectories import deltas, stretch
from avlab.errors import AvlabError
from avlab.features.extraction import Stateless
from avlab.frames import Frames, frame_table, numbered_names


class Stretch(Stateless):
    """One vector for each utterance: its frames, interpolated to a fixed number and laid end to end.

    Parameters
    ----------
    frames : int
        How many frames to interpolate to. The vector has frames × coefficients values.

    Examples
    --------
    >>> Stretch(20).transform(avlab.MFCC().transform(corpus)).shape
    (90, 380)
    """

    def __init__(self, frames: int = 20) -> None:
        self.frames = frames

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return _vectors(X, lambda frames: stretch(frames, self.frames).ravel())


class MiddleFrame(Stateless):
    """One vector for each utterance: its middle frame, which stands for Chelali and Djeradi's still.

    Examples
    --------
    >>> MiddleFrame().transform(avlab.MFCC().transform(corpus)).shape
    (90, 19)
    """

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return _vectors(X, lambda frames: frames[len(frames) // 2])


class Statistics(Stateless):
    """One vector for each utterance: the mean and the standard deviation of each coefficient.

    Examples
    --------
    >>> Statistics().transform(avlab.MFCC().transform(corpus)).shape
    (90, 38)
    """

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return _vectors(X, lambda frames: np.concatenate([frames.mean(axis=0), frames.std(axis=0)]))


class Deltas(Stateless):
    """Append each coefficient's slope in time, fitted over ``width`` frames.

    Parameters
    ----------
    width : int
        An odd number of frames. Slopes are in the coefficient's unit for each frame.

    Examples
    --------
    >>> Deltas().transform(avlab.MFCC().transform(corpus))[0, 0].shape[1]
    38
    """

    def __init__(self, width: int = 5) -> None:
        self.width = width

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return _frames(X, lambda frames: np.hstack([frames, deltas(frames, width=self.width)]))


class MeanNormalise(Stateless):
    """Subtract the utterance's mean from each coefficient. On cepstra this removes a fixed channel.

    Examples
    --------
    >>> bool(abs(MeanNormalise().transform(avlab.MFCC().transform(corpus))[0, 0].mean()) < 1e-3)
    True
    """

    def _apply(self, X: np.ndarray) -> np.ndarray:
        return _frames(X, lambda frames: frames - frames.mean(axis=0))


class ShuffleFrames(Stateless):
    """Put the frames in a random order: a control that keeps their values and destroys their timing.

    Parameters
    ----------
    random_state : int, optional
        Seeds the order, together with each utterance's own values.

    Examples
    --------
    >>> ShuffleFrames(0).transform(avlab.MFCC().transform(corpus)).shape
    (90, 1)
    """

    def __init__(self, random_state: int | None = None) -> None:
        self.random_state = random_state

    def _apply(self, X: np.ndarray) -> np.ndarray:
        def shuffle(frames: np.ndarray) -> np.ndarray:
            content = np.frombuffer(frames[len(frames) // 2].astype(np.float32).tobytes(), np.uint32).tolist()
            return np.random.default_rng([self.random_state or 0, *content]).permutation(frames)

        return _frames(X, shuffle)


class Align(Stateless):
    """Put all streams on the clock of the slowest, and keep the time that they share: at least one frame.

    Parameters
    ----------
    offset : float
        Seconds by which to delay the first stream, usually the sound.

    Examples
    --------
    >>> streams = np.hstack([feature.transform(corpus.head(1)) for feature in (avlab.MFCC(), avlab.DCT())])
    >>> sound, lips = Align().transform(streams)[0]
    >>> len(sound) == len(lips)
    True
    """

    def __init__(self, offset: float = 0.0) -> None:
        self.offset = offset

    def _apply(self, X: np.ndarray) -> np.ndarray:
        X = frame_table(X)
        aligned = np.empty(X.shape, dtype=object)
        for row, streams in enumerate(X):
            clocks = [frames.times + (self.offset if index == 0 else 0) for index, frames in enumerate(streams)]
            clock = max(clocks, key=lambda times: (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else 0)
            first, last = max(times[0] for times in clocks), min(times[-1] for times in clocks)
            outside = np.maximum(first - clock, clock - last)
            kept = outside <= max(outside.min(), 1e-6)
            for index, (frames, times) in enumerate(zip(streams, clocks, strict=True)):
                values = frames[kept] if times is clock else _at(clock[kept], times, np.asarray(frames))
                aligned[row, index] = Frames(values, clock[kept])
        return aligned


class EachFrame(TransformerMixin, BaseEstimator):
    """Apply any transformer, such as a scaler or PCA, to frames. Each stream gets its own copy.

    Parameters
    ----------
    transformer : transformer
        Of frames × coefficients. It is fitted on the frames of all training rows together.

    Examples
    --------
    >>> from sklearn.decomposition import PCA
    >>> EachFrame(PCA(3)).fit_transform(avlab.MFCC().transform(corpus))[0, 0].shape[1]
    3
    """

    def __init__(self, transformer: Any) -> None:
        self.transformer = transformer

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.transformers_ = []
        for stream in frame_table(X).T:
            labels = None if y is None else np.repeat(np.asarray(y), [len(frames) for frames in stream])
            self.transformers_.append(clone(self.transformer).fit(np.concatenate(stream), labels))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        changed = np.empty(frame_table(X).shape, dtype=object)
        for index, (stream, transformer) in enumerate(zip(frame_table(X).T, self.transformers_, strict=True)):
            ends = np.cumsum([len(frames) for frames in stream])
            for row, values in enumerate(np.split(transformer.transform(np.concatenate(stream)), ends[:-1])):
                changed[row, index] = _timed_like(stream[row], values)
        return changed

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return numbered_names(self, len(self.transformers_))


def _at(clock: np.ndarray, times: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Frames at other times, by linear interpolation."""
    place = np.interp(clock, times, np.arange(len(times)))
    before = place.astype(int)
    share = (place - before).astype(np.float32)[:, None]
    return frames.take(before, axis=0) * (1 - share) + frames.take(before + 1, axis=0, mode="clip") * share


def _vectors(X: np.ndarray, reduce: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    streams = [[reduce(np.asarray(frames)) for frames in stream] for stream in frame_table(X).T]
    if any(len({len(vector) for vector in stream}) > 1 for stream in streams):
        raise AvlabError("The rows have different numbers of coefficients. Compute all rows' features alike.")
    return np.hstack(list(map(np.array, streams))) if len(streams) > 1 else np.array(streams[0])


def _frames(X: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    changed = np.empty(frame_table(X).shape, dtype=object)
    for place, frames in np.ndenumerate(frame_table(X)):
        changed[place] = _timed_like(frames, change(np.asarray(frames)))
    return changed


def _timed_like(frames: np.ndarray, values: np.ndarray) -> np.ndarray:
    return Frames(values, frames.times) if isinstance(frames, Frames) else values
