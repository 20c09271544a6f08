"""Degrade sound and pictures in a stated, repeatable way. Rows carry the recipe, and ``Clip`` follows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab.errors import AvlabError, UnusableMedia
from avlab.io import media
from avlab.lips.normalise import opencv

GRAIN_SHIFTS = 2**20
MADE_NOISES = ("white", "coloured", "babble")


@dataclass(frozen=True)
class Degradation:
    """How to degrade a recording.

    snr: signal-to-noise ratio in dB over the whole clip, or None for no noise.
    noise: "white", "coloured" (a random smooth spectrum for each clip), "babble" (synthetic talkers) or a sound file.
    delay: seconds by which the sound comes late against the picture.
    duration: keep only the first so many seconds, or None for all.
    blur: the width (standard deviation) of a Gaussian blur, as a fraction of the picture's height.
    light: a factor on brightness; 1 leaves it.
    grain: the standard deviation of pixel noise, in grey levels out of 255.
    still: freeze the video on its middle frame, as when a photograph is held to the camera.
    clean_track: find the lips in the clean picture, which saves time for training copies.
    """

    snr: float | None = None
    noise: str = "white"
    delay: float = 0.0
    blur: float = 0.0
    light: float = 1.0
    grain: float = 0.0
    still: bool = False
    clean_track: bool = False
    seed: int = 0
    duration: float | None = None

    def __post_init__(self) -> None:
        if self.snr is not None and not -60 <= self.snr <= 200:
            raise AvlabError(f"The signal-to-noise ratio is a number of dB from -60 to 200, not {self.snr}.")
        if not (0 <= self.blur <= 0.25 and 0 <= self.light <= 100 and 0 <= self.grain <= 255):
            raise AvlabError(
                "Blur is from 0 to 0.25 of the picture's height, light from 0 to 100, grain from 0 to 255."
            )
        if self.duration is not None and not 0 < self.duration < math.inf:
            raise AvlabError(f"The duration is a number of seconds above 0, not {self.duration}.")
        if self.noise not in MADE_NOISES:
            if not Path(self.noise).is_file():
                raise AvlabError(f"The noise is {', '.join(MADE_NOISES)} or a sound file; there is no {self.noise}.")
            object.__setattr__(self, "noise", str(Path(self.noise).resolve()))

    @property
    def adds_noise(self) -> bool:
        """Whether noise is added to the sound, which takes a waveform."""
        return self.snr is not None

    @property
    def damages_picture(self) -> bool:
        """Whether the picture is blurred, dimmed or made grainy, which takes pixels. Cutting and freezing do not."""
        return (self.blur, self.light, self.grain) != (0, 1, 0)

    def of_sound(self) -> tuple:
        """The settings that change the sound: empty if none does."""
        timing = (float(self.delay), float(self.duration or 0)) if self.delay or self.duration else ()
        if self.snr is None:
            return timing
        return *timing, float(self.snr), self.noise, self.seed, self.noise in MADE_NOISES or media.stamp(self.noise)

    def of_picture(self) -> tuple:
        """The settings that change the picture: empty if none does."""
        timing = (self.still, float(self.duration or 0)) if self.still or self.duration else ()
        if not self.damages_picture:
            return timing
        return *timing, float(self.blur), float(self.light), float(self.grain), self.clean_track, self.seed

    def kept(self, times: np.ndarray) -> int:
        """How many of the frames at these times are left by ``duration``."""
        return max(int(np.searchsorted(times - times[0], (self.duration or math.inf) - 1e-4)), 1)


CLEAN = Degradation()


def degrade(rows: pd.DataFrame, **settings: Any) -> pd.DataFrame:
    """The same rows, to be read with these settings of :class:`Degradation` in place of their own. No file changes."""
    before = rows["_degradation"].tolist() if "_degradation" in rows else [CLEAN] * len(rows)
    after = {old: replace(old if isinstance(old, Degradation) else CLEAN, **settings) for old in set(before)}
    return rows.assign(_degradation=[after[old] for old in before])


def augmented_copies(
    rows: pd.DataFrame, speakers: np.ndarray, copies: Sequence[dict[str, Any]], most: int | None = None
) -> tuple[np.ndarray, list[pd.DataFrame]]:
    """The positions of at ``most`` so many training rows of each speaker, and a copy of them for each of the settings.

    Folds prefer the same rows, so that they share cached features. The seeds are negative, unlike that of any test.
    """
    lots = pd.Series(pd.util.hash_array(rows.index.to_numpy())).groupby(speakers).rank(method="first")
    some = np.flatnonzero(lots <= (most or len(rows)))
    recipes = ({"seed": -number, "clean_track": True, **settings} for number, settings in enumerate(copies, start=1))
    return some, [degrade(rows.iloc[some], **recipe) for recipe in recipes]


def add_noise(samples: np.ndarray, rate: int, degradation: Degradation, random: np.random.Generator) -> np.ndarray:
    """Add noise whose mean power is ``degradation.snr`` dB below that of the samples."""
    assert degradation.snr is not None
    noise = _noise(degradation, len(samples), rate, random)
    if not noise.any():
        raise AvlabError(f"The noise file {Path(degradation.noise).name} has silent stretches. Use a steady noise.")
    gain = math.sqrt(np.var(samples) / max(np.var(noise), 1e-30) / 10 ** (degradation.snr / 10))
    return (samples + gain * noise).astype(np.float32)


def _noise(degradation: Degradation, length: int, rate: int, random: np.random.Generator) -> np.ndarray:
    if (kind := degradation.noise) == "white":
        return random.standard_normal(length, dtype=np.float32)
    if kind == "coloured":
        from scipy import fft

        size = fft.next_fast_len(length, real=True)
        octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / rate), 62.5) / 62.5)
        decibels = random.uniform(-8, 1) * octaves + np.interp(octaves, np.arange(9), random.normal(0, 4, 9))
        spectrum = fft.rfft(random.standard_normal(size, dtype=np.float32))
        return fft.irfft(spectrum * np.exp(decibels * math.log(10) / 20).astype(np.float32), size)[:length]
    recording = _long_noise(kind, rate, degradation.seed < 0 if kind == "babble" else media.stamp(kind))
    return recording.take(random.integers(len(recording)) + np.arange(length), mode="wrap")


@lru_cache(maxsize=4)
def _long_noise(kind: str, rate: int, version: Any) -> np.ndarray:
    """A long stretch of noise, of which each clip gets its own part."""
    if kind == "babble":
        from avlab.datasets.demo import babble

        return babble(20 * rate, rate, np.random.default_rng(int(version)))  # training copies hear another mix
    try:
        return media.read_sound(kind, rate=rate).samples
    except UnusableMedia as error:  # the fault is not the row's
        raise AvlabError(f"The noise cannot be used: {error}") from None


def degrade_picture(image: np.ndarray, degradation: Degradation, random: np.random.Generator) -> np.ndarray:
    """Blur, dim and add grain to an 8-bit picture, in the order of lens, light and sensor."""
    if degradation.blur:  # several times faster than GaussianBlur, which works in fixed point on 8 bits
        cv2, width = opencv(), degradation.blur * len(image)
        kernel = cv2.getGaussianKernel(2 * math.ceil(3 * width) + 1, width, cv2.CV_32F)
        image = cv2.sepFilter2D(image, cv2.CV_32F, kernel, kernel)
    values = image * np.float32(degradation.light)
    if degradation.grain:  # the same in each colour, so that a grey reading of the frame has the same grain
        pixels, first = math.prod(image.shape[:2]), random.integers(GRAIN_SHIFTS)
        grain = degradation.grain * _long_grain(pixels)[first : first + pixels].reshape(image.shape[:2])
        values += grain if image.ndim == 2 else grain[..., None]
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


@lru_cache(maxsize=2)
def _long_grain(pixels: int) -> np.ndarray:
    """A long run of noise, of which each frame gets its own part: drawing it afresh costs more than decoding."""
    return np.random.default_rng(0).standard_normal(GRAIN_SHIFTS + pixels, dtype=np.float32)
