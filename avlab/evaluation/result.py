"""What one system did on one corpus under one condition."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab.errors import AvlabError
from avlab.evaluation import analysis
from avlab.evaluation.detection import equal_error_rate
from avlab.evaluation.display import Shown, rates_table
from avlab.evaluation.metrics import accuracy_interval, paired_difference
from avlab.models.scoring import best_column

SUMMARY = (
    *("system", "split", "condition", "seed", "n_test", "n_unscored", "errors"),
    *("accuracy", "low", "high", "eer", "chance", "modality", "description"),
)


@dataclass(repr=False, eq=False)
class Result(Shown):
    """One system's test rows and their scores, from which every figure is computed. Rates are fractions.

    Attributes
    ----------
    tested : DataFrame
        The test rows of all folds, with the added columns ``fold`` and ``enrolled``. Rows of speakers who were not
        enrolled are impostor trials only.
    scores : DataFrame
        The same rows, with a column for each enrolled speaker. Higher is likelier, and NaN is no evidence.
    evidence : dict of str to DataFrame
        For a fusion, what each stream says, as log-likelihood ratios in the shape of ``scores``.
    notes : list of str
        What qualifies the rates. ``clue`` repeats the one, if any, that makes them unfit for a headline.
    networks : dict of str to str
        The SHA-256 sum of each pretrained network that was used.

    Examples
    --------
    >>> result = avlab.evaluate("mfcc-rbf", corpus)
    >>> list(result.by("session"))
    ['n_test', 'accuracy', 'low', 'high']
    """

    system: str
    split: str
    tested: pd.DataFrame
    scores: pd.DataFrame
    condition: str = "clean"
    degradation: dict[str, Any] = field(default_factory=dict)  # the condition's settings
    seed: int = 0
    fit_seconds: tuple[float, ...] = ()
    notes: list[str] = field(default_factory=list)
    clue: str = ""
    modality: str = "both"  # or "voice", "lips" or "baseline"
    description: str = ""
    networks: dict[str, str] = field(default_factory=dict)
    evidence: dict[str, pd.DataFrame] = field(default_factory=dict)
    corpus: pd.DataFrame = field(default_factory=pd.DataFrame)  # training rows too
    chosen: tuple[Any, ...] = ()  # each fold's setting, in the best result of a sweep

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The identification trials, with the ``predicted`` speaker (missing if unscored) and ``correct``."""
        predicted = np.array([*self.scores.columns, None], dtype=object)[best_column(self.scores.to_numpy())]
        rows = self.tested.assign(predicted=predicted, correct=predicted == self.tested["speaker"].to_numpy())
        return rows[rows["enrolled"].to_numpy()]

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """Each test row once, with its ``speaker`` and the share of its trials that was ``correct``."""
        return _once(self.rows)

    @property
    def n_test(self) -> int:
        """The number of test rows. One that a repeated splitter tests twice counts once."""
        return len(self.outcomes)

    @property
    def n_unscored(self) -> int:
        """Test rows that the system could not score. They count as errors."""
        return self.rows.index[self.rows["predicted"].isna()].nunique()

    @property
    def errors(self) -> int:
        return round((1 - self.accuracy) * self.n_test)

    @property
    def accuracy(self) -> float:
        return float(self.outcomes["correct"].mean())

    @cached_property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval of the accuracy, which allows for a speaker's trials being alike."""
        return _rate(self.outcomes)[2:]

    @property
    def choices(self) -> str:
        """The settings that a sweep chose, in words."""
        names = [" ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in self.chosen]
        return ", ".join(names) + " (fold by fold)" if len(set(names)) > 1 else "".join(names[:1])

    @property
    def chance(self) -> float:
        """The best rate that needs no listening: that of always naming the speaker with the most test rows."""
        return float(self.outcomes["speaker"].value_counts().max() / self.n_test)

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
        analysis.check_column(self.rows, column)
        groups = self.rows[list({column, "speaker", "correct"})].groupby(column, sort=False, dropna=False)
        table = {value: _rate(_once(rows)) for value, rows in groups}
        order = list(table) if column == "text" else natsorted(table)
        columns = ["n_test", "accuracy", "low", "high"]
        return pd.DataFrame([table[value] for value in order], pd.Index(order, name=column), columns)

    def detection_by(
        self, column: str, *, same_group: bool = False, threshold: float | None = None, prior: float = 0.01
    ) -> pd.DataFrame:
        """Verification errors for each value of a column, such as sex, session or device.

        Parameters
        ----------
        column : str
            A trial belongs to the group of its test row.
        same_group : bool
            Count only false claims to be somebody who has rows in that group, as a woman's to be another woman.
        threshold : float, optional
            The one threshold for all groups. By default, it is where the errors of all trials together are equal.
        prior : float
            The share of true claims that the detection cost expects.

        Returns
        -------
        DataFrame
            The numbers of trials; ``eer`` and ``min_dcf``, each with the ``_low`` and ``_high`` ends of a 95 %
            interval; and the ``false_accept_rate`` and ``false_reject_rate`` at the threshold. Rates are fractions.

        Examples
        --------
        >>> avlab.evaluate("mfcc-rbf", corpus).detection_by("session")["n_genuine"].tolist()
        [30, 30, 30]
        """
        return analysis.detection_by(self, column, same_group, threshold, prior)

    def mistakes(self, n: int | None = 10) -> pd.DataFrame:
        """The ``n`` worst mistakes, or all of them, by manifest line.

        Returns
        -------
        DataFrame
            Each clip's labels and files; whom it was taken for (``predicted``) and by what ``margin`` of score; the
            line of that speaker's most similar clip (``rival``); each fused stream's evidence for the true speaker
            over the predicted one; and the quality of the sound and of the picture, in dB.

        Examples
        --------
        >>> worst = avlab.evaluate("mfcc-rbf", corpus, snr=0).mistakes(3)
        >>> bool((worst["speaker"] != worst["predicted"]).all()), worst["margin"].is_monotonic_decreasing
        (True, True)
        """
        return analysis.mistakes(self, n)

    def against(self, other: "Result") -> tuple[float, float, float]:
        """This accuracy minus the other's, with the 95 % interval of a comparison paired on the same trials."""
        self._check_paired(other)
        return paired_difference(self.outcomes["correct"], other.outcomes["correct"], self.outcomes["speaker"])

    def eer_against(self, other: "Result") -> tuple[float, float, float]:
        """This equal error rate minus the other's, with the 95 % interval of a comparison paired on the same trials."""
        self._check_paired(other)
        return analysis.eer_difference(self, other)

    def _check_paired(self, other: "Result") -> None:
        if not self.tested.index.equals(other.tested.index):
            raise AvlabError("A paired comparison needs two results on the same test rows. Use one split for both.")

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
        figures = {name: ends[name] if name in ends else getattr(self, name) for name in SUMMARY}
        return figures | {"notes": self.all_notes, "clue": self.clue, "networks": self.networks}

    def record(self) -> dict[str, Any]:
        return {"kind": "results", "rows": [self.summary()], "skipped": {}}

    def percent(self) -> pd.DataFrame:
        return rates_table([self.summary()])

    @property
    def all_notes(self) -> list[str]:
        """What a reader of these figures must know."""
        unscored = f"{self.n_unscored} test rows could not be scored, and count as errors."
        impostors = self.tested.index[~self.tested["enrolled"]].nunique()
        unknown = f"{impostors} test rows are of speakers not enrolled in their fold: impostors only."
        return self.notes + [unscored] * bool(self.n_unscored) + [unknown] * bool(impostors)

    def __str__(self) -> str:
        """The accuracy and its 95 % interval."""
        low, high = self.interval
        return f"{100 * self.accuracy:.1f} % ({100 * low:.1f} to {100 * high:.1f})"

    def __repr__(self) -> str:
        lines = {
            "system": self.system,
            "split": self.split,
            "condition": self.condition,
            "accuracy": str(self).replace("(", "(95 % interval "),
            "errors": f"{self.errors} of {self.n_test}",
            "chance": f"{100 * self.chance:.1f} %",
            "equal error rate": f"{100 * self.eer:.2f} %",
        }
        return "\n".join([*(f"{name:<18}{value}" for name, value in lines.items()), *self.all_notes])


def _once(rows: pd.DataFrame) -> pd.DataFrame:
    outcomes = rows[["speaker", "correct"]].astype({"correct": float})
    if rows.index.is_unique:
        return outcomes
    return outcomes.groupby(level=0, sort=False).agg({"speaker": "first", "correct": "mean"})


def _rate(outcomes: pd.DataFrame) -> tuple[int, float, float, float]:
    low, high = accuracy_interval(outcomes["correct"].to_numpy(), outcomes["speaker"].to_numpy())
    return len(outcomes), float(outcomes["correct"].mean()), float(low), float(high)
