"""Kaldi's log mel filter bank, on which speaker networks are trained, and which of its frames hold speech."""

from functools import lru_cache

import numpy as np

from avlab.dsp.spectrum import blocks, frame, frame_sizes, hamming, power_spectrum

FRAME_MS, HOP_MS, BANDS, LOW_HZ = 25, 10, 80, 20
EMPHASIS = 0.97
FLOOR = np.finfo(np.float32).eps
MAX_CONTRAST = 45.0  # dB; whatever lies further below the peaks is silence, however clean the recording
CLEAR = 12.0  # dB above the quiet frames of a band; steady noise seldom strays so far


def log_filter_bank(samples: np.ndarray, rate: int, window: str = "povey") -> np.ndarray:
    """Natural logarithms of 80 mel energies, in frames of 25 ms every 10 ms, as Kaldi gives with no dither.

    Parameters
    ----------
    samples : ndarray of shape (samples,)
    rate : int
        The sampling rate in Hz.
    window : {"povey", "hamming"}

    Returns
    -------
    ndarray of shape (frames, 80)

    Examples
    --------
    >>> log_filter_bank(np.sin(np.arange(16000.0)), 16000).shape
    (98, 80)
    """
    length, hop, fft_size = frame_sizes(rate, FRAME_MS, HOP_MS)
    taper = np.hanning(length).astype(np.float32) ** 0.85 if window == "povey" else hamming(length, symmetric=True)
    frames = frame(np.asarray(samples, np.float32), length, hop)
    energies = np.empty((len(frames), BANDS), np.float32)
    for block in blocks(len(frames), fft_size):
        centred = frames[block] - frames[block].mean(axis=1, keepdims=True)
        centred -= EMPHASIS * np.hstack([centred[:, :1], centred[:, :-1]])
        energies[block] = power_spectrum(centred, taper, fft_size) @ _triangles(rate, fft_size)
    return np.log(energies.clip(FLOOR))


def speech_frames(bank: np.ndarray, *, share: float = 0.2, hangover: int = 8) -> np.ndarray:
    """Which frames are loud, or next to loud ones.

    Parameters
    ----------
    bank : ndarray of shape (frames, bands)
        Natural logarithms of energies.
    share : float
        A loud frame lies more than this share of the way, in decibels, from the background up to the peaks.
    hangover : int
        Frames kept on each side of loud ones, for weak consonants.

    Returns
    -------
    ndarray of bool, of shape (frames,)

    Examples
    --------
    >>> int(speech_frames(np.repeat([0.0, 9.0, 0.0], 20)[:, None]).sum())
    36
    """
    from scipy.ndimage import maximum_filter1d

    levels = 10 * np.log10(np.exp(bank).sum(axis=1))
    background, peak = np.percentile(levels, [5, 98])
    background = max(background, peak - MAX_CONTRAST)
    return maximum_filter1d(levels >= background + share * (peak - background), 2 * hangover + 1)


def clear_share(bank: np.ndarray) -> np.ndarray:
    """The share of each frame's bands that stand clear of the background. Steady noise, however loud, has none.

    Parameters
    ----------
    bank : ndarray of shape (frames, bands)
        Natural logarithms of energies.

    Returns
    -------
    ndarray of shape (frames,), from 0 to 1

    Examples
    --------
    >>> clear_share(np.repeat([[0.0, 0.0], [9.0, 0.0]], 20, axis=0))[[0, -1]].tolist()
    [0.0, 0.5]
    """
    from scipy.ndimage import uniform_filter

    levels = uniform_filter(bank, (5, 1)) * (10 / np.log(10))
    return (levels > np.percentile(levels, 10, axis=0) + CLEAR).mean(axis=1)


@lru_cache(maxsize=4)
def _triangles(rate: int, fft_size: int) -> np.ndarray:
    """Bins × bands. Kaldi's triangles are straight on the mel scale, and librosa's on that of frequency."""
    mels = np.log1p(np.fft.rfftfreq(fft_size, 1 / rate) / 700)
    edges, step = np.linspace(np.log1p(LOW_HZ / 700), mels[-1], BANDS + 2, retstep=True)
    return (1 - abs(mels[:, None] - edges[1:-1]) / step).clip(0).astype(np.float32)
