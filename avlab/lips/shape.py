"""Static lip features: the size and shape of both margins (Chibelushi, Mason and Deravi, section 2.2)."""

import numpy as np

from avlab.errors import AvlabError

SHAPE_NAMES = (
    *(f"{margin} {measure}" for measure in ("width", "height", "area", "perimeter") for margin in ("outer", "inner")),
    "upper lip thickness",
    "lower lip thickness",
    "upper lip taper",
    "lower lip taper",
    "cupid's bow",
    "corner lift",
    "asymmetry",
)


def lip_shape(contours: np.ndarray) -> np.ndarray:
    """Frames × ``SHAPE_NAMES``, from frames × 40 × (x, y): the 20 outer points, then the 20 inner.

    Each ring starts at the left corner and runs over the top. Lengths are in the contours' unit, along and across the
    line between the corners, so position and tilt do not matter. Inner lips that cross are closed. NaN gives NaN.

    >>> angles = np.arange(20) * np.pi / 10
    >>> ring = -np.column_stack([np.cos(angles), np.sin(angles)])
    >>> lip_shape(np.vstack([ring * [2, 1], ring * [1.5, 0.5]])[None])[0, :4].round(3).tolist()
    [4.0, 3.0, 2.0, 1.0]
    """
    contours = np.asarray(contours, dtype=np.float64)
    if contours.shape[1:] != (40, 2):
        raise AvlabError(f"Expected contours of frames × 40 points × (x, y), but got the shape {contours.shape}.")
    points = contours[..., 0] + 1j * contours[..., 1]  # as complex numbers, a turn is one product
    left, right = points[:, :1], points[:, 10:11]
    rings = ((points - (left + right) / 2) * np.exp(-1j * np.angle(right - left))).reshape(-1, 2, 20)
    x, y, following = rings.real, rings.imag, np.roll(rings, -1, axis=2)
    thickness = np.abs(y[:, 0] - y[:, 1])
    return np.column_stack(
        [
            x[..., 10] - x[..., 0],
            np.maximum(y[..., 15] - y[..., 5], 0),
            np.maximum((rings.conj() * following).imag.sum(axis=2) / 2, 0),  # the shoelace formula
            np.abs(following - rings).sum(axis=2),
            thickness[:, [5, 15]],
            thickness[:, [5, 15]] - (thickness[:, [2, 12]] + thickness[:, [8, 18]]) / 2,
            y[:, 0, 5] - y[:, 0, [4, 6]].mean(axis=1),
            y[:, 1, [5, 15]].mean(axis=1),
            (y[:, 0, 13] - y[:, 0, 7]) - (y[:, 0, 17] - y[:, 0, 3]),
        ]
    )
