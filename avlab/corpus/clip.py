"""One utterance: a corpus row that can read its own sound, pictures and lip contours."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.degradation import CLEAN, Degradation, equal_noise
from avlab.corpus.footage import Footage, Pictures, Shape, Span
from avlab.corpus.manifest import complete
from avlab.corpus.reading import remembered
from avlab.errors import AvlabError, MissingStream
from avlab.frames import Frames
from avlab.io import media
from avlab.io.files import EARLY
from avlab.io.pictures import FPS
from avlab.lips.normalise import Box
from avlab.lips.tracking import LipTrack, shape_of

FEW = 10  # pictures of a clip that stay in memory, for the next feature that wants the same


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
        return self._footage.is_still

    @property
    def _footage(self) -> Footage:
        return Footage(self.visual, self.span, self.view, self.box, self.degradation)

    def identity(self, stream: str) -> tuple:
        """Everything that the "sound" or the "picture" depends on, so that a change to any of it recomputes."""
        if stream == "sound":
            path = self.audio or self.visual
            return path, path and media.stamp(path), self.sound_span, self.rate, self.degradation.of_sound()
        return self._footage.identity()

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
        frames = self._footage.decoded(colour=colour, only_middle=only_middle)
        if self.degradation.duration and not only_middle:
            frames = takewhile(lambda frame: frame[0] + EARLY < (self.degradation.duration or 0), frames)
        if self.degradation.still:
            _, still = next(self._footage.decoded(colour=colour, only_middle=True))
            frames = ((time, still) for time, _ in frames)
        return ((time, self._footage.damaged(image, time, len(image))) for time, image in frames)

    def frame_at(self, time: float) -> np.ndarray:
        """The whole colour picture that is on show at a time, in seconds."""
        start = self.span[0] or 0.0
        moment = self._replace(span=(start + time, start + time + 0.001)) if time > 0 else self
        return next(moment.frames(colour=True))[1]

    def times(self) -> np.ndarray:
        """The time of each frame, in seconds from the span's start."""
        reading = self._footage.reading()
        return reading.times[: len(self._footage.shown(reading))].copy()

    def region(self, frame: int) -> tuple[np.ndarray, Box]:
        """A frame's kept region (RGB of the face, or grey of the mouth box) and its box in the whole picture.

        The box is (x, y, width, height), in the same pixels as the contours of :meth:`track`.
        """
        footage = self._footage
        (part,) = footage.parts(reading := footage.reading(), footage.shown(reading)[[frame]], colour=True)
        return part.image.copy(), part.box

    def track(self) -> LipTrack:
        """The lip contours of every frame. In a damaged test clip they are found afresh, in the damaged region."""
        return self._footage.track(self._footage.reading())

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
        footage = self._footage if region == "mouth" else self._footage._replace(box=None)
        blocks = footage.cropped(region, frames, shape)
        if frames is None or frames > FEW:
            return blocks
        times, images = cache.latest((region, frames, shape), footage.identity(), blocks.__next__)
        return iter([(times.copy(), images.copy())])

    def _heard(self) -> media.Sound:
        path, (start, end), settings = self.audio or self.visual, self.sound_span, self.degradation
        if self.precomputed("sound") is not None:
            raise MissingStream(
                f"{Path(path).name} holds precomputed features and no waveform. Use an mfcc system or a sound file."
            )
        read = partial(media.read_sound, path, start=start, end=end, rate=self.rate or None)
        if media.kind(path) == "video":  # merely opening one costs more than any feature of its sound
            sound = remembered("sound", self._replace(degradation=CLEAN).identity("sound"), lambda _: read())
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
