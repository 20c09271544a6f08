"""Decision-level fusion: each stream has its own system, and a rule joins their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from avlab.corpus.degradation import spoilt_copies
from avlab.corpus.splits import inner_folds
from avlab.errors import AvlabError
from avlab.fusion.calibration import at_most
from avlab.fusion.rules import RULES
from avlab.models.classifier import SpeakerClassifier
from avlab.models.enrolment import Enrolment, score_all, seeded
from avlab.models.scoring import usable

MOST_MEASURES = 4
MOST_SPOILT = 150  # rows of each fold in each spoilt copy: the rule has few weights to learn


class Fusion(SpeakerClassifier):
    """Join any number of named systems, such as ``[("voice", voice), ("lips", lips)]``, by a rule or its name.

    The rule learns from scores of training rows that the streams had not seen, in folds that hold out sessions or
    takes. A stream that a row lacks gives no evidence for that row. A corpus that lacks a stream altogether is
    refused by ``evaluate``, unless the fusion is ``adaptive``: meant to use whatever there is.

    ``quality`` maps a stream's name to a feature that measures how good that stream is in each row, for a rule that
    can use it. ``copies`` are settings of ``Degradation``: the rule also sees held-out rows spoilt in these ways.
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
            some = at_most(test, MOST_SPOILT)
            held_out.append(pd.concat([X.iloc[test], *spoilt_copies(X.iloc[some], self.copies)]))
            truths += [truth[test], *[truth[some]] * len(self.copies)]
            jobs += [(Enrolment(each, X.iloc[train], labels[train], optional=True), held_out[-1:]) for each in systems]
        rule = seeded(RULES[self.rule]() if isinstance(self.rule, str) else self.rule, self.random_state)
        if not jobs:
            self.rule_ = rule.fit(np.empty((0, len(systems), len(self.classes_))), [])
            return self
        found = [scores[0] for scores, _ in score_all(jobs, list(self.classes_))]
        scores = np.stack([np.vstack(found[index :: len(systems)]) for index in range(len(systems))], axis=1)
        scored, quality = ~np.isnan(scores).all(axis=(1, 2)), self.stream_quality(pd.concat(held_out))
        self.rule_ = rule.fit(
            scores[scored], np.concatenate(truths)[scored], None if quality is None else quality[scored]
        )
        return self

    def stream_scores(self, X: pd.DataFrame) -> np.ndarray:
        """Rows × streams × speakers, before the rule."""
        return np.stack([enrolment.scores(X, list(self.classes_)) for enrolment in self.enrolments_], axis=1)

    def stream_quality(self, X: pd.DataFrame) -> np.ndarray | None:
        """Rows × streams × measures, with NaN where there is no such measure; None without ``quality``."""
        if not self.quality:
            return None
        quality = np.full((len(X), len(self.streams), MOST_MEASURES), np.nan)
        for index, (name, _) in enumerate(self.streams):
            if name in self.quality and (kept := usable(self.quality[name], X, optional=True)).any():
                values = self.quality[name].transform(X[kept])
                if values.dtype == object or values.shape[1] > MOST_MEASURES:
                    raise AvlabError(f"The quality of {name} must be 1 to {MOST_MEASURES} numbers for each row.")
                quality[kept, index, : values.shape[1]] = values
        return quality

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        return self.rule_.combine(self.stream_scores(X), self.stream_quality(X))

    def usable(self, X: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
        """One stream is enough for a row."""
        some = np.any([usable(system, X, optional=True) for _, system in self.streams], axis=0)
        if not some.all() and not optional and ("_keep_going" not in X or not some.any()):
            usable(self.streams[0][1], X[~some])  # raises, naming what the rows lack
        return some
