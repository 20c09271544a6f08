"""All-pole models and their cepstra (Makhoul, "Linear prediction: a tutorial review", 1975)."""

import numpy as np

from avlab.dsp.spectrum import Signals, analyse, blocks, frame, frame_sizes, hamming, waveform
from avlab.errors import AvlabError


def levinson(autocorrelation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Solve the Yule-Walker equations for each row of frames × lags.

    Returns the polynomials A(z) = 1 + a1/z + ..., frames × lags, and each frame's prediction-error power.

    >>> levinson(np.array([[1.0, 0.5]]))
    (array([[ 1. , -0.5]]), array([0.75]))
    """
    lags = np.ascontiguousarray(autocorrelation.T, dtype=np.float64)  # each step then reads whole rows
    polynomial = np.zeros_like(lags)
    polynomial[0] = 1
    error = np.maximum(lags[0], 1e-20)  # digital silence gets a flat model
    for order in range(1, len(lags)):
        reflection = -np.einsum("kf,kf->f", polynomial[:order], lags[order:0:-1]) / error
        polynomial[1 : order + 1] += reflection * polynomial[order - 1 :: -1]
        error *= 1 - reflection**2
    return polynomial.T, error


def cepstra(polynomial: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Frames × (order + 1) cepstra of the models, with c0 = ln(prediction-error power).

    >>> cepstra(np.array([[1.0, -0.5, 0.0]]), np.array([1.0])).tolist()
    [[0.0, 0.5, 0.125]]
    """
    a = polynomial.T
    c = np.empty(a.shape)
    c[0] = np.log(error)
    for n in range(1, len(a)):
        c[n] = -a[n] - np.einsum("k,kf,kf->f", np.arange(1, n) / n, c[1:n], a[n - 1 : 0 : -1])
    return c.T


def autocorrelation(spectrum: np.ndarray, order: int) -> np.ndarray:
    """Lags 0 to ``order``: the inverse DFT of each row of powers (0 Hz to Nyquist), extended evenly."""
    points = spectrum.shape[-1]
    if not 1 <= order < points:
        raise AvlabError(f"A spectrum of {points} points supports an order from 1 to {points - 1}, not {order}.")
    cosines = np.cos(np.outer(np.linspace(0, np.pi, points), np.arange(order + 1))) / (points - 1)
    cosines[[0, -1]] /= 2  # the two ends have no mirror image
    return spectrum @ cosines


def lpcc(
    samples: Signals, rate: float, *, frame_ms: float = 20, hop_ms: float = 10, order: int = 12, c0: bool = False
) -> Signals:
    """Linear predictive cepstra: those of a filter that predicts each sample from the ones before it.

    Parameters
    ----------
    samples : ndarray of shape (n,), or a list of them
        Mono sound: floats from -1 to 1, or integer PCM. A list is analysed faster than its signals one by one.
    rate : float
        The sampling rate, in Hz.
    frame_ms, hop_ms : float
        The length of a frame, and the step from one to the next, in milliseconds.
    order : int
        How many past samples the filter uses, which is also the number of cepstra.
    c0 : bool
        Put the logarithm of the prediction error's power first. It depends on the recording's level.

    Returns
    -------
    ndarray of float32, shape (frames, order) or (frames, order + 1), or a list of them

    Examples
    --------
    >>> lpcc(np.sin(np.arange(16000.0)), 16000).shape
    (99, 12)
    """
    length, hop, _ = frame_sizes(rate, frame_ms, hop_ms)
    if not 1 <= order < length:
        raise AvlabError(f"A frame of {length} samples supports an order from 1 to {length - 1}, not {order}.")

    def lags(signal: np.ndarray) -> np.ndarray:
        frames, window = frame(waveform(signal), length, hop), hamming(length).astype(np.float64)
        windowed = (frames[block] * window for block in blocks(len(frames), length))
        sums = [[np.vecdot(part[:, : length - lag], part[:, lag:]) for lag in range(order + 1)] for part in windowed]
        return np.hstack(sums).T

    return analyse(samples, lags, lambda batch: cepstra(*levinson(batch))[:, 0 if c0 else 1 :].astype(np.float32, "C"))
