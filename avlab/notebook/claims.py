"""What the two papers claim, and how evidence from a corpus becomes a verdict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from avlab.evaluation.comparison import Comparison
from avlab.evaluation.metrics import paired_difference
from avlab.evaluation.result import Result
from avlab.evaluation.sweeps import Sweep


class Claim(NamedTuple):
    paper: str
    statement: str
    figure: str  # what the paper's text gives
    notebook: str


class Evidence(NamedTuple):
    """A measure that the claim says is above zero, its 95 % interval, and the same in words."""

    low: float
    high: float
    words: str

    @property
    def verdict(self) -> str:
        return "supported" if self.low > 0 else "contradicted" if self.high < 0 else "undecided"


CHELALI, CHIBELUSHI = "Chelali and Djeradi", "Chibelushi, Mason and Deravi"
CLAIMS = {
    "mfcc over plp": Claim(CHELALI, "MFCC beats PLP", "asserted; 85 to 100 % by voice", "02"),
    "mlp over rbf, voice": Claim(CHELALI, "The MLP beats the RBF network for voice", "asserted", "02"),
    "mlp over rbf, lips": Claim(CHELALI, "The MLP beats the RBF network for lips", "asserted", "03"),
    "rbf faster": Claim(CHELALI, "The RBF network trains faster than the MLP", "asserted", "02"),
    "dct over dwt": Claim(CHELALI, "The DCT beats the DWT", "asserted; 96 % with the DCT", "04"),
    "coefficients": Claim(CHELALI, "60 to 100 DCT coefficients are best", "96 % with 100, and 30 hidden units", "03"),
    "hidden units": Claim(CHELALI, "30 to 45 hidden units are best", "asserted; 85 to 100 % with them", "02"),
    "fusion over voice": Claim(CHELALI, "Serial fusion beats voice alone", "asserted", "05"),
    "fusion in noise": Claim(CHELALI, "Fusion gains most in noise", "asserted", "05"),
    "fusion over both": Claim(
        CHIBELUSHI,
        "Fusion beats each stream, over clean and degraded input",
        "asserted; with a still face, 1.25 % errors against 6.25 % and 12.5 %",
        "08",
    ),
    "discriminative over predictive": Claim(CHIBELUSHI, "Discriminative models beat predictive ones", "asserted", "07"),
    "artmap over mlp": Claim(CHIBELUSHI, "Fuzzy ARTMAP beats the predictive MLP", "asserted", "07"),
    "artmap faster": Claim(CHIBELUSHI, "Fuzzy ARTMAP trains faster than the predictive MLP", "asserted", "07"),
}


def gain(claimed: Result, rival: Result) -> Evidence:
    """That one system is more accurate than another, paired on the same test rows."""
    return _points(claimed.against(rival), f"{100 * claimed.accuracy:.1f} % against {100 * rival.accuracy:.1f} %:")


def best_within(swept: Sweep, low: float, high: float) -> Evidence:
    """That the best setting inside a range beats the best outside it, both chosen on training rows."""
    found = gain(swept.best(lambda value: low <= value <= high), swept.best(lambda value: not low <= value <= high))
    return found._replace(words=f"inside the range and outside it, {found.words}")


def larger_gain(comparison: Comparison, claimed: str, rival: str) -> Evidence:
    """That one system's lead over another is larger, on average, in the later conditions than in the first."""
    speakers = comparison[claimed].speakers
    leads = [_correct(comparison[claimed, each]) - _correct(comparison[rival, each]) for each in comparison.conditions]
    later = np.mean(leads[1:], axis=0)
    words = f"a lead of {100 * later.mean():+.1f} points in noise against {100 * leads[0].mean():+.1f} without:"
    return _points(paired_difference(later, leads[0], speakers), words, most=2)


def gain_over_best(comparison: Comparison, claimed: str, rivals: Sequence[str]) -> Evidence:
    """That a system beats the best rival of each condition, on average over the conditions."""
    speakers, conditions = comparison[claimed].speakers, comparison.conditions
    ours = np.mean([_correct(comparison[claimed, each]) for each in conditions], axis=0)
    best = np.mean([max((_correct(comparison[r, each]) for r in rivals), key=np.sum) for each in conditions], axis=0)
    words = f"{100 * ours.mean():.1f} % against {100 * best.mean():.1f} %"
    words += f" over {len(conditions)} conditions:" if len(conditions) > 1 else ":"
    return _points(paired_difference(ours, best, speakers), words)


def speed_up(claimed_seconds: ArrayLike, rival_seconds: ArrayLike) -> Evidence:
    """That one system trains faster than another, from pairs of timings on the same rows."""
    logs = np.log(np.maximum(rival_seconds, 1e-6) / np.maximum(claimed_seconds, 1e-6))
    ratio = f"{np.exp(logs.mean()):.2g} times as fast"
    if len(logs) < 2:
        return Evidence(-np.inf, np.inf, f"{ratio}, from one timing")
    low, high = logs.mean() + np.array([-1, 1]) * stdtrit(len(logs) - 1, 0.975) * logs.std(ddof=1) / len(logs) ** 0.5
    return Evidence(low, high, f"{ratio} ({np.exp(low):.2g} to {np.exp(high):.2g})")


def _correct(result: Result) -> np.ndarray:
    return result.rows["correct"].to_numpy(dtype=float)


def _points(difference: tuple[float, float, float], words: str, most: float = 1) -> Evidence:
    mean, low, high = difference[0], max(difference[1], -most), min(difference[2], most)
    return Evidence(low, high, f"{words} {100 * mean:+.1f} points ({100 * low:+.1f} to {100 * high:+.1f})")
