"""Lip dynamics (Chibelushi, Mason and Deravi, section 2.2). Notebook 06 shows both models."""

import numpy as np
from numpy.typing import ArrayLike

from avlab.errors import AvlabError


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


def _timed(values: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, times = np.asarray(values, dtype=np.float64), np.asarray(times, dtype=np.float64)
    if times.ndim != 1 or values.shape[:1] != times.shape or not np.all(np.diff(times) > 0):
        raise AvlabError(f"Expected one time for each frame, in rising order: {values.shape} against {times.shape}.")
    return values, times
