"""Ways to use a classifier: one for each text, one vote for each frame, or trained also on augmented copies."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from avlab.corpus.degradation import degrade
from avlab.corpus.manifest import complete
from avlab.corpus.splits import FEWEST_ROWS
from avlab.errors import AvlabError
from avlab.frames import spread
from avlab.models.classifier import SpeakerClassifier, utterances
from avlab.models.scoring import read_together, speaker_scores, stateless, usable

COPY_ROWS = 2000


class PerText(SpeakerClassifier):
    """One copy of a pipeline for each text, as Chelali and Djeradi have one network for each syllable.

    A text that some speaker has not said in training is scored by one more copy, trained on all texts: a network that
    knew only some speakers would let the text give the answer away. So is a text with under five training rows.

    Parameters
    ----------
    estimator : pipeline
        From corpus rows to speakers, features included.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> len(PerText(make_pipeline(avlab.MFCC(), avlab.Stretch(), avlab.RBF())).fit(corpus, corpus["speaker"]).models_)
    3
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        steps = self.estimator.steps if isinstance(self.estimator, Pipeline) else [("only", self.estimator)]
        shared = next(index for index, (_, step) in enumerate(steps) if not stateless(step) or index == len(steps) - 1)
        self.features_ = [clone(step) for _, step in steps[:shared]]  # computed once for all texts
        self.learner_ = Pipeline(steps[shared:])
        self.training_, self.labels_ = self._features(X), np.asarray(y)
        self.classes_ = np.unique(self.labels_)
        self.models_: dict[Any, Any] = {}
        for text, rows in _by_text(X).items():
            if len(rows) >= FEWEST_ROWS and len(set(self.labels_[rows])) == len(self.classes_):
                with config_context(skip_parameter_validation=bool(self.models_)):  # once is enough
                    self.models_[text] = clone(self.learner_).fit(_take(self.training_, rows), self.labels_[rows])
        self.__dict__.pop("pooled_", None)
        return self

    @cached_property
    def pooled_(self) -> Any:
        """The copy trained on all texts, fitted when first needed."""
        return clone(self.learner_).fit(self.training_, self.labels_)

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        features, scores = self._features(X), np.empty((len(X), len(self.classes_)))
        for text, rows in _by_text(X).items():
            model = self.models_.get(text) or self.pooled_
            scores[rows] = speaker_scores(model, _take(features, rows))
        return scores

    def _features(self, X: Any) -> Any:
        for step in self.features_:
            X = step.transform(X)
        return X


def _by_text(rows: pd.DataFrame) -> dict[Any, np.ndarray]:
    if not isinstance(rows, pd.DataFrame):
        raise AvlabError("PerText reads the text column, so it must wrap the whole pipeline, features included.")
    return rows.groupby("text", dropna=False).indices if "text" in rows else {"": np.arange(len(rows))}


def _take(X: Any, rows: np.ndarray) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


class FrameVote(SpeakerClassifier):
    """Classify each frame, and give the utterance the mean of its frames' scores. Aligned streams are joined.

    Parameters
    ----------
    estimator : classifier
        Of frames × coefficients.
    max_frames : int
        The most frames, evenly spread, that train it.

    Examples
    --------
    >>> frames = avlab.MFCC().transform(corpus)
    >>> FrameVote(avlab.RBF(50), 500).fit(frames, corpus["speaker"]).speaker_scores(frames).shape
    (90, 5)
    """

    def __init__(self, estimator: Any, max_frames: int = 10_000) -> None:
        self.estimator = estimator
        self.max_frames = max_frames

    def fit(self, X: np.ndarray, y: Any) -> Self:
        clips = utterances(X)
        frames, lengths = np.concatenate(clips), list(map(len, clips))
        kept = spread(len(frames), self.max_frames)
        self.estimator_ = clone(self.estimator).fit(frames[kept], np.repeat(np.asarray(y), lengths)[kept])
        self.classes_ = self.estimator_.classes_
        return self

    def speaker_scores(self, X: np.ndarray) -> np.ndarray:
        clips = utterances(X)
        scores, lengths = speaker_scores(self.estimator_, np.concatenate(clips)), np.array(list(map(len, clips)))
        return np.add.reduceat(scores, np.cumsum(lengths) - lengths) / lengths[:, None]


class Augmented(SpeakerClassifier):
    """Train on the rows and on degraded copies of them.

    The copies are made here, after any split, so that no copy of a test row can train. Their seeds are negative, and a
    test's seed is not, so that the two never share a draw of noise.

    Parameters
    ----------
    estimator : pipeline
        From corpus rows to speakers, features included.
    copies : list of dict
        Settings of :class:`Degradation` for each copy.
    max_samples : int, optional
        The most rows of each speaker in a copy. With it, a copy also has at most about 2,000 rows in all.

    Examples
    --------
    >>> plain = avlab.system("mfcc-rbf")
    >>> noisy = Augmented(plain, [{"snr": 0}])
    >>> avlab.evaluate(noisy, corpus, snr=0).accuracy > avlab.evaluate(plain, corpus, snr=0).accuracy
    True
    """

    def __init__(
        self, estimator: Any, copies: Sequence[dict[str, Any]] = ({"snr": 10},), max_samples: int | None = None
    ) -> None:
        self.estimator = estimator
        self.copies = copies
        self.max_samples = max_samples

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        rows, labels = [X], [np.asarray(y)]
        most = self.max_samples and min(self.max_samples, max(COPY_ROWS // len(set(labels[0])), 5))
        some, copies = augmented_copies(X, labels[0], self.copies, most)
        read_together([self.estimator], copies)
        for copy in copies:
            kept = usable(self.estimator, copy, optional=True)  # precomputed features, for one, cannot be degraded
            rows.append(copy[kept])
            labels.append(labels[0][some[kept]])
        self.estimator_ = clone(self.estimator).fit(pd.concat(rows), np.concatenate(labels))
        self.classes_ = np.unique(y)
        return self

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        return speaker_scores(self.estimator_, X, self.classes_)


def augmented_copies(
    rows: pd.DataFrame, speakers: np.ndarray, copies: Sequence[dict[str, Any]], max_samples: int | None = None
) -> tuple[np.ndarray, list[pd.DataFrame]]:
    """The positions of at most ``max_samples`` rows of each speaker, and a copy of them for each of the settings.

    Each row draws its lot from its own content, so that folds prefer the same rows and share their features.
    The seeds are negative, unlike that of any test.
    """
    named = complete(rows)[["text", "take", "session", "start", "audio", "visual"]].to_numpy().tolist()
    contents = [repr([*labels, Path(audio or visual).stem]) for *labels, audio, visual in named]
    lots = pd.Series(pd.util.hash_array(np.array(contents, dtype=object))).groupby(speakers).rank(method="first")
    some = np.flatnonzero(lots <= (max_samples or len(rows)))
    recipes = ({"seed": -number, "clean_track": True, **settings} for number, settings in enumerate(copies, start=1))
    return some, [degrade(rows.iloc[some], **recipe) for recipe in recipes]
