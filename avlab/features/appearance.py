"""Features of the grey picture of the mouth or the face. Notebooks 03 and 04 explain them."""

from pathlib import Path

import numpy as np

from avlab.corpus.clip import Clip
from avlab.dsp.images import dct, dwt
from avlab.errors import MissingStream
from avlab.features.extraction import Feature
from avlab.frames import Frames


class DCT(Feature):
    """The first zigzag DCT coefficients of each picture, after ``drop``; or a row's precomputed features.

    ``region`` is "mouth" or "face". ``frames`` is how many evenly spread pictures to read: None for all, or 1 for the
    middle one. ``moving`` refuses stills, for systems that need motion.
    """

    streams = ("picture",)

    def __init__(
        self,
        coefficients: int = 100,
        *,
        drop: int = 0,
        region: str = "mouth",
        frames: int | None = None,
        moving: bool = False,
    ) -> None:
        self.coefficients = coefficients
        self.drop = drop
        self.region = region
        self.frames = frames
        self.moving = moving

    def extract(self, clip: Clip) -> Frames:
        if (values := clip.precomputed("picture")) is None:
            times, images = clip.pictures(self.region, frames=self.frames)
            values = Frames(dct(images, self.coefficients, drop=self.drop), times)
        if self.moving:
            require_motion(clip, len(values))
        return values


class DWT(Feature):
    """The approximation (LL) band of each picture, for any PyWavelets wavelet and level."""

    streams = ("picture",)

    def __init__(
        self, wavelet: str = "haar", level: int = 2, *, region: str = "mouth", frames: int | None = None
    ) -> None:
        self.wavelet = wavelet
        self.level = level
        self.region = region
        self.frames = frames

    def extract(self, clip: Clip) -> Frames:
        times, images = clip.pictures(self.region, frames=self.frames)
        return Frames(dwt(images, self.wavelet, self.level), times)


class Brightness(Feature):
    """The mean and the spread of each picture's grey levels: a baseline that sees lighting and skin tone, not shape."""

    streams = ("picture",)

    def __init__(self, *, region: str = "mouth", frames: int | None = None) -> None:
        self.region = region
        self.frames = frames

    def extract(self, clip: Clip) -> Frames:
        times, images = clip.pictures(self.region, frames=self.frames)
        return Frames(np.column_stack([images.mean(axis=(1, 2)), images.std(axis=(1, 2))]), times)


def require_motion(clip: Clip, frames: int) -> None:
    """Refuse a clip with too few frames to show a speed and an acceleration."""
    if frames < 3:
        found = "is a still picture" if frames == 1 else "has only two frames here"
        raise MissingStream(f"{Path(clip.visual).name} {found}, and this needs lip motion. Use video, or a dct system.")
