"""Mel-frequency cepstral coefficients (Chelali and Djeradi, section 3.1). Notebook 02 shows each stage."""

from functools import lru_cache

import numpy as np

from avlab.dsp import trajectories
from avlab.dsp.images import cosine_basis
from avlab.dsp.spectrum import Signals, analyse, band_energies, frame_sizes, hamming
from avlab.errors import AvlabError

FRAME_MS, HOP_MS = 11.62, 4.54  # the paper's 256 samples every 100, at either 22,000 or 22,050 Hz


@lru_cache(maxsize=32)
def mel_bank(
    rate: float, fft_size: int, filters: int = 20, low_hz: float = 0, high_hz: float | None = None
) -> np.ndarray:
    """Filters × bins: triangles of equal area, evenly spaced on the mel scale of eq. 4, as librosa has them."""
    high_hz = rate / 2 if high_hz is None else high_hz
    if not (1 <= filters <= fft_size and 0 <= low_hz < high_hz <= rate / 2):
        raise AvlabError(
            f"Cannot place {filters} mel filters from {low_hz} to {high_hz} Hz. "
            f"Ask for 1 to {fft_size // 2} filters between 0 and {rate / 2:g} Hz."
        )

    low, high = 2595 * np.log10(1 + np.array([low_hz, high_hz]) / 700)
    mels = np.linspace(low, high, filters + 2)
    corners, hertz = 700 * (10 ** (mels[:, None] / 2595) - 1), np.fft.rfftfreq(fft_size, 1 / rate)
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    triangles = np.maximum(0, np.minimum((hertz - left) / (peak - left), (right - hertz) / (right - peak)))
    bank = np.asfortranarray(triangles * 2 / (right - left), np.float32)
    if not bank.any(axis=1).all():
        raise AvlabError(f"Some of {filters} mel filters fall between FFT bins. Use fewer filters or a longer frame.")
    bank.flags.writeable = False
    return bank


def decibels(energies: np.ndarray, *, range_db: float | None = 80) -> np.ndarray:
    """10 log10 of the energies, no lower than -100 dB nor than ``range_db`` below their peak.

    >>> decibels(np.array([100.0, 1.0, 0.0])).tolist()
    [20.0, 0.0, -60.0]
    """
    floor = 1e-10 if range_db is None else max(1e-10, float(energies.max()) * 10 ** (-range_db / 10))
    return 10 * np.log10(np.maximum(energies, floor))


def cosine_transform(levels: np.ndarray, coefficients: int = 19, *, c0: bool = False) -> np.ndarray:
    """Eq. 5, orthonormal: frames × filters become c1 to c``coefficients``, after c0 if that is wanted."""
    filters = levels.shape[-1]
    if not 1 <= coefficients < filters:
        raise AvlabError(
            f"{filters} mel filters give 1 to {filters - 1} coefficients besides c0, not {coefficients}. "
            "Change coefficients, or raise filters."
        )
    return levels @ cosine_basis(filters, coefficients + 1)[0 if c0 else 1 :].T.astype(levels.dtype)


def log_mel(
    samples: Signals,
    rate: float,
    *,
    frame_ms: float = FRAME_MS,
    hop_ms: float = HOP_MS,
    filters: int = 20,
    low_hz: float = 0,
    high_hz: float | None = None,
    fft_size: int | None = None,
    range_db: float | None = 80,
    rasta: bool = False,
) -> Signals:
    """Frames × filters of mel energies in decibels, as float32; a list of them for a list of signals."""
    length, hop, fft_size = frame_sizes(rate, frame_ms, hop_ms, fft_size)
    window, bank = hamming(length), mel_bank(rate, fft_size, filters, low_hz, high_hz)

    def levels(signal: np.ndarray) -> np.ndarray:
        frames = decibels(band_energies(signal, window, hop, fft_size, bank), range_db=range_db)
        return trajectories.rasta(frames, hop_ms=hop_ms) if rasta else frames

    return analyse(samples, levels)


def mfcc(
    samples: Signals,
    rate: float,
    *,
    frame_ms: float = FRAME_MS,
    hop_ms: float = HOP_MS,
    filters: int = 20,
    coefficients: int = 19,
    c0: bool = False,
    rasta: bool = False,
    **options: float | None,
) -> Signals:
    """Mel-frequency cepstral coefficients of each frame. Notebook 02 derives them.

    They equal ``librosa.feature.mfcc`` with ``window="hamming", center=False, htk=True``, transposed.

    Parameters
    ----------
    samples : array of shape (samples,), or a list of them
        Mono sound, as floats from -1 to 1 or as integer PCM.
    rate : float
        Samples a second.
    frame_ms, hop_ms : float
        The length of a frame, and the step to the next, in milliseconds.
    filters : int
        The number of triangular mel bands into which the power spectrum is pooled.
    coefficients : int
        How many cepstra to keep, from c1 on. At most ``filters - 1``.
    c0 : bool
        Also keep c0, the loudness, as the first column.
    rasta : bool
        Band-pass each band's level along time, which removes a fixed channel.
    **options
        ``low_hz``, ``high_hz``, ``fft_size`` and ``range_db``, as in :func:`log_mel`.

    Returns
    -------
    float32 array of shape (frames, coefficients), or a list of them
        In decibels.

    Examples
    --------
    >>> mfcc(np.sin(np.arange(22050.0)), 22050).shape
    (218, 19)
    """
    settings: dict = {"frame_ms": frame_ms, "hop_ms": hop_ms, "filters": filters, "rasta": rasta, **options}
    return analyse(samples, lambda signal: cosine_transform(log_mel(signal, rate, **settings), coefficients, c0=c0))
