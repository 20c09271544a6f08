"""Intervals for the equal error rate and the detection cost.

Trials that share a person are alike, so the bootstrap draws people, and not trials. A false claim counts as often as
the product of its two people's draws.
"""

import numpy as np
import pandas as pd

from avlab.evaluation.detection import equal_error_rate, minimum_detection_cost
from avlab.evaluation.metrics import student, wilson

DRAWS = 200
MAX_THRESHOLDS = 2000


def resampled(trials: pd.DataFrame, prior: float = 0.01, people: int | None = None) -> np.ndarray:
    """Draws × (EER, minimum detection cost), NaN where a draw lacks a kind of trial.

    ``trials`` has ``score`` and ``genuine``, and the numbers of the two people, ``first`` and ``second``.
    """
    scores, genuine = np.fmax(trials["score"].to_numpy(float), -np.inf), trials["genuine"].to_numpy()
    first, second = trials["first"].to_numpy(), trials["second"].to_numpy()
    # The errors trade off only at genuine scores, so trials between two of those can share a bin.
    thresholds = np.unique(scores[genuine & (scores > -np.inf)])
    thresholds = thresholds[:: len(thresholds) // MAX_THRESHOLDS + 1]
    bins, size = np.searchsorted(thresholds, scores, side="right"), len(thresholds) + 1
    (true, own), (false, one, other) = (
        (bins[genuine], first[genuine]),
        (each[~genuine] for each in (bins, first, second)),
    )
    people = people or int(max(first.max(), second.max())) + 1
    figures = np.full((DRAWS, 2), np.nan)
    for figure, times in zip(
        figures, np.random.default_rng(0).multinomial(people, [1 / people] * people, DRAWS), strict=True
    ):
        rejected = np.bincount(true, times[own], size).cumsum()
        stopped = np.bincount(false, times[one] * times[other], size).cumsum()
        if rejected[-1] and stopped[-1]:
            rejects, accepts = np.r_[0, rejected / rejected[-1]], np.r_[1, 1 - stopped / stopped[-1]]
            cost = (prior * rejects + (1 - prior) * accepts).min() / min(prior, 1 - prior)
            figure[:] = np.interp(0, rejects - accepts, rejects), cost
    return figures


def detection_figures(trials: pd.DataFrame, prior: float = 0.01) -> dict[str, float]:
    """``eer`` and ``min_dcf``, each with the ``_low`` and ``_high`` ends of its 95 % interval."""
    genuine, impostor = trials["score"][trials["genuine"]], trials["score"][~trials["genuine"]]
    values = equal_error_rate(genuine, impostor), minimum_detection_cost(genuine, impostor, prior=prior)
    # A bootstrap finds no doubt among flawless trials, and little among two or three people. So an interval is at least
    # Wilson's for the genuine trials, which carry about half of the EER's variance and nearly all of the cost's.
    rows, quantile = (2 * len(genuine), len(genuine)), student(trials["first"][trials["genuine"]].nunique())
    figures: dict[str, float] = {}
    for name, value, count, draws in zip(("eer", "min_dcf"), values, rows, resampled(trials, prior).T, strict=True):
        ends = [*np.nanpercentile([*draws, value], [2.5, 97.5]), *wilson(min(value, 1), count, quantile)]
        figures |= {name: value, f"{name}_low": float(min(ends)), f"{name}_high": float(max(ends))}
    return figures
