"""Features of the grey picture of the mouth or the face. Notebooks 03 and 04 explain them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from avlab.corpus.clip import Clip, Shape
from avlab.dsp.images import dct, dwt
from avlab.errors import MissingStream
from avlab.features.extraction import Feature
from avlab.frames import Frames


class DCT(Feature):
    """The lowest spatial frequencies of each picture: its discrete cosine transform, in zigzag order.

    A row whose visual file holds precomputed features gives those instead.

    Parameters
    ----------
    coefficients : int
        How many to keep. Each picture gives one frame of this many values.
    drop : int
        How many to skip first. The very first is the brightness, and the next few follow uneven light.
    region : {"mouth", "face"}
    frames : int, optional
        How many evenly spread pictures to read; 1 is the middle one. By default, all.
    shape : (rows, columns), optional
        The size of the pictures. By default 120 × 160 for the mouth, and 112 × 96 for the face.
    moving : bool
        Refuse stills, for a system that needs motion.

    Examples
    --------
    >>> avlab.DCT(20, frames=3, shape=(120, 120)).transform(corpus.head(1))[0, 0].shape
    (3, 20)
    """

    streams = ("picture",)

    def __init__(
        self,
        coefficients: int = 100,
        *,
        drop: int = 0,
        region: str = "mouth",
        frames: int | None = None,
        shape: Shape | None = None,
        moving: bool = False,
    ) -> None:
        self.coefficients = coefficients
        self.drop = drop
        self.region = region
        self.frames = frames
        self.shape = shape
        self.moving = moving

    def extract(self, clip: Clip) -> Frames:
        if (values := clip.precomputed("picture")) is None:
            values = _each_picture(
                self, clip, lambda images: dct(images, self.coefficients, drop=self.drop), self.shape
            )
        if self.moving:
            require_motion(clip, len(values))
        return values


class DWT(Feature):
    """A coarse copy of each picture: the approximation (LL) band of its discrete wavelet transform, row by row.

    Parameters
    ----------
    wavelet : str
        Any discrete wavelet of PyWavelets, such as "haar", "db4" or "sym4".
    level : int
        How many times to halve the picture. Each level leaves about a quarter of the values.
    region, frames, shape
        As for :class:`DCT`.

    Examples
    --------
    >>> avlab.DWT(level=2, frames=1).transform(corpus.head(1))[0, 0].shape  # 30 × 40 values
    (1, 1200)
    """

    streams = ("picture",)
    bulky = True

    def __init__(
        self,
        wavelet: str = "haar",
        level: int = 2,
        *,
        region: str = "mouth",
        frames: int | None = None,
        shape: Shape | None = None,
    ) -> None:
        self.wavelet = wavelet
        self.level = level
        self.region = region
        self.frames = frames
        self.shape = shape

    def extract(self, clip: Clip) -> Frames:
        return _each_picture(self, clip, lambda images: dwt(images, self.wavelet, self.level), self.shape)


class Brightness(Feature):
    """The mean and the spread of each picture's grey levels: a baseline that sees lighting and skin tone, not shape.

    Parameters
    ----------
    region, frames
        As for :class:`DCT`.

    Examples
    --------
    >>> avlab.Brightness(frames=1).transform(corpus.head(1))[0, 0].shape
    (1, 2)
    """

    streams = ("picture",)

    def __init__(self, *, region: str = "mouth", frames: int | None = None) -> None:
        self.region = region
        self.frames = frames

    def extract(self, clip: Clip) -> Frames:
        return _each_picture(self, clip, lambda images: np.c_[images.mean(axis=(1, 2)), images.std(axis=(1, 2))])


def _each_picture(
    feature: DCT | DWT | Brightness, clip: Clip, measure: Callable[[np.ndarray], np.ndarray], shape: Shape | None = None
) -> Frames:
    blocks = clip.picture_blocks(feature.region, frames=feature.frames, shape=shape)
    parts = [Frames(measure(images), times) for times, images in blocks]
    return Frames(np.concatenate(parts), np.concatenate([part.times for part in parts])) if parts[1:] else parts[0]


def require_motion(clip: Clip, frames: int) -> None:
    """Refuse a clip with too few frames to show a speed and an acceleration."""
    if frames < 3:
        found = "is a still picture" if frames == 1 else "has only two frames here"
        raise MissingStream(f"{Path(clip.visual).name} {found}, and this needs lip motion. Use video, or a dct system.")
