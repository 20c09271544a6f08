"""Read a clip's pictures once: one pass decodes them, follows the face, and keeps a small region of each frame.

The region is the mouth box, in grey and without loss, or a square around the speaker's face, in colour. Regions go
into the cache a block of frames at a time, so that memory does not grow with a clip's length.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np
import zstandard

from avlab import cache
from avlab.lips import mesh
from avlab.lips.faces import Face, FaceFollower, Part, TimedFrames
from avlab.lips.normalise import Box, opencv, resize
from avlab.lips.tracking import LipTrack, face_track, mouth_parts

BLOCK = 250  # frames
SIDE = 288  # the most pixels across a face's region, which leaves about 90 for the mouth picture
QUALITY = 92  # of the JPEG that holds a face's region in a video


class Reading(NamedTuple):
    """What the cache holds of a clip, beside its blocks of regions.

    Attributes
    ----------
    name : the key from which those of the blocks are made
    times : (frames,) seconds
    size : the whole picture's width and height
    boxes : frames × (x, y, width, height), where each region lies in the whole picture
    track : the lips as the face mesh found them, or None for a mouth box
    middle : the middle frame's region, which many features take alone, by its number; if it is at hand
    """

    name: str
    times: np.ndarray
    size: tuple[int, int]
    boxes: np.ndarray
    track: LipTrack | None
    middle: dict[int, np.ndarray]

    def parts(self, numbers: np.ndarray, decode: Callable[[], TimedFrames], *, colour: bool) -> Iterator[Part]:
        """The regions of these frames, in rising order. A block that the cache lacks is cut from ``decode()`` again."""
        source = (frame for _ in range(1) for frame in enumerate(decode()))  # opens the file only if it must

        def block_of(block: int) -> Any:
            def cut_again(_: list[int]) -> list[Any]:
                frames = islice((frame for frame in source if frame[0] >= block * BLOCK), BLOCK)
                if self.track:
                    return [[_encoded(image, self.boxes[number]) for number, (_, image) in frames]]
                return [_packed(part.image for part in mouth_parts((frame for _, frame in frames), self.boxes[0]))]

            (stored,) = cache.remember([cache.key("regions", self.name, block)], cut_again)
            return pickle.loads(zstandard.decompress(stored)) if isinstance(stored, bytes) else stored

        for block, group in groupby(numbers.tolist(), lambda number: number // BLOCK):
            wanted = list(group)
            held = self.middle if set(wanted) <= set(self.middle) else dict(enumerate(block_of(block), block * BLOCK))
            for number in wanted:
                image = _decoded(held[number], colour) if self.track else held[number]
                yield Part(self.times[number], image, self.boxes[number], self.size)


def read_mouth(name: str, frames: TimedFrames, box: Box | None) -> Reading:
    """Keep the mouth box of each frame, or the whole of a picture that shows only the mouth."""
    parts = mouth_parts(frames, box)
    times: list[float] = []
    while block := list(islice(parts, BLOCK)):
        held = {number: part.image for number, part in enumerate(block, len(times))}
        times += [part.time for part in block]
        _, _, area, size = block[0]
        if len(times) > 1:
            cache.store({cache.key("regions", name, min(held) // BLOCK): _packed(held.values())})
    middle = {number: image for number, image in held.items() if number == len(times) // 2}
    return Reading(name, np.array(times), size, np.full((len(times), 4), area), None, middle)


def read_face(name: str, frames: TimedFrames, *, still: bool) -> Reading:
    """Follow the faces, and keep the region of the one that speaks.

    Who speaks is known only at the end, so the pass keeps the largest face of the first frame. If the speaker turns
    out to be another, its regions are cut when they are first asked for, with no more tracking.
    """
    follower = FaceFollower()
    held: list[np.ndarray] = []
    squares: dict[Face, Box] = {}
    boxes: dict[Face, list[Box]] = defaultdict(list)
    for number, (time, image) in enumerate(frames):
        follower.see(time, image)
        for face in follower.faces:
            squares[face] = _steady_square(face.window, squares.get(face))
            boxes[face] += [_inside(squares[face], image)] * (number + 1 - len(boxes[face]))
        if follower.faces and 0 in follower.faces[0].landmarks:
            if len(held) == BLOCK:
                cache.store({cache.key("regions", f"{name} 0", number // BLOCK - 1): held})
                held = []
            held.append(_encoded(image, boxes[follower.faces[0]][-1], ".png" if still else ".jpg"))
    track, speaker = face_track(follower), follower.speaker()
    if held and not still:
        cache.store({cache.key("regions", f"{name} 0", number // BLOCK): held})
    name = f"{name} {follower.faces.index(speaker)}"
    return Reading(name, track.times, track.size, np.array(boxes[speaker]), track, {0: held[0]} if still else {})


def _steady_square(window: np.ndarray, before: Box | None) -> Box:
    """An upright square a little larger than a face's window. It stays put until the face moves by a tenth of it."""
    side = 1.1 * mesh.side(window)
    square = window[0, 2] - side / 2, window[1, 2] - side / 2, side, side
    return before if before and np.abs(np.subtract(square, before)).max() < 0.1 * side else square


def _inside(square: Box, image: np.ndarray) -> Box:
    """The whole pixels of a square that lie in the picture: at least one, and a number that halves if it must."""
    (x, y, side, _), (rows, columns) = map(round, square), image.shape[:2]
    left, top = min(max(x, 0), columns - 1), min(max(y, 0), rows - 1)
    lengths = min(x + side, columns) - left, min(y + side, rows) - top
    width, height = (length - length % 4 if length > SIDE else max(length, 1) for length in lengths)
    return left, top, width, height


def _encoded(image: np.ndarray, box: Any, form: str = ".jpg") -> np.ndarray:
    cv2, (x, y, width, height) = opencv(), box
    scale = max(width / SIDE, height / SIDE, 1)
    part = image[min(y, len(image) - 1) : y + height, min(x, image.shape[1] - 1) : x + width]
    part = cv2.cvtColor(resize(part, (int(height / scale) or 1, int(width / scale) or 1)), cv2.COLOR_RGB2BGR)
    return cv2.imencode(form, part, [cv2.IMWRITE_JPEG_QUALITY, QUALITY] if form == ".jpg" else [])[1]


def _decoded(region: np.ndarray, colour: bool) -> np.ndarray:
    cv2 = opencv()
    return cv2.imdecode(region, cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE)


def _packed(images: Iterable[np.ndarray]) -> bytes:
    return zstandard.compress(pickle.dumps(np.array(list(images))), 1)  # five times as fast as zlib, both ways
