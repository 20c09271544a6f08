"""Descriptions of grey pictures that change little with the lighting, and measures of how clear a picture is."""

from functools import lru_cache

import numpy as np

from avlab.dsp.images import cosine_basis

DIRECTIONS = 8
TINY = 1e-6


@lru_cache(maxsize=32)
def _cells(size: int, count: int) -> np.ndarray:
    """``count`` × ``size`` weights: overlapping triangles, so that a small shift changes a cell's mean little."""
    places = (np.arange(size) + 0.5) * count / size - 0.5
    weights = np.maximum(1 - abs(places - np.arange(count)[:, None]), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def pool(images: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Smooth and shrink ... × rows × columns to ... × ``shape``, as float32.

    >>> pool(np.full((6, 8), 3), (1, 2)).round(3).tolist()
    [[3.0, 3.0]]
    """
    rows, columns = images.shape[-2:]
    return _cells(rows, shape[0]) @ images.astype(np.float32, copy=False) @ _cells(columns, shape[1]).T


def slopes(images: np.ndarray) -> np.ndarray:
    """2 × images × rows × columns, down and then across: ``np.gradient`` as two matrix products, which are quicker.

    >>> slopes(np.float32([[[0, 2, 6], [1, 3, 7]]]))[:, 0, 0].tolist()
    [[1.0, 1.0, 1.0], [2.0, 3.0, 4.0]]
    """
    return np.array([_slope(images.shape[1]) @ images, images @ _slope(images.shape[2]).T])


@lru_cache(maxsize=32)
def _slope(size: int) -> np.ndarray:
    return np.asarray(np.gradient(np.eye(size, dtype=np.float32), axis=0))


def gradient_histograms(images: np.ndarray, *, cell: int = 4) -> np.ndarray:
    """Images × values: how much edge runs in each of 8 directions, in each square of ``cell`` pixels.

    Each cell is divided by its contrast, which removes the light's strength and most of its unevenness (Dalal and
    Triggs, CVPR 2005). Half of the mirror image is added, as a turn of the head or a side light favours one cheek.

    >>> gradient_histograms(np.eye(16)[None]).shape
    (1, 128)
    """
    images = images.astype(np.float32, copy=False)
    down, across = slopes(np.log(images + 0.15 * images.mean(axis=(1, 2), keepdims=True) + 1))
    angles = np.arange(DIRECTIONS, dtype=np.float32)[:, None, None] * (2 * np.pi / DIRECTIONS)
    along = np.cos(angles) * across[:, None] + np.sin(angles) * down[:, None]
    # An edge counts in the directions that lie within 45 degrees of its own.
    votes = np.maximum(along - np.sqrt((down**2 + across**2) / 2)[:, None], 0)
    rows, columns = (max(size // cell, 1) for size in images.shape[1:])
    histograms = pool(votes, (rows, columns))
    contrast = histograms.sum(axis=1, keepdims=True)
    floor = 0.5 * contrast.mean(axis=(2, 3), keepdims=True) + TINY  # or flat skin would show only its grain
    histograms = np.sqrt(histograms / (contrast + floor))
    mirrored = histograms[:, (DIRECTIONS // 2 - np.arange(DIRECTIONS)) % DIRECTIONS, :, ::-1]
    return (histograms + 0.5 * mirrored).reshape(len(images), -1)


def motion_map(images: np.ndarray, times: np.ndarray, *, cell: int = 4) -> np.ndarray:
    """Where a video moves: each cell's share of the vertical and of the horizontal motion, whatever its order in time.

    A cell's speed along an axis is the least-squares solution of gradient × speed = -change (Lucas and Kanade, 1981).

    >>> motion_map(np.ones((3, 8, 8)), np.arange(3)).tolist()
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]
    """
    images = images - images.mean(axis=(1, 2), keepdims=True)
    flat = images.reshape(len(images), -1)
    images /= np.sqrt(np.vecdot(flat, flat) / flat.shape[1])[:, None, None] + TINY  # flicker is not motion
    change = np.diff(images, axis=0) / np.maximum(np.diff(times), 1e-3).astype(np.float32)[:, None, None]
    gradients = slopes(images[1:] + images[:-1])
    shape = images.shape[1] // cell, images.shape[2] // cell
    strength = pool(gradients**2, shape)
    speeds = abs(pool(gradients * change, shape) / (strength + 0.5 * strength.mean() + TINY)).mean(axis=1)
    return np.sqrt(speeds / (speeds.mean() + TINY)).ravel()


def clarity(images: np.ndarray) -> np.ndarray:
    """In decibels: the middling detail, which blur and darkness lower; and coarse over fine, which grain lowers.

    Pixels at full white have lost their detail, so the second is at most -20 log10 of their share.

    >>> ramp = np.add.outer(np.arange(64.0), np.arange(64.0))[None]
    >>> grainy = ramp + np.random.default_rng(0).normal(0, 9, ramp.shape)
    >>> bool(clarity(grainy)[1] < clarity(ramp)[1])
    True
    """
    down, across = (cosine_basis(size, 48).astype(np.float32) for size in images.shape[1:])
    power = ((down @ images.astype(np.float32) @ across.T) ** 2).sum(axis=0) / len(images)
    levels = 10 * np.log10(power + 0.01)
    coarse, middling, fine = (levels[ring].mean() for ring in _rings(*power.shape))
    white = np.count_nonzero(images >= 254) / images.size
    return np.array([middling, min(coarse - fine, -20 * np.log10(white + TINY))])


@lru_cache(maxsize=8)
def _rings(rows: int, columns: int) -> list[np.ndarray]:
    """Which cosines are coarse, middling and fine."""
    order = np.hypot(*np.indices((rows, columns)))  # half-cycles across the picture
    return [(low <= order) & (order < high) for low, high in ((2, 8), (10, 20), (36, 70))]
