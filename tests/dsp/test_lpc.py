import numpy as np
from hypothesis import given, strategies as st
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter

from avlab.dsp.lpc import autocorrelation, cepstra, levinson, lpcc


@given(st.integers(1, 16), st.integers(0, 1000))
def test_each_step_equals_its_definition(order, seed):
    spectra = np.random.default_rng(seed).uniform(0.2, 5, (3, 21))
    lags = autocorrelation(spectra, order)
    np.testing.assert_allclose(lags, np.fft.irfft(spectra)[:, : order + 1], atol=1e-12)
    polynomial, error = levinson(lags)
    np.testing.assert_allclose(polynomial[:, 1:], [-solve_toeplitz(row[:-1], row[1:]) for row in lags], atol=1e-10)
    by_transform = np.fft.irfft(np.log(error[:, None] / np.abs(np.fft.rfft(polynomial, 2048)) ** 2))[:, : order + 1]
    np.testing.assert_allclose(cepstra(polynomial, error), by_transform, atol=1e-8)


def test_lpcc_finds_a_known_pole():
    sound = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(0, 0.05, 80000))
    np.testing.assert_allclose(lpcc(sound, 16000, order=4).mean(axis=0), [0.8**n / n for n in range(1, 5)], atol=0.02)
