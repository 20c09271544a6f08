"""Verification measures, from the scores of genuine trials and of impostor trials.

A trial is accepted when its score is at least the threshold. A score of -inf or NaN marks a trial that
could not be scored, and every threshold rejects it.
"""

import numpy as np
from numpy.typing import ArrayLike

from avlab.errors import AvlabError, NotTestable


def error_rates(genuine: ArrayLike, impostor: ArrayLike, threshold: float) -> tuple[float, float]:
    """The false accept rate and the false reject rate at a threshold.

    >>> error_rates([1, 2, 3, 4], [0, 2], 2)
    (0.5, 0.25)
    """
    false_accepts, false_rejects = _rates(_ordered(genuine), _ordered(impostor), np.array([threshold]))
    return float(false_accepts[0]), float(false_rejects[0])


def det_curve(genuine: ArrayLike, impostor: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """False accept rates, false reject rates and rising thresholds at the corners of the error trade-off.

    The curve turns only at genuine scores, so millions of impostor trials add no points.

    >>> false_accepts, false_rejects, _ = det_curve([1, 3], [0, 2])
    >>> false_accepts.tolist(), false_rejects.tolist()
    ([1.0, 0.5, 0.5, 0.0, 0.0, 0.0], [0.0, 0.0, 0.5, 0.5, 1.0, 1.0])
    """
    genuine, impostor = _ordered(genuine), _ordered(impostor)
    thresholds = np.unique(np.concatenate([[-np.inf], genuine, np.nextafter(genuine, np.inf), [np.inf]]))
    return *_rates(genuine, impostor, thresholds), thresholds


def equal_error_rate(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The rate at which false accepts and false rejects are equal; across tied scores the curve is a straight line.

    If unscored genuine trials alone outweigh all possible false accepts, it is their share.

    >>> equal_error_rate([1, 2, 3, 4], [-2, -1, 0, 1.5]), equal_error_rate([7, 7], [7, 7, 7])
    (0.25, 0.5)
    """
    false_accepts, false_rejects, _ = det_curve(genuine, impostor)
    return float(np.interp(0, false_rejects - false_accepts, false_rejects))


def threshold_at(genuine: ArrayLike, impostor: ArrayLike, false_accept_rate: float | None = None) -> float:
    """The lowest threshold that keeps within a false accept rate or, by default, the one nearest to equal errors.

    It lies midway between two neighbouring scores, which leaves new trials a margin on both sides.

    >>> threshold_at([4, 5], [0, 1, 2]), threshold_at([4, 5], [0, 1, 2], false_accept_rate=0.4)
    (3.0, 1.5)
    """
    if false_accept_rate is not None and not 0 <= false_accept_rate <= 1:
        raise AvlabError(f"false_accept_rate is a fraction from 0 to 1, not {false_accept_rate}.")
    genuine, impostor = _ordered(genuine), _ordered(impostor)
    scores = np.union1d(genuine, impostor)
    scores = scores[scores > -np.inf]
    if not len(scores):
        return np.inf
    above = np.nextafter(scores, np.inf)
    thresholds = np.concatenate([scores[:1], np.maximum(scores[:-1] / 2 + scores[1:] / 2, above[:-1]), above[-1:]])
    false_accepts, false_rejects = _rates(genuine, impostor, thresholds)
    if false_accept_rate is None:
        return float(thresholds[np.abs(false_accepts - false_rejects).argmin()])
    return float(thresholds[np.argmax(false_accepts <= false_accept_rate)])


def minimum_detection_cost(
    genuine: ArrayLike, impostor: ArrayLike, *, prior: float = 0.01, reject_cost: float = 1.0, accept_cost: float = 1.0
) -> float:
    """NIST's normalised detection cost at the best threshold: 0 is perfect, and 1 is no better than a fixed answer.

    ``prior`` is the share of genuine trials expected in use.

    >>> minimum_detection_cost([1, 3], [0, 2])
    0.5
    """
    if not (0 < prior < 1 and reject_cost > 0 and accept_cost > 0):
        raise AvlabError("A detection cost needs a prior between 0 and 1, and costs above 0.")
    false_accepts, false_rejects, _ = det_curve(genuine, impostor)
    reject, accept = prior * reject_cost, (1 - prior) * accept_cost
    return float((reject * false_rejects + accept * false_accepts).min() / min(reject, accept))


def cllr(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """The cost, in bits, of natural-log likelihood ratios: 0 is perfect, and 1 is the cost of saying nothing.

    An unscored trial says nothing. Brümmer and du Preez, Computer Speech and Language 20, 2006.

    >>> cllr([0, 0], [0])
    1.0
    """
    genuine, impostor = (np.where(side > -np.inf, side, 0) for side in (_ordered(genuine), _ordered(impostor)))
    return float((np.logaddexp(0, -genuine).mean() + np.logaddexp(0, impostor).mean()) / np.log(4))


def minimum_cllr(genuine: ArrayLike, impostor: ArrayLike) -> float:
    """Cllr after the best calibration that keeps the scores' order, found by pooling adjacent violators.

    >>> minimum_cllr([1, 3], [0, 2])
    0.5
    """
    from scipy.optimize import isotonic_regression
    from scipy.special import xlogy

    false_accepts, false_rejects, _ = det_curve(genuine, impostor)
    shares = np.array([np.diff(false_rejects), -np.diff(false_accepts)])  # of each kind, between thresholds
    genuines, impostors = shares[:, shares.sum(axis=0) > 0]
    posterior = isotonic_regression(genuines / (genuines + impostors), weights=genuines + impostors).x
    scored = 0 - (xlogy(genuines, posterior) + xlogy(impostors, 1 - posterior)).sum() / np.log(4)
    return float(scored + (false_rejects[0] + 1 - false_accepts[0]) / 2)


def z_norm(scores: ArrayLike, cohort: ArrayLike, truth: ArrayLike) -> np.ndarray:
    """Standardise each speaker's column of rows × speakers by what other people's recordings score there.

    ``cohort`` holds held-out scores of the training rows, and ``truth`` the column of each one's speaker.

    >>> z_norm([[5, 5]], [[9, 0], [9, 4], [1, 9], [3, 9]], [0, 0, 1, 1]).tolist()
    [[3.0, 1.5]]
    """
    scores, cohort, truth = np.asarray(scores, dtype=float), np.asarray(cohort, dtype=float), np.asarray(truth)
    if scores.ndim != 2 or cohort.shape != (len(truth), scores.shape[1]):
        raise AvlabError("Z-norm needs scores and a cohort with the same speakers, and the column of each cohort row.")
    others = np.ma.masked_where(~np.isfinite(cohort) | (truth[:, None] == np.arange(scores.shape[1])), cohort)
    if not others.count():
        raise NotTestable("Z-norm needs held-out training scores. Enrol at least two takes of two speakers.")
    mean, spread = others.mean(axis=0).filled(others.mean()), others.std(axis=0).filled(0)
    return (scores - mean) / np.where(spread > 0, spread, others.std() or 1)


def t_norm(scores: ArrayLike) -> np.ndarray:
    """Standardise each score of rows × speakers by the same row's scores for the other speakers.

    >>> t_norm([[8, 1, 3]])[0, 0].item()
    6.0
    """
    scores = np.asarray(scores, dtype=float)
    if scores.ndim != 2 or scores.shape[1] < 3:
        raise NotTestable("T-norm needs rows × speakers scores for at least three enrolled speakers.")
    known = np.ma.masked_invalid(scores)
    centred = known - known.mean(axis=1, keepdims=True)
    others = known.count(axis=1, keepdims=True) - 1
    squares, mean = (centred**2).sum(axis=1, keepdims=True), -centred / others
    variance = np.ma.maximum((squares - centred**2) / others - mean**2, 1e-6 * squares + 1e-300)
    return ((centred - mean) / np.ma.sqrt(variance)).filled(-np.inf)


def s_norm(scores: ArrayLike, cohort: ArrayLike, truth: ArrayLike) -> np.ndarray:
    """The mean of Z-norm and T-norm."""
    return (z_norm(scores, cohort, truth) + t_norm(scores)) / 2


def _ordered(scores: ArrayLike) -> np.ndarray:
    values = np.asarray(scores, dtype=float).ravel()
    if not len(values):
        raise NotTestable("Verification needs both genuine and impostor trials. Test at least two speakers.")
    return np.sort(np.fmax(values, -np.inf).clip(max=1e300))  # NaN joins -inf; a threshold can exceed +inf


def _rates(genuine: np.ndarray, impostor: np.ndarray, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    thresholds = np.maximum(thresholds, np.finfo(float).min)
    accepted = len(impostor) - np.searchsorted(impostor, thresholds)
    return accepted / len(impostor), np.searchsorted(genuine, thresholds) / len(genuine)
