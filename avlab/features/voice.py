"""Cepstral features of the sound. Notebook 02 goes through their stages."""

from collections.abc import Callable
from typing import Any

import numpy as np

from avlab.corpus.clip import Clip
from avlab.dsp.lpc import lpcc
from avlab.dsp.mfcc import FRAME_MS, HOP_MS, mfcc
from avlab.dsp.plp import plp
from avlab.dsp.spectrum import frame_times
from avlab.dsp.trajectories import speech_span
from avlab.features.extraction import Feature
from avlab.frames import Frames


class MFCC(Feature):
    """Mel-frequency cepstra: the smooth shape of each frame's spectrum, as frames × coefficients in decibels.

    A row that holds precomputed audio features gives those as they are. :func:`avlab.mfcc` does the same on an array.

    Parameters
    ----------
    coefficients : int
        How many cepstra to keep, from c1 on. At most ``filters - 1``.
    filters : int
        The number of triangular mel bands into which the spectrum is pooled. More show finer detail.
    frame_ms, hop_ms : float
        The length of a frame, and the step to the next, in milliseconds.
    c0 : bool
        Also keep c0, the loudness, as the first column.
    rasta : bool
        Band-pass each band's level along time, which removes a fixed channel.
    trim : bool
        First cut the silence from both ends.

    Examples
    --------
    >>> MFCC(coefficients=12).transform(corpus.head(1))[0, 0].shape[1]
    12
    """

    streams = ("sound",)

    def __init__(
        self,
        coefficients: int = 19,
        *,
        filters: int = 20,
        frame_ms: float = FRAME_MS,
        hop_ms: float = HOP_MS,
        c0: bool = False,
        rasta: bool = False,
        trim: bool = True,
    ) -> None:
        self.coefficients = coefficients
        self.filters = filters
        self.frame_ms = frame_ms
        self.hop_ms = hop_ms
        self.c0 = c0
        self.rasta = rasta
        self.trim = trim

    def extract(self, clip: Clip) -> Frames:
        if (precomputed := clip.precomputed("sound")) is not None:
            return precomputed
        settings = {"coefficients": self.coefficients, "filters": self.filters, "c0": self.c0, "rasta": self.rasta}
        return analyse(clip, mfcc, self.trim, self.frame_ms, self.hop_ms, **settings)


class PLP(Feature):
    """Perceptual linear prediction: cepstra of a smooth model of each frame's loudness, as frames × (c0 to c``order``).

    Parameters
    ----------
    order : int
        The poles of the model, two for each resonance. It gives ``order + 1`` cepstra.
    frame_ms, hop_ms : float
        The length of a frame, and the step to the next, in milliseconds.
    rasta : bool
        Band-pass each band's level along time, which removes a fixed channel.
    trim : bool
        First cut the silence from both ends.

    Examples
    --------
    >>> PLP().transform(corpus.head(1))[0, 0].shape[1]
    9
    """

    streams = ("sound",)

    def __init__(
        self, order: int = 8, *, frame_ms: float = 20, hop_ms: float = 10, rasta: bool = False, trim: bool = True
    ) -> None:
        self.order = order
        self.frame_ms = frame_ms
        self.hop_ms = hop_ms
        self.rasta = rasta
        self.trim = trim

    def extract(self, clip: Clip) -> Frames:
        return analyse(clip, plp, self.trim, self.frame_ms, self.hop_ms, order=self.order, rasta=self.rasta)


class LPCC(Feature):
    """Cepstra of a plain linear-prediction model of each frame, as frames × (c1 to c``order``).

    Parameters
    ----------
    order : int
        The poles of the model, and the number of cepstra.
    frame_ms, hop_ms : float
        The length of a frame, and the step to the next, in milliseconds.
    trim : bool
        First cut the silence from both ends.

    Examples
    --------
    >>> LPCC().transform(corpus.head(1))[0, 0].shape[1]
    12
    """

    streams = ("sound",)

    def __init__(self, order: int = 12, *, frame_ms: float = 20, hop_ms: float = 10, trim: bool = True) -> None:
        self.order = order
        self.frame_ms = frame_ms
        self.hop_ms = hop_ms
        self.trim = trim

    def extract(self, clip: Clip) -> Frames:
        return analyse(clip, lpcc, self.trim, self.frame_ms, self.hop_ms, order=self.order)


def analyse(
    clip: Clip, analysis: Callable[..., Any], trim: bool, frame_ms: float, hop_ms: float, **settings: Any
) -> Frames:
    """Run a frame analysis on the clip's sound, with times on the clock that its pictures share."""
    samples, rate, _ = sound = clip.sound()
    first, last = speech_span(samples, rate) if trim else (0, len(samples))
    values: np.ndarray = analysis(samples[first:last], rate, frame_ms=frame_ms, hop_ms=hop_ms, **settings)
    times = frame_times(len(values), rate, frame_ms, hop_ms)
    return Frames(values, sound.clock(first / rate + times))
