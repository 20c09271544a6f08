"""Features that tolerate noise and changes of light, and measures of each utterance's quality. See notebook 10."""

from pathlib import Path

import numpy as np

from avlab import cache
from avlab.corpus.clip import Clip
from avlab.dsp import noise, texture
from avlab.dsp.spectrum import frame_times
from avlab.errors import AvlabError, MissingStream
from avlab.features.appearance import require_motion
from avlab.features.extraction import Feature
from avlab.frames import Frames, spread

PICTURES = 5  # evenly spread over a clip; neighbouring frames add little
SHAPES = {"mouth": (30, 40), "face": (56, 48)}  # rows and columns; finer detail is the first that a camera loses


class RootCepstra(Feature):
    """Root cepstra and their slopes for the clearest ``share`` of the frames; or a row's precomputed audio features."""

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
        samples, rate, offset = clip.sound()
        energies = noise.mel_energies(samples, rate, filters=self.filters)
        kept = noise.clearest_frames(energies, self.share)
        values = noise.root_cepstra(
            energies, kept, coefficients=self.coefficients, power=self.power, normalise=self.normalise
        )
        return Frames(values, offset + frame_times(len(kept), rate, noise.FRAME_MS, noise.HOP_MS)[kept])


class SoundQuality(Feature):
    """How far the speech rises above its background, in decibels."""

    streams = ("sound",)

    def extract(self, clip: Clip) -> np.ndarray:
        samples, rate, _ = clip.sound()
        return np.array([noise.dynamic_range(noise.mel_energies(samples, rate))])


class Texture(Feature):
    """Gradient histograms of the "mouth" or the "face", averaged over a few frames.

    Precomputed visual features stand for the mouth, and give their mean. A row with a mouth box has no face, so that it
    needs no face model.
    """

    streams = ("picture",)

    def __init__(self, region: str = "mouth") -> None:
        self.region = region

    def extract(self, clip: Clip) -> np.ndarray:
        if self.region == "mouth" and (precomputed := clip.precomputed("picture")) is not None:
            return np.asarray(precomputed).mean(axis=0)
        return _described(clip, self.region)["texture"]


class Motion(Feature):
    """Which parts of the mouth area move, and which way; or how much each precomputed visual feature changes."""

    streams = ("picture",)

    def extract(self, clip: Clip) -> np.ndarray:
        if (precomputed := clip.precomputed("picture")) is not None:
            require_motion(clip, len(precomputed))
            return abs(np.diff(np.asarray(precomputed), axis=0)).mean(axis=0)
        described = _described(clip, "mouth")
        require_motion(clip, described["frames"])
        return described["motion"]


class PictureQuality(Feature):
    """How sharp and how free of grain the "mouth" or the "face" is, in decibels."""

    streams = ("picture",)

    def __init__(self, region: str = "mouth") -> None:
        self.region = region

    def extract(self, clip: Clip) -> np.ndarray:
        return _described(clip, self.region)["clarity"]


def _described(clip: Clip, region: str) -> dict:
    """All that the picture features need from one reading of the clip, since reading costs more than they do."""
    if region == "face" and clip.box:
        raise MissingStream(f"{Path(clip.visual).name} has a mouth box, so the whole face is not looked for.")

    def describe(_: list[int]) -> list[dict]:
        times, images = clip.pictures(region, frames=None if region == "mouth" else PICTURES)
        small, few = texture.pool(images, SHAPES[region]), spread(len(images), PICTURES)
        return [
            {
                "frames": len(images),
                "texture": texture.gradient_histograms(small[few]).mean(axis=0),
                "motion": texture.motion_map(small, times) if region == "mouth" and len(images) > 1 else None,
                "clarity": texture.clarity(images[few]),
            }
        ]

    version = cache.code_version("dsp", "io", "lips", "datasets", "corpus", "features")
    return cache.remember([cache.key("described picture", version, region, clip.identity("picture"))], describe)[0]
