"""Follow the lips through a recording, and cut out the mouth or the face.

Where the face is in view, the face mesh finds the lips. In a picture of the mouth area, or inside a given
box, deformable contours do, and no model is needed.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from avlab.errors import AvlabError, UnusableMedia
from avlab.io.face_models import face_networks
from avlab.io.files import named
from avlab.io.media import read_frames
from avlab.lips import deformable, mesh
from avlab.lips.normalise import bridge, from_pixels, opencv, similarity, steady, to_pixels, warp

Box = tuple[float, float, float, float]  # x, y, width, height in pixels of the upright picture
TimedFrames = Iterable[tuple[float, np.ndarray]]

MOUTH_SHAPE, FACE_SHAPE = (120, 160), (112, 96)  # rows, columns
LONGEST_LOSS = 0.3  # seconds without lips that are still bridged
JITTER = 0.03  # seconds over which the head's pose is averaged
DRIFT = 0.5  # seconds over which the mouth's place is averaged: longer than a syllable, so speech survives


@dataclass(frozen=True, eq=False)
class LipTrack:
    """The lips in each frame of a clip. Frames in which they are not seen hold NaN.

    Attributes
    ----------
    times : (frames,) seconds
    outer, inner : frames × 20 × (x, y), in pixels of the upright picture
        Each ring starts at the corner on the picture's left and runs over the top. Point 10 is the other corner.
    size : the picture's width and height
    mouth, face : frames × 2 × 3
        The poses (see `avlab.lips.normalise`) of the two regions. ``face`` is None for deformable contours.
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
        reach = np.hypot(*pose[:, :2]).max() / 2 * np.array([1, MOUTH_SHAPE[0] / MOUTH_SHAPE[1]])
        left, top = np.clip(pose[:, 2] - reach, 0, np.subtract(self.size, 1)).round().astype(int).tolist()
        right, bottom = np.clip(pose[:, 2] + reach, 1, self.size).round().astype(int).tolist()
        return left, top, right - left, bottom - top

    def pose(self, frame: int, region: str) -> np.ndarray:
        """The pose of the ``"mouth"`` or the ``"face"`` in a frame where it is seen."""
        if region not in ("mouth", "face"):
            raise AvlabError(f"The region must be 'mouth' or 'face', not {region!r}.")
        poses = self.mouth if region == "mouth" else self.face
        if poses is None:
            raise UnusableMedia("The whole face needs view=face and no mouth box. Use the mouth region instead.")
        if not self.seen[frame]:
            raise UnusableMedia(f"No face is seen at {self.times[frame]:.2f} s. Choose another frame.")
        return poses[frame]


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

    ``start`` and ``end`` are in seconds. ``view`` is ``"face"`` or ``"mouth"``; by default, only a ``.mat``
    file shows just the mouth. A ``box`` (x, y, width, height) around the mouth overrides the view.
    """
    view = view or ("mouth" if Path(path).suffix.lower() == ".mat" else "face")
    frames = read_frames(Path(path), start=start, end=end, colour=uses_mesh(view, box))
    try:
        return follow(frames, view=view, box=box)
    except UnusableMedia as error:
        raise named(error, path) from None


def follow(frames: TimedFrames, *, view: str = "face", box: Box | None = None) -> LipTrack:
    """`track_lips` on decoded (seconds, uint8 grey or RGB picture) pairs. No whole picture is kept."""
    return _follow_face(frames) if uses_mesh(view, box) else _follow_mouth(frames, box)


def crop(image: np.ndarray, track: LipTrack, frame_index: int, region: str = "mouth") -> np.ndarray:
    """The aligned ``"mouth"`` (120 × 160) or ``"face"`` (112 × 96) in a ``seen`` frame, as uint8 grey."""
    return _grey(warp(image, track.pose(frame_index, region), MOUTH_SHAPE if region == "mouth" else FACE_SHAPE))


def crop_box(image: np.ndarray, box: Box | None = None) -> np.ndarray:
    """A box, or else the whole picture, stretched to 120 × 160 uint8 grey.

    >>> crop_box(np.zeros((480, 640, 3), np.uint8), (200, 300, 80, 60)).shape
    (120, 160)
    """
    return _resized(image, _whole_pixels(image, box), MOUTH_SHAPE)


def _follow_face(frames: TimedFrames) -> LipTrack:
    follower = mesh.FaceFollower(*face_networks())
    seconds, found = [], []
    for time, image in frames:
        seconds.append(time)
        found.append(follower(image))
        size = image.shape[1], image.shape[0]
    if follower.window is None:
        raise UnusableMedia(
            "No face was found. Draw a box with the ROI cropper or, if only the mouth is shown, set view to mouth."
        )
    times = np.array(seconds, dtype=float)
    landmarks = bridge(np.array(found), times, longest=LONGEST_LOSS)
    head = steady(mesh.head_poses(landmarks[:, 40:]), times, seconds=JITTER)
    outer, inner = landmarks[:, :20, :2], landmarks[:, 20:40, :2]
    eyes = landmarks[:, np.isin(mesh.KEPT, mesh.LEFT[:2] + mesh.RIGHT[:2]), :2]
    mouth = _around(outer[:, [0, 10]], head, times)
    face = _around(eyes, head, times, width=1.7, lower=0.25)
    return LipTrack(times, outer, inner, size, mouth, face, mesh.portrait_poses(landmarks))


def _around(points: np.ndarray, head: np.ndarray, times: np.ndarray, width: float = 1, lower: float = 0) -> np.ndarray:
    """The poses of a region that moves with the head, centred ``lower`` units below where the points usually are."""
    middle = steady(from_pixels(points, head).mean(axis=1, keepdims=True), times, seconds=DRIFT) + (0, lower)
    return np.concatenate([head[..., :2] * width, to_pixels(middle, head).mT], axis=2)


def _follow_mouth(frames: TimedFrames, box: Box | None) -> LipTrack:
    seconds, pictures, boxes = [], [], []
    shape = None
    for time, image in frames:
        area, size = _whole_pixels(image, box), (image.shape[1], image.shape[0])
        shape = shape or (min(max(round(deformable.WIDTH * area[3] / area[2]), 16), 256), deformable.WIDTH)
        seconds.append(time)
        boxes.append(area)
        pictures.append(_resized(image, area, shape))
    if shape is None:
        raise UnusableMedia("There are no pictures in which to follow the lips.")
    times, areas = np.array(seconds, dtype=float), np.array(boxes)
    contours = (
        deformable.fit_contours(np.array(pictures), times) / shape[::-1] * areas[:, None, 2:] + areas[:, None, :2]
    )
    if np.isnan(contours).all():
        raise UnusableMedia("No lips were found: the mouth area is blank. Check the view and the box.")
    contours = bridge(contours, times, longest=LONGEST_LOSS)
    left, right = steady(contours[:, [0, 10]], times, seconds=DRIFT).swapaxes(0, 1)
    mouth = similarity((left + right) / 2, areas[:, 2], np.arctan2(*(right - left).T[::-1]))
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


def _resized(image: np.ndarray, box: tuple[int, int, int, int], shape: tuple[int, int]) -> np.ndarray:
    cv2, (x, y, width, height) = opencv(), box
    method = cv2.INTER_AREA if width > shape[1] or height > shape[0] else cv2.INTER_LINEAR
    return cv2.resize(_grey(image[y : y + height, x : x + width]), shape[::-1], interpolation=method)


def _grey(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else opencv().cvtColor(image, opencv().COLOR_RGB2GRAY)
