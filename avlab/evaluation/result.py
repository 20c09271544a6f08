"""What one system did on one corpus under one condition."""

from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab.errors import AvlabError
from avlab.evaluation.detection import equal_error_rate
from avlab.evaluation.metrics import accuracy_interval, paired_difference
from avlab.models.scoring import best_column

SUMMARY = (
    *("system", "split", "condition", "seed", "n_test", "n_unscored", "errors"),
    *("accuracy", "low", "high", "eer", "chance"),
)


@dataclass(repr=False, eq=False)
class Result:
    """Test rows and their scores, from which every figure is computed.

    ``tested`` holds the test rows of all folds, with the added columns ``fold`` and ``enrolled``. ``scores`` has the
    same rows and a column for each enrolled speaker. Rows of speakers who were not enrolled are impostor trials only.
    """

    system: str
    split: str
    tested: pd.DataFrame
    scores: pd.DataFrame
    condition: str = "clean"
    seed: int = 0
    fit_seconds: tuple[float, ...] = ()
    notes: list[str] = field(default_factory=list)
    modality: str = "both"  # or "voice" or "lips"
    chosen: tuple[Any, ...] = ()  # each fold's setting, in the best result of a sweep

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The identification trials, with the ``predicted`` speaker (missing if unscored) and ``correct``."""
        predicted = np.array([*self.scores.columns, None], dtype=object)[best_column(self.scores.to_numpy())]
        rows = self.tested.assign(predicted=predicted, correct=predicted == self.tested["speaker"].to_numpy())
        return rows[rows["enrolled"].to_numpy()]

    @property
    def n_test(self) -> int:
        return len(self.rows)

    @property
    def n_unscored(self) -> int:
        """Test rows that the system could not score. They count as errors."""
        return int(self.rows["predicted"].isna().sum())

    @property
    def errors(self) -> int:
        return int((~self.rows["correct"]).sum())

    @property
    def accuracy(self) -> float:
        return 1 - self.errors / self.n_test

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval of the accuracy, which allows for a speaker's trials being alike."""
        return _interval(self.rows)

    @property
    def choices(self) -> str:
        """The settings that a sweep chose, in words."""
        names = [" ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in self.chosen]
        return ", ".join(names) + " (fold by fold)" if len(set(names)) > 1 else "".join(names[:1])

    @property
    def chance(self) -> float:
        return 1 / self.scores.shape[1]

    @cached_property
    def truth(self) -> np.ndarray:
        """The column of ``scores`` that is right for each tested row, or -1 for an impostor."""
        return np.where(self.tested["enrolled"], self.scores.columns.get_indexer(self.tested["speaker"]), -1)

    @property
    def genuine(self) -> np.ndarray:
        """The score of each true claim; minus infinity where there is none, so that it counts as rejected."""
        rows = np.flatnonzero(self.truth >= 0)
        scores = self.scores.to_numpy()[rows, self.truth[rows]]
        return np.where(np.isnan(scores), -np.inf, scores)

    def impostor(self, enrolled: bool | None = None) -> np.ndarray:
        """The score of each false claim: by anybody, or only by speakers who are, or are not, ``enrolled``."""
        false = self.truth[:, None] != np.arange(self.scores.shape[1])
        if enrolled is not None:
            false &= ((self.truth >= 0) == enrolled)[:, None]
        scores = self.scores.to_numpy()[false]
        return scores[~np.isnan(scores)]

    @cached_property
    def eer(self) -> float:
        """The equal error rate over all claims; one half when nothing could be scored."""
        impostor = self.impostor()
        return float(equal_error_rate(self.genuine, impostor)) if len(impostor) else 0.5

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts of true speaker (rows) against predicted speaker (columns)."""
        counts = pd.crosstab(self.rows["speaker"].to_numpy(), self.rows["predicted"].fillna("(unscored)").to_numpy())
        names = list(self.scores.columns)
        counts = counts.reindex(index=names, columns=names + ["(unscored)"] * bool(self.n_unscored), fill_value=0)
        return counts.rename_axis(index="speaker", columns="predicted")

    def by(self, column: str) -> pd.DataFrame:
        """The number of trials, the accuracy and its interval for each value of any column."""
        if column not in self.rows:
            raise AvlabError(f"There is no column {column!r}. The corpus has: {', '.join(map(str, self.rows))}.")
        groups = self.rows[list({column, "speaker", "correct"})].groupby(column, sort=False, dropna=False)
        table = {value: (len(rows), rows["correct"].mean(), *_interval(rows)) for value, rows in groups}
        order = list(table) if column == "text" else natsorted(table)
        columns = ["n_test", "accuracy", "low", "high"]
        return pd.DataFrame([table[value] for value in order], pd.Index(order, name=column), columns)

    def against(self, other: "Result") -> tuple[float, float, float]:
        """This accuracy minus the other's, with the 95 % interval of a comparison paired on the same trials."""
        if not self.rows.index.equals(other.rows.index):
            raise AvlabError("A paired comparison needs two results on the same test rows. Use one split for both.")
        return paired_difference(self.rows["correct"].to_numpy(), other.rows["correct"].to_numpy(), self.speakers)

    @property
    def speakers(self) -> np.ndarray:
        """The true speaker of each identification trial."""
        return self.rows["speaker"].to_numpy()

    def trials(self) -> pd.DataFrame:
        """A plain table, one claim a row: line, speaker, claimed, genuine, score."""
        claims = self.scores.shape[1]
        speaker = np.repeat(self.tested["speaker"].to_numpy(), claims)
        claimed = np.tile(self.scores.columns.to_numpy(), len(self.scores))
        table = {"line": self.tested.index.repeat(claims), "speaker": speaker, "claimed": claimed}
        return pd.DataFrame({**table, "genuine": speaker == claimed, "score": self.scores.to_numpy().ravel()})

    def summary(self) -> dict[str, Any]:
        """The headline figures, as fractions from 0 to 1."""
        ends = dict(zip(("low", "high"), self.interval, strict=True))
        return {name: ends[name] if name in ends else getattr(self, name) for name in SUMMARY} | {
            "notes": self.all_notes
        }

    @property
    def all_notes(self) -> list[str]:
        """What a reader of these figures must know."""
        unscored = f"{self.n_unscored} test rows could not be scored, and count as errors."
        strangers = (
            f"{len(self.tested) - self.n_test} test rows are of speakers not enrolled in their fold: impostors only."
        )
        return self.notes + [unscored] * bool(self.n_unscored) + [strangers] * (len(self.tested) > self.n_test)

    def __str__(self) -> str:
        """The accuracy and its 95 % interval."""
        low, high = self.interval
        return f"{100 * self.accuracy:.1f} % ({100 * low:.1f} to {100 * high:.1f})"

    def _lines(self) -> dict[str, str]:
        return {
            "system": self.system,
            "split": self.split,
            "condition": self.condition,
            "accuracy": str(self).replace("(", "(95 % interval "),
            "errors": f"{self.errors} of {self.n_test}",
            "chance": f"{100 * self.chance:.1f} %",
            "equal error rate": f"{100 * self.eer:.2f} %",
        }

    def __repr__(self) -> str:
        return "\n".join([*(f"{name:<18}{value}" for name, value in self._lines().items()), *self.all_notes])

    def _repr_html_(self) -> str:
        lines = [*self._lines().items(), *(("note", note) for note in self.all_notes)]
        cells = (f"<tr><th>{name}</th><td style='text-align:left'>{escape(value)}</td></tr>" for name, value in lines)
        return f"<table class='tex2jax_ignore mathjax_ignore'>{''.join(cells)}</table>"


def _interval(rows: pd.DataFrame) -> tuple[float, float]:
    low, high = accuracy_interval(rows["correct"].to_numpy(), rows["speaker"].to_numpy())
    return float(low), float(high)
