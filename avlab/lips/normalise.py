"""Undo the head's position, tilt and distance, in contours and in pictures.

A *pose* is a 2 × 3 affine matrix that takes a point (x, y) in a frame of reference of its own, such as the
head's, to pixels. Pixel (row, column) covers x from column to column + 1, and y from row to row + 1.
"""

import math
from functools import cache
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[float, float, float, float]  # x, y, width, height in pixels of the upright picture


@cache
def opencv() -> ModuleType:
    """OpenCV on one thread: the pictures are small, and clips are spread over the cores instead."""
    import cv2

    cv2.setNumThreads(1)
    return cv2


def similarity(origin: ArrayLike, unit: float | np.ndarray, angle: float | np.ndarray = 0.0) -> np.ndarray:
    """Poses (... × 2 × 3) with ``unit`` pixels to the unit, turned clockwise by ``angle`` radians.

    >>> to_pixels(np.array([[1.0, 0.0]]), similarity([10, 20], 5, np.pi / 2)).round().tolist()
    [[10.0, 25.0]]
    """
    cosine, sine = unit * np.cos(angle), unit * np.sin(angle)
    pose = np.empty((*np.shape(origin), 3))
    pose[..., 0, 0], pose[..., 0, 1], pose[..., 1, 0], pose[..., 1, 1] = cosine, -sine, sine, cosine
    pose[..., 2] = origin
    return pose


def to_pixels(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """Points (... × points × 2) from the pose's frame of reference to the picture's."""
    return points @ pose[..., :2].mT + pose[..., None, :, 2]


def from_pixels(points: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """The inverse of `to_pixels`. A pose of NaN gives NaN."""
    return (points - pose[..., None, :, 2]) @ np.linalg.inv(pose[..., :2]).mT


def resize(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The picture stretched to ``shape`` (rows, columns). It shrinks by halves, as one long step would alias.

    >>> resize(np.array([[0, 0, 0, 8]], np.uint8), (1, 1)).tolist()
    [[2]]
    """
    while image.shape[:2] != shape:
        image = opencv().resize(image, (max(image.shape[1] // 2, shape[1]), max(image.shape[0] // 2, shape[0])))
    return image


def placement(image: np.ndarray, box: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The scale and the origin, each (x, y), that take points in an image to the picture of which it shows a box."""
    box = np.asarray(box)
    return box[2:] / image.shape[1::-1], box[:2]


def warp(image: np.ndarray, pose: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The picture around the pose's origin, one unit wide, as ``shape`` (rows, columns). Edges are repeated.

    >>> warp(np.arange(16, dtype=np.uint8).reshape(4, 4), similarity([2, 2], 2), (2, 2)).tolist()
    [[5, 6], [9, 10]]
    """
    # In plain numbers, since NumPy would take longer over these few than OpenCV does over the picture.
    cv2, (rows, columns), (height, width) = opencv(), shape, image.shape[:2]
    a, b, c, d = (pose[:, :2] / columns).ravel().tolist()
    x, y = pose[:, 2].tolist()
    step = max(math.hypot(a, c), math.hypot(b, d), 1)
    block = min(2 ** math.floor(math.log2(step / 0.75)), height, width)  # halving is quick
    if block > 1:  # interpolation alone would alias, so first shrink the part that is needed
        left, right = _blocks(x / block, (abs(a) * columns + abs(b) * rows) / block, width // block)
        top, bottom = _blocks(y / block, (abs(c) * columns + abs(d) * rows) / block, height // block)
        image = resize(image[top * block : bottom * block, left * block : right * block], (bottom - top, right - left))
        a, b, c, d, x, y = a / block, b / block, c / block, d / block, x / block - left, y / block - top
    across, down = (columns - 1) / 2, (rows - 1) / 2  # OpenCV puts whole numbers at pixels' centres
    matrix = np.array([[a, b, x - a * across - b * down - 0.5], [c, d, y - c * across - d * down - 0.5]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _blocks(middle: float, length: float, count: int) -> tuple[int, int]:
    """A range that covers a length with some to spare, holds at least one, and stays within 0 to ``count``."""
    first = min(max(math.floor(middle - length / 2 - 2), 0), count - 1)
    return first, min(max(math.floor(middle + length / 2 + 3), first + 1), count)


def bridge(values: np.ndarray, times: np.ndarray, *, longest: float) -> np.ndarray:
    """Fill runs of NaN frames (frames × ...) that last at most ``longest`` seconds.

    A run is interpolated between its neighbours. At either end of the clip, its one neighbour is held.

    >>> bridge(np.array([0, np.nan, 2, np.nan, 4]), np.array([0, 0.1, 0.2, 1, 2]), longest=0.3).tolist()
    [0.0, 1.0, 2.0, nan, 4.0]
    """
    flat = values.reshape(len(values), -1).copy()
    seen = np.isfinite(flat).all(axis=1)
    if seen.all() or not seen.any():
        return values
    known = times[seen]
    gaps = np.diff([times[0], *known, times[-1]])
    short = ~seen & (gaps[np.cumsum(seen)] <= longest)
    flat[short] = np.column_stack([np.interp(times[short], known, series) for series in flat[seen].T])
    return flat.reshape(values.shape)


def steady(values: np.ndarray, times: np.ndarray, *, seconds: float) -> np.ndarray:
    """Average frames × ... over time under a Gaussian of deviation ``seconds``. NaN frames stay NaN.

    >>> steady(np.array([1, np.nan, 3]), np.array([0, 0.04, 0.08]), seconds=10).round(2).tolist()
    [2.0, nan, 2.0]
    """
    flat = values.reshape(len(values), -1)
    seen = np.flatnonzero(np.isfinite(flat).all(axis=1))
    result, known = np.full_like(flat, np.nan), times[seen]
    for start in range(0, len(seen), 256):  # in blocks, so that a long clip needs no frames × frames matrix
        block = seen[start : start + 256]
        near = seen[np.abs(known - known.clip(times[block[0]], times[block[-1]])) <= 5 * seconds]
        weights = np.exp(-0.5 * ((times[block, None] - times[near]) / seconds) ** 2)
        result[block] = weights @ flat[near] / weights.sum(axis=1, keepdims=True)
    return result.reshape(values.shape)
