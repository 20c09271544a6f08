"""How the results of a run become evidence for a claim, and the evidence a verdict.

Where the corpus could not test a system, these functions do not raise: the evidence says "not testable here", and why.
"""

from collections.abc import Callable
from functools import wraps
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from avlab.errors import NotTestable
from avlab.evaluation.comparison import Comparison
from avlab.evaluation.metrics import paired_difference
from avlab.evaluation.result import Result
from avlab.evaluation.sweeps import Sweep


class Evidence(NamedTuple):
    """A measure that a claim says is above zero.

    Parameters
    ----------
    words : str
        The evidence as a reader should see it or, where there is none, the reason.
    value, low, high : float
        The measure, and the ends of its 95 % interval. Without them, the claim is not testable.

    Examples
    --------
    >>> lead = Evidence("90 % against 82 %", 0.08, 0.03, 0.14)
    >>> lead.verdict, lead.over("voice alone")
    ('supported', 'beats voice alone by 8.0 points (3.0 to 14.0)')
    """

    words: str
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @property
    def testable(self) -> bool:
        """Whether there is a measure at all."""
        return not np.isnan(self.value)

    @property
    def verdict(self) -> str:
        """One of "supported", "contradicted", "undecided" and "not testable here"."""
        if not self.testable:
            return "not testable here"
        return "supported" if self.low > 0 else "contradicted" if self.high < 0 else "undecided"

    def over(self, rival: str) -> str:
        """A difference in rates as the rest of a sentence: it beats the ``rival``, trails it, or is too close."""
        value, low, high = 100 * self.value, 100 * self.low, 100 * self.high
        if low > 0:
            return f"beats {rival} by {value:.1f} points ({low:.1f} to {high:.1f})"
        if high < 0:
            return f"trails {rival} by {-value:.1f} points ({-high:.1f} to {-low:.1f})"
        return f"is not clearly different from {rival} ({value:+.1f} points, from {low:+.1f} to {high:+.1f})"


def _or_reason(measure: Callable[..., Evidence]) -> Callable[..., Evidence]:
    @wraps(measure)
    def attempt(*arguments: object, **options: object) -> Evidence:
        try:
            return measure(*arguments, **options)
        except NotTestable as reason:
            return Evidence(str(reason))

    return attempt


@_or_reason
def gain(rates: Comparison, claimed: str, *rivals: str) -> Evidence:
    """That a system is more accurate than the best of its rivals, paired on the same test rows.

    Parameters
    ----------
    rates : Comparison
        With several conditions, the system meets the best rival of each, and the gains are averaged.
    claimed, *rivals : str
        The labels of systems in ``rates``.

    Examples
    --------
    >>> rates = avlab.compare(["mfcc-rbf", "brightness-rbf"], corpus)
    >>> gain(rates, "mfcc-rbf", "mfcc-rbf", "brightness-rbf").value <= 0
    True
    """
    ours, speakers = _correct(rates, claimed), rates[claimed].speakers
    theirs = np.array([_correct(rates, rival) for rival in rivals])
    best = theirs[theirs.sum(axis=2).argmax(axis=0), np.arange(len(ours))]
    words = f"{100 * ours.mean():.1f} % against {100 * best.mean():.1f} %"
    words += f" over {len(ours)} conditions" if len(ours) > 1 else ""
    return _points(words, "lead", *paired_difference(ours.mean(axis=0), best.mean(axis=0), speakers))


@_or_reason
def larger_gain(rates: Comparison, claimed: str, *rivals: str) -> Evidence:
    """That a system's lead over the mean of its rivals is larger in the later conditions than in the first.

    Parameters
    ----------
    rates : Comparison
        The clean condition, and then one or more degraded ones.
    claimed, *rivals : str
        The labels of systems in ``rates``.

    Examples
    --------
    >>> rates = avlab.compare(["dct-rbf", "mfcc-rbf"], corpus, conditions=avlab.condition() | avlab.condition(snr=-20))
    >>> larger_gain(rates, "dct-rbf", "mfcc-rbf").value > 0
    True
    """
    first, *later = _correct(rates, claimed) - np.mean([_correct(rates, rival) for rival in rivals], axis=0)
    if not later:
        raise NotTestable("This corpus has no stream that can be degraded.")
    words = f"a lead of {100 * np.mean(later):.1f} points on degraded rows against {100 * first.mean():.1f} on clean"
    rise = paired_difference(np.mean(later, axis=0), first, rates[claimed].speakers)
    return _points(words, "rise", *rise, limit=2)


@_or_reason
def best_within(swept: Sweep, low: float, high: float) -> Evidence:
    """That the best setting inside a range beats the best outside it, both chosen on training rows.

    Parameters
    ----------
    swept : Sweep
        A sweep of one numeric setting.
    low, high : float
        The ends of the range, both included.

    Examples
    --------
    >>> best_within(avlab.sweep("dct-rbf", corpus, coefficients=[10, 30]), 60, 100).verdict
    'not testable here'
    """
    inside, outside = swept.best(lambda value: low <= value <= high), swept.best(lambda value: not low <= value <= high)
    words = f"{100 * inside.accuracy:.1f} % inside the range against {100 * outside.accuracy:.1f} % outside it"
    return _points(words, "lead", *inside.against(outside))


@_or_reason
def lower_eer(rates: Comparison, claimed: str, *rivals: str) -> Evidence:
    """That a system's equal error rate is below the lowest of its rivals', under the first condition.

    Parameters
    ----------
    rates : Comparison
    claimed, *rivals : str
        The labels of systems in ``rates``.

    Examples
    --------
    >>> lower_eer(avlab.compare(["mfcc-rbf"], corpus), "mfcc-rbf", "mfcc-rbf").verdict
    'undecided'
    """
    ours, best = rates[claimed], min((rates[rival] for rival in rivals), key=lambda result: result.eer)
    return _points(f"{100 * ours.eer:.2f} % against {100 * best.eer:.2f} %", "fall", *best.eer_against(ours))


def fewer_accepted(claimed: pd.Series, rival: pd.Series) -> Evidence:
    """That one system accepts a forgery less often than another. The two intervals join by Newcombe's method.

    Parameters
    ----------
    claimed, rival : pandas.Series
        A row of each system's ``Verification.impersonation``: the fractions ``accepted``, ``low`` and ``high``.

    Examples
    --------
    >>> fewer_accepted({"accepted": 0.2, "low": 0.1, "high": 0.3}, {"accepted": 0.9, "low": 0.8, "high": 1}).verdict
    'supported'
    """
    fall = rival["accepted"] - claimed["accepted"]
    low = fall - np.hypot(rival["accepted"] - rival["low"], claimed["high"] - claimed["accepted"])
    high = fall + np.hypot(rival["high"] - rival["accepted"], claimed["accepted"] - claimed["low"])
    words = f"{100 * claimed['accepted']:.1f} % of forgeries accepted against {100 * rival['accepted']:.1f} %"
    return _points(words, "fall", fall, low, high)


def speed_up(claimed_seconds: ArrayLike, rival_seconds: ArrayLike) -> Evidence:
    """That one system trains faster than another. The measure is the logarithm of the ratio.

    Parameters
    ----------
    claimed_seconds, rival_seconds : array of shape (timings,)
        Pairs of training times on the same rows. One pair decides nothing.

    Examples
    --------
    >>> speed_up([1.0], [9.0]).words
    '9 times as fast, from one timing'
    """
    logs = np.log(np.maximum(rival_seconds, 1e-6) / np.maximum(claimed_seconds, 1e-6))
    ratio = f"{np.exp(logs.mean()):.2g} times as fast"
    if len(logs) < 2:
        return Evidence(f"{ratio}, from one timing", logs.mean(), -np.inf, np.inf)
    low, high = logs.mean() + np.array([-1, 1]) * stdtrit(len(logs) - 1, 0.975) * logs.std(ddof=1) / len(logs) ** 0.5
    return Evidence(f"{ratio} ({np.exp(low):.2g} to {np.exp(high):.2g})", logs.mean(), low, high)


def _correct(rates: Comparison, system: str) -> np.ndarray:
    """Conditions × test rows: 1 where the system named the speaker."""
    results: list[Result] = [rates[system], *(rates[system, each] for each in rates.conditions[1:])]
    return np.array([result.rows["correct"] for result in results], dtype=float)


def _points(words: str, measure: str, value: float, low: float, high: float, limit: float = 1) -> Evidence:
    low, high = max(low, -limit), min(high, limit)
    words += f", a {measure} of {100 * value:.1f} points ({100 * low:.1f} to {100 * high:.1f})"
    return Evidence(words, value, low, high)
