"""What a recorder, an editor or a codec leaves in a waveform, and that must not be taken for the speaker."""

from functools import lru_cache

import numpy as np

from avlab.dsp.spectrum import frame

STEP = 2.0**-15  # between two values of 16-bit sound
SHORTEST_SILENCE = 0.01  # seconds; clipped peaks are shorter
BAND_HZ = 100  # the resolution at which a band's edge is found
HIGHEST_HZ = 11025  # no analysis looks further
_kaiser = lru_cache(maxsize=8)(np.kaiser)


def digital_silence(samples: np.ndarray, rate: int) -> np.ndarray:
    """Stretches × (first sample, the one after the last) where nothing is recorded: padding, mutes and dropouts.

    For 10 ms or more the samples are constant, at any level, but for an editor's dither of one step.

    >>> digital_silence(np.r_[np.zeros(200), np.cos(np.arange(500)), np.full(100, 0.3)], 8000).tolist()
    [[0, 200], [700, 800]]
    """
    reach = int(SHORTEST_SILENCE * rate / 2)
    glimpse = samples[:: reach // 4]  # enough to clear most recordings quickly
    changes = np.abs(glimpse[1:] - glimpse[:-1])
    step = max(STEP, changes.min(where=changes > 0, initial=16 * STEP))  # a telephone's steps are coarser
    steady = changes <= (dither := min(2.5 * step, 1e-3 * float(glimpse.max() - glimpse.min())))
    if b"\1" * 6 not in steady.tobytes() and not steady.all():
        return np.empty((0, 2), int)
    from scipy.ndimage import maximum_filter1d as highest, minimum_filter1d as lowest

    width = 2 * reach + 1
    flat = highest(samples, width) - lowest(samples, width) <= dither
    return np.flatnonzero(np.diff(highest(flat, width), prepend=False, append=False)).reshape(-1, 2)


def spectrum_levels(samples: np.ndarray, rate: int) -> np.ndarray:
    """The level, in dB of full scale, that each band of 100 Hz reaches in its loud moments."""
    length = rate // BAND_HZ
    window, frames = _kaiser(length, 10), frame(samples, length, length)
    powers = np.abs(np.fft.rfft(frames[:: len(frames) // 400 + 1] * window)) ** 2 / np.sum(window**2)
    return 10 * np.log10(np.percentile(powers[:, : HIGHEST_HZ // BAND_HZ], 97, axis=0) + 1e-20)


def held_rate(levels: np.ndarray, rate: int) -> int:
    """The sampling rate that some recordings really fill: less than ``rate`` where a codec or a filter cut their band.

    ``levels`` is recordings × ``spectrum_levels``. A cut is a cliff with nothing above it: a floor 80 dB under the
    peak, or the rounding noise of 16 bits. The gentle fall of a voice is none, and nor is the roll-off in the top
    tenth of every recording's band. One word may lack high sounds, so the recordings are judged together.

    >>> from scipy.signal import resample
    >>> hiss = resample(np.random.default_rng(0).normal(0, 0.1, 8000), 48000)
    >>> held_rate(spectrum_levels(hiss, 48000)[None], 48000)
    8000
    """
    top = slice(levels.shape[1] * 9 // 10, None)
    deep = np.median(levels[:, top], axis=1) < levels.max(axis=1) - 80
    pooled = np.percentile(levels[deep] if deep.mean() >= 0.25 else levels, 90, axis=0)
    floor = max(np.median(pooled[top]), pooled.max() - 100)
    foot = np.count_nonzero(pooled > floor + 10)
    # A quiet voice sinks into the rounding noise by itself, so that floor counts only on stronger evidence.
    rounded = floor < 20 * np.log10(1.5 * STEP) and len(levels) >= 4 and foot < 0.7 * len(pooled)
    if not (deep.mean() >= 0.25 or rounded) or not 2500 / BAND_HZ <= foot < top.start:  # under that, it is a tone
        return rate
    shoulder = np.median(pooled[foot * 65 // 100 : foot * 80 // 100])
    edge = np.flatnonzero(pooled[:foot] > shoulder - 5)[-1] * BAND_HZ
    return max(int(2 * edge) // 1000 * 1000, 4000) if shoulder > floor + 25 else rate
