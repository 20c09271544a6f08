"""Scores from another system, as one more stream."""

from typing import Any, Self

import numpy as np
import pandas as pd

from avlab.errors import AvlabError
from avlab.models.classifier import SpeakerClassifier


class ImportedScores(SpeakerClassifier):
    """Look up scores in a table of trials, such as ``Result.trials()``. A trial that the table lacks is no evidence.

    To be fused, the table must also score training rows, each by a model that was not trained on it.

    Parameters
    ----------
    trials : DataFrame
        The columns ``claimed`` and ``score``, and those named by ``on``.
    on : str or tuple of str
        The columns that find a corpus row in the table. ``line`` is the manifest line.

    Examples
    --------
    >>> result = avlab.evaluate("mfcc-rbf", corpus)
    >>> avlab.evaluate(ImportedScores(result.trials()), corpus).accuracy == result.accuracy
    True
    """

    def __init__(self, trials: pd.DataFrame, on: str | tuple[str, ...] = "line") -> None:
        self.trials = trials
        self.on = on

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.on_ = [self.on] if isinstance(self.on, str) else list(self.on)
        if lacking := [name for name in (*self.on_, "claimed", "score") if name not in self.trials]:
            raise AvlabError(f"The table of scores lacks the columns {', '.join(lacking)}.")
        trials = self.trials.astype(dict.fromkeys([*self.on_, "claimed"], str))
        if trials.duplicated([*self.on_, "claimed"]).any():
            raise AvlabError(f"The table of scores has several scores for one {' and '.join(self.on_)} and claim.")
        self.classes_ = np.unique(y)
        if unknown := sorted(set(map(str, self.classes_)) - set(trials["claimed"])):
            raise AvlabError(
                f"The table of scores has no claim of {', '.join(unknown)}. If names such as 007 were read as numbers, "
                "read the table with dtype=str."
            )
        table = trials.assign(score=pd.to_numeric(trials["score"])).pivot(index=self.on_, columns="claimed")["score"]
        self.table_ = table[[str(speaker) for speaker in self.classes_]].reset_index().set_index(self.on_)
        return self

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        if "_degradation" in X or "_sound_span" in X:  # the other system never saw the changed recording
            return np.full((len(X), len(self.classes_)), np.nan)
        rows = X.assign(line=X.index) if "line" not in X else X
        return self.table_.reindex(rows[self.on_].astype(str).set_index(self.on_).index).to_numpy(dtype=float)
