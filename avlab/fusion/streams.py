"""Decision-level fusion: each stream has its own system, and a rule joins their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from avlab.corpus.clip import clips
from avlab.corpus.degradation import augmented_copies
from avlab.corpus.splits import inner_folds
from avlab.errors import AvlabError, BadRows, NotTestable
from avlab.fusion.rules import RULES
from avlab.models.classifier import SpeakerClassifier
from avlab.models.enrolment import Enrolment, score_all, seeded
from avlab.models.scoring import usable

MAX_MEASURES = 4
MAX_AUGMENTED = 10  # rows of each speaker and fold in each augmented copy: the rule has few weights to learn


class Fusion(SpeakerClassifier):
    """Join any number of named systems, such as ``[("voice", voice), ("lips", lips)]``, by a rule or its name.

    The rule learns from scores of training rows that the streams had not seen, in folds that hold out sessions or
    takes. A stream that a row lacks gives no evidence for that row. A corpus that lacks a stream altogether is
    refused by ``evaluate``, unless the fusion is ``adaptive``: meant to use whatever there is.

    ``quality`` maps a stream's name to a feature that measures how good that stream is in each row, for a rule that
    can use it. ``copies`` are settings of ``Degradation``: the rule also sees held-out rows degraded in these ways.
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

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        if isinstance(self.rule, str) and self.rule not in RULES:
            raise AvlabError(f"There is no rule {self.rule!r}. Use {', '.join(RULES)}.")
        if unknown := set(self.quality or ()) - {name for name, _ in self.streams}:
            raise AvlabError(f"quality names {', '.join(sorted(unknown))}, which is not one of the streams.")
        labels = np.asarray(y)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        systems = [seeded(system, self.random_state) for _, system in self.streams]
        self.enrolments_ = [Enrolment(system, X, labels, optional=True) for system in systems]
        jobs, held_out, truths = [], [], []
        for train, test in inner_folds(X, labels):
            some, copies = augmented_copies(X.iloc[test], labels[test], self.copies, MAX_AUGMENTED)
            held_out.append(pd.concat([X.iloc[test], *copies]))
            truths += [truth[test], *[truth[test[some]]] * len(copies)]
            jobs += [(Enrolment(each, X.iloc[train], labels[train], optional=True), held_out[-1:]) for each in systems]
        rule = seeded(RULES[self.rule]() if isinstance(self.rule, str) else self.rule, self.random_state)
        if not jobs:
            self.rule_ = rule.fit(np.empty((0, len(systems), len(self.classes_))), [])
            return self
        found = [scores[0] for scores, _ in score_all(jobs, list(self.classes_))]
        scores = np.stack([np.vstack(found[index :: len(systems)]) for index in range(len(systems))], axis=1)
        scored, quality = ~np.isnan(scores).all(axis=(1, 2)), self._quality(pd.concat(held_out), scores)
        self.rule_ = rule.fit(scores[scored], np.concatenate(truths)[scored], quality[scored])
        return self

    def stream_scores(self, X: pd.DataFrame) -> np.ndarray:
        """Rows × streams × speakers, before the rule."""
        return np.stack([enrolment.scores(X, list(self.classes_)) for enrolment in self.enrolments_], axis=1)

    def stream_evidence(self, X: pd.DataFrame) -> np.ndarray:
        """Rows × streams × speakers, as the log-likelihood ratios that the rule makes of them."""
        scores = self.stream_scores(X)
        return self.rule_.evidence(scores, self._quality(X, scores))

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        scores = self.stream_scores(X)
        return self.rule_.combine(scores, self._quality(X, scores))

    def _quality(self, X: pd.DataFrame, scores: np.ndarray) -> np.ndarray:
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
            if values.dtype == object or values.shape[1] > MAX_MEASURES:
                raise AvlabError(f"The quality of {name} must be 1 to {MAX_MEASURES} numbers for each row.")
            quality[rows, index, : values.shape[1]] = values
        return quality

    def usable(self, X: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
        """One stream is enough for a row. A row that was degraded on purpose may have none."""
        some = np.any([usable(system, X, optional=True) for _, system in self.streams], axis=0)
        lacking = ~some & np.array([not clip.degradation.of_picture() for clip in clips(X)], dtype=bool)
        if lacking.any() and not optional and ("_keep_going" not in X or lacking.all()):
            usable(self.streams[0][1], X[lacking])  # raises, naming what the rows lack
        return some
