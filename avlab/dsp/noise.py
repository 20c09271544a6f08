"""Cepstra that noise changes little, and a blind measure of how noisy a recording is."""

import numpy as np

from avlab.dsp.mfcc import cosine_transform, mel_bank
from avlab.dsp.spectrum import band_energies, frame_sizes, hamming
from avlab.dsp.trajectories import deltas

FRAME_MS, HOP_MS = 32, 12  # frames long enough to show the harmonics of the voice, which outlast the rest in noise
LOW_HZ, HIGH_HZ = 40, 8000
SLOPES = 20


def mel_energies(samples: np.ndarray, rate: float, *, filters: int = 48) -> np.ndarray:
    """Frames × mel energies up to 8 kHz, scaled to a mean near 1 so that the recording's level is lost."""
    length, hop, fft_size = frame_sizes(rate, FRAME_MS, HOP_MS)
    bank = mel_bank(rate, fft_size, filters, LOW_HZ, min(HIGH_HZ, rate / 2))
    energies = band_energies(samples - samples.mean(), hamming(length), hop, fft_size, bank)
    return energies / (energies.mean() or 1) + 1e-10


def clearest_frames(energies: np.ndarray, share: float) -> np.ndarray:
    """Which frames are among the ``share`` that rise most above each band's quietest quarter.

    >>> clearest_frames(np.array([[1.0], [1], [1], [9], [9], [1]]), 0.3).tolist()
    [False, False, False, True, True, False]
    """
    background = np.sort(energies, axis=0)[: len(energies) // 4 + 1].mean(axis=0)
    excess = np.convolve(np.maximum(energies - 2 * background, 0).sum(axis=1), [1, 2, 1])[1:-1]
    return excess >= np.sort(excess)[min(int((1 - share) * len(excess)), len(excess) - 1)]


def root_cepstra(
    energies: np.ndarray, kept: np.ndarray, *, coefficients: int = 32, power: float = 0.15, normalise: float = 0.5
) -> np.ndarray:
    """c0 to c``coefficients`` and the slopes of the first 20, for the ``kept`` frames, compressed by a root.

    The logarithm magnifies the weak parts of a spectrum, which are the ones that noise replaces; a root does not
    (Alexandre and Lockwood, Speech Communication 12, 1993). The mean spectrum holds the microphone and the room, but
    also the voice, so only the share ``normalise`` of it is removed, from the energies and again from the cepstra.

    >>> root_cepstra(np.ones((5, 48)), np.arange(5) > 1).shape
    (3, 53)
    """
    mean = energies[kept].mean(axis=0)
    levelled = energies / (mean**normalise * mean.mean() ** (1 - normalise))
    cepstra = cosine_transform(levelled**power / power, coefficients, c0=True)
    frames = np.hstack([cepstra, deltas(cepstra[:, :SLOPES])])[kept]
    return frames - normalise * frames.mean(axis=0)


def dynamic_range(energies: np.ndarray) -> float:
    """Decibels from a band's quiet frames (20th percentile) to its loud ones (95th), averaged over the bands.

    Noise fills the quiet frames, so this falls with the signal-to-noise ratio.

    >>> dynamic_range(np.array([[1.0], [1], [100]]))
    20.0
    """
    quiet, loud = np.sort(energies, axis=0)[[len(energies) // 5, len(energies) * 19 // 20]]
    return float(np.mean(10 * np.log10(loud / quiet)))
