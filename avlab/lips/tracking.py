"""Follow the lips through a recording, and cut out the mouth or the face.

Where the face is in view, the face mesh finds the lips. In a picture of the mouth area, or inside a given
box, deformable contours do, and no model is needed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from avlab.errors import AvlabError, UnusableMedia
from avlab.io.files import EARLY, named
from avlab.io.media import read_frames
from avlab.lips import deformable, mesh
from avlab.lips.faces import FaceFollower, Part, TimedFrames
from avlab.lips.normalise import (
    Box,
    bridge,
    from_pixels,
    opencv,
    placement,
    resize,
    similarity,
    steady,
    to_pixels,
    warp,
)

SHAPES = {"mouth": (120, 160), "face": (112, 96), "portrait": (150, 150)}  # rows, columns
LONGEST_LOSS = 0.3  # seconds without lips that are still bridged
GLANCE = 0.12  # seconds between looks at a head whose lips need not be followed
JITTER = 0.03  # seconds over which the head's pose is averaged
DRIFT = 0.5  # seconds over which the mouth's place is averaged: longer than a syllable, so speech survives


class NoFace(UnusableMedia):
    """The pictures can be read, and no face is found in them."""

    def __init__(self, message: str = "") -> None:
        advice = "Draw a box with the ROI cropper or, if only the mouth is shown, set view to mouth."
        super().__init__(message or f"No face was found. {advice}")


@dataclass(frozen=True, eq=False)
class LipTrack:
    """The lips in each frame of a clip. Frames in which they are not seen hold NaN.

    Attributes
    ----------
    times : (frames,) seconds
    outer, inner : frames × 20 × (x, y), in pixels of the upright picture
        Each ring starts at the corner on the picture's left and runs over the top. Point 10 is the other corner.
    size : the picture's width and height
    mouth, face, portrait : frames × 2 × 3
        The poses (see `avlab.lips.normalise`) of the mouth, of the face, and of the square that a face network
        takes. Deformable contours give only the first.
    faces : int
        How many faces the clip shows. Of several, these are the lips that speak the most.

    Examples
    --------
    >>> avlab.clips(corpus)[0].track().normalised().shape
    (16, 40, 2)
    """

    times: np.ndarray
    outer: np.ndarray
    inner: np.ndarray
    size: tuple[int, int]
    mouth: np.ndarray
    face: np.ndarray | None = None
    portrait: np.ndarray | None = None
    faces: int = 1

    @property
    def seen(self) -> np.ndarray:
        """Which frames have lips, found or bridged."""
        return np.isfinite(self.outer[:, 0, 0])

    def normalised(self) -> np.ndarray:
        """Frames × 40 × (x, y): the outer then the inner ring, free of the head's position, tilt and distance.

        The origin is where the corners' midpoint lies on average, and y points down. The unit is the width of
        the mouth box, which comes from the face or was given, so the lips' own size and motion remain.
        """
        return from_pixels(np.concatenate([self.outer, self.inner], axis=1), self.mouth)

    def box(self, frame: int = 0) -> tuple[int, int, int, int]:
        """An upright 4:3 box (x, y, width, height) around the mouth, cut short at the picture's edges."""
        pose = self.pose(frame, "mouth")
        reach = np.hypot(*pose[:, :2]).max() / 2 * np.array([1, 3 / 4])
        left, top = np.clip(pose[:, 2] - reach, 0, np.subtract(self.size, 1)).round().astype(int).tolist()
        right, bottom = np.clip(pose[:, 2] + reach, 1, self.size).round().astype(int).tolist()
        return left, top, right - left, bottom - top

    def take(self, frames: np.ndarray) -> "LipTrack":
        """The track of a clip that shows these frames, at this clip's first times."""
        taken = {name: value[frames] if isinstance(value, np.ndarray) else value for name, value in vars(self).items()}
        taken["times"] = self.times[: len(frames)]
        return LipTrack(**taken)

    def pose(self, frame: int, region: str) -> np.ndarray:
        """The pose of the ``"mouth"``, the ``"face"`` or the ``"portrait"`` in a frame where it is seen."""
        shape_of(region)
        poses = getattr(self, region)
        if poses is None:
            raise UnusableMedia("The whole face needs view=face and no mouth box. Use the mouth region instead.")
        if np.isnan(self.outer[frame, 0, 0]):
            raise UnusableMedia(f"No face is seen at {self.times[frame]:.2f} s. Choose another frame.")
        return poses[frame]


def shape_of(region: str) -> tuple[int, int]:
    """The usual rows and columns of a region's picture."""
    if region not in SHAPES:
        raise AvlabError(f"The region is 'mouth' or 'face', not {region!r}.")
    return SHAPES[region]


def uses_mesh(view: str, box: Box | None = None) -> bool:
    """Whether the face mesh does the tracking. It is best given colour frames; deformable contours use grey."""
    if view not in ("face", "mouth"):
        raise AvlabError(f"The view must be 'face' or 'mouth', not {view!r}.")
    return view == "face" and box is None


def track_lips(
    path: str | Path,
    *,
    start: float | None = None,
    end: float | None = None,
    view: str | None = None,
    box: Box | None = None,
) -> LipTrack:
    """Follow the lips in a video, a still, a folder of frames or an AVLetters ``.mat`` file.

    Where several faces are in view, it follows the one whose lips move the most; in a still, the largest.

    Parameters
    ----------
    path : str or Path
    start, end : float, optional
        The span to read, in seconds.
    view : {"face", "mouth"}, optional
        What the picture shows. By default, only a ``.mat`` file shows just the mouth.
    box : (x, y, width, height), optional
        A box around the mouth, in pixels. It overrides the view, and needs no face model.

    Returns
    -------
    LipTrack

    Examples
    --------
    >>> avlab.track_lips(corpus["visual"].iloc[0], view="mouth").outer.shape
    (16, 20, 2)
    """
    view = view or ("mouth" if Path(path).suffix.lower() == ".mat" else "face")
    frames = read_frames(Path(path), start=start, end=end, colour=uses_mesh(view, box))
    try:
        return follow(frames, view=view, box=box)
    except UnusableMedia as error:
        raise named(error, path) from None


def follow(frames: TimedFrames, *, view: str = "face", box: Box | None = None) -> LipTrack:
    """`track_lips` on decoded (seconds, uint8 grey or RGB picture) pairs. No whole picture is kept."""
    if not uses_mesh(view, box):
        return follow_mouth(mouth_parts(frames, box))
    follower = FaceFollower()
    for time, image in frames:
        follower.see(time, image)
    return face_track(follower)


def crop(
    image: np.ndarray, pose: np.ndarray, region: str, shape: tuple[int, int] | None = None, box: Box | None = None
) -> np.ndarray:
    """A region, cut out at its pose from the whole picture, or from an image that shows only a ``box`` of it."""
    rows, columns = shape_of(region)
    shape = shape or (rows, columns)
    pose = pose * (1, rows / columns * shape[1] / shape[0], 1)  # another shape shows the same area
    if box is not None:
        scale, origin = placement(image, box)
        pose[:, 2] -= origin
        pose /= scale[:, None]
    return warp(image, pose, shape)


def crop_box(image: np.ndarray, box: Box | None = None) -> np.ndarray:
    """A box, or else the whole picture, stretched to 120 × 160 uint8 grey.

    >>> crop_box(np.zeros((480, 640, 3), np.uint8), (200, 300, 80, 60)).shape
    (120, 160)
    """
    return resize(next(mouth_parts([(0.0, image)], box)).image, SHAPES["mouth"])


def mouth_parts(frames: TimedFrames, box: Box | None) -> Iterator[Part]:
    """The box, or else the whole, of each frame: grey, and no finer than a mouth picture needs."""
    size = None
    for time, image in frames:
        if size is None:
            size = image.shape[1], image.shape[0]
            x, y, width, height = area = _whole_pixels(image, box)
            scale = max(min(height / SHAPES["mouth"][0], width / SHAPES["mouth"][1]), 1)
        if image.shape[1::-1] != size:
            raise UnusableMedia(f"The picture changes shape at {time:.2f} s, so no box holds the mouth. Cut it there.")
        part = resize(_grey(image[y : y + height, x : x + width]), (round(height / scale), round(width / scale)))
        yield Part(time, part.copy(), area, size)  # a view would keep the whole picture alive


def glances(times: np.ndarray) -> np.ndarray:
    """Which frames are enough for following the head, which moves far more slowly than the lips.

    >>> glances(np.arange(8) / 25).tolist()
    [0, 3, 6]
    """
    return np.unique((times - times[0] + EARLY) // GLANCE, return_index=True)[1]


def face_track(follower: FaceFollower, times: np.ndarray | None = None) -> LipTrack:
    """The track of the face that speaks, among those that a follower has seen.

    If it saw only the :func:`glances` at frames of these ``times``, the frames in between are interpolated.
    """
    if not follower.faces:
        raise NoFace
    found = follower.speaker().landmarks
    times, seen = (
        (np.array(follower.times), np.arange(len(follower.times))) if times is None else (times, glances(times))
    )
    landmarks = np.full((len(times), len(mesh.KEPT), 3), np.nan)
    landmarks[seen[list(found)]] = list(found.values())
    landmarks = bridge(landmarks, times, longest=LONGEST_LOSS)
    head = steady(mesh.head_poses(landmarks[:, 40:]), times, seconds=JITTER)
    outer, inner = landmarks[:, :20, :2], landmarks[:, 20:40, :2]
    eyes = landmarks[:, np.isin(mesh.KEPT, mesh.LEFT[:2] + mesh.RIGHT[:2]), :2]
    mouth = _around(outer[:, [0, 10]], head, times)
    face = _around(eyes, head, times, width=1.7, lower=0.25)
    portrait = mesh.portrait_poses(landmarks)
    return LipTrack(times, outer, inner, follower.size, mouth, face, portrait, len(follower.lasting()))


def _around(points: np.ndarray, head: np.ndarray, times: np.ndarray, width: float = 1, lower: float = 0) -> np.ndarray:
    """The poses of a region that moves with the head, centred ``lower`` units below where the points usually are."""
    middle = steady(from_pixels(points, head).mean(axis=1, keepdims=True), times, seconds=DRIFT) + (0, lower)
    return np.concatenate([head[..., :2] * width, to_pixels(middle, head).mT], axis=2)


def follow_mouth(parts: Iterable[Part]) -> LipTrack:
    """The track of deformable contours in the mouth area of each frame."""
    parts, times, fitted = iter(parts), np.empty(0), []
    waiting = list(islice(parts, deformable.BLOCK))
    if not waiting:
        raise UnusableMedia("There are no pictures in which to follow the lips.")
    _, _, (x, y, width, height), size = waiting[0]
    shape = min(max(round(deformable.WIDTH * height / width), 16), 256), deformable.WIDTH
    while block := waiting:
        waiting = list(islice(parts, deformable.BLOCK))
        if len(waiting) < deformable.BLOCK:  # too few to fit by themselves
            block, waiting = block + waiting, []
        times = np.append(times, [part.time for part in block])
        pictures = np.array([resize(part.image, shape) for part in block])
        fitted.append(deformable.fit_contours(pictures, times[-len(block) :]))
    contours = np.concatenate(fitted) / shape[::-1] * (width, height) + (x, y)
    if np.isnan(contours).all():
        raise UnusableMedia("No lips were found: the mouth area is blank. Check the view and the box.")
    contours = bridge(contours, times, longest=LONGEST_LOSS)
    left, right = steady(contours[:, [0, 10]], times, seconds=DRIFT).swapaxes(0, 1)
    mouth = similarity((left + right) / 2, width, np.arctan2(*(right - left).T[::-1]))
    return LipTrack(times, contours[:, :20], contours[:, 20:], size, mouth)


def _whole_pixels(image: np.ndarray, box: Box | None) -> tuple[int, int, int, int]:
    rows, columns = image.shape[:2]
    if box is None:
        return 0, 0, columns, rows
    x, y, width, height = box
    if not (min(x, y) >= -0.5 and min(width, height) >= 1 and x + width < columns + 0.5 and y + height < rows + 0.5):
        raise UnusableMedia(
            f"The mouth box (x {x:g}, y {y:g}, width {width:g}, height {height:g}) is empty or reaches outside "
            f"the {columns} × {rows} picture. Draw it again with the ROI cropper."
        )
    left, top, right, bottom = (int(edge + 0.5) for edge in (x, y, x + width, y + height))
    return left, top, right - left, bottom - top


def _grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else opencv().cvtColor(image, opencv().COLOR_RGB2GRAY)
