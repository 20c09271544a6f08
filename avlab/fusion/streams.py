"""Decision-level fusion: each stream has its own system, and a rule joins their scores."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from avlab.corpus.clip import clips
from avlab.corpus.splits import inner_folds
from avlab.errors import AvlabError, BadRows, NotTestable
from avlab.fusion.rules import RULES
from avlab.models.classifier import SpeakerClassifier
from avlab.models.scoring import read_together, score, seeded, train, usable
from avlab.models.wrappers import augmented_copies

MAX_MEASURES = 4
MAX_AUGMENTED = 10  # rows of each speaker and fold in each augmented copy: the rule has few weights to learn


class RuleFold(NamedTuple):
    """The streams learn ``rows`` and their ``speakers``. The rule learns from their scores of ``tests``."""

    rows: pd.DataFrame
    speakers: np.ndarray
    tests: pd.DataFrame
    truth: np.ndarray


class Fusion(SpeakerClassifier):
    """Give each stream its own system, and join their scores by a rule. Notebook 08 compares the rules.

    The rule learns from scores of training rows that the streams had not seen, in folds that hold out sessions or
    takes. A stream that a row lacks gives no evidence for that row. A stream that some speakers were enrolled without
    only ranks the others among themselves, so that having it is no clue to who speaks.

    Parameters
    ----------
    streams : list of (str, estimator)
        Named systems. ``set_params(name__parameter=...)`` reaches each of them.
    rule : str or rule
        linear, bayes, dempster-shafer, possibility or neural; or a rule such as ``QualityRule()``.
    random_state : int, optional
        Seeds every part that has no seed of its own.
    quality : dict of str to Feature, optional
        For a stream's name, a feature that gives 1 to 4 measures of how good that stream is in each row.
    copies : list of dict
        Settings of ``Degradation``: the rule also sees held-out rows degraded in these ways.
    adaptive : bool
        Use whatever streams a corpus has. Otherwise, evaluation refuses a corpus that lacks one altogether.

    Attributes
    ----------
    named_streams_ : dict of str to estimator
        The fitted systems; None for a stream that under two speakers have.
    rule_ : rule
        The fitted rule.

    Examples
    --------
    >>> both = Fusion([("voice", avlab.system("mfcc-rbf")), ("lips", avlab.system("dct-rbf"))], "bayes")
    >>> both.set_params(lips__estimator__rbf__width=2).fit(corpus, corpus["speaker"]).predict(corpus.head(1)).tolist()
    ['S01']
    """

    def __init__(
        self,
        streams: Sequence[tuple[str, Any]],
        rule: Any = "linear",
        random_state: int | None = None,
        *,
        quality: Mapping[str, Any] | None = None,
        copies: Sequence[dict[str, Any]] = (),
        adaptive: bool = False,
    ) -> None:
        self.streams = streams
        self.rule = rule
        self.random_state = random_state
        self.quality = quality
        self.copies = copies
        self.adaptive = adaptive

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name, system in self.streams if deep else ():
            params |= {name: system} | {f"{name}__{key}": value for key, value in system.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.streams = [(name, params.pop(name, system)) for name, system in params.pop("streams", self.streams)]
        return super().set_params(**params)

    def seeded_streams(self) -> dict[str, Any]:
        """An unfitted copy of each stream's system."""
        if len(dict(self.streams)) != len(self.streams) or not self.streams:
            raise AvlabError("A fusion needs one or more streams, each with a name of its own.")
        return {name: seeded(system, self.random_state) for name, system in self.streams}

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Train the rule, and then each stream on all the rows."""
        systems, folds, held_out = self.seeded_streams(), self.rule_folds(X, y), []
        for rows, speakers, tests, _ in folds:
            models = (train(system, rows, speakers, optional=True) for system in systems.values())
            held_out.append([score(model, tests, list(np.unique(speakers)), optional=True) for model in models])
        self.fit_rule(X, y, folds, held_out)
        self.named_streams_ = {name: train(system, X, y, optional=True) for name, system in systems.items()}
        return self

    def rule_folds(self, X: pd.DataFrame, y: Any) -> list[RuleFold]:
        """Folds of the training rows. The rows that each holds out are followed by their degraded ``copies``."""
        if isinstance(self.rule, str) and self.rule not in RULES:
            raise AvlabError(f"There is no rule {self.rule!r}. Use {', '.join(RULES)}.")
        if unknown := set(self.quality or ()) - set(dict(self.streams)):
            raise AvlabError(f"quality names {', '.join(sorted(unknown))}, which is not one of the streams.")
        labels, folds = np.asarray(y), []
        for inside, outside in inner_folds(X, labels):
            some, copies = augmented_copies(X.iloc[outside], labels[outside], self.copies, MAX_AUGMENTED)
            truth = labels[np.concatenate([outside, *[outside[some]] * len(copies)])]
            folds.append(RuleFold(X.iloc[inside], labels[inside], pd.concat([X.iloc[outside], *copies]), truth))
        read_together([self], [fold.tests for fold in folds if self.copies])
        return folds

    def fit_rule(self, X: pd.DataFrame, y: Any, folds: Sequence[RuleFold], held_out: Any) -> Self:
        """Train the rule alone. For each fold and stream, ``held_out`` has its tests × its speakers, sorted."""
        self.classes_, tests = np.unique(y), pd.concat([X[:0], *(fold.tests for fold in folds)])
        truth = self.classes_.searchsorted(np.concatenate([self.classes_[:0], *(fold.truth for fold in folds)]))
        scores = np.full((len(tests), len(self.streams), len(self.classes_)), np.nan)
        parts = np.split(scores, np.cumsum([len(fold.tests) for fold in folds], dtype=int))
        for fold, part, by_stream in zip(folds, parts, held_out, strict=False):
            part[..., self.classes_.searchsorted(np.unique(fold.speakers))] = np.stack(by_stream, axis=1)
        scored, quality = ~np.isnan(scores).all(axis=(1, 2)), self.stream_quality(tests, scores)
        rule = seeded(RULES[self.rule]() if isinstance(self.rule, str) else self.rule, self.random_state)
        self.rule_ = rule.fit(scores[scored], truth[scored], quality[scored])
        return self

    def stream_scores(self, X: pd.DataFrame) -> np.ndarray:
        """Rows × streams × speakers, before the rule."""
        check_is_fitted(self, "named_streams_")
        models = self.named_streams_.values()
        return np.stack([score(model, X, list(self.classes_), optional=True) for model in models], axis=1)

    def stream_evidence(self, X: pd.DataFrame) -> np.ndarray:
        """Rows × streams × speakers, as the log-likelihood ratios that the rule makes of them."""
        return self.fuse(X, self.stream_scores(X))[1]

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        return self.fuse(X, self.stream_scores(X))[0]

    def fuse(self, X: pd.DataFrame, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the rows' ``stream_scores``: the fused scores, and each stream's evidence."""
        quality = self.stream_quality(X, scores)
        fused = without_favour(lambda some: self.rule_.combine(some, quality), scores)
        return fused, self.rule_.evidence(scores, quality)

    def stream_quality(self, X: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
        """Rows × streams × measures, for the streams that gave ``scores``; NaN where there is no measure."""
        quality = np.full((*scores.shape[:2], MAX_MEASURES), np.nan)
        for index, (name, _) in enumerate(self.streams):
            rows, measure = np.flatnonzero(~np.isnan(scores[:, index]).all(axis=1)), (self.quality or {}).get(name)
            if measure is None or not len(rows):
                continue
            try:
                values = measure.transform(X.iloc[rows])
            except (BadRows, NotTestable):  # precomputed features, for one, can be scored but not measured
                rows = rows[usable(measure, X.iloc[rows], optional=True)]
                values = measure.transform(X.iloc[rows]) if len(rows) else np.empty((0, 0))
            if (values := np.asarray(values)).dtype == object or values.shape[1] > MAX_MEASURES:
                raise AvlabError(f"The quality of {name} must be 1 to {MAX_MEASURES} numbers for each row.")
            quality[rows, index, : values.shape[1]] = values
        return quality

    def usable(self, X: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
        """One stream is enough for a row. A row that was degraded on purpose may have none."""
        some = np.any([usable(system, X, optional=True) for _, system in self.streams], axis=0)
        if not optional and not some.all():
            lacking = ~some & np.array([not clip.degradation.of_picture() for clip in clips(X)], dtype=bool)
            if lacking.any() and ("_keep_going" not in X or lacking.all()):
                usable(self.streams[0][1], X[lacking])  # raises, naming what the rows lack
        return some


def without_favour(combine: Callable[[np.ndarray], np.ndarray], scores: np.ndarray) -> np.ndarray:
    """``combine(scores)``, such that being enrolled with more streams neither helps nor harms a speaker.

    Speakers with the same streams form a group. All of its streams rank a group's members, but only the streams that
    everybody has choose between the groups. Scores are only ever lowered for this, so no impostor gains by it.

    >>> voice, face = [1, 0, 2], [0, 9, np.nan]
    >>> without_favour(lambda scores: np.nansum(scores, axis=1), np.array([[voice, face]])).tolist()
    [[-7.0, 1.0, 2.0]]
    """
    fused, known = combine(scores), ~np.isnan(scores)
    enrolled = known.any(axis=0)  # streams × speakers
    uneven = enrolled.any(axis=1) & ~enrolled[:, enrolled.any(axis=0)].all(axis=1)
    if not uneven.any():
        return fused
    shared = combine(np.where(uneven[:, None], np.nan, scores))
    shifts, groups = np.empty_like(fused), np.unique(enrolled, axis=1, return_inverse=True)[1].ravel()
    for members in (groups == group for group in set(groups)):
        best_shared, best = (np.fmax.reduce(each[:, members], axis=1, keepdims=True) for each in (shared, fused))
        shifts[:, members] = best_shared - best
    return fused + np.nan_to_num(shifts - np.fmax.reduce(shifts, axis=1, keepdims=True))
