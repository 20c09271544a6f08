"""Follow every face through a video, and tell which of them speaks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from avlab.io.face_models import face_networks
from avlab.lips import mesh
from avlab.lips.normalise import Box, placement, steady, warp

TimedFrames = Iterable[tuple[float, np.ndarray]]

MAX_FACES = 8
SEARCH_EVERY = 6  # frames between searches of every tile for a face just lost, and between looks while none is in view
GLANCE_EVERY = 25  # frames between looks for a newcomer in the whole picture; every third look takes in the tiles
FLEETING = 5  # frames; a face seen in fewer may be a mistake of the detector's
QUIET = 0.002  # the mean `lip_activity` that a photograph or a shut mouth stays under


class Part(NamedTuple):
    """A frame's ``time``, and an ``image`` that shows a ``box`` of its picture. That has ``size`` (width, height)."""

    time: float
    image: np.ndarray
    box: Box
    size: tuple[int, int]


@dataclass(eq=False)
class Face:
    """One face so far: its last window, for how many frames it has been lost, and its landmarks by frame."""

    window: np.ndarray
    lost: int = 0
    landmarks: dict[int, np.ndarray] = field(default_factory=dict)


class FaceFollower:
    """Shown each picture of a clip in turn, it follows up to ``most`` faces.

    The mesh follows a face by itself. The detector looks for lost faces, and now and then for new ones.
    ``step`` is the number of frames from one picture that it is shown to the next.
    """

    def __init__(self, most: int = MAX_FACES, step: int = 1) -> None:
        self.detector, self.mesh = face_networks()
        self.most, self.step = most, step
        self.faces: list[Face] = []
        self.times: list[float] = []
        self.size = (0, 0)

    def see(self, time: float, image: np.ndarray, box: Box | None = None) -> None:
        """Follow the faces into a picture, or into an image that shows only a ``box`` of it."""
        fits: dict[Face, mesh.Fit] = {}
        for face in self.faces:
            fit = face.lost < GLANCE_EVERY and mesh.settle(self.mesh, image, face.window, centred=not face.lost)
            if fit and _is_new(fit[1], fits):
                fits[face] = fit
        self._search(image, fits)
        for face in self.faces:
            face.lost = 0 if face in fits else face.lost + self.step
        for face, (landmarks, window) in fits.items():
            if box is not None:
                scale, origin = placement(image, box)
                landmarks = landmarks * (*scale, scale[0]) + (*origin, 0)
            face.window, face.landmarks[len(self.times)] = window, landmarks
        self.times.append(time)
        self.size = max(self.size[0], image.shape[1]), max(self.size[1], image.shape[0])

    def lasting(self) -> list[Face]:
        """The faces that were seen for more than a moment."""
        return [face for face in self.faces if len(face.landmarks) >= FLEETING] or self.faces

    def opening(self, face: Face) -> tuple[np.ndarray, np.ndarray]:
        """The gap between a face's lips, over the distance between its eyes' outer corners; and the times."""
        points = np.array(list(face.landmarks.values()))
        gap = np.linalg.norm(points[:, 24:27] - points[:, 36:33:-1], axis=2).mean(axis=1)
        return gap / np.linalg.norm(points[:, 40] - points[:, 44], axis=1), np.take(self.times, list(face.landmarks))

    def speaker(self) -> Face:
        """The face whose lips move the most over the clip. If none speaks, the one that shows the most."""

        def claim(face: Face) -> tuple[float, float]:
            activity = lip_activity(*self.opening(face))
            return activity[activity > 2 * QUIET].sum(), mesh.side(face.window) * len(activity)

        return max(self.lasting(), key=claim)

    def _search(self, image: np.ndarray, fits: dict[Face, mesh.Fit]) -> None:
        """Add to ``fits`` the faces that the detector finds, if it is time to look."""
        frame = len(self.times) * self.step
        missing = min((face.lost for face in self.faces if face not in fits), default=math.inf if fits else frame)
        if missing < GLANCE_EVERY:
            due, thorough = True, missing % SEARCH_EVERY < self.step
        else:
            every = GLANCE_EVERY if fits else SEARCH_EVERY
            due, thorough = frame % every < self.step, frame % (3 * every) < self.step
        if not due or len(fits) == self.most:
            return
        searched = math.inf
        for tiles in mesh.tilings(*image.shape[:2]):
            # Beside a face that is found, look only for those of a quarter of its size or more.
            smallest = min(mesh.side(window) for _, window in fits.values()) if fits else 0
            if fits and (searched < 1.4 * smallest or mesh.side(tiles[0]) >= searched):
                return
            for window in mesh.find_windows(self.detector, image, tiles):
                fit = _is_new(window, fits) and mesh.settle(self.mesh, image, window, centred=False)
                if fit and _is_new(fit[1], fits) and (face := self._whose(fit[1], fits)):
                    fits[face] = fit
            if not thorough or len(fits) == self.most:
                return
            searched = mesh.side(tiles[0])

    def _whose(self, window: np.ndarray, fits: dict[Face, mesh.Fit]) -> Face | None:
        """A lost face returns where it was, or anywhere at its old size if it was alone. Any other is new."""
        lost = [face for face in self.faces if face not in fits]
        nearest = min(lost, key=lambda face: _apart(face.window, window), default=None)
        if nearest:
            alike = len(self.faces) == 1 and 2 / 3 < mesh.side(window) / mesh.side(nearest.window) < 3 / 2
            if alike or _apart(nearest.window, window) < 0.5:
                return nearest
        if len(self.faces) == self.most:
            return None
        self.faces.append(Face(window))
        return self.faces[-1]


def _is_new(window: np.ndarray, fits: dict[Face, mesh.Fit]) -> bool:
    return all(_apart(window, other) > 0.35 for _, other in fits.values())


def _apart(window: np.ndarray, other: np.ndarray) -> float:
    """The distance between two windows' centres, in sides of the larger."""
    return math.dist(window[:, 2], other[:, 2]) / max(mesh.side(window), mesh.side(other))


def lip_activity(opening: np.ndarray, times: np.ndarray) -> np.ndarray:
    """How far the lips' opening swings at the pace of syllables, in each frame. Jitter and a slow smile count little.

    >>> times = np.arange(50) / 25
    >>> [bool(lip_activity(0.05 * np.sin(2 * np.pi * hertz * times), times).mean() > QUIET) for hertz in (0.1, 4)]
    [False, True]
    """
    return np.abs(steady(opening, times, seconds=0.03) - steady(opening, times, seconds=0.12))


class SeenFace(NamedTuple):
    """One face in a video.

    Attributes
    ----------
    times : (frames,) seconds, of the frames in which it is seen
    opening : (frames,) the gap between its lips, over the distance between its eyes' outer corners
    centres : frames × (x, y), of its mouth, in pixels
    picture_times : (pictures,) seconds
    pictures : pictures × 150 × 150 × RGB, uint8, aligned for a face network
    """

    times: np.ndarray
    opening: np.ndarray
    centres: np.ndarray
    picture_times: np.ndarray
    pictures: np.ndarray


def every_face(frames: TimedFrames, *, every: float = 0.5) -> list[SeenFace]:
    """Each face in (seconds, RGB picture) pairs, with a picture of it ``every`` so many seconds. There may be none."""
    follower = FaceFollower()
    pictures: dict[Face, dict[float, np.ndarray]] = {}
    for frame, (time, image) in enumerate(frames):
        follower.see(time, image)
        for face in follower.faces:
            taken = pictures.setdefault(face, {})
            if not face.lost and time >= max(taken, default=-math.inf) + every:
                taken[time] = warp(image, mesh.portrait_poses(face.landmarks[frame][None])[0], (150, 150))

    def seen(face: Face) -> SeenFace:
        (opening, times), taken = follower.opening(face), pictures[face]
        centres = np.array([points[:20, :2].mean(axis=0) for points in face.landmarks.values()])
        return SeenFace(times, opening, centres, np.array(list(taken)), np.array(list(taken.values())))

    return list(map(seen, follower.lasting()))
