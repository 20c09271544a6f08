"""Lip dynamics (Chibelushi, Mason and Deravi, section 2.2). Notebook 06 shows both models.

Only the motion is seen, and any mechanics could produce it under some force. So both models assume what articulatory
phonetics does (Saltzman and Munhall 1989): speech is a chain of gestures, in each of which the muscles pull steadily
towards one target. The force is then a staircase, whose steps come at the same moments for all points.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from avlab.dsp.images import cosine_basis
from avlab.errors import AvlabError, MissingStream
from avlab.lips.shape import lip_shape

HERTZ = (np.arange(64) + 0.5) * 10 / 64  # lip motion lies below 10 Hz, so quefrency comes in steps of 50 ms
LANDMARKS = np.arange(0, 40, 5)  # the corners and the middle of each lip, on both margins

# The mechanics that are tried, and a prior that favours 4 Hz and nearly critical damping, as speech movements have.
NATURAL, RATIO = np.reshape(np.meshgrid(2 * np.pi * np.geomspace(1.5, 10, 30), np.geomspace(0.3, 1.6, 16)), (2, -1))
CANDIDATES = np.log([2 * RATIO * NATURAL, NATURAL**2]).T  # log damping, log stiffness
PRIOR = (np.log(NATURAL / (2 * np.pi * 4)) ** 2 + np.log(RATIO / 0.8) ** 2) / (2 * 0.5**2)
NOISES = np.array([0.008, 0.025, 0.08], dtype=np.float32)  # the tracking noises tried, as shares of the motion
LONGEST_GESTURE = 0.32  # seconds; a longer one counts as several
POINT_SPREAD = 0.3  # how far a point's log mechanics are expected to lie from the whole mouth's


class Separation(NamedTuple):
    """Spectra in decibels, ``hertz`` × signals, such that ``motion = transfer + excitation``."""

    hertz: np.ndarray
    motion: np.ndarray
    transfer: np.ndarray
    excitation: np.ndarray
    cepstrum: np.ndarray  # its first rows make the transfer function, and the rest the excitation


class Kinetics(NamedTuple):
    """Mass and force share an unknown scale, so all three are per unit mass."""

    damping: np.ndarray  # for each point, in 1/s
    stiffness: np.ndarray  # for each point, in 1/s²
    force: np.ndarray  # frames × points × (x, y), in the displacement's unit / s²


def separate(signals: np.ndarray, times: np.ndarray, *, keep: int = 4) -> Separation:
    """Homomorphic filtering of frames × signals: the lowest ``keep`` quefrencies are the transfer function.

    It is the velocity that is analysed. Its excitation is one pulse for each gesture, which ripples the spectrum,
    while the mechanics shape it smoothly. The frequencies are the same for every length and frame rate.

    >>> separate(np.random.default_rng(0).random((30, 2)), np.arange(30) / 25).transfer.shape
    (64, 2)
    """
    if not 1 <= keep <= len(HERTZ):
        raise AvlabError(f"Keep 1 to {len(HERTZ)} cepstral coefficients, not {keep}.")
    signals, times = _seen(signals, times)
    steps, changes = np.diff(times), np.diff(signals.reshape(len(times), -1), axis=0)
    # A change between frames is the velocity averaged over that step, which the sinc undoes.
    droop = np.sinc(np.minimum(np.outer(HERTZ, steps), 0.5))
    waves = np.exp(-2j * np.pi * np.outer(HERTZ, times[1:] - steps / 2)) / droop
    power = np.abs(waves @ changes) ** 2 / (times[-1] - times[0])
    motion = 10 * np.log10(power + 1e-3 * power.mean(axis=0) + 1e-12)  # the floor keeps chance notches shallow
    basis = cosine_basis(len(HERTZ), len(HERTZ))
    cepstrum = basis @ motion
    transfer = basis[:keep].T @ cepstrum[:keep]
    return Separation(HERTZ, motion, transfer, motion - transfer, cepstrum)


def cepstral_features(contours: np.ndarray, times: np.ndarray, *, keep: int = 4) -> np.ndarray:
    """4 × ``keep`` values: the transfer function's cepstrum for the width and the height of each margin."""
    return separate(lip_shape(contours)[:, :4], times, keep=keep).cepstrum[:keep].T.ravel()


def simulate(force: np.ndarray, times: np.ndarray, damping: ArrayLike, stiffness: ArrayLike) -> np.ndarray:
    """The displacement p, from rest, that obeys p'' + damping p' + stiffness p = force. All three are per unit mass.

    ``force`` is frames × ..., each value held until the next of ``times`` (seconds, evenly spaced or not). The
    solution is exact. Damping (1/s) and stiffness (1/s²) broadcast against one frame of the force.

    >>> simulate(np.full(3, 400.0), np.array([0, 0.05, 1]), 40, 400).round(3).tolist()
    [0.0, 0.264, 1.0]
    """
    decay, stiffness = np.asarray(damping) / 2, np.asarray(stiffness)
    if not (np.all(decay >= 0) and np.all(stiffness > 0)):
        raise AvlabError("Stiffness must be above zero, and damping zero or more.")
    force, times = _timed(force, times)
    displacement = np.zeros((len(times), *np.broadcast_shapes(force.shape[1:], decay.shape, stiffness.shape)))
    cosines, sines = _free_motion(np.diff(times).reshape(-1, *[1] * (displacement.ndim - 1)), decay, stiffness)
    velocity = 0.0
    for now, (cosine, sine) in enumerate(zip(cosines, sines, strict=True)):
        target = force[now] / stiffness
        gap = displacement[now] - target
        displacement[now + 1] = target + gap * (cosine + decay * sine) + velocity * sine
        velocity = velocity * (cosine - decay * sine) - gap * stiffness * sine
    return displacement


def _free_motion(seconds: np.ndarray, decay: np.ndarray, stiffness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """exp(-decay t) times cos(wt), and times sin(wt) / w. A complex w also covers heavy damping."""
    turn = np.sqrt(decay**2 - stiffness + 1e-12j)
    slow, fast = np.exp((turn - decay) * seconds), np.exp((-turn - decay) * seconds)
    return ((slow + fast) / 2).real, ((slow - fast) / (2 * turn)).real


def fit_kinetics(displacement: np.ndarray, times: np.ndarray) -> Kinetics:
    """Estimate the kinetic model from frames × points × (x, y). Frames of NaN are bridged, and their force is NaN.

    Within a gesture, a point moves freely about a fixed target, in a way that only its damping and stiffness decide.
    The clip is cut into gestures, and each candidate is weighed by how well it explains them. With few samples or much
    noise, a point's estimate leans on the whole mouth's, and that on the prior.

    >>> times = np.arange(24) / 25
    >>> force = np.repeat([0.0, 90, -30, 0], 6)[:, None, None]
    >>> fit_kinetics(simulate(force, times, 25, 900), times).stiffness.round(-2).tolist()
    [900.0]
    """
    displacement, times = _timed(displacement, times)
    if displacement.ndim != 3:
        raise AvlabError(f"Expected frames × points × (x, y), but got the shape {displacement.shape}.")
    known, moments = _seen(displacement, times)
    step = max(float(np.median(np.diff(moments))), 0.01)
    motion = _resampled(known, moments, np.arange(moments[0], moments[-1] + step / 2, step))
    motion -= motion.mean(axis=0)
    motion /= np.sqrt(np.mean(motion**2)) + 1e-12
    bases = _gesture_bases(round(step, 4))
    mouth, gestures = _find_gestures(motion.reshape(len(motion), -1), bases)

    misfit, spare = np.zeros((motion.shape[1], len(CANDIDATES))), 1
    for gesture in (motion[span].T for span in gestures if span.stop - span.start > 3):
        frames = gesture.shape[-1]
        gesture = (gesture - gesture.mean(axis=-1, keepdims=True)).astype(np.float32)
        explained = np.square(gesture @ bases[-frames:, :, frames - 1].reshape(frames, -1)).sum(axis=0)
        misfit += np.square(gesture).sum(axis=(0, 2))[:, None] - explained.reshape(len(misfit), 2, -1).sum(axis=1)
        spare += (frames - 3) * len(gesture)
    noise = misfit.min(axis=1, keepdims=True) / spare + NOISES[0] ** 2
    costs = misfit / (2 * noise) + np.sum((CANDIDATES - mouth) ** 2, axis=1) / (2 * POINT_SPREAD**2)
    damping, stiffness = np.exp(_posterior_mean(costs)).T

    slopes = np.diff(known, axis=0) / np.diff(moments)[:, None, None]
    slopes = np.concatenate([slopes[:1], slopes, slopes[-1:]])
    velocity, acceleration = (
        (slopes[1:] + slopes[:-1]) / 2,
        np.diff(slopes, axis=0) / np.gradient(moments)[:, None, None],
    )
    force = np.full_like(displacement, np.nan)
    force[np.searchsorted(times, moments)] = acceleration + damping[:, None] * velocity + stiffness[:, None] * known
    return Kinetics(damping, stiffness, force)


def kinetic_features(contours: np.ndarray, times: np.ndarray) -> np.ndarray:
    """24 values: log damping, log stiffness and the log of the force's spread, at each of the ``LANDMARKS``."""
    damping, stiffness, force = fit_kinetics(contours, times)
    spread = np.sqrt(np.nanvar(force[:, LANDMARKS], axis=0).sum(axis=1))
    return np.log(np.concatenate([damping[LANDMARKS], stiffness[LANDMARKS], spread + 1e-3]))


@lru_cache(maxsize=8)
def _gesture_bases(step: float) -> np.ndarray:
    """Frames × 2 × lengths × candidates: orthonormal free motions of zero mean, ending at the last frame."""
    longest = max(4, round(LONGEST_GESTURE / step))
    free = _free_motion(np.arange(longest) * step, (RATIO * NATURAL)[:, None], NATURAL[:, None] ** 2)
    motions = np.stack([np.ones_like(free[0]), *free], axis=-1)
    bases = np.zeros((longest, 2, longest, len(CANDIDATES)), np.float32)
    for frames in range(2, longest + 1):
        bases[-frames:, : frames - 1, frames - 1] = np.linalg.qr(motions[:, :frames])[0][..., 1:].transpose(1, 2, 0)
    return bases


def _find_gestures(motion: np.ndarray, bases: np.ndarray) -> tuple[np.ndarray, list[slice]]:
    """The whole mouth's log mechanics, and the likeliest gestures, by dynamic programming for every candidate."""
    count, longest = len(motion), len(bases)
    # The two main movements, such as opening and spreading, carry far less noise than any one point.
    vectors, strengths, _ = np.linalg.svd(motion, full_matrices=False)
    sizes = strengths[:2] / (strengths[0] + 1e-12)
    movements = np.vstack([np.zeros((longest, len(sizes))), vectors[:, :2] * sizes * np.sqrt(count)])
    windows = sliding_window_view(movements[1:].astype(np.float32), longest, axis=0)  # each ends at one frame
    lengths, backwards = np.arange(1, longest + 1), windows[..., ::-1]
    variation = (np.cumsum(backwards**2, axis=2) - np.cumsum(backwards, axis=2) ** 2 / lengths).sum(axis=1)
    # A gesture pays for each of its free values (target, position and speed), the more as the noise is less.
    price = np.log1p((sizes / NOISES[:, None]) ** 2).sum(axis=1) / 2
    prices = (np.minimum(lengths, 3)[:, None] * price).astype(np.float32)[..., None]

    def options(end: int, which: slice) -> np.ndarray:
        """Lengths × noises × candidates: the cost of the frames up to ``end``, by the length of the last gesture."""
        parts = windows[end - 1] @ bases[..., which].reshape(longest, -1)
        parts = parts.reshape(2 * len(sizes), longest, 1, -1)
        misfit = variation[end - 1, :, None, None].astype(np.float32) - np.einsum("i...,i...", parts, parts)
        return (misfit / (2 * NOISES[:, None] ** 2) + prices)[:end] + costs[end - 1 :: -1, :, which][:longest]

    costs = np.zeros((count + 1, len(NOISES), len(CANDIDATES)), np.float32)
    for end in range(1, count + 1):
        costs[end] = options(end, slice(None)).min(axis=0)
    totals = costs[-1] + count * len(sizes) * np.log(NOISES)[:, None] + PRIOR
    noise, best = divmod(int(totals.argmin()), len(CANDIDATES))
    ends = [count]
    while ends[-1]:
        ends.append(ends[-1] - 1 - int(options(ends[-1], slice(best, best + 1))[:, noise].argmin()))
    return _posterior_mean(totals.min(axis=0)), list(map(slice, ends[1:], ends))


def _posterior_mean(costs: np.ndarray) -> np.ndarray:
    """The mean of the candidates, given their negative log probabilities along the last axis."""
    weights = np.exp(np.maximum(costs.min(axis=-1, keepdims=True) - costs, -50))
    return weights @ CANDIDATES / weights.sum(axis=-1, keepdims=True)


def _resampled(values: np.ndarray, times: np.ndarray, clock: np.ndarray) -> np.ndarray:
    if len(clock) == len(times) and np.abs(clock - times).max() < 1e-3:
        return values.copy()
    from scipy.interpolate import Akima1DInterpolator  # unlike a spline, it does not swing across a gap

    return Akima1DInterpolator(times, values, method="makima")(np.minimum(clock, times[-1]))


def _seen(values: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, times = _timed(values, times)
    seen = np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
    if seen.sum() < 4:
        raise MissingStream(f"Lip motion needs 4 or more frames that show the lips, not {seen.sum()}. Use a video.")
    return values[seen], times[seen]


def _timed(values: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, times = np.asarray(values, dtype=np.float64), np.asarray(times, dtype=np.float64)
    if times.ndim != 1 or values.shape[:1] != times.shape or not np.all(np.diff(times) > 0):
        raise AvlabError(f"Expected one time for each frame, in rising order: {values.shape} against {times.shape}.")
    return values, times
