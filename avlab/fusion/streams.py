"""Decision-level fusion: each stream has its own system, and a rule joins their scores."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab.corpus.splits import inner_folds
from avlab.errors import AvlabError
from avlab.fusion.rules import RULES
from avlab.models.enrolment import Enrolment, score_all, seeded
from avlab.models.classifier import SpeakerClassifier
from avlab.models.scoring import usable


class Fusion(SpeakerClassifier):
    """Join any number of named systems, such as ``[("voice", voice), ("lips", lips)]``, by a rule or its name.

    The rule learns from scores of training rows that the streams had not seen, in folds that hold out sessions or
    takes. A stream that a row lacks gives no evidence for that row.
    """

    def __init__(
        self, streams: Sequence[tuple[str, Any]], rule: Any = "linear", random_state: int | None = None
    ) -> None:
        self.streams = streams
        self.rule = rule
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        if isinstance(self.rule, str) and self.rule not in RULES:
            raise AvlabError(f"There is no rule {self.rule!r}. Use {', '.join(RULES)}.")
        labels = np.asarray(y)
        self.classes_, truth = np.unique(labels, return_inverse=True)
        systems = [seeded(system, self.random_state) for _, system in self.streams]
        self.enrolments_ = [Enrolment(system, X, labels, optional=True) for system in systems]
        folds = inner_folds(X, labels)
        jobs = [
            (Enrolment(system, X.iloc[train], labels[train], optional=True), [X.iloc[test]])
            for train, test in folds
            for system in systems
        ]
        outcomes = iter(score_all(jobs, list(self.classes_)))
        scores = np.full((len(X), len(systems), len(self.classes_)), np.nan)
        for _, test in folds:
            scores[test] = np.stack([next(outcomes)[0][0] for _ in systems], axis=1)
        scored = ~np.isnan(scores).all(axis=(1, 2))
        rule = RULES[self.rule]() if isinstance(self.rule, str) else clone(self.rule)
        self.rule_ = seeded(rule, self.random_state).fit(scores[scored], truth[scored])
        return self

    def stream_scores(self, X: pd.DataFrame) -> np.ndarray:
        """Rows × streams × speakers, before the rule."""
        return np.stack([enrolment.scores(X, list(self.classes_)) for enrolment in self.enrolments_], axis=1)

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        return self.rule_.combine(self.stream_scores(X))

    def usable(self, X: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
        """One stream is enough for a row."""
        some = np.any([usable(system, X, optional=True) for _, system in self.streams], axis=0)
        if not some.all() and not optional and ("_keep_going" not in X or not some.any()):
            usable(self.streams[0][1], X[~some])  # raises, naming what the rows lack
        return some
