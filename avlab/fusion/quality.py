"""A fusion rule that trusts each stream as far as the utterance's own measured quality warrants."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from avlab.fusion.calibration import MAX_TRIALS, at_most, logistic_weights, trials
from avlab.fusion.rules import Rule

DOUBT = 0.002  # no trial is taken as surer than this, so a flawless stream cannot silence the others
FALLS = (0.15, 4)  # never 0: a stream that survived the degraded rows may still fail on worse ones
PULL = 0.01  # towards equal weights, and towards a trust that falls with quality


class QualityRule(Rule):
    """The sum of the streams' log-likelihood ratios, each times its weight and its trust.

    ``quality`` is rows × streams × measures: higher is better, and NaN is unknown. A measure's shortfall is how many
    standard deviations it lies below ``good_``, which is half a deviation above its held-out mean. Trust is
    exp(-Σ ``falls_`` × shortfall²): 1 for a good recording, and still falling beyond the worst that the rule has seen.
    The held-out rows should include degraded ones, which set the scale.

    Examples
    --------
    >>> held_out = [[[2, 0], [1, 0]], [[0, 2], [0, 1]]]  # rows × streams × speakers
    >>> int(QualityRule().fit(held_out, [0, 1]).combine([[[0, 2], [0.5, 0.5]]]).argmax())
    1
    """

    def fit(self, scores: ArrayLike, truth: ArrayLike, quality: ArrayLike | None = None) -> Self:
        """Learn from held-out scores, each row's speaker column, and the quality of each row's streams."""
        super().fit(scores, truth)
        ratios = self._calibrated(np.asarray(scores, dtype=float))
        known = np.ma.masked_invalid(np.zeros((*ratios.shape[:2], 1)) if quality is None else quality)
        self.good_ = (known.mean(axis=0) + known.std(axis=0) / 2).filled(np.nan)
        self.spread_ = np.maximum(known.std(axis=0).filled(0), 1e-6)
        shortfalls = self._shortfalls(known.filled(np.nan))
        lines = np.array([_fit_trust(ratios[:, s], shortfalls[:, s], truth) for s in range(ratios.shape[1])])
        self.gains_, self.offsets_, self.falls_ = lines[:, 0], lines[:, 1], lines[:, 2:]
        self.weights_ = np.ones(len(lines))
        genuine, impostor = trials(np.nan_to_num(self.evidence(scores, quality)).swapaxes(1, 2), truth)
        if len(genuine) and len(impostor):  # streams that see the same picture share one stream's say
            self.weights_ = logistic_weights(genuine, impostor, pull=10 * PULL)[0]
        return self

    def trust(self, quality: ArrayLike) -> np.ndarray:
        """Rows × streams, from 0 to 1."""
        return np.exp(-(self.falls_ * self._shortfalls(quality)).sum(axis=2))

    def evidence(self, scores: ArrayLike, quality: ArrayLike | None = None) -> np.ndarray:
        """Rows × streams × speakers: what each stream adds to the fused log-likelihood ratio, or NaN."""
        ratios = self.gains_[:, None] * self._calibrated(np.asarray(scores, dtype=float)) + self.offsets_[:, None]
        return self.weights_[:, None] * ratios * (1 if quality is None else self.trust(quality)[..., None])

    def combine(self, scores: ArrayLike, quality: ArrayLike | None = None) -> np.ndarray:
        """Fused log-likelihood ratios, rows × speakers; NaN where no stream has evidence."""
        evidence = self.evidence(scores, quality)
        return np.where(np.isnan(evidence).all(axis=1), np.nan, np.nansum(evidence, axis=1))

    def _shortfalls(self, quality: ArrayLike) -> np.ndarray:
        """Squared, and capped so that trust never rounds to nothing: a stream alone must still rank the speakers."""
        return np.clip(np.nan_to_num((self.good_ - np.asarray(quality)) / self.spread_), 0, 4) ** 2


def _fit_trust(ratios: np.ndarray, shortfalls: np.ndarray, truth: ArrayLike) -> np.ndarray:
    """One stream's gain, offset and falls, by logistic regression of trust × (gain × ratio + offset)."""
    from scipy.optimize import minimize

    start = np.r_[1.0, 0.0, np.full(shortfalls.shape[1], 0.25)]
    rows = np.broadcast_to(np.arange(len(ratios))[:, None], ratios.shape)
    sides = [
        at_most(side[np.isfinite(side[:, 0])], MAX_TRIALS // 5) for side in trials(np.dstack([ratios, rows]), truth)
    ]
    counts = np.array([len(side) for side in sides])
    if not counts.all():
        return start
    values, row = np.vstack(sides).T
    short, share = shortfalls[row.astype(int)], np.repeat(0.5 / counts, counts)
    doubt = max(DOUBT, 1 / (counts.min() + 2))
    targets = np.repeat([1 - doubt, doubt], counts)

    def cost(line: np.ndarray) -> tuple[float, np.ndarray]:
        trust, away = np.exp(-short @ line[2:]), line[2:] - start[2:]
        fitted = trust * (line[0] * values + line[1])
        softplus = np.logaddexp(0, fitted)
        miss = share * (np.exp(fitted - softplus) - targets)
        slopes = np.r_[miss @ (trust * values), miss @ trust, 2 * PULL * away - (miss * fitted) @ short]
        return share @ (softplus - targets * fitted) + PULL * away @ away, slopes

    bounds = [(1e-3, None), (None, None)] + [FALLS] * shortfalls.shape[1]
    return minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x
