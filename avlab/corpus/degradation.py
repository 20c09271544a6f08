"""Degrade sound and pictures in a stated, repeatable way. Rows carry the recipe, and ``Clip`` follows it."""

import math
import zlib
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab.errors import AvlabError, UnusableMedia
from avlab.io import media
from avlab.lips.normalise import opencv, resize

GRAIN_SHIFTS = 2**20
MADE_NOISES = ("white", "coloured", "babble")


@dataclass(frozen=True)
class Degradation:
    """How to degrade a recording. :func:`degrade` attaches one to rows of a corpus.

    Parameters
    ----------
    snr : float, optional
        Add noise at this signal-to-noise ratio, in dB over the whole clip.
    noise : str
        "white", "coloured" (a random smooth spectrum for each clip), "babble" (synthetic talkers) or a sound file.
    delay : float
        Seconds by which the sound comes late against the picture.
    blur : float
        The width (standard deviation) of a Gaussian blur, as a fraction of the whole picture's height.
    light : float
        A factor on brightness; 1 leaves it.
    grain : float
        The standard deviation of noise in each of the camera's pixels, in grey levels out of 255.
    still : bool
        Freeze the video on its middle frame, as when a photograph is held to the camera.
    clean_track : bool
        Take the lips' place from the clean picture. Training copies do; a test must find them in the damaged one.
    seed : int
        Chooses the noise and the grain, together with the recording's content.
    duration : float, optional
        Keep only the first so many seconds of the sound, the pictures or the precomputed features.

    Examples
    --------
    >>> dim = avlab.Degradation(light=0.5, duration=2)
    >>> dim.adds_noise, dim.damages_picture
    (False, True)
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
        return max(int(np.searchsorted(times, times[0] + self.duration - 1e-4)), 1) if self.duration else len(times)


CLEAN = Degradation()


def degrade(rows: pd.DataFrame, **settings: Any) -> pd.DataFrame:
    """The same rows, to be read with noise, damage or a cut. No file changes.

    Parameters
    ----------
    rows : DataFrame
        Rows of a corpus.
    **settings
        Parameters of :class:`Degradation`. They replace the rows' own; other settings stay.

    Returns
    -------
    DataFrame
        A copy, which any feature or system accepts.

    Examples
    --------
    >>> noisy = avlab.degrade(corpus, snr=5, noise="babble", duration=0.2)
    >>> len(avlab.clips(noisy)[0].times())
    5
    """
    before = rows["_degradation"].tolist() if "_degradation" in rows else [CLEAN] * len(rows)
    after = {old: replace(old if isinstance(old, Degradation) else CLEAN, **settings) for old in set(before)}
    return rows.assign(_degradation=[after[old] for old in before])


def equal_noise(samples: np.ndarray, rate: int, degradation: Degradation) -> np.ndarray:
    """Noise of the samples' own length and mean power, which is a signal-to-noise ratio of 0 dB.

    It is seeded by the content, so that neither row order, folder nor file format changes a recording's noise.
    """
    random = np.random.default_rng([zlib.crc32(samples.tobytes()), degradation.seed % 2**32])
    noise = _noise(degradation, len(samples), rate, random)
    if not noise.any():
        raise AvlabError(f"The noise file {Path(degradation.noise).name} has silent stretches. Use a steady noise.")
    return (noise * math.sqrt(np.var(samples) / max(np.var(noise), 1e-30))).astype(np.float32, copy=False)


def _noise(degradation: Degradation, length: int, rate: int, random: np.random.Generator) -> np.ndarray:
    if (kind := degradation.noise) == "white":
        return random.standard_normal(length, dtype=np.float32)
    if kind == "coloured":
        from scipy import fft

        size = fft.next_fast_len(length, real=True)
        octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / rate), 62.5) / 62.5)
        decibels = random.uniform(-8, 1) * octaves + np.interp(octaves, np.arange(9), random.normal(0, 4, 9))
        spectrum = fft.rfft(random.standard_normal(size, dtype=np.float32))
        return fft.irfft(spectrum * np.exp(decibels.astype(np.float32) * (math.log(10) / 20)), size)[:length]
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


def damage(image: np.ndarray, degradation: Degradation, seed: int, height: int, scale: float = 1.0) -> np.ndarray:
    """Blur, dim and add grain to an 8-bit picture, in the order of lens, light and sensor.

    The image may be part of a picture that is ``height`` pixels high, shrunk by ``scale``. It then looks as if the
    whole had been damaged first: shrinking narrows the blur and averages the grain. ``seed`` chooses the grain.
    """
    cv2, shape = opencv(), image.shape[:2]
    if degradation.blur:
        width = degradation.blur * height / scale
        if width >= 4:  # a wide blur is quicker on fewer pixels, and shrinking and enlarging do a little of it
            image = resize(image, (math.ceil(shape[0] * 2 / width), math.ceil(shape[1] * 2 / width)))
            width = math.sqrt((width * len(image) / shape[0]) ** 2 - 0.25)
        kernel = cv2.getGaussianKernel(2 * math.ceil(3 * width) + 1, width, cv2.CV_32F)
        image = resize(cv2.sepFilter2D(image, -1, kernel, kernel), shape)
    if not degradation.grain:
        return image if degradation.light == 1 else cv2.convertScaleAbs(image, alpha=degradation.light)
    first = seed % GRAIN_SHIFTS
    grain = _long_grain(math.prod(shape) // GRAIN_SHIFTS)[first : first + math.prod(shape)].reshape(shape)
    if image.ndim == 3:  # the same in each colour, so that a grey reading of the frame has the same grain
        grain = cv2.merge([grain] * 3)
    return cv2.addWeighted(
        image.astype(np.float32), degradation.light, grain, degradation.grain / scale, 0, dtype=cv2.CV_8U
    )


@lru_cache(maxsize=2)
def _long_grain(megapixels: int) -> np.ndarray:
    """A long run of noise, of which each frame gets its own part: drawing it afresh costs more than decoding."""
    return np.random.default_rng(0).standard_normal((megapixels + 2) * GRAIN_SHIFTS, dtype=np.float32)
