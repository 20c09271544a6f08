"""Perceptual linear prediction (Hermansky 1990; Chelali and Djeradi, section 3.2). Notebook 02 shows each stage."""

from functools import lru_cache

import numpy as np

from avlab.dsp import trajectories
from avlab.dsp.lpc import autocorrelation, cepstra, levinson
from avlab.dsp.spectrum import Signals, analyse, band_energies, frame_sizes, hamming
from avlab.errors import AvlabError

FRAME_MS, HOP_MS = 20, 10
SILENCE = 1e-12  # added to each band's energy; far below the rounding noise of 16-bit sound


def bark(hertz: np.ndarray | float) -> np.ndarray:
    """Eq. 7: frequency on the Bark scale."""
    return 6 * np.arcsinh(np.asarray(hertz) / 600)


def bark_centres(rate: float) -> np.ndarray:
    """The critical bands' centres in hertz: about one Bark apart, from 0 Hz to half the rate.

    >>> len(bark_centres(16000))
    21
    """
    top = float(bark(rate / 2))
    return 600 * np.sinh(np.linspace(0, top, int(np.ceil(top)) + 1) / 6)


def masking_curve(distance: np.ndarray) -> np.ndarray:
    """Eq. 8, at a distance in Bark of band centre minus tone: low tones mask high ones most.

    >>> masking_curve(np.array([-2.0, 0.0, 1.5])).tolist()
    [0.0, 1.0, 0.1]
    """
    curve = 10 ** np.minimum(0, np.minimum(2.5 * (distance + 0.5), 0.5 - distance))
    return np.where((distance >= -1.3) & (distance <= 2.5), curve, 0)


@lru_cache(maxsize=32)
def bark_bank(rate: float, fft_size: int) -> np.ndarray:
    """Bands × bins: the convolution of eq. 9 as a matrix."""
    distances = bark(bark_centres(rate))[:, None] - bark(np.fft.rfftfreq(fft_size, 1 / rate))
    bank = np.asfortranarray(masking_curve(distances), dtype=np.float32)
    if len(bank) < 3 or not bank.any(axis=1).all():
        raise AvlabError(f"An FFT of {fft_size} at {rate} Hz cannot resolve the critical bands. Use a longer frame.")
    bank.flags.writeable = False
    return bank


def equal_loudness(hertz: np.ndarray) -> np.ndarray:
    """Eq. 11: the ear's sensitivity near 40 dB, as a weight on power."""
    w2 = (2 * np.pi * hertz) ** 2
    return (w2 + 56.8e6) * w2**2 / ((w2 + 6.3e6) ** 2 * (w2 + 0.38e9))


def loudness(energies: np.ndarray, rate: float) -> np.ndarray:
    """Eqs. 10 and 12: weight frames × bands by equal loudness, take the cube root, and copy the two end bands in."""
    weighted = (energies + np.float32(SILENCE)) * equal_loudness(bark_centres(rate)).astype(np.float32)
    weighted[..., 0], weighted[..., -1] = weighted[..., 1], weighted[..., -2]
    return weighted**0.33


def plp(
    samples: Signals,
    rate: float,
    *,
    frame_ms: float = FRAME_MS,
    hop_ms: float = HOP_MS,
    order: int = 8,
    rasta: bool = False,
    fft_size: int | None = None,
) -> Signals:
    """Perceptual linear predictive cepstra: an all-pole model of the spectrum as the ear hears it.

    Each frame's power is gathered into critical bands, weighted for equal loudness and compressed by a cube root.

    Parameters
    ----------
    samples : ndarray of shape (n,), or a list of them
        Mono sound: floats from -1 to 1, or integer PCM. A list is analysed faster than its signals one by one.
    rate : float
        The sampling rate, in Hz.
    frame_ms, hop_ms : float
        The length of a frame, and the step from one to the next, in milliseconds.
    order : int
        The number of poles. A low order keeps the broad shape of the spectrum, and a high one more of the speaker.
    rasta : bool
        Filter each band along time first, which removes a fixed microphone or channel.
    fft_size : int, optional
        By default, the least power of two that holds a frame.

    Returns
    -------
    ndarray of float32, shape (frames, order + 1), or a list of them
        c0, the logarithm of the prediction error's power, and then c1 to c``order``.

    References
    ----------
    Hermansky, "Perceptual linear predictive (PLP) analysis of speech", JASA 87(4), 1990.

    Examples
    --------
    >>> plp(np.sin(np.arange(16000.0)), 16000).shape
    (99, 9)
    """
    length, hop, fft_size = frame_sizes(rate, frame_ms, hop_ms, fft_size)
    window, bank = hamming(length, symmetric=True), bark_bank(rate, fft_size)

    def critical_bands(signal: np.ndarray) -> np.ndarray:
        energies = band_energies(signal, window, hop, fft_size, bank)
        return np.exp(trajectories.rasta(np.log(energies + SILENCE), hop_ms=hop_ms)) if rasta else energies

    def all_pole_cepstra(energies: np.ndarray) -> np.ndarray:
        return cepstra(*levinson(autocorrelation(loudness(energies, rate), order))).astype(np.float32, "C")

    return analyse(samples, critical_bands, all_pole_cepstra)
