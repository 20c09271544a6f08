"""Operations along time: slopes, RASTA filtering, stretching to a fixed length, and finding the speech."""

from bisect import bisect_left
from functools import lru_cache
from math import sqrt

import numpy as np

from avlab.dsp.spectrum import frame, frame_sizes, waveform
from avlab.errors import AvlabError


def _floats(frames: np.ndarray) -> np.ndarray:
    frames = np.asarray(frames)
    if not frames.ndim or not len(frames):
        raise AvlabError(f"Expected at least one frame, but got an array of shape {frames.shape}.")
    return frames if frames.dtype.kind == "f" else frames.astype(np.float64)


def deltas(frames: np.ndarray, *, width: int = 5) -> np.ndarray:
    """Each coefficient's least-squares slope per frame, over ``width`` frames. The end frames are repeated.

    >>> deltas(np.array([[0.0], [2.0], [4.0]]), width=3).tolist()
    [[1.0], [2.0], [1.0]]
    """
    if width < 3 or width % 2 != 1:
        raise AvlabError(f"The width of deltas must be an odd number of frames, 3 or more, not {width}.")
    frames, reach = _floats(frames), width // 2
    count, steps = len(frames), range(1, reach + 1)
    padded = frames.take(np.arange(-reach, count + reach), axis=0, mode="clip")
    rises = sum(step * (padded[reach + step :][:count] - padded[reach - step :][:count]) for step in steps)
    return np.asarray(rises) / (2 * sum(step**2 for step in steps))


def rasta(frames: np.ndarray, *, hop_ms: float = 10) -> np.ndarray:
    """Band-pass log energies along time, which removes a fixed channel (Hermansky and Morgan 1994).

    A five-frame slope feeds a leaky sum, whose pole is 0.94 at a hop of 10 ms and keeps its time constant at others.
    """
    from scipy.signal import lfilter

    slopes = deltas(frames, width=5)
    return lfilter([1], [1, -(0.94 ** (hop_ms / 10))], slopes, axis=0).astype(slopes.dtype)


def stretch(frames: np.ndarray, count: int) -> np.ndarray:
    """Interpolate linearly to ``count`` frames, from the first to the last. A count of one gives the middle.

    >>> stretch(np.array([[0.0], [4.0]]), 3).tolist()
    [[0.0], [2.0], [4.0]]
    """
    if count < 1:
        raise AvlabError(f"Cannot stretch to {count} frames. Ask for one or more.")
    frames = _floats(frames)
    neighbours, share = _between(len(frames), count)
    before, after = frames.take(neighbours, axis=0)
    return before + share.astype(frames.dtype, copy=False).reshape(-1, *[1] * (frames.ndim - 1)) * (after - before)


@lru_cache(maxsize=1024)
def _between(length: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The frames before and after each of ``count`` even places, and how far along between them it lies."""
    last = length - 1
    places = np.arange(count) * last / (count - 1) if count > 1 else np.array([last / 2])
    before = places.astype(np.intp)
    return np.array([before, np.minimum(before + 1, last)]), places - before


def speech_span(samples: np.ndarray, rate: float, *, range_db: float = 30, margin_ms: float = 20) -> tuple[int, int]:
    """The first sample of speech and the one after its last, so that ``samples[first:last]`` is the speech.

    Speech is what comes within ``range_db`` of the loudest part and stands clear of the background.
    Clicks are ignored. Steady noise alone, or silence, is kept whole.

    >>> speech_span(np.r_[np.zeros(4000), np.sin(np.arange(4000)), np.zeros(4000)], 8000, margin_ms=0)
    (4000, 8000)
    """
    samples = waveform(samples)
    hop = frame_sizes(rate, 10, 10)[1]
    blocks = frame(samples, hop, hop)
    blocks = blocks - blocks.sum(axis=1, keepdims=True) / hop  # an offset is not sound
    padded = np.zeros(len(blocks) + 6)
    padded[3:-3] = np.vecdot(blocks, blocks)
    # A running median of seven blocks removes anything of 30 ms or less, yet leaves onsets where they are.
    power = np.sort(frame(padded, 7, 1))[:, 3]
    ranked = sorted(filter(None, power.tolist()))  # digital silence says nothing of the background
    if not ranked:
        return 0, len(samples)
    background, peak = ranked[len(ranked) // 10], ranked[-1]
    threshold, clear = peak * 10 ** (-range_db / 10), min(4 * background, sqrt(peak * background))
    if peak > 2 * background and bisect_left(ranked, clear) >= 20:  # under 0.2 s of it may be a weak consonant instead
        threshold = max(threshold, clear)
    (loud,), margin = (power >= threshold).nonzero(), round(rate * margin_ms / 1000)
    return max(0, int(loud[0]) * hop - margin), min(len(samples), (int(loud[-1]) + 1) * hop + margin)
