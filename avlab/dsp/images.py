"""Cosine and wavelet transforms of grey pictures (Chelali and Djeradi, section 4; notebooks 03 and 04).

Both are separable and only a corner of each is kept, so each is two small matrix products.
"""

from functools import lru_cache

import numpy as np

from avlab.dsp.spectrum import blocks
from avlab.errors import AvlabError


@lru_cache(maxsize=64)
def cosine_basis(size: int, count: int) -> np.ndarray:
    """The first ``count`` rows of the orthonormal DCT-II matrix for ``size`` points."""
    basis = np.sqrt(2 / size) * np.cos(np.pi * np.outer(np.arange(count), np.arange(size) + 0.5) / size)
    basis[0] /= np.sqrt(2)
    basis.flags.writeable = False
    return basis


def zigzag(shape: tuple[int, int], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of the first ``count`` cells in JPEG's zigzag order.

    >>> zigzag((3, 3), 4)
    (array([0, 0, 1, 2]), array([0, 1, 0, 0]))
    """
    height, width = shape
    if not 1 <= count <= height * width:
        raise AvlabError(f"A {height} × {width} picture has 1 to {height * width} coefficients, not {count}.")
    rows, columns = _zigzag(height, width)[:, :count].copy()
    return rows, columns


@lru_cache(maxsize=8)
def _zigzag(height: int, width: int) -> np.ndarray:
    rows, columns = cells = np.indices((height, width)).reshape(2, -1)
    diagonals = rows + columns
    return cells[:, np.lexsort((np.where(diagonals % 2, rows, columns), diagonals))]


def dct(images: np.ndarray, coefficients: int = 100, *, drop: int = 0) -> np.ndarray:
    """The lowest frequencies of each picture, by the orthonormal discrete cosine transform (eq. 13).

    Parameters
    ----------
    images : ndarray of shape (n, height, width) or (height, width)
        Grey levels.
    coefficients : int
        How many to keep, in JPEG's zigzag order, which goes from coarse to fine.
    drop : int
        How many to skip first. The very first is the picture's brightness, and the next two are its shading.

    Returns
    -------
    ndarray of shape (n, coefficients) or (coefficients,)
        float32 for 8-bit and float32 pictures, and otherwise float64.

    Examples
    --------
    >>> dct(np.ones((1, 4, 4)), 1).tolist()
    [[4.0]]
    """
    images = _stack(images)
    if coefficients < 1 or drop < 0:
        raise AvlabError(f"Cannot drop {drop} coefficients and keep {coefficients}. Drop 0 or more; keep 1 or more.")
    corner, places = _dct_corner(*images.shape[-2:], drop + coefficients)
    return corner(images).take(places[drop:], axis=-1)


@lru_cache(maxsize=64)
def _dct_corner(height: int, width: int, count: int) -> tuple["Separable", np.ndarray]:
    """The transform to the corner that holds the zigzag's first cells, and their places in it."""
    rows, columns = zigzag((height, width), count)
    down, across = cosine_basis(height, rows.max() + 1), cosine_basis(width, columns.max() + 1)
    return Separable(down, across), rows * len(across) + columns


def inverse_dct(coefficients: np.ndarray, shape: tuple[int, int], *, drop: int = 0) -> np.ndarray:
    """The pictures that zigzag coefficients describe, with all others taken as zero (eq. 14).

    >>> inverse_dct(np.array([2.0]), (2, 2)).round(6).tolist()
    [[1.0, 1.0], [1.0, 1.0]]
    """
    coefficients = np.asarray(coefficients)
    rows, columns = zigzag(shape, drop + coefficients.shape[-1])
    corner = np.zeros((*coefficients.shape[:-1], rows.max() + 1, columns.max() + 1))
    corner[..., rows[drop:], columns[drop:]] = coefficients
    return cosine_basis(shape[0], corner.shape[-2]).T @ corner @ cosine_basis(shape[1], corner.shape[-1])


def dwt(images: np.ndarray, wavelet: str = "haar", level: int = 2) -> np.ndarray:
    """A small, smooth copy of each picture: the LL band of its discrete wavelet transform (eq. 15).

    Parameters
    ----------
    images : ndarray of shape (n, height, width) or (height, width)
        Grey levels.
    wavelet : str
        A discrete wavelet of PyWavelets, such as "haar", "db4" or "sym4".
    level : int
        How many times to halve the height and the width.

    Returns
    -------
    ndarray of shape (n, coefficients) or (coefficients,)
        ``pywt.wavedec2(image, wavelet, level=level)[0]``, row by row: about height × width / 4 ** level values.

    Examples
    --------
    >>> dwt(np.ones((1, 4, 8))).round(6).tolist()
    [[4.0, 4.0]]
    """
    images = _stack(images)
    height, width = images.shape[-2:]
    deepest = max(height, width).bit_length()
    if not 0 <= level <= deepest:
        raise AvlabError(f"A {height} × {width} picture allows wavelet levels from 0 to {deepest}, not {level}.")
    return _ll_band(height, width, wavelet, level)(images)


@lru_cache(maxsize=64)
def _ll_band(height: int, width: int, wavelet: str, level: int) -> "Separable":
    return Separable(_low_pass(height, wavelet, level), _low_pass(width, wavelet, level))


def _low_pass(size: int, wavelet: str, level: int) -> np.ndarray:
    """The transform is linear, so its matrix is the transform of the identity."""
    import pywt

    try:
        filters = pywt.Wavelet(wavelet)
    except (ValueError, TypeError):
        raise AvlabError(
            f"{wavelet!r} is not a discrete wavelet. Try haar, db4, sym4 or another of pywt.wavelist(kind='discrete')."
        ) from None
    matrix = np.eye(size)
    for _ in range(level):
        matrix = pywt.dwt(matrix, filters, axis=0)[0]
    return matrix


def _stack(images: np.ndarray) -> np.ndarray:
    images = np.asarray(images)
    if images.ndim not in (2, 3) or 0 in images.shape[-2:] or images.dtype.kind not in "buif":
        raise AvlabError(f"Expected grey images × rows × columns, but got {images.dtype} of shape {images.shape}.")
    return images


class Separable:
    """``down @ image @ across.T`` for each image, row by row: float32 for 8-bit and float32 images, else float64."""

    def __init__(self, down: np.ndarray, across: np.ndarray) -> None:
        # A wavelet's matrix is banded, so a few of its rows need only a few of the picture's.
        strips = [down] if down.all() else np.split(down, range(8, len(down), 8))
        self.reaches = [
            slice(used[0], used[-1] + 1) for strip in strips for used in [np.flatnonzero(strip.any(axis=0))]
        ]
        matrices = [strip[:, reach] for strip, reach in zip(strips, self.reaches, strict=True)] + [across.T]
        self.matrices: dict[type, list[np.ndarray]] = {
            kind: [each.astype(kind, "C") for each in matrices] for kind in (np.float32, np.float64)
        }
        self.shape = len(down), len(across)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        precision = np.float32 if images.itemsize == 1 or images.dtype == np.float32 else np.float64
        stack, (*strips, across) = images.reshape(-1, *images.shape[-2:]), self.matrices[precision]
        result = np.empty((len(stack), *self.shape), precision)
        for block in blocks(len(stack), stack.shape[1] * stack.shape[2] // 2 + 1):
            pixels = stack[block].astype(precision, copy=False)
            half = [strip @ pixels[:, reach] for strip, reach in zip(strips, self.reaches, strict=True)]
            np.matmul(np.concatenate(half, axis=1) if len(half) > 1 else half[0], across, out=result[block])
        if images.dtype.kind == "f" and not np.isfinite(result[:, :, 0]).all():
            raise AvlabError("The images hold NaN or infinity. Repair or leave out those pictures.")
        return result.reshape(*images.shape[:-2], self.shape[0] * self.shape[1])
