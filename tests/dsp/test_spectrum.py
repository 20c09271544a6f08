from functools import partial

import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.dsp.lpc import lpcc
from avlab.dsp.mfcc import log_mel, mfcc
from avlab.dsp.plp import plp
from avlab.dsp.spectrum import frame, frame_times, hamming, power_spectrum
from avlab.errors import AvlabError

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, 60000)
analyses = pytest.mark.parametrize(
    "analysis", [mfcc, log_mel, plp, lpcc, partial(mfcc, rasta=True), partial(plp, rasta=True)]
)


@given(st.integers(2, 70), st.integers(0, 70), st.sampled_from([np.float32, np.float64]))
def test_power_spectrum_is_the_squared_dft(length, padding, precision):
    frames, window = frame(NOISE[:300].astype(precision), length, 7), hamming(length)
    expected = np.abs(np.fft.rfft(frames * window, length + padding)) ** 2
    np.testing.assert_allclose(power_spectrum(frames, window, length + padding), expected, atol=1e-4)


def test_frame_times_place_a_click():
    samples = np.zeros(8000)
    samples[4000] = 1
    levels = log_mel(samples, 16000, frame_ms=20, hop_ms=10).sum(axis=1)
    assert frame_times(len(levels), 16000, 20, 10)[levels.argmax()] == 0.25


@analyses
def test_a_list_gives_what_each_signal_gives_alone(analysis):
    signals = [NOISE[1:size] * gain for size, gain in [(50, 1), (60000, 1e-3), (5001, 1), (4000, 0)] * 12]
    for together, signal in zip(analysis(signals, 16000), signals, strict=True):
        np.testing.assert_array_equal(together, analysis(signal, 16000))
    assert analysis([], 16000) == []


@analyses
@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_silence_tones_and_tiny_clips_give_finite_frames(analysis, rate):
    for samples in (np.zeros(3000), np.ones(3000), np.sin(np.arange(3000.0)), 1e-30 * NOISE[:3000], NOISE[:1]):
        frames = analysis(samples, rate)
        assert len(frames) >= 1 and np.isfinite(frames).all()


@analyses
def test_every_way_to_hold_the_same_samples_agrees(analysis):
    steps = np.round(NOISE[:2000] * 128)
    expected = analysis(steps / 128, 16000)
    pcm = [(steps + 128).astype("u1"), (steps * 2**8).astype("<i2"), (steps * 2**8).astype(">i2")]
    for samples in (*pcm, (steps * 2**24).astype("i4"), list(steps / 128), np.repeat(steps / 128, 2)[::2]):
        np.testing.assert_array_equal(analysis(samples, 16000), expected)


@analyses
@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(0), 16000, "at least one sample"),
        (np.zeros((900, 2)), 16000, "one channel"),
        (np.full(900, np.nan), 16000, "NaN"),
        (np.arange(900), 16000, "full scale"),
        (NOISE, 16, "milliseconds"),
        (NOISE, np.nan, "milliseconds"),
    ],
)
def test_bad_input_is_refused(analysis, samples, rate, cause):
    with pytest.raises(AvlabError, match=cause):
        analysis(samples, rate)


@pytest.mark.parametrize("analysis", [log_mel, plp])
def test_a_frame_is_never_cut_to_fit_the_fft(analysis):
    with pytest.raises(AvlabError, match="does not fit"):
        analysis(NOISE, 48000, fft_size=512)
    late_click = np.r_[np.zeros(950), 1, np.zeros(9)]
    assert np.abs(analysis(late_click, 48000, frame_ms=20) - analysis(0 * late_click, 48000, frame_ms=20)).max() > 1
