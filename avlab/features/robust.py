"""Features that tolerate noise and changes of light, and measures of each utterance's quality. See notebook 10."""

from pathlib import Path

import numpy as np

from avlab import cache
from avlab.corpus.clip import Clip, Shape
from avlab.dsp import noise, texture
from avlab.dsp.spectrum import frame_times
from avlab.errors import AvlabError, MissingStream
from avlab.features.appearance import require_motion
from avlab.features.extraction import Feature
from avlab.frames import Frames

PICTURES = 5  # evenly spread over a clip; neighbouring frames add little
SHAPES = {"mouth": (60, 80), "face": (112, 96)}  # rows and columns of the pictures that are read


class RootCepstra(Feature):
    """Cepstra that outlast noise, with their slopes, for the clearest frames of the sound.

    They are like MFCCs, but a root of each filter's energy stands in for its logarithm, which would magnify the
    quiet bands where noise wins. A row whose audio file holds precomputed features gives those instead.

    Parameters
    ----------
    coefficients : int
        How many cepstra to keep.
    filters : int
        How many mel filters. Many resolve the voice's harmonics; few give its smooth envelope.
    power : float
        The root, above 0 and up to 1. Near 0 it acts like the logarithm.
    normalise : float
        How much of the clip's average spectrum to remove, from 0 to 1. That holds the microphone, but the voice too.
    share : float
        The share of the frames to keep, the clearest first.

    Examples
    --------
    >>> avlab.RootCepstra(20).transform(corpus.head(1))[0, 0].ndim  # frames × values
    2
    """

    streams = ("sound",)

    def __init__(
        self,
        coefficients: int = 32,
        *,
        filters: int = 48,
        power: float = 0.15,
        normalise: float = 0.5,
        share: float = 0.65,
    ) -> None:
        self.coefficients = coefficients
        self.filters = filters
        self.power = power
        self.normalise = normalise
        self.share = share

    def extract(self, clip: Clip) -> Frames:
        if not (0 < self.power <= 1 and 0 < self.share <= 1 and 0 <= self.normalise <= 1):
            raise AvlabError(f"power, normalise and share are from 0 to 1, and only normalise may be 0; not {self}.")
        if (precomputed := clip.precomputed("sound")) is not None:
            return precomputed
        sound, energies = clip.sound(), _mel_energies(clip, self.filters)
        kept = noise.clearest_frames(energies, self.share)
        values = noise.root_cepstra(
            energies, kept, coefficients=self.coefficients, power=self.power, normalise=self.normalise
        )
        return Frames(values, sound.clock(frame_times(len(kept), sound.rate, noise.FRAME_MS, noise.HOP_MS)[kept]))


class SoundQuality(Feature):
    """How far the speech rises above its background, in decibels: one value for each row.

    Examples
    --------
    >>> clean, noisy = (avlab.SoundQuality().transform(avlab.degrade(corpus.head(1), snr=snr)) for snr in (None, 0))
    >>> bool(clean > noisy)
    True
    """

    streams = ("sound",)

    def extract(self, clip: Clip) -> np.ndarray:
        return np.array([noise.dynamic_range(_mel_energies(clip))])


class Texture(Feature):
    """Which way the edges run in each small cell of the picture, averaged over five frames: one vector for each row.

    Gradient histograms change little with the light. Precomputed visual features stand for the mouth, and give their
    mean.

    Parameters
    ----------
    region : {"mouth", "face"}
        A row with a mouth box has no face, so that it needs no face model.

    Examples
    --------
    >>> avlab.Texture().transform(corpus.head(2)).shape  # 7 × 10 cells × 8 directions
    (2, 560)
    """

    streams = ("picture",)

    def __init__(self, region: str = "mouth") -> None:
        self.region = region

    def extract(self, clip: Clip) -> np.ndarray:
        if self.region == "mouth" and (precomputed := clip.precomputed("picture")) is not None:
            return np.asarray(precomputed).mean(axis=0)
        return texture.gradient_histograms(_halved(_few(clip, self.region, SHAPES.get(self.region)))).mean(axis=0)


class Motion(Feature):
    """Which parts of the mouth area move, and which way: one vector for each row. It needs video.

    Precomputed visual features give how much each of them changes from frame to frame.

    Examples
    --------
    >>> avlab.Motion().transform(corpus.head(2)).shape  # 7 × 10 cells, up and down and then sideways
    (2, 140)
    """

    streams = ("picture",)

    def extract(self, clip: Clip) -> np.ndarray:
        if (precomputed := clip.precomputed("picture")) is not None:
            require_motion(clip, len(precomputed))
            return abs(np.diff(np.asarray(precomputed), axis=0)).mean(axis=0)
        maps, counts = [], []
        for times, images in clip.picture_blocks(shape=SHAPES["mouth"]):
            counts.append(len(times))
            maps.append(texture.motion_map(_halved(images), times) if len(times) > 1 else 0)
        require_motion(clip, sum(counts))
        return np.average(np.broadcast_arrays(*maps), axis=0, weights=counts)


class PictureQuality(Feature):
    """How sharp the picture is, and how free of grain, in decibels: two values for each row.

    Parameters
    ----------
    region : {"mouth", "face"}

    Examples
    --------
    >>> sharp, soft = (avlab.PictureQuality().transform(avlab.degrade(corpus.head(1), blur=blur)) for blur in (0, 0.03))
    >>> bool(sharp[0, 0] > soft[0, 0])
    True
    """

    streams = ("picture",)

    def __init__(self, region: str = "mouth") -> None:
        self.region = region

    def extract(self, clip: Clip) -> np.ndarray:
        return texture.clarity(_few(clip, self.region))


def _mel_energies(clip: Clip, filters: int = 48) -> np.ndarray:
    def analyse() -> np.ndarray:
        samples, rate, _ = clip.sound()
        return noise.mel_energies(samples, rate, filters=filters)

    return cache.latest(("mel energies", filters), clip.identity("sound"), analyse)


def _few(clip: Clip, region: str, shape: Shape | None = None) -> np.ndarray:
    if region == "face" and clip.box:
        raise MissingStream(f"{Path(clip.visual).name} has a mouth box, so the whole face is not looked for.")
    return clip.pictures(region, frames=PICTURES, shape=shape)[1]


def _halved(images: np.ndarray) -> np.ndarray:
    """Finer detail is the first that a camera loses."""
    return texture.pool(images, (images.shape[1] // 2, images.shape[2] // 2))
