"""Read features that another program computed: HTK parameter files and NumPy arrays."""

import struct
from pathlib import Path

import numpy as np

from avlab.errors import UnusableMedia
from avlab.frames import Frames
from avlab.io.files import EARLY, File, check_span, reading, short_name, span

HTK_HEADER = struct.Struct(">iihH")  # frames, frame step in 100 ns, bytes in a frame, kind and flags
HTK_COMPRESSED, HTK_CHECKSUM, HTK_NO_ENERGY = 0o2000, 0o10000, 0o200
HTK_DIFFERENCES = 0o400 | 0o1000 | 0o100000  # deltas, accelerations and third differences


def read_precomputed(
    path: File, *, start: float | None = None, end: float | None = None, period: float = 0.01
) -> Frames:
    """Frames × coefficients as float32, for the frames that start in the span. Each time is a frame step's middle.

    An HTK file states its frame step, and ``period`` (seconds) is that of a ``.npy`` file.
    A one-dimensional array, such as an embedding, is one frame, whatever the span.
    """
    start, end = span(start, end)
    with reading(path):
        values, period = stored_frames(path, period)
        if values.ndim == 1:
            values, start, end = values[None], 0.0, np.inf
        check_span(path, start, end, len(values) * period)
        first, last = np.ceil(np.minimum((np.array([start, end]) - EARLY) / period, len(values))).astype(int)
        values = np.array(values[first:last], dtype=np.float32)
    if not values.size:
        raise UnusableMedia(f"{short_name(path)} has no frame in this span. Check the file, and start and end.")
    if not np.isfinite(values).all():
        raise UnusableMedia(f"{short_name(path)} holds values that are NaN or infinite. Compute the features again.")
    if Path(path).suffix.lower() == ".npy" and _lies_on_its_side(values):
        raise UnusableMedia(
            f"{short_name(path)} has shape {values.shape}, and time runs along its rows, as librosa lays it out. "
            "Save frames × coefficients: np.save(name, features.T)."
        )
    return Frames(values, (np.arange(first, last) + 0.5) * period - start)


def _lies_on_its_side(values: np.ndarray) -> bool:
    """Neighbouring frames are more alike than neighbouring coefficients. Normalising centres each coefficient."""
    if min(values.shape) < 8:
        return False
    down, across = (np.abs(np.diff(values, axis=axis)).mean() for axis in (0, 1))
    normalised = np.abs(values.mean(axis=1)).max() < 1e-3 * values.std()
    return down > (1.25 if normalised else 2.4) * across


def stored_frames(path: File, period: float = 0.01) -> tuple[np.ndarray, float]:
    """All of a file's values, and their frame step in seconds."""
    if Path(path).suffix.lower() != ".npy":
        return _htk(path)
    values = np.lib.format.open_memmap(path, mode="r")  # never unpickles
    if values.ndim not in (1, 2) or values.dtype.kind not in "fiub":
        raise UnusableMedia(
            f"{short_name(path)} holds {values.dtype} of shape {values.shape}. Save real frames × coefficients."
        )
    return values, period


def _htk(path: File) -> tuple[np.ndarray, float]:
    """The format of the HTK Book (Young and others), "Storage of Parameter Files".

    Only the static coefficients are kept, so that a system is the same on precomputed features as on a waveform.
    """
    content = Path(path).read_bytes()
    frames, step, width, flags = HTK_HEADER.unpack_from(content)
    spare = len(content) - HTK_HEADER.size - frames * width
    if min(frames, step, width) <= 0 or spare not in (0, 2 if flags & HTK_CHECKSUM else 0):
        raise ValueError("its size does not fit a big-endian HTK header")
    if flags & 0o77 in (0, 5, 10):
        raise ValueError("it is an HTK file of samples or integers, not of features")
    body = content[HTK_HEADER.size : len(content) - spare]
    if flags & HTK_COMPRESSED:  # the first four frames' room holds a scale and a bias for each coefficient
        scale, bias = np.frombuffer(body[: 4 * width], ">f4").reshape(2, -1)
        values = (np.frombuffer(body[4 * width :], ">i2").reshape(frames - 4, -1) + bias) / scale
    else:
        values = np.frombuffer(body, ">f4").reshape(frames, -1)
    suppressed, blocks = bool(flags & HTK_NO_ENERGY), 1 + (flags & HTK_DIFFERENCES).bit_count()
    return values[:, : (values.shape[1] + suppressed) // blocks - suppressed], step / 1e7
