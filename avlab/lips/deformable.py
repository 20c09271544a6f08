"""Deformable lip contours for grey pictures of the mouth area, with no trained model.

After Chibelushi, Mason and Deravi, who name three ingredients:

- *Knowledge of lip shape.* Two corners are joined by four arcs, the outer and inner margins of each lip.
- *Edges* give each arc's first place, and the lips' thickness.
- *Motion segmentation* tells the mouth from its surroundings, and splits it into two layers, the upper and the
  lower lip, that keep their looks while they move. Teeth and tongue come and go, so they mislead edges alone.

Every step treats all frames at once. Units and scores are as in `avlab.lips.corners`.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from avlab.lips.corners import MOUTH_WIDTH, expected, find_corners, moving_valley, prior, sample, valley_depth
from avlab.lips.normalise import opencv, similarity, steady, to_pixels, warp

WIDTH = 96  # columns of the pictures that are worth passing in
SIDE = 64  # columns of the pictures that are searched
BLOCK = 250  # frames fitted together; bounds the memory, and lets the mouth wander in a long clip
STEP = 0.5
HEIGHTS = np.arange(-28, 36, STEP)  # of an arc's middle, below the chord between the corners
UPPER_BAND, LOWER_BAND = (-8, 2), (1, 18)  # what moves with each lip, from the edge at which it is first placed
THICKNESS = (0.15, 0.22)  # of a usual upper and lower lip, in mouth widths
SHUT_LINE = 3  # how wide the line between shut lips looks
RING = np.sin(np.linspace(-1, 1, 11) * np.pi / 2) / 2 + np.linspace(-1, 1, 11) / 2  # closer near the corners


def fit_contours(pictures: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Frames × 40 × (x, y), the outer then the inner ring, in uint8 pictures (frames × rows × columns).

    The mouth should span from a third to all of the width. Blank pictures give NaN.
    """
    contours = np.full((len(pictures), 40, 2), np.nan)
    shown = np.flatnonzero(np.ptp(pictures, axis=(1, 2)) > 2)
    if not len(shown):
        return contours
    for block in np.array_split(shown, math.ceil(len(shown) / BLOCK)):
        pose = _locate(pictures[block], times[block])
        grey = _close_up(pictures[block], pose, SIDE)
        valleys = valley_depth(grey) * _inside(pose, pictures.shape[2])
        corners = find_corners(valleys, np.full(2, SIDE / 2), times[block], doubt=4)
        contours[block] = to_pixels(outline(corners, margins(grey, corners, times[block])) / SIDE - 0.5, pose)
    return contours


def outline(corners: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Frames × 40 × (x, y), from corners (frames × 2 × 2) and four heights below their chord, from the top down.

    >>> outline(np.array([[[0, 0], [40, 0]]]), np.array([[-8, -2, 3, 12]]))[0, [0, 5, 10, 15, 35]].tolist()
    [[0.0, 0.0], [20.0, -8.0], [40.0, 0.0], [20.0, 12.0], [20.0, 3.0]]
    """
    along = np.concatenate([RING, RING[-2:0:-1]])
    points = _chord(corners, np.concatenate([along, 0.9 * along]))
    arc = np.repeat([0, 3, 1, 2], [11, 9, 11, 9])
    points[..., 1] += heights[:, arc] * np.tile(1 - np.abs(along) ** 2.2, 2)
    return points


def margins(grey: np.ndarray, corners: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Frames × 4: the heights of the upper lip's outer and inner margins, then the lower's inner and outer."""
    cv2, along = opencv(), np.linspace(-0.6, 0.6, 11)
    chord = _chord(corners, along)[:, None]
    arcs = HEIGHTS[:, None] - np.clip(HEIGHTS, -8, 10)[:, None] * along**2  # skin beyond the lips bends no more
    values = np.minimum(sample(grey, chord[..., 0], chord[..., 1] + arcs), 1)  # dims teeth and highlights to skin
    profile = cv2.GaussianBlur(values.mean(axis=2), (7, 1), 1.2)
    edges = _slope(profile)
    toothless = cv2.morphologyEx(profile, cv2.MORPH_OPEN, np.ones((1, 13), np.uint8))

    darkest = expected(-30 * profile + prior(HEIGHTS, 4), HEIGHTS)
    below = HEIGHTS - darkest[:, None]
    top = expected(-15 * _slope(toothless) - 5 * np.maximum(below, 0) + prior(below + 5, 4), HEIGHTS)
    bottom = expected(15 * edges + 5 * np.minimum(below, 0) + prior(below, 4), HEIGHTS)

    edges = edges / (np.abs(edges) + 0.3)  # so that a lip's faint edges count beside the teeth's strong ones
    level = corners[..., 1].mean(axis=1)
    # The upper lip hardly moves on the head, so it starts level throughout, at the highest edge that is often seen.
    sway = level - steady(level, times, seconds=0.3)
    top = np.quantile(top + sway, 0.2) - sway
    upper, lower = follow_layer(edges, top, UPPER_BAND, level), follow_layer(edges, bottom, LOWER_BAND, level)

    # Layers give motion only. They are pinned to the dark gap in the frames where they are closest.
    closest = lower - upper <= np.quantile(lower - upper, 0.1)
    half_gap = max(np.median((bottom - darkest)[closest]) - SHUT_LINE / 2, 0)
    upper = upper + np.median((darkest - upper)[closest]) - half_gap
    lower = lower + np.median((darkest - lower)[closest]) + half_gap
    width = np.median(corners[:, 1, 0] - corners[:, 0, 0])
    above, beneath = _thickness(edges, upper, -THICKNESS[0] * width), _thickness(edges, lower, THICKNESS[1] * width)
    pressed = np.maximum(upper - lower, 0) / 2  # lips that meet get thinner, and never cross
    return np.sort(np.column_stack([upper + above, upper - pressed, lower + pressed, lower + beneath]), axis=1)


def follow_layer(edges: np.ndarray, start: np.ndarray, band: tuple[int, int], level: np.ndarray) -> np.ndarray:
    """Move each frame's height from ``start`` until the ``band`` of edges beside it looks as in the other frames.

    ``edges`` is frames × `HEIGHTS`, and ``level`` is the row from which each frame's heights are measured.
    """
    shifts = np.arange(-8, 8 + STEP, STEP)
    strip = _at(edges, start[:, None] + np.arange(band[0] - 8, band[1] + 8, STEP))
    looks = sliding_window_view(strip, strip.shape[1] - len(shifts) + 1, axis=1)
    looks = looks / np.sqrt((looks**2).sum(axis=2, keepdims=True) + 1e-6)
    best = np.full(len(edges), len(shifts) // 2)
    for _ in range(3):
        usual = looks[np.arange(len(edges)), best].mean(axis=0)
        scores = looks @ usual * 25 / (np.linalg.norm(usual) + 1e-6) + prior(shifts, 4)
        best = scores.argmax(axis=1)
    return start + _without_leaps(scores, (start + level)[:, None] + shifts) @ shifts


def _without_leaps(scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The probability of each of frames × candidates given the whole clip, by the forward-backward algorithm.

    Moves have heavy tails: a doubtful frame sides with its neighbours, but a clear quick move is not damped.
    """
    moves = 1 / (1 + (rows[1:, :, None] - rows[:-1, None]) ** 2 / 4) ** 2
    evidence = np.exp(scores - scores.max(axis=1, keepdims=True))
    forward, backward = evidence.copy(), np.ones_like(evidence)
    for frame in range(1, len(scores)):
        forward[frame] *= moves[frame - 1] @ forward[frame - 1]
        backward[-frame - 1] = (backward[-frame] * evidence[-frame]) @ moves[-frame]
        if frame % 8 == 0:  # often enough that the products cannot underflow
            forward[frame] /= forward[frame].sum()
            backward[-frame - 1] /= backward[-frame - 1].sum()
    both = forward * backward
    return both / both.sum(axis=1, keepdims=True)


def _locate(pictures: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The pose of a square in which the mouth is central, level and `MOUTH_WIDTH` wide, from a few frames."""
    few, (rows, columns) = slice(None, None, max(1, len(pictures) // 8)), pictures.shape[1:]
    whole, height = similarity((columns / 2, rows / 2), columns), round(SIDE * rows / columns)
    grey = _close_up(pictures[few], whole, height)
    valleys = valley_depth(grey)
    corners = find_corners(valleys, moving_valley(grey, valleys), times[few], doubt=10)
    left, right = to_pixels((np.median(corners, axis=0) - (SIDE / 2, height / 2)) / SIDE, whole)
    across, down = right - left
    return similarity((left + right) / 2, max(across, columns / 4) * SIDE / MOUTH_WIDTH, np.arctan2(down, across))


def _close_up(pictures: np.ndarray, pose: np.ndarray, rows: int) -> np.ndarray:
    """Each picture under one pose, divided by its skin's brightness so that exposure does not matter."""
    grey = np.array([warp(picture, pose, (rows, SIDE)) for picture in pictures], dtype=np.float32) + 1
    ranked = np.sort(grey[:, ::3, ::3].reshape(len(grey), -1), axis=1)
    return grey / ranked[:, ranked.shape[1] * 4 // 5, None, None]


def _inside(pose: np.ndarray, columns: int) -> np.ndarray:
    """Which pixels of a close-up lie in the picture. Its repeated edge would prolong the mouth line."""
    grid = (np.arange(SIDE) + 0.5) / SIDE - 0.5
    x = pose[0, 0] * grid + pose[0, 1] * grid[:, None] + pose[0, 2]
    return (x > 0) & (x < columns)


def _thickness(edges: np.ndarray, inner: np.ndarray, usual: float) -> np.ndarray:
    """How far from an inner margin the clip's clearest edge lies. Lips may be darker or lighter than skin."""
    ratios = np.linspace(0.4, 1.6, 25)
    strength = np.abs(_at(edges, inner[:, None] + usual * ratios).mean(axis=0))
    return usual * expected(10 * strength + prior(ratios - 1, 0.25), ratios)


def _chord(corners: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Points from the left corner (-1) to the right (1)."""
    return np.column_stack([1 - along, 1 + along]) / 2 @ corners


def _at(profile: np.ndarray, heights: np.ndarray) -> np.ndarray:
    return sample(profile[:, None], (heights[:, None] - HEIGHTS[0]) / STEP + 0.5, np.zeros(1))[:, 0]


def _slope(profile: np.ndarray) -> np.ndarray:
    """Positive where it gets brighter downwards, and 1 in size at the clip's strongest edge."""
    slope = np.gradient(profile, axis=1)
    return slope / (np.abs(slope).max() + 1e-6)
