"""Identification rates and their uncertainty.

One speaker's rows succeed or fail together, so the intervals treat speakers, not rows, as the sample.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from avlab.errors import AvlabError

Z = float(ndtri(0.975))
# A handful of errors cannot show how unequal speakers are. Until there are many, the rows of one speaker are taken to
# be this much alike (their intraclass correlation), with the weight of so many errors.
PRIOR_CORRELATION, PRIOR_ERRORS = 0.25, 5


def cmc_curve(scores: ArrayLike, truth: ArrayLike) -> np.ndarray:
    """Cumulative match characteristic: the share of rows whose speaker is among the best 1, 2, ... scores.

    ``scores`` is rows × speakers and ``truth`` holds each row's column. Tied speakers share their ranks evenly.
    A row never matches if its speaker's score is NaN or -inf, or if its ``truth`` is negative (not enrolled).

    >>> cmc_curve([[3, 2, 1], [5, 5, 0]], [1, 0]).tolist()
    [0.25, 1.0, 1.0]
    """
    scores, truth = np.asarray(scores, dtype=float), np.asarray(truth, dtype=int)
    if scores.ndim != 2 or not scores.size or truth.shape != scores.shape[:1] or truth.max() >= scores.shape[1]:
        raise AvlabError("A CMC curve needs scores of rows × speakers, and the true speaker's column for each row.")
    own = scores[np.arange(len(truth)), truth][:, None]
    scored = (own[:, 0] > -np.inf) & (truth >= 0)
    better, tied = (scores > own).sum(axis=1)[scored, None], (scores == own).sum(axis=1)[scored, None]
    return np.clip((np.arange(1, scores.shape[1] + 1) - better) / tied, 0, 1).sum(axis=0) / len(truth)


def accuracy_interval(correct: ArrayLike, speakers: ArrayLike) -> tuple[float, float]:
    """A 95 % interval for the share of correct rows.

    It is Wilson's interval for the number of independent rows that would vary as much as these speakers do,
    which is never more than the real number (after Korn and Graubard, Survey Methodology 24(2), 1998). With few
    errors, the speakers who make most of them may simply not be among these, so that number is lowered further.

    >>> [round(limit, 3) for limit in accuracy_interval([1] * 100, list(range(10)) * 10)]
    [0.857, 1.0]
    """
    outcomes = np.asarray(correct, dtype=float)
    variance, quantile = _variance_of_mean(outcomes, speakers)
    if outcomes.min() < 0 or outcomes.max() > 1:
        raise AvlabError("An accuracy needs outcomes from 0 (wrong) to 1 (correct).")
    rate, rows = float(outcomes.mean()), float(len(outcomes))
    observed = max(1.0, variance * rows / (rate * (1 - rate))) if 0 < rate < 1 else 1.0  # the design effect
    expected = 1 + (rows / len(np.unique(np.asarray(speakers))) - 1) * PRIOR_CORRELATION
    errors = min(rate, 1 - rate) * rows
    effect = max(observed, (errors * observed + PRIOR_ERRORS * expected) / (errors + PRIOR_ERRORS))
    return wilson(rate, rows / effect, quantile)


def wilson(rate: float, rows: float, quantile: float = Z) -> tuple[float, float]:
    """Wilson's interval for a share of so many independent rows."""
    spread = quantile**2 / rows
    middle = (rate + spread / 2) / (1 + spread)
    half = (spread * rate * (1 - rate) + spread**2 / 4) ** 0.5 / (1 + spread)
    return max(0.0, min(rate, middle - half)), min(1.0, max(rate, middle + half))


def paired_difference(correct_a: ArrayLike, correct_b: ArrayLike, speakers: ArrayLike) -> tuple[float, float, float]:
    """The mean of a - b over the same rows, with the ends of its 95 % interval. Outcomes may be any real numbers.

    The variance is that between speakers or, if larger, that between rows after adding one imagined win for
    each side, so that a few differing rows prove nothing.

    >>> [round(value, 2) for value in paired_difference([1] * 100, [0] + [1] * 99, list(range(10)) * 10)]
    [0.01, -0.03, 0.05]
    """
    a, b = np.asarray(correct_a, dtype=float), np.asarray(correct_b, dtype=float)
    if a.shape != b.shape:
        raise AvlabError(f"A paired comparison needs the same rows on both sides, not {a.size} and {b.size}.")
    differences = a - b
    variance, quantile = _variance_of_mean(differences, speakers)
    win = np.abs(differences).max() or np.ptp(a) or 1.0
    between_rows = differences.var() / len(a) + 2 * (win / len(a)) ** 2
    mean, half = float(differences.mean()), quantile * float(max(variance, between_rows)) ** 0.5
    return mean, mean - half, mean + half


def _variance_of_mean(outcomes: np.ndarray, speakers: ArrayLike) -> tuple[float, float]:
    """The variance of the mean when each speaker is left out in turn (the jackknife), and Student's 97.5 % point."""
    names = np.asarray(speakers)
    if outcomes.ndim != 1 or not outcomes.size or names.shape != outcomes.shape or not np.isfinite(outcomes).all():
        raise AvlabError("An interval needs at least one row, with a finite outcome and a speaker for each.")
    groups = np.unique(names, return_inverse=True)[1]
    count = int(groups.max()) + 1
    if count == 1:
        return 0.0, Z
    shifts = np.bincount(groups, outcomes - outcomes.mean()) / (len(outcomes) - np.bincount(groups))
    return (count - 1) / count * float(shifts @ shifts), student(count)


def student(people: int) -> float:
    """Student's 97.5 % point for a mean over so many people. With only one, nothing is said of people in general."""
    return float(stdtrit(people - 1, 0.975)) if people > 1 else Z
