"""Scaled conjugate gradient: a minimiser that needs neither a learning rate nor a line search.

Møller, "A scaled conjugate gradient algorithm for fast supervised learning", Neural Networks 6(4), 1993.
"""

from collections.abc import Callable
from math import sqrt

import numpy as np


def minimise(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
    weights: np.ndarray,
    *,
    epochs: int = 500,
    goal: float = 0.0,
    sigma: float = 5e-5,
    damping: float = 5e-7,
) -> tuple[np.ndarray, list[float]]:
    """Lower ``objective(weights) -> (error, gradient)`` to ``goal``; return the weights and the error curve.

    The curve starts with the error before the first epoch. ``sigma`` is the length of the step that measures
    curvature, and ``damping`` is the first value of Møller's lambda.

    >>> weights, errors = minimise(lambda w: ((w - 3) @ (w - 3), 2 * (w - 3)), np.zeros(2))
    >>> weights.round(3).tolist()
    [3.0, 3.0]
    """
    error, gradient = objective(weights)
    errors, direction, moved = [error], -gradient, True
    for epoch in range(1, epochs + 1):
        if moved:
            length2, slope = float(direction @ direction), -float(direction @ gradient)
            if error <= goal or slope * slope <= 1e-18 * length2:
                break
            probe = sigma / sqrt(length2)
            curvature = float(direction @ (objective(weights + probe * direction)[1] - gradient)) / probe
        delta = curvature + damping * length2
        if delta <= 0:  # the surface curves downwards: damp until the quadratic model has a minimum
            damping = 2 * (damping - delta / length2)
            delta = curvature + damping * length2
        trial = weights + (slope / delta) * direction
        trial_error, trial_gradient = objective(trial)
        agreement = 2 * delta * (error - trial_error) / slope**2  # the real fall over the predicted one
        if agreement >= 0.75:
            damping /= 4
        elif agreement < 0.25:
            damping += delta * (1 - agreement) / length2
        moved = agreement >= 0
        if moved:
            beta = float(trial_gradient @ (trial_gradient - gradient)) / slope if epoch % len(weights) else 0.0
            weights, error, gradient, direction = trial, trial_error, trial_gradient, beta * direction - trial_gradient
        errors.append(error)
        if damping > 1e20:  # no step, however short, lowers the error within rounding
            break
    return weights, errors
