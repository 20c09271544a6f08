"""One utterance: a corpus row that can read its own sound, pictures and lip contours."""

import math
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.degradation import CLEAN, Degradation, damage, equal_noise
from avlab.corpus.manifest import complete
from avlab.corpus.reading import BLOCK, Reading, read_face, read_mouth
from avlab.errors import AvlabError, MissingStream, UnusableMedia
from avlab.frames import Frames, spread
from avlab.io import media
from avlab.io.files import EARLY, named
from avlab.io.pictures import FPS
from avlab.lips.faces import FaceFollower, Part
from avlab.lips.normalise import Box, resize
from avlab.lips.tracking import LipTrack, NoFace, crop, face_track, follow_mouth, glances, shape_of, uses_mesh

FEW = 10  # pictures of a clip that stay in memory, for the next feature that wants the same

Value = TypeVar("Value")
Shape = tuple[int, int]
Pictures = tuple[np.ndarray, np.ndarray]
Span = tuple[float | None, float | None]


class Clip(NamedTuple):
    """What a feature needs to know of a row. It holds no label. :func:`clips` makes one for each row.

    Its pictures are decoded once, and a small region of each frame is kept in the cache. Crops, contours and
    degraded copies all start from that region, so they cost the same whatever the camera's resolution.

    Attributes
    ----------
    audio, visual : str
        The paths of the files, or "".
    view : {"face", "mouth"}
    span, sound_span : (start, end)
        Seconds in the picture's and the sound's file, or None for an open end.
    box : (x, y, width, height) or None
        The mouth box, in pixels.
    rate : int
        The sampling rate, in Hz, at which the sound is read.
    degradation : Degradation
        What every method does to the recording.

    Examples
    --------
    >>> clip = avlab.clips(corpus)[0]
    >>> clip.sound().rate, clip.pictures()[1].shape, clip.track().outer.shape
    (22050, (16, 120, 160), (16, 20, 2))
    """

    audio: str
    visual: str
    view: str
    span: Span
    sound_span: Span
    box: Box | None
    rate: int
    degradation: Degradation

    @property
    def is_still(self) -> bool:
        """Whether the row's picture is one photograph, and no video."""
        return bool(self.visual) and media.kind(self.visual) == "still"

    def identity(self, stream: str) -> tuple:
        """Everything that the "sound" or the "picture" depends on, so that a change to any of it recomputes."""
        if stream == "sound":
            path = self.audio or self.visual
            return path, path and media.stamp(path), self.sound_span, self.rate, self.degradation.of_sound()
        stamp = self.visual and media.stamp(self.visual)
        return self.visual, stamp, self.span, self.view, self.box, self.degradation.of_picture()

    def sound(self) -> media.Sound:
        """Mono samples at the corpus's analysis rate."""
        return cache.latest("degraded sound", self.identity("sound"), self._heard).copy()

    def precomputed(self, stream: str) -> Frames | None:
        """The features in the row's file, if it holds features instead of "sound" or a "picture"."""
        path, (start, end) = (self.audio, self.sound_span) if stream == "sound" else (self.visual, self.span)
        if not path or media.kind(path) != "precomputed":
            return None
        still = stream == "picture" and self.degradation.still
        if self.degradation.adds_noise if stream == "sound" else self.degradation.damages_picture:
            raise MissingStream(f"{Path(path).name} holds precomputed features, which cannot be degraded.")
        frames = media.read_precomputed(path, start=start, end=end, period=0.01 if stream == "sound" else 1 / FPS)
        count = self.degradation.kept(frames.times)
        values = frames[[count // 2] * count] if still else frames[:count]
        return Frames(values, frames.times[:count] + self.degradation.delay * (stream == "sound"))

    def frames(self, *, colour: bool = False, only_middle: bool = False) -> Iterator[tuple[float, np.ndarray]]:
        """The time and the whole picture of each frame, decoded afresh. :meth:`region` is much quicker."""
        frames = self._decoded(colour=colour, only_middle=only_middle)
        if self.degradation.duration and not only_middle:
            frames = takewhile(lambda frame: frame[0] + EARLY < (self.degradation.duration or 0), frames)
        if self.degradation.still:
            _, still = next(self._decoded(colour=colour, only_middle=True))
            frames = ((time, still) for time, _ in frames)
        return ((time, self._damaged(image, time, len(image))) for time, image in frames)

    def frame_at(self, time: float) -> np.ndarray:
        """The whole colour picture that is on show at a time, in seconds."""
        start = self.span[0] or 0.0
        moment = self._replace(span=(start + time, start + time + 0.001)) if time > 0 else self
        return next(moment.frames(colour=True))[1]

    def times(self) -> np.ndarray:
        """The time of each frame, in seconds from the span's start."""
        reading = self._reading()
        return reading.times[: len(self._shown(reading))].copy()

    def region(self, frame: int) -> tuple[np.ndarray, Box]:
        """A frame's kept region (RGB of the face, or grey of the mouth box) and its box in the whole picture.

        The box is (x, y, width, height), in the same pixels as the contours of :meth:`track`.
        """
        reading = self._reading()
        (part,) = self._parts(reading, self._shown(reading)[[frame]], colour=True)
        return part.image.copy(), part.box

    def track(self) -> LipTrack:
        """The lip contours of every frame. In a damaged test clip they are found afresh, in the damaged region."""
        return self._track(self._reading())

    def pictures(self, region: str = "mouth", *, frames: int | None = None, shape: Shape | None = None) -> Pictures:
        """Grey crops of the mouth or the face, from the frames in which it is seen.

        Parameters
        ----------
        region : {"mouth", "face"}
        frames : int, optional
            How many pictures, evenly spread over the clip; 1 is the middle one. By default, all.
        shape : (rows, columns), optional
            The same area at another size. By default 120 × 160 for the mouth, and 112 × 96 for the face.

        Returns
        -------
        times : (frames,) seconds
        images : frames × rows × columns, uint8
        """
        times, images = zip(*self.picture_blocks(region, frames=frames, shape=shape), strict=True)
        return np.concatenate(times), np.concatenate(images)

    def faces(self, frames: int = 5) -> Pictures:
        """Times and colour faces (frames × 150 × 150 × RGB, uint8), evenly spread and aligned for a face network."""
        return self.pictures("portrait", frames=frames)

    def picture_blocks(
        self, region: str = "mouth", *, frames: int | None = None, shape: Shape | None = None
    ) -> Iterator[Pictures]:
        """:meth:`pictures`, about ten seconds at a time, so that a feature of a long clip needs little memory."""
        usual = shape_of(region)
        shape = usual if shape is None else _checked(shape)
        if frames is not None and frames < 1:
            raise AvlabError(f"frames is a number of pictures, 1 or more, or None for all; not {frames}.")
        if region != "mouth" and self.view != "face":
            raise MissingStream(f"{Path(self.visual).name} shows the mouth only (view=mouth), and not the whole face.")
        clip = self if region == "mouth" else self._replace(box=None)
        blocks = clip._cropped(region, frames, shape)
        if frames is None or frames > FEW:
            return blocks
        times, images = cache.latest((region, frames, shape), clip.identity("picture"), blocks.__next__)
        return iter([(times.copy(), images.copy())])

    def _cropped(self, region: str, frames: int | None, shape: Shape) -> Iterator[Pictures]:
        reading = self._reading()
        if not (reading.track or self.degradation.of_picture()) and frames == 1 and reading.middle:
            ((middle, (image, _)),) = reading.middle.items()  # the papers' case, of which there may be thousands
            yield reading.times[middle : middle + 1], resize(image, shape)[None]
            return
        shown, track = self._shown(reading), reading.track and self._track(reading, lips=False)
        seen = np.flatnonzero(track.seen) if track else np.arange(len(shown))
        chosen = seen[spread(len(seen), frames)]
        parts = self._parts(reading, shown[chosen], colour=region == "portrait", mouth=region == "mouth")
        images = (
            crop(part.image, track.pose(frame, region), region, shape, part.box) if track else resize(part.image, shape)
            for frame, part in zip(chosen, parts, strict=True)
        )
        for first in range(0, len(chosen), BLOCK):
            yield reading.times[chosen[first : first + BLOCK]], np.array(list(islice(images, BLOCK)))

    def _heard(self) -> media.Sound:
        path, (start, end), settings = self.audio or self.visual, self.sound_span, self.degradation
        if self.precomputed("sound") is not None:
            raise MissingStream(
                f"{Path(path).name} holds precomputed features and no waveform. Use an mfcc system or a sound file."
            )
        read = partial(media.read_sound, path, start=start, end=end, rate=self.rate or None)
        if media.kind(path) == "video":  # merely opening one costs more than any feature of its sound
            sound = self._remembered("sound", CLEAN, lambda _: read())
        else:
            sound = cache.latest("sound", (path, start, end, self.rate), read)
        if not settings.of_sound():
            return sound
        samples = sound.samples[: math.ceil(settings.duration * sound.rate) if settings.duration else None]
        if settings.snr is not None:
            drawn = path, start, end, self.rate, len(samples), settings.noise, settings.seed
            noise = cache.latest("noise", drawn, lambda: equal_noise(samples, sound.rate, settings))
            samples = samples + noise * np.float32(10 ** (-settings.snr / 20))
        return replace(sound, samples=samples, offset=sound.offset + settings.delay)

    def _decoded(self, *, colour: bool | None = None, only_middle: bool = False) -> Iterator[tuple[float, np.ndarray]]:
        if not self.visual:
            raise MissingStream("the row has no picture. Fill in the visual column, or use a system for sound alone.")
        if media.kind(self.visual) == "precomputed":
            raise MissingStream(f"{Path(self.visual).name} holds precomputed features and no picture. Use dct.")
        (start, end), colour = self.span, uses_mesh(self.view, self.box) if colour is None else colour
        return media.read_frames(self.visual, start=start, end=end, colour=colour, only_middle=only_middle)

    def _reading(self) -> Reading:
        if self.is_still and self.view == "mouth":  # no quicker from the cache than from its file
            try:
                return read_mouth("", self._decoded(), self.box)
            except UnusableMedia as error:
                raise named(error, self.visual) from None
        if uses_mesh(self.view, self.box):
            return self._remembered(
                "reading", CLEAN, lambda name: read_face(name, self._decoded(), still=self.is_still)
            )
        return self._remembered("reading", CLEAN, lambda name: read_mouth(name, self._decoded(), self.box))

    def _shown(self, reading: Reading) -> np.ndarray:
        """Which frame of the reading is on show at each time, once the clip has been cut and frozen."""
        numbers = np.arange(self.degradation.kept(reading.times))
        if self.degradation.still:
            seen = numbers[reading.track.seen[numbers]] if reading.track else numbers
            numbers[:] = seen[len(seen) // 2] if len(seen) else 0
        return numbers

    def _parts(self, reading: Reading, numbers: np.ndarray, *, colour: bool, mouth: bool = False) -> Iterator[Part]:
        parts = reading.parts(numbers, self._decoded, colour=colour, mouth=mouth)
        if not self.degradation.damages_picture:
            return parts
        done: dict[int, Part] = cache.latest(("damaged", colour, mouth), self.identity("picture"), dict)

        def damaged(number: int, part: Part) -> Part:
            time, image, box, size = part
            part = done.get(number) or Part(time, self._damaged(image, time, size[1], box[3] / len(image)), box, size)
            return done.setdefault(number, part) if image.ndim == 2 and len(done) < BLOCK else part

        return map(damaged, numbers.tolist(), parts)

    def _damaged(self, image: np.ndarray, time: float, height: int, scale: float = 1.0) -> np.ndarray:
        settings = self.degradation
        if not settings.damages_picture:
            return image
        content = settings.grain and (media.digest(self.visual), self.span, settings.seed, float(time))
        return damage(image, settings, zlib.crc32(repr(content).encode()), height, scale)

    def _track(self, reading: Reading, *, lips: bool = True) -> LipTrack:
        """Without ``lips``, a damaged clip's face is followed only as closely as cutting out its pictures needs."""
        # The lips are found in the moving clip and frozen afterwards, as the deformable contours need motion.
        settings = replace(self.degradation, still=False)
        if settings.clean_track:
            settings = Degradation(duration=settings.duration)
        moving = self._replace(degradation=settings)

        def find(_: str) -> LipTrack:
            shown = moving._shown(reading)
            if not reading.track:
                return follow_mouth(moving._parts(reading, shown, colour=True))
            times = reading.times[shown]
            looks = shown if lips else glances(times)
            follower = FaceFollower(most=1, step=round(len(shown) / len(looks)))
            for part in moving._parts(reading, looks, colour=True):
                follower.see(part.time, part.image, part.box)
            found = face_track(follower, None if lips else times)
            return replace(found, size=reading.size, faces=reading.track.faces)

        track = reading.track
        if not track or settings.damages_picture:
            track = self._remembered("lip track" if lips else "head track", settings, find)
        if not (track := track.take(self._shown(reading))).seen.any():
            raise named(NoFace(), self.visual)
        return track

    def _remembered(self, kind: str, degradation: Degradation, compute: Callable[[str], Value]) -> Value:
        """A value from the cache, or computed from its key. So is a recording's fault, which may be slow to find."""
        identity = self._replace(degradation=degradation).identity("sound" if kind == "sound" else "picture")

        def attempt(name: str) -> Value | UnusableMedia:
            try:
                return compute(name)
            except UnusableMedia as error:
                return named(error, identity[0])

        def remembered() -> Value | UnusableMedia:
            name = cache.key(kind, cache.code_version("dsp", "io", "lips", "corpus"), identity)
            return cache.remember([name], lambda _: [attempt(name)])[0]

        value = cache.latest(kind, identity, remembered)
        if isinstance(value, UnusableMedia):
            raise value
        return value


def _checked(shape: Shape) -> Shape:
    sides = np.ravel(shape).tolist()
    if len(sides) != 2 or not all(isinstance(side, int) and 1 <= side <= 1024 for side in sides):
        raise AvlabError(
            f"A picture's shape is its rows and columns, each from 1 to 1024, such as (120, 120); not {shape}."
        )
    return sides[0], sides[1]


def clips(rows: pd.DataFrame) -> list[Clip]:
    """The clip of each row of a corpus, from which to read its sound, pictures and lip contours.

    Parameters
    ----------
    rows : DataFrame
        Rows of a corpus, perhaps passed through :func:`degrade`.

    Returns
    -------
    list of Clip

    Examples
    --------
    >>> times, mouths = avlab.clips(corpus.head(1))[0].pictures(frames=3)
    >>> times.tolist(), mouths.shape
    ([0.08, 0.32, 0.52], (3, 120, 160))
    """
    if not isinstance(rows, pd.DataFrame):
        raise AvlabError(f"Features are computed from rows of a corpus (see load_corpus), not from {type(rows)}.")
    rows = complete(rows)

    def numbers(*names: str) -> Iterator[tuple]:
        columns = ([None if math.isnan(value) else value for value in rows[name].tolist()] for name in names)
        return zip(*columns, strict=True)

    def hidden(name: str, kind: type, defaults: list) -> list:
        given = rows[name].tolist() if name in rows else defaults
        return [value if isinstance(value, kind) else default for value, default in zip(given, defaults, strict=True)]

    spans = list(numbers("start", "end"))
    return list(
        map(
            Clip,
            rows["audio"].tolist(),
            rows["visual"].tolist(),
            rows["view"].tolist(),
            spans,
            hidden("_sound_span", tuple, spans),
            [None if box[0] is None else box for box in numbers("roi_x", "roi_y", "roi_w", "roi_h")],
            rows["analysis_rate"].tolist(),
            hidden("_degradation", Degradation, [CLEAN] * len(rows)),
        )
    )
