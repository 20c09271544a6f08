"""Deformable lip contours for grey pictures of the mouth area, with no trained model.

After Chibelushi, Mason and Deravi: motion segmentation says where the mouth is, and contours that can take
only lip-like shapes settle on the picture's edges. The shape is two corners joined by four arcs: the outer and
inner margins of each lip. Every step scores all its candidates in all frames at once, so no frame
inherits another's mistake. Lengths are in pixels of pictures that are `WIDTH` wide.
"""

import numpy as np

from avlab.lips.normalise import opencv, steady

WIDTH = 64
BLOCK = 250  # frames fitted together; bounds the memory, and lets the mouth wander in a long clip
ALONG = -np.cos(np.linspace(0.15, 0.85, 9) * np.pi)
RING = np.array([-1, -0.89, -0.75, -0.55, -0.29, 0, 0.29, 0.55, 0.75, 0.89, 1])


def fit_contours(pictures: np.ndarray, times: np.ndarray) -> np.ndarray:
    blocks = np.array_split(np.arange(len(times)), -(-len(times) // BLOCK))
    return np.concatenate([_fit(pictures[block], times[block]) for block in blocks])


def _fit(pictures: np.ndarray, times: np.ndarray) -> np.ndarray:
    grey = pictures.astype(np.float32) + 1
    grey /= grey.mean(axis=(1, 2), keepdims=True)
    grey = _each(opencv().GaussianBlur, grey, (5, 1), 1.0)
    valleys = _valleys(grey)
    line = mouth_line(valleys, motion_map(grey), times)
    left, right = corners(valleys, line, times)
    heights = margins(grey, left, right, times)
    return lip_shape(left, right, heights)


def _each(operation, pictures, *args):
    return operation(pictures.reshape(-1, pictures.shape[2]), *args).reshape(pictures.shape)


def _valleys(grey: np.ndarray) -> np.ndarray:
    cv2 = opencv()
    padded = np.pad(grey, ((0, 0), (10, 10), (0, 0)), mode="edge")
    depth = sum(_each(cv2.morphologyEx, padded, cv2.MORPH_BLACKHAT, np.ones((rows, 1), np.uint8)) for rows in (5, 19))
    return depth[:, 10:-10] / (grey + depth[:, 10:-10] / 2 + 0.1)


def motion_map(grey: np.ndarray) -> np.ndarray:
    change = opencv().GaussianBlur(grey.std(axis=0), (0, 0), 3) + 0.01
    return change / change.max()


def _sample(pictures: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    cv2, (frames, rows, columns) = opencv(), pictures.shape
    y = np.clip(y - 0.5, 0, rows - 1).astype(np.float32) + rows * np.arange(frames, dtype=np.float32)[:, None, None]
    x = np.broadcast_to(np.asarray(x - 0.5, np.float32), y.shape)
    values = cv2.remap(
        pictures.reshape(-1, columns),
        x.reshape(frames, -1),
        y.reshape(frames, -1),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return values.reshape(y.shape)


def _expected(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights @ values / weights.sum(axis=-1, keepdims=True)


def mouth_line(valleys: np.ndarray, motion: np.ndarray, times: np.ndarray) -> np.ndarray:
    frames, rows, _ = valleys.shape
    y, x = np.arange(rows) + 0.5, np.arange(WIDTH) + 0.5
    middle = np.exp(-0.5 * ((y[:, None] / rows - 0.5) / 0.25) ** 2 - 0.5 * ((x / WIDTH - 0.5) / 0.25) ** 2)
    evidence = opencv().blur(valleys.mean(axis=0) * motion, (WIDTH // 3, 3)) * middle
    row, column = np.unravel_index(evidence.argmax(), evidence.shape)
    centre = (x[column] + WIDTH / 2) / 2
    shift, tilt, bend = (grid.ravel() for grid in np.meshgrid(np.arange(-6, 7), np.arange(-4, 5), np.arange(-3, 4)))
    basis = ((x - centre) / 20) ** np.arange(3)[:, None]
    candidates = np.column_stack([y[row] + shift, 1.25 * tilt, 1.5 * bend])
    used = np.flatnonzero(np.abs(x - centre) < 22)[::2]
    pixels = np.clip(candidates @ basis[:, used], 0, rows - 1).astype(int) * WIDTH + used
    scores = np.sqrt(valleys.reshape(frames, -1).T)[pixels.T].mean(axis=0).T
    scores = scores / (scores.max(axis=1, keepdims=True) + 1e-6) * 40
    scores = scores - 0.5 * ((shift / 3) ** 2 + (tilt / 2) ** 2 + (bend / 1.5) ** 2)
    return _expected(scores, candidates) @ basis


def corners(valleys: np.ndarray, line: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x = np.arange(WIDTH) + 0.5
    depth = _sample(valleys, x, line[:, None] + np.array([-1, 0, 1])[:, None]).max(axis=1)
    depth = np.sqrt(depth / (np.sort(depth, axis=1)[:, -WIDTH // 4, None] + 1e-6))
    gain = np.cumsum(np.minimum(depth, 0.9) - 0.55, axis=1)
    gain = steady(gain, times, seconds=0.03)
    ends = []
    for side in (-1, 1):
        prior = -0.5 * ((x - WIDTH * (0.5 + side * 0.3)) / (0.1 * WIDTH)) ** 2
        at = _expected(4 * side * gain + prior, x[:, None] + 0.5)[:, 0]
        ends.append(np.column_stack([at, _sample(line[:, None], at[:, None, None], np.zeros((1, 1, 1))).ravel()]))
    return ends[0], ends[1]


def margins(grey, left, right, times):
    h = np.arange(-20, 26, 0.5)
    u = np.linspace(-0.6, 0.6, 11)
    chord = (left + right)[:, None] / 2 + u[:, None] * (right - left)[:, None] / 2
    profile = _sample(grey, chord[:, None, :, 0], chord[:, None, :, 1] + h[:, None] * (1 - u**2)).mean(axis=2)
    width = np.median(right[:, 0] - left[:, 0])
    edge = np.gradient(profile, axis=1)
    edge /= np.abs(edge).max() + 1e-6
    seam = _expected(-30 * profile - 0.5 * (h / 4) ** 2, h[:, None])
    top = _expected(-15 * edge - 5 * np.maximum(h - seam, 0) - 0.5 * ((h - seam) / 4) ** 2, h[:, None])
    bottom = _expected(15 * edge - 5 * np.maximum(seam - h, 0) - 0.5 * ((h - seam) / 4) ** 2, h[:, None])
    return np.hstack([top - 0.12 * width, top, bottom, bottom + 0.18 * width])


def lip_shape(left, right, heights):
    rings = []
    for upper, lower, reach in ((0, 3, 1.0), (1, 2, 0.92)):
        u = np.concatenate([RING, RING[-2:0:-1]])
        ring = (left + right)[:, None] / 2 + reach * u[:, None] * (right - left)[:, None] / 2
        ring[..., 1] += heights[:, [upper] * 11 + [lower] * 9] * (1 - u**2)
        rings.append(ring)
    return np.concatenate(rings, axis=1)
