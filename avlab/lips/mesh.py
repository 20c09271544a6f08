"""Find faces in one picture with MediaPipe's detector, and fit its mesh of 468 landmarks to each.

The two networks are passed in as functions. Bazarevsky et al. (2019), "BlazeFace", describe the detector;
Kartynnik et al. (2019), "Real-time facial surface geometry from monocular video", the mesh.
A *window* is the pose (see `avlab.lips.normalise`) of a square that a network looks at.
"""

import math
from collections.abc import Iterator

import numpy as np

from avlab.io.face_models import Network
from avlab.lips.normalise import opencv, similarity, to_pixels, warp

Fit = tuple[np.ndarray, np.ndarray]  # landmarks, and the window around them

# Each ring starts at the corner on the picture's left and runs over the top.
OUTER = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]
INNER = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]
# Landmarks that speech does not move: eye corners and temples on either side, the forehead, the nose's base.
LEFT, RIGHT = [33, 133, 127, 162], [263, 362, 356, 389]
FOREHEAD, NOSE = [9, 151, 108, 337], [97, 326, 98, 327]
KEPT = np.array(OUTER + INNER + LEFT + RIGHT + FOREHEAD + NOSE)
# Where dlib puts the four eye corners and the nose's base, as x + iy from the middle of its square.
PORTRAIT = np.array([0.12058 + 0.21373j, 0.33409 + 0.22906j, 0.64606 + 0.22897j, 0.85957 + 0.2135j, 0.49011 + 0.6278j])
PORTRAIT = (PORTRAIT - 0.5 - 0.5j) / 1.5

DETECTOR_SIDE, MESH_SIDE = 128, 192
MARGIN = 1.5  # the mesh expects a window this many times the face's size
SMALLEST_TILE = 200  # pixels; faces found only in smaller tiles have lips of a few pixels
ANCHORS = np.array(
    [
        ((column + 0.5) / cells - 0.5, (row + 0.5) / cells - 0.5)
        for cells, per_cell in ((16, 2), (8, 6))
        for row, column, _ in np.ndindex(cells, cells, per_cell)
    ]
)


def detect(detector: Network, image: np.ndarray, window: np.ndarray) -> list[np.ndarray]:
    """The faces in a window, each 8 × (x, y) in pixels.

    The points are the box's top left and bottom right, the two eyes, the nose, the mouth and the two ears.
    """
    offsets, logits = detector(_look(image, window, DETECTOR_SIDE) * 2 - 1)
    likely = logits.ravel() > 0
    weights = 1 / (1 + np.exp(-logits.ravel()[likely]))
    points = offsets.reshape(-1, 8, 2)[likely] / DETECTOR_SIDE
    centres, sizes = points[:, 0].copy(), points[:, 1].copy()
    points[:, 0], points[:, 1] = centres - sizes / 2, centres + sizes / 2
    points, centres = points + ANCHORS[likely, None], centres + ANCHORS[likely]
    faces = []
    while weights.any():  # several anchors answer to each face
        best = weights.argmax()
        same = np.hypot(*(centres - centres[best]).T) <= abs(sizes[best, 0]) / 2
        faces.append(to_pixels(np.average(points, axis=0, weights=weights * same), window))
        weights = weights * ~same
    return faces


def fit_mesh(mesh: Network, image: np.ndarray, window: np.ndarray) -> np.ndarray | None:
    """468 × (x, y, depth) in pixels, or None if the window holds no face."""
    landmarks, logit = mesh(_look(image, window, MESH_SIDE))
    if logit.item() < 0:
        return None
    points = landmarks.reshape(-1, 3).T / MESH_SIDE
    return np.vstack([window[:, :2] @ (points[:2] - 0.5) + window[:, 2:], points[2] * side(window)]).T


def head_poses(rigid: np.ndarray) -> np.ndarray:
    """Poses of the face's plane, from the `LEFT`, `RIGHT`, `FOREHEAD` and `NOSE` landmarks (frames × 16 × 3).

    The origin is the base of the nose, and the unit is a little under twice a usual mouth's width.
    The axes are found in three dimensions, so a turned or nodding head foreshortens them as it does the lips.
    """
    left, right, forehead, nose = rigid.reshape(-1, 4, 4, 3).mean(axis=2).swapaxes(0, 1)
    across, down = right - left, nose - forehead
    down -= across * (np.vecdot(down, across) / np.vecdot(across, across))[:, None]
    axes = np.stack([across, down], axis=2)
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    return np.dstack([axes / lengths * lengths.mean(axis=2, keepdims=True), nose])[:, :2]


def portrait_poses(landmarks: np.ndarray) -> np.ndarray:
    """Poses of the square that dlib's face network takes, fitted by least squares to frames × `KEPT` landmarks."""
    points = landmarks[..., 0] + 1j * landmarks[..., 1]  # as complex numbers, a turn and a scale are one product
    five = np.column_stack([points[:, [40, 41, 45, 44]], points[:, 52:54].mean(axis=1)])
    centred = PORTRAIT - PORTRAIT.mean()
    unit = five @ centred.conj() / np.vdot(centred, centred)
    origin = five.mean(axis=1) - unit * PORTRAIT.mean()
    return similarity(np.column_stack([origin.real, origin.imag]), np.abs(unit), np.angle(unit))


def find_windows(detector: Network, image: np.ndarray, tiles: list[np.ndarray]) -> list[np.ndarray]:
    """A window on each face in the tiles, the largest first."""
    faces = [face for tile in tiles for face in detect(detector, image, tile)]
    windows = [
        similarity(face[:2].mean(axis=0), MARGIN * math.dist(*face[:2]) / 2**0.5, _tilt(*face[2:4])) for face in faces
    ]
    return sorted(windows, key=side, reverse=True)


def settle(mesh: Network, image: np.ndarray, window: np.ndarray, *, centred: bool) -> Fit | None:
    """The `KEPT` landmarks of the face in a window, and the window around them; or None if there is no face.

    The mesh is accurate only on a well-centred face, so it looks again after a detection or a jump.
    """
    for look in range(3):
        if (landmarks := fit_mesh(mesh, image, window)) is None:
            return None
        kept, previous, window = landmarks[KEPT], window, _window(landmarks)
        if (centred or look) and np.abs(window - previous).max() < 0.05 * side(window):
            break
    return kept, window


def tilings(height: int, width: int) -> Iterator[list[np.ndarray]]:
    """Where to look, from large faces to small, and then for very close or leaning ones.

    The detector sees faces of about 1/7 to 3/4 of its window.
    """
    whole, middle = float(max(height, width)), (width / 2, height / 2)
    yield [similarity(middle, whole)]
    for tile in (whole / 2, whole / 4, whole / 8):
        if tile >= SMALLEST_TILE:
            xs, ys = (
                np.linspace(tile / 2, length - tile / 2, max(1, math.ceil(1.5 * (length / tile - 1)) + 1))
                for length in (width, height)
            )
            yield [similarity((x, y), tile) for y in ys for x in xs]
    yield [similarity(middle, 1.6 * whole)]
    yield [similarity(middle, whole, angle) for angle in (-np.pi / 3, np.pi / 3)]


def _look(image: np.ndarray, window: np.ndarray, pixels: int) -> np.ndarray:
    """A network's input: RGB × pixels × pixels, from 0 to 1."""
    picture = warp(image, window, (pixels, pixels))
    return np.array([picture] * 3 if picture.ndim == 2 else opencv().split(picture)) * np.float32(1 / 255)


def _window(landmarks: np.ndarray) -> np.ndarray:
    """The square around a face, level with its eyes."""
    angle = _tilt(landmarks[LEFT[0]], landmarks[RIGHT[0]])
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    level = turn.T @ landmarks[:, :2].T
    low, high = level.min(axis=1), level.max(axis=1)
    return similarity(turn @ (low + high) / 2, MARGIN * (high - low).max(), angle)


def _tilt(left: np.ndarray, right: np.ndarray) -> float:
    return math.atan2(right[1] - left[1], right[0] - left[0])


def side(window: np.ndarray) -> float:
    """The length of a window's side, in pixels."""
    return math.hypot(window[0, 0], window[1, 0])
