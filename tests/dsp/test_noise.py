import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.dsp.noise import clearest_frames, dynamic_range, mel_energies, root_cepstra


def vowel(rate=16000):
    """Half a second of harmonics between two quiet quarter-seconds."""
    time = np.arange(rate) / rate
    harmonics = sum(np.sin(2 * np.pi * 130 * k * time) / k for k in range(1, 30))
    return harmonics * (abs(time - 0.5) < 0.25) + np.random.default_rng(0).normal(0, 1e-3, rate)


def cepstra(samples, rate=16000, **settings):
    energies = mel_energies(samples, rate)
    return root_cepstra(energies, clearest_frames(energies, 0.4), **settings)


def test_level_and_offset_change_nothing():
    np.testing.assert_allclose(cepstra(0.01 * vowel() + 0.02), cepstra(vowel()), atol=0.01)


def test_full_normalisation_removes_a_fixed_channel():
    energies, kept = mel_energies(vowel(), 16000), np.arange(81) > 9
    tilted = energies * np.geomspace(1, 100, 48)
    np.testing.assert_allclose(*(root_cepstra(each, kept, normalise=1) for each in (energies, tilted)), atol=1e-3)


def test_the_clearest_frames_are_the_speech_even_at_0_db():
    noisy = vowel() + np.random.default_rng(1).normal(0, vowel().std(), 16000)
    kept = np.flatnonzero(clearest_frames(mel_energies(noisy, 16000), 0.4))
    assert len(kept) == 33
    assert abs(0.016 + 0.012 * kept - 0.5).max() < 0.26


def test_dynamic_range_falls_with_noise():
    noise = np.random.default_rng(1).standard_normal(16000)
    ranges = [dynamic_range(mel_energies(vowel() + level * noise, 16000)) for level in (0, 0.03, 0.3, 3)]
    assert (np.diff(ranges) < -3).all()


@pytest.mark.parametrize("rate", [8000, 44100])
@given(length=st.integers(1, 3000), silent=st.integers(0, 3000))
def test_any_length_and_digital_silence_give_finite_frames(rate, length, silent):
    samples = np.r_[np.zeros(silent), np.random.default_rng(length).normal(size=length)]
    frames = cepstra(samples, rate)
    assert len(frames) and np.isfinite(frames).all()
    assert 0 <= dynamic_range(mel_energies(samples, rate)) < 200
