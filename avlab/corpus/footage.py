"""A clip's pictures under a degradation: which frames are shown, their damage, their track and their crops.

All of them start from the small regions that `avlab.corpus.reading` keeps.
"""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from avlab import cache
from avlab.corpus.degradation import CLEAN, Degradation, damage
from avlab.corpus.reading import BLOCK, Reading, read_face, read_mouth, remembered
from avlab.errors import MissingStream, UnusableMedia
from avlab.frames import spread
from avlab.io import media
from avlab.io.files import named
from avlab.lips.faces import FaceFollower, Part
from avlab.lips.normalise import Box, resize
from avlab.lips.tracking import LipTrack, NoFace, crop, face_track, follow_mouth, glances, uses_mesh

Shape = tuple[int, int]
Pictures = tuple[np.ndarray, np.ndarray]
Span = tuple[float | None, float | None]


class Footage(NamedTuple):
    """Those fields of a ``Clip`` on which its pictures depend."""

    visual: str
    span: Span
    view: str
    box: Box | None
    degradation: Degradation

    @property
    def is_still(self) -> bool:
        return bool(self.visual) and media.kind(self.visual) == "still"

    def identity(self) -> tuple:
        """See ``Clip.identity``."""
        stamp = self.visual and media.stamp(self.visual)
        return self.visual, stamp, self.span, self.view, self.box, self.degradation.of_picture()

    def cropped(self, region: str, frames: int | None, shape: Shape) -> Iterator[Pictures]:
        """The times and pictures of a region, a block at a time."""
        reading = self.reading()
        if not (reading.track or self.degradation.of_picture()) and frames == 1 and reading.middle:
            ((middle, (image, _)),) = reading.middle.items()  # the papers' case, of which there may be thousands
            yield reading.times[middle : middle + 1], resize(image, shape)[None]
            return
        shown, track = self.shown(reading), reading.track and self.track(reading, lips=False)
        seen = np.flatnonzero(track.seen) if track else np.arange(len(shown))
        chosen = seen[spread(len(seen), frames)]
        parts = self.parts(reading, shown[chosen], colour=region == "portrait", mouth=region == "mouth")
        images = (
            crop(part.image, track.pose(frame, region), region, shape, part.box) if track else resize(part.image, shape)
            for frame, part in zip(chosen, parts, strict=True)
        )
        for first in range(0, len(chosen), BLOCK):
            yield reading.times[chosen[first : first + BLOCK]], np.array(list(islice(images, BLOCK)))

    def decoded(self, *, colour: bool | None = None, only_middle: bool = False) -> Iterator[tuple[float, np.ndarray]]:
        """The time and the whole picture of each frame, as the file has them."""
        if not self.visual:
            raise MissingStream("the row has no picture. Fill in the visual column, or use a system for sound alone.")
        if media.kind(self.visual) == "precomputed":
            raise MissingStream(f"{Path(self.visual).name} holds precomputed features and no picture. Use dct.")
        (start, end), colour = self.span, uses_mesh(self.view, self.box) if colour is None else colour
        return media.read_frames(self.visual, start=start, end=end, colour=colour, only_middle=only_middle)

    def reading(self) -> Reading:
        """The clean regions and their track, from the cache or from the one pass over the file."""
        still, clean = self.is_still, self._replace(degradation=CLEAN)
        if still and self.view == "mouth":  # no quicker from the cache than from its file
            try:
                return read_mouth("", self.decoded(), self.box)
            except UnusableMedia as error:
                raise named(error, self.visual) from None
        if uses_mesh(self.view, self.box):
            return remembered("reading", clean.identity(), lambda name: read_face(name, self.decoded(), still=still))
        return remembered("reading", clean.identity(), lambda name: read_mouth(name, self.decoded(), self.box))

    def shown(self, reading: Reading) -> np.ndarray:
        """Which frame of the reading is on show at each time, once the clip has been cut and frozen."""
        numbers = np.arange(self.degradation.kept(reading.times))
        if self.degradation.still:
            seen = numbers[reading.track.seen[numbers]] if reading.track else numbers
            numbers[:] = seen[len(seen) // 2] if len(seen) else 0
        return numbers

    def parts(self, reading: Reading, numbers: np.ndarray, *, colour: bool, mouth: bool = False) -> Iterator[Part]:
        """The regions of these frames of the reading, with any damage."""
        parts = reading.parts(numbers, self.decoded, colour=colour, mouth=mouth)
        if not self.degradation.damages_picture:
            return parts
        done: dict[int, Part] = cache.latest(("damaged", colour, mouth), self.identity(), dict)

        def damaged(number: int, part: Part) -> Part:
            time, image, box, size = part
            part = done.get(number) or Part(time, self.damaged(image, time, size[1], box[3] / len(image)), box, size)
            return done.setdefault(number, part) if image.ndim == 2 and len(done) < BLOCK else part

        return map(damaged, numbers.tolist(), parts)

    def damaged(self, image: np.ndarray, time: float, height: int, scale: float = 1.0) -> np.ndarray:
        """The image with its damage. Its grain is seeded by the file's content and the time."""
        settings = self.degradation
        if not settings.damages_picture:
            return image
        content = settings.grain and (media.digest(self.visual), self.span, settings.seed, float(time))
        return damage(image, settings, zlib.crc32(repr(content).encode()), height, scale)

    def track(self, reading: Reading, *, lips: bool = True) -> LipTrack:
        """Without ``lips``, a damaged clip's face is followed only as closely as cutting out its pictures needs."""
        # The lips are found in the moving clip and frozen afterwards, as the deformable contours need motion.
        settings = replace(self.degradation, still=False)
        if settings.clean_track:
            settings = Degradation(duration=settings.duration)
        moving = self._replace(degradation=settings)

        def find(_: str) -> LipTrack:
            shown = moving.shown(reading)
            if not reading.track:
                return follow_mouth(moving.parts(reading, shown, colour=True))
            times = reading.times[shown]
            looks = shown if lips else glances(times)
            follower = FaceFollower(most=1, step=round(len(shown) / len(looks)))
            for part in moving.parts(reading, looks, colour=True):
                follower.see(part.time, part.image, part.box)
            found = face_track(follower, None if lips else times)
            return replace(found, size=reading.size, faces=reading.track.faces)

        track = reading.track
        if not track or settings.damages_picture:
            track = remembered("lip track" if lips else "head track", moving.identity(), find)
        if not (track := track.take(self.shown(reading))).seen.any():
            raise named(NoFace(), self.visual)
        return track
