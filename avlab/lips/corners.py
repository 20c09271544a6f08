"""Find the mouth's corners in grey pictures, as the ends of the dark line between the lips.

Pictures are float32, frames × rows × columns, with skin near 1. Lengths are in pixels, and suit a mouth of
about `MOUTH_WIDTH`. Scores are log-probabilities up to a constant: the picture's evidence plus a Gaussian prior.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlab.lips.normalise import opencv, steady

MOUTH_WIDTH = 40
SHIFTS, TILTS, BENDS = range(-8, 9), np.linspace(-6, 6, 9), np.linspace(-4.5, 4.5, 7)
PARABOLAS = np.array([(shift, tilt, bend) for tilt in TILTS for bend in BENDS for shift in SHIFTS])


def sample(pictures: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each picture, interpolated at its own points. ``x`` and ``y`` broadcast to frames × m × n."""
    cv2, (frames, rows, columns) = opencv(), pictures.shape
    # All frames in one call, stacked as one tall picture.
    points = np.empty((2, *np.broadcast(x, y, pictures[:, :1, :1]).shape), np.float32)
    points[0] = (x - 0.5).clip(0, columns - 1)
    points[1] = (y - 0.5).clip(0, rows - 1) + rows * np.arange(frames)[:, None, None]
    tall = pictures.reshape(-1, columns)
    return cv2.remap(tall, *points.reshape(2, frames, -1), cv2.INTER_LINEAR).reshape(points.shape[1:])


def expected(scores: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The candidates' mean, weighted by probability. Unlike the best one, it moves smoothly between pixels.

    >>> float(expected(np.array([-99.0, 0.0, 0.0]), np.array([1.0, 2.0, 3.0])))
    2.5
    """
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return (weights / weights.sum(axis=-1, keepdims=True)) @ candidates


def prior(offset: np.ndarray, deviation: float | np.ndarray) -> np.ndarray:
    """The score of lying ``offset`` from what is usual."""
    return -0.5 * (offset / deviation) ** 2


def valley_depth(pictures: np.ndarray) -> np.ndarray:
    """How much darker each pixel is than those above and below it, at the scales of a shut and an open mouth."""
    cv2, columns = opencv(), pictures.shape[2]
    # Teeth are no brighter than skin here, or the lips beside them would count as valleys.
    tall = np.pad(np.minimum(pictures, 1), ((0, 0), (10, 10), (0, 0)), mode="edge").reshape(-1, columns)
    tall = cv2.GaussianBlur(tall, (5, 1), 1.0)
    depth = sum(cv2.morphologyEx(tall, cv2.MORPH_BLACKHAT, np.ones((rows, 1), np.uint8)) for rows in (5, 19))
    return (depth / (tall + depth / 2 + 0.1)).reshape(len(pictures), -1, columns)[:, 10:-10]


def moving_valley(pictures: np.ndarray, valleys: np.ndarray) -> np.ndarray:
    """The (x, y) of the long valley around which the picture changes most, which tells lips from nostrils."""
    cv2, (rows, columns) = opencv(), pictures.shape[1:]
    motion = cv2.GaussianBlur(pictures.std(axis=0), (0, 0), 3) + 0.01  # the floor serves a still
    y, x = np.arange(rows) + 0.5, np.arange(columns) + 0.5
    central = np.exp(prior(y[:, None] / rows - 0.55, 0.25) + prior(x / columns - 0.5, 0.25))
    evidence = cv2.blur(valleys.mean(axis=0) * motion, (MOUTH_WIDTH // 2 + 1, 3)) * central
    row, column = np.unravel_index(evidence.argmax(), evidence.shape)
    return np.array([x[column], y[row]])


def mouth_line(valleys: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """Frames × columns: the height of the parabola near ``middle`` (x, y) that best follows a valley."""
    frames, rows, columns = valleys.shape
    along = (np.arange(columns) + 0.5 - middle[0]) / (MOUTH_WIDTH / 2)
    powers, used = along ** np.arange(3)[:, None], np.flatnonzero(np.abs(along) < 1)[::2]
    # Parabolas that differ only in their shift read neighbouring rows, so each shape takes one strip of each column.
    tops = np.floor(middle[1] + PARABOLAS[:: len(SHIFTS)] @ powers[:, used]).astype(int)
    reach = np.clip(np.arange(tops.min(), tops.max() + len(SHIFTS)), 0, rows - 1)
    strips = sliding_window_view(np.sqrt(valleys[:, :, used].T[:, reach], order="C"), len(SHIFTS), axis=1).mT
    depth = strips[np.arange(len(used))[:, None], tops.T - tops.min()].sum(axis=0).reshape(-1, frames).T
    scores = 40 * depth / (depth.max(axis=1, keepdims=True) + 1e-6)
    return middle[1] + expected(scores + prior(PARABOLAS, np.array([3, 2.5, 2.5])).sum(axis=1), PARABOLAS) @ powers


def find_corners(valleys: np.ndarray, middle: np.ndarray, times: np.ndarray, *, doubt: float) -> np.ndarray:
    """Frames × (left, right) × (x, y): where the valley through ``middle`` fades.

    ``doubt`` is how far the corners may well lie from those of a mouth of the usual width.
    """
    line, x = mouth_line(valleys, middle), np.arange(valleys.shape[2]) + 0.5
    depth = sample(valleys, x, line[:, None] + np.array([[-1], [0], [1]])).max(axis=1)
    depth = np.sqrt(depth / (np.sort(depth, axis=1)[:, -MOUTH_WIDTH // 3, None] + 1e-6))
    # Deep columns add to the running sum and shallow ones take away, so it is least and greatest at the corners.
    total = steady(np.cumsum(np.minimum(depth, 0.9) - 0.65, axis=1), times, seconds=0.02)
    side, outward = np.array([[-1], [1]]), x + 0.5 - middle[0]
    scores = 4 * side * total[:, None] + prior(side * outward - MOUTH_WIDTH / 2, doubt)
    ends = expected(np.where(side * outward > 0, scores, -np.inf), x + 0.5)
    return np.stack([ends, sample(line[:, None], ends[:, None], np.zeros(1))[:, 0]], axis=2)
