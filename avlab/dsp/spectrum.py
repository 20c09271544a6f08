"""Short-time analysis: frames, the window and the power spectrum (Chelali and Djeradi, eqs. 2, 3 and 6)."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

from avlab.errors import AvlabError

Signals = TypeVar("Signals", np.ndarray, list[np.ndarray])  # one signal, or a list of them

BLOCK = 2**16  # samples transformed at once: few enough to stay in the processor's cache
BATCH = 4096  # frames whose later, narrower stages run at once: enough to hide Python's overhead


def waveform(samples: Any) -> np.ndarray:
    """One channel as float32. Integers are PCM, and their full range becomes [-1, 1).

    >>> waveform(np.array([-32768, 16384], dtype=np.int16)).tolist()
    [-1.0, 0.5]
    """
    samples = np.asarray(samples)
    if samples.ndim != 1 or not samples.size:
        raise AvlabError(f"Expected one channel with at least one sample, but got an array of shape {samples.shape}.")
    if samples.dtype.kind in "iu" and samples.itemsize <= 4:
        half = 2.0 ** (8 * samples.itemsize - 1)
        return samples.astype(np.float32) / half - (samples.dtype.kind == "u")
    if samples.dtype.kind != "f":
        raise AvlabError(f"Samples of type {samples.dtype} have no known full scale. Give floats from -1 to 1.")
    if not all_finite(samples):
        raise AvlabError("The samples hold NaN or infinity. Repair or leave out this recording.")
    return np.ascontiguousarray(samples, dtype=np.float32)


def all_finite(values: np.ndarray) -> bool:
    """Whether floats hold no NaN and no infinity. Their sum of squares shows that quickest, unless it overflows.

    >>> all_finite(np.float32([1e30, 0])), all_finite(np.array([0, np.nan]))
    (True, False)
    """
    return math.isfinite(np.vdot(values, values)) or bool(np.isfinite(values).all())


@lru_cache(maxsize=64)
def frame_sizes(rate: float, frame_ms: float, hop_ms: float, fft_size: int | None = None) -> tuple[int, int, int]:
    """Samples in a frame, in a hop and in the FFT (by default the least power of two that holds a frame).

    >>> frame_sizes(16000, 20, 10)
    (320, 160, 512)
    """
    if not (2 <= rate * frame_ms / 1000 <= 2**16 and 1 <= rate * hop_ms / 1000 < np.inf and rate > 0):
        raise AvlabError(
            f"Frames of {frame_ms} ms every {hop_ms} ms cannot be cut at {rate} Hz. "
            "A frame holds 2 to 65,536 samples and a hop at least 1; give both in milliseconds."
        )
    length, hop = round(rate * frame_ms / 1000), round(rate * hop_ms / 1000)
    if fft_size is not None and fft_size < length:
        raise AvlabError(f"A frame of {length} samples does not fit an FFT of {fft_size}. Raise or omit fft_size.")
    return length, hop, fft_size or 1 << (length - 1).bit_length()


def frame_times(n_frames: int, rate: float, frame_ms: float, hop_ms: float) -> np.ndarray:
    """The middle of each frame, in seconds.

    >>> frame_times(3, 16000, 20, 10).tolist()
    [0.01, 0.02, 0.03]
    """
    length, hop, _ = frame_sizes(rate, frame_ms, hop_ms)
    return np.arange(length / 2, length / 2 + n_frames * hop, hop) / rate


def frame(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """Frames × ``length``, as a view. A last part-frame is dropped; a clip shorter than a frame is padded to one.

    >>> frame(np.arange(5.0), 3, 2).tolist()
    [[0.0, 1.0, 2.0], [2.0, 3.0, 4.0]]
    """
    samples = np.pad(samples, (0, length - len(samples))) if len(samples) < length else np.ascontiguousarray(samples)
    shape, step = (1 + (len(samples) - length) // hop, length), samples.itemsize
    return np.ndarray(shape, samples.dtype, samples.data.toreadonly(), strides=(hop * step, step))


@lru_cache(maxsize=32)
def hamming(length: int, *, symmetric: bool = False) -> np.ndarray:
    """The Hamming window of eq. 2, or the symmetric one, whose period is a sample shorter."""
    window = (0.54 - 0.46 * np.cos(2 * np.pi * np.arange(length) / (length - symmetric))).astype(np.float32)
    window.flags.writeable = False
    return window


def power_spectrum(frames: np.ndarray, window: np.ndarray, fft_size: int) -> np.ndarray:
    """Frames × (``fft_size`` / 2 + 1) unscaled powers, from 0 Hz to half the rate (eq. 6).

    >>> power_spectrum(np.ones((1, 4)), np.ones(4), 4).tolist()
    [[16.0, 0.0, 0.0]]
    """
    import cv2  # for rows this short, its FFT takes a third of SciPy's time

    if fft_size < len(window):
        raise AvlabError(f"A frame of {len(window)} samples does not fit an FFT of {fft_size}. Raise fft_size.")
    padded = np.empty((len(frames), fft_size), np.result_type(frames, window, np.float32))
    np.multiply(frames, window, out=padded[:, : len(window)])
    padded[:, len(window) :] = 0
    # Each row becomes Re 0, Re 1, Im 1, Re 2, Im 2, ... The bins at 0 Hz and at half the rate are real.
    squares = np.square(cv2.dft(padded, padded, cv2.DFT_ROWS), out=padded)
    power = np.empty((len(frames), fft_size // 2 + 1), padded.dtype)
    power[:, 0], power[:, -1] = squares[:, 0], squares[:, -1]
    np.add(squares[:, 1:-1:2], squares[:, 2::2], out=power[:, 1 : (fft_size + 1) // 2])
    return power


def blocks(count: int, size: int) -> list[slice]:
    """Slices that go through ``count`` frames or pictures, of ``size`` samples each, a ``BLOCK`` at a time."""
    step = max(1, BLOCK // size)
    return [slice(first, first + step) for first in range(0, count, step)]


def band_energies(samples: np.ndarray, window: np.ndarray, hop: int, fft_size: int, bank: np.ndarray) -> np.ndarray:
    """Frames × bands: each frame's power spectrum, weighted by each row of ``bank`` (bands × bins)."""
    frames = frame(waveform(samples), len(window), hop)
    energies = np.empty((len(frames), len(bank)), np.float32)
    for block in blocks(len(frames), fft_size):
        np.matmul(power_spectrum(frames[block], window, fft_size), bank.T, out=energies[block])
    return energies


def analyse(
    signals: Signals,
    each: Callable[[np.ndarray], np.ndarray],
    together: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Signals:
    """Turn each signal into frames, then let ``together`` map the frames of many signals in one call."""
    many = isinstance(signals, list | tuple) and not (signals and np.isscalar(signals[0]))
    parts = map(each, signals if many else [signals])  # type: ignore[arg-type]
    if together is None:
        results = list(parts)
    else:
        results = []
        for batch in _batches(parts):
            ends = np.cumsum([len(part) for part in batch])
            results += np.split(together(np.concatenate(batch)), ends[:-1])
    return results if many else results[0]  # type: ignore[return-value]


def _batches(parts: Iterator[np.ndarray]) -> Iterator[Sequence[np.ndarray]]:
    batch, frames = [], 0
    for part in parts:
        batch.append(part)
        frames += len(part)
        if frames >= BATCH:
            yield batch
            batch, frames = [], 0
    if batch:
        yield batch
