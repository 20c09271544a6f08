"""One utterance: a corpus row that can read its own sound, pictures and lip contours."""

import math
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.degradation import CLEAN, Degradation, add_noise, degrade_picture
from avlab.corpus.manifest import complete
from avlab.errors import AvlabError, MissingStream, UnusableMedia
from avlab.frames import Frames, spread
from avlab.io import media
from avlab.io.files import named
from avlab.io.pictures import FPS
from avlab.lips.normalise import warp
from avlab.lips.tracking import LipTrack, crop, crop_box, follow, uses_mesh

Span = tuple[float | None, float | None]


class Clip(NamedTuple):
    """What a feature needs to know of a row. It holds no label."""

    audio: str
    visual: str
    view: str
    span: Span
    sound_span: Span
    box: tuple[float, float, float, float] | None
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
        path = self.audio or self.visual
        if self.precomputed("sound") is not None:
            raise MissingStream(
                f"{Path(path).name} holds precomputed features and no waveform. Use an mfcc system or a sound file."
            )
        start, end = self.sound_span
        sound = media.read_sound(path, start=start, end=end, rate=self.rate or None)
        length = math.ceil(self.degradation.duration * sound.rate) if self.degradation.duration else None
        sound = sound._replace(samples=sound.samples[:length], offset=sound.offset + self.degradation.delay)
        if not self.degradation.adds_noise:
            return sound
        random = self._random(path, self.sound_span)
        return sound._replace(samples=add_noise(sound.samples, sound.rate, self.degradation, random))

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
        """The time and the whole picture of each frame."""
        if not self.visual:
            raise MissingStream("the row has no picture. Fill in the visual column, or use a system for sound alone.")
        if media.kind(self.visual) == "precomputed":
            raise MissingStream(f"{Path(self.visual).name} holds precomputed features and no picture. Use dct.")
        start, end = self.span
        frames = media.read_frames(self.visual, start=start, end=end, colour=colour, only_middle=only_middle)
        if not self.degradation.of_picture():
            return frames
        frames = takewhile(lambda frame: frame[0] < (self.degradation.duration or math.inf), frames)
        if self.degradation.still:
            _, still = next(media.read_frames(self.visual, start=start, end=end, colour=colour, only_middle=True))
            frames = ((time, still) for time, _ in frames)
        random = self._random(self.visual, self.span)
        return ((time, degrade_picture(image, self.degradation, random)) for time, image in frames)

    def frame_at(self, time: float) -> np.ndarray:
        """The whole colour picture that is on show at a time."""
        start = self.span[0] or 0.0
        moment = self._replace(span=(start + time, start + time + 0.001)) if time > 0 else self
        return next(moment.frames(colour=True))[1]

    def track(self) -> LipTrack:
        """The lip contours of every frame."""
        if self.degradation.clean_track:
            return self._replace(degradation=CLEAN).track()

        def attempt(_: list[int]) -> list[LipTrack | UnusableMedia]:
            try:
                return [follow(self.frames(colour=uses_mesh(self.view, self.box)), view=self.view, box=self.box)]
            except UnusableMedia as error:
                return [named(error, self.visual)]

        name = cache.key("lip track", cache.code_version("io", "lips", "corpus"), self.identity("picture"))
        (track,) = cache.remember([name], attempt)
        if isinstance(track, UnusableMedia):
            raise track
        return track

    def pictures(self, region: str = "mouth", *, frames: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Times and grey crops of the "mouth" or the "face", for all frames or for so many, evenly spread."""
        if frames is not None and frames < 1:
            raise AvlabError(f"frames is a number of pictures, 1 or more, or None for all; not {frames}.")
        if frames != 1 or media.kind(self.visual) == "still" and self.view == "mouth":
            return self._crops(region, frames)
        # Sweeps ask for the middle picture many times, and finding it costs more than any transform of it.
        name = cache.key("middle picture", cache.code_version("io", "lips", "corpus"), region, self.identity("picture"))
        return cache.remember([name], lambda _: [self._crops(region, 1)])[0]

    def faces(self, frames: int = 5) -> tuple[np.ndarray, np.ndarray]:
        """Times and aligned colour faces (frames × 150 × 150 × RGB, uint8), evenly spread over the clip."""
        if self.view != "face":
            raise MissingStream(f"{Path(self.visual).name} shows the mouth only (view=mouth), and not the whole face.")
        track = self._replace(box=None).track()
        assert track.portrait is not None
        seen = np.flatnonzero(track.seen)
        wanted = seen[spread(len(seen), frames)]
        numbered = zip(range(max(wanted) + 1), self.frames(colour=True), strict=False)
        faces = [warp(image, track.portrait[index], (150, 150)) for index, (_, image) in numbered if index in wanted]
        return track.times[wanted], np.stack(faces)

    def _crops(self, region: str, frames: int | None) -> tuple[np.ndarray, np.ndarray]:
        if region not in ("mouth", "face"):
            raise AvlabError(f"The region is 'mouth' or 'face', not {region!r}.")
        if region == "face" and self.view != "face":
            raise MissingStream(f"{Path(self.visual).name} shows the mouth only (view=mouth), and not the whole face.")
        if region == "mouth" and (self.box or self.view == "mouth"):
            try:
                crops = [(time, crop_box(image, self.box)) for time, image in self.frames(only_middle=frames == 1)]
            except UnusableMedia as error:
                raise named(error, self.visual) from None
        else:
            track = self._replace(box=None).track()
            seen = np.flatnonzero(track.seen)
            wanted = set(seen[spread(len(seen), frames)].tolist())
            numbered = zip(range(max(wanted) + 1), self.frames(), strict=False)
            crops = [(time, crop(image, track, index, region)) for index, (time, image) in numbered if index in wanted]
        times, images = zip(*(crops[index] for index in spread(len(crops), frames)), strict=True)
        return np.array(times), np.stack(images)

    def _random(self, path: str, span: Span) -> np.random.Generator:
        """Seeded by the recording's content, so that neither row order nor folder changes its noise."""
        name = cache.key("seed", media.digest(path), span, self.degradation.seed)
        return np.random.default_rng(int(name[-32:], 16))


def clips(rows: pd.DataFrame) -> list[Clip]:
    """The clip of each row of a corpus."""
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
