"""Read a clip's pictures once: one pass decodes them, follows the face, and keeps a small region of each frame.

The region is the mouth box, in grey and without loss, or a square around the speaker's face, in colour. Regions go
into the cache a block of frames at a time, so that memory does not grow with a clip's length.
"""

import math
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import zstandard

from avlab import cache
from avlab.errors import UnusableMedia
from avlab.io.files import named
from avlab.lips import mesh
from avlab.lips.faces import Face, FaceFollower, Part, TimedFrames
from avlab.lips.normalise import Box, opencv, placement, resize
from avlab.lips.tracking import LipTrack, face_track, mouth_parts

BLOCK = 250  # frames
SIDE = 288  # the most pixels across a face's region, which leaves about 90 for the mouth picture
QUALITY = 92  # of the JPEG that holds a face's region in a video

Value = TypeVar("Value")
Decode = Callable[[], TimedFrames]
Region = tuple[Any, Box]  # grey pixels or an encoded picture, and the box of the whole picture that they show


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
    middle: dict[int, Region]

    def parts(self, numbers: np.ndarray, decode: Decode, *, colour: bool, mouth: bool = False) -> Iterator[Part]:
        """The regions of these frames, in rising order; or, which is quicker, only what lies around the ``mouth``."""
        for block, group in groupby(numbers.tolist(), lambda number: number // BLOCK):
            wanted = list(group)
            held, around = self.middle, bool(mouth and self.track)
            if not set(wanted) <= set(held):
                read = partial(self._block, block, decode, around)
                held = cache.latest(("block", around, colour), (self.name, block), read)
            for number in wanted:
                image, box = held[number]
                if isinstance(image, bytes):
                    image = _decoded(image, colour)
                    if (around or colour) and held is not self.middle:  # the next feature or condition will want it too
                        held[number] = image, box
                yield Part(self.times[number], image, box, self.size)

    def _block(self, block: int, decode: Decode, mouth: bool) -> dict[int, Region]:
        return dict(enumerate(self._mouths(block, decode) if mouth else self._regions(block, decode), block * BLOCK))

    def _regions(self, block: int, decode: Decode) -> Iterable[Region]:
        """If the cache lacks this block, it and those after it are cut from the video again, with no tracking."""

        def cut_again(_: list[int]) -> list[Any]:
            frames = islice(decode(), block * BLOCK, None)
            if self.track:
                boxes = self.boxes[block * BLOCK :]
                regions: Iterator[Any] = (_cut(image, box) for (_, image), box in zip(frames, boxes, strict=True))
            else:
                regions = (part.image for part in mouth_parts(frames, self.boxes[0]))
            first = _packed(list(islice(regions, BLOCK)))
            for later in range(block + 1, math.ceil(len(self.times) / BLOCK)):
                _store(self.name, later, list(islice(regions, BLOCK)))
            return [first]

        (stored,) = cache.remember([cache.key("regions", self.name, block)], cut_again)
        images = stored if self.track else pickle.loads(zstandard.decompress(stored))
        return zip(images, self.boxes[block * BLOCK :], strict=False)

    def _mouths(self, block: int, decode: Decode) -> list[Region]:
        def cut(_: list[int]) -> list[list[Region]]:
            assert self.track
            numbers = np.arange(len(self.times))[block * BLOCK :][:BLOCK]
            return [list(map(_around_mouth, self.parts(numbers, decode, colour=False), self.track.mouth[numbers]))]

        return cache.remember([cache.key("mouth regions", self.name, block)], cut)[0]


def remembered(kind: str, identity: tuple, compute: Callable[[str], Value]) -> Value:
    """A value from the cache, or computed from its key. So is a recording's fault, which may be slow to find.

    The ``identity`` starts with the recording's path.
    """

    def attempt(name: str) -> Value | UnusableMedia:
        try:
            return compute(name)
        except UnusableMedia as error:
            return named(error, identity[0])

    def stored() -> Value | UnusableMedia:
        name = cache.key(kind, cache.code_version("dsp", "io", "lips", "corpus"), identity)
        return cache.remember([name], lambda _: [attempt(name)])[0]

    value = cache.latest(kind, identity, stored)
    if isinstance(value, UnusableMedia):
        raise value
    return value


def read_mouth(name: str, frames: TimedFrames, box: Box | None) -> Reading:
    """Keep the mouth box of each frame, or the whole of a picture that shows only the mouth."""
    parts = mouth_parts(frames, box)
    times: list[float] = []
    while block := list(islice(parts, BLOCK)):
        times += [part.time for part in block]
        images, (_, _, area, size) = [part.image for part in block], block[0]
        if len(times) > 1:
            _store(name, (len(times) - 1) // BLOCK, images)
    middle = {len(times) // 2: (images[len(times) // 2], area)} if len(times) <= BLOCK else {}
    return Reading(name, np.array(times), size, np.full((len(times), 4), area), None, middle)


def read_face(name: str, frames: TimedFrames, *, still: bool) -> Reading:
    """Follow the faces, and keep the region of the one that speaks.

    Who speaks is known only at the end, so the pass keeps the largest face of the first frame. If the speaker turns
    out to be another, its regions are cut when they are first asked for, with no more tracking.
    """
    follower = FaceFollower()
    held: list[bytes] = []
    squares: dict[Face, Box] = {}
    boxes: dict[Face, list[Box]] = defaultdict(list)
    for number, (time, image) in enumerate(frames):
        follower.see(time, image)
        for face in follower.faces:
            squares[face] = _steady_square(face.window, squares.get(face))
            boxes[face] += [_inside(squares[face], image)] * (number + 1 - len(boxes[face]))
        if follower.faces and 0 in follower.faces[0].landmarks:
            if len(held) == BLOCK:
                _store(f"{name} 0", number // BLOCK - 1, held)
                held = []
            held.append(_cut(image, boxes[follower.faces[0]][-1], ".png" if still else ".jpg"))
    track, speaker = face_track(follower), follower.speaker()
    if held and not still:
        _store(f"{name} 0", number // BLOCK, held)
    name = f"{name} {follower.faces.index(speaker)}"
    middle = {0: (held[0], boxes[speaker][0])} if still and speaker is follower.faces[0] else {}
    return Reading(name, track.times, track.size, np.array(boxes[speaker]), track, middle)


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


def _cut(image: np.ndarray, box: Any, form: str = ".jpg") -> bytes:
    cv2, (x, y, width, height) = opencv(), box
    scale = max(width / SIDE, height / SIDE, 1)
    part = image[min(y, len(image) - 1) : y + height, min(x, image.shape[1] - 1) : x + width]
    part = resize(part, (int(height / scale) or 1, int(width / scale) or 1))
    return _encoded(cv2.cvtColor(part, cv2.COLOR_RGB2BGR), form)


def _around_mouth(part: Part, pose: np.ndarray) -> Region:
    """The mouth picture and a margin for blur. It is cut along JPEG's 8 × 8 blocks, which then encode as they were."""
    scale, origin = placement(part.image, part.box)
    low, high = np.zeros(2, int), np.array(part.image.shape[::-1])
    if np.isfinite(pose).all():
        reach = np.abs(pose[:, :2]) @ (0.7, 0.6)
        low = ((pose[:, 2] - reach - origin) / scale).clip(0, high - 1).astype(int) // 8 * 8
        high = (np.ceil((pose[:, 2] + reach - origin) / scale / 8) * 8).clip(low + 1, high).astype(int)
    x, y, width, height = np.append(origin + low * scale, (high - low) * scale).tolist()
    return _encoded(part.image[low[1] : high[1], low[0] : high[0]]), (x, y, width, height)


def _encoded(image: np.ndarray, form: str = ".jpg") -> bytes:
    cv2 = opencv()
    return cv2.imencode(form, image, [cv2.IMWRITE_JPEG_QUALITY, QUALITY] if form == ".jpg" else [])[1].tobytes()


def _decoded(image: bytes, colour: bool) -> np.ndarray:
    cv2 = opencv()
    return cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR_RGB if colour else cv2.IMREAD_GRAYSCALE)


def _store(name: str, block: int, images: list) -> None:
    cache.store({cache.key("regions", name, block): _packed(images)})


def _packed(images: list) -> list[bytes] | bytes:
    """Encoded pictures as they are, or grey pixels compressed together: by Zstandard, at five times zlib's speed."""
    return images if isinstance(images[0], bytes) else zstandard.compress(pickle.dumps(np.array(images)), 1)
