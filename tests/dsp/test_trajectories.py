import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.signal import lfilter, savgol_filter

from avlab.dsp.trajectories import deltas, rasta, speech_span, stretch
from avlab.errors import AvlabError

FRAMES = np.random.default_rng(0).normal(size=(60, 3))
RATE = 16000


def word(noise=0.0):
    """One second, with a tone from 0.3 to 0.6 s."""
    samples = np.random.default_rng(0).normal(0, noise, RATE)
    samples[4800:9600] += 0.1 * np.sqrt(2) * np.sin(np.arange(4800) / 5)
    return samples


@given(st.integers(1, 60), st.sampled_from([3, 5, 9]))
def test_deltas_are_least_squares_slopes(count, width):
    expected = savgol_filter(FRAMES[:count], width, 1, deriv=1, axis=0, mode="nearest")
    np.testing.assert_allclose(deltas(FRAMES[:count], width=width), expected, atol=1e-12)


def test_rasta_is_the_published_filter_without_its_delay():
    frames = np.pad(FRAMES, ((5, 5), (0, 0)))
    expected = lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.94], frames, axis=0)
    np.testing.assert_allclose(rasta(frames + 7)[:-2], expected[2:], atol=1e-12)


@given(st.integers(1, 60), st.integers(2, 90))
def test_stretch_interpolates(length, count):
    expected = [np.interp(np.linspace(0, length - 1, count), np.arange(length), row) for row in FRAMES[:length].T]
    np.testing.assert_allclose(stretch(FRAMES[:length], count).T, expected, atol=1e-12)


def test_stretch_of_bytes_does_not_wrap_round():
    assert stretch(np.array([[200], [100]], np.uint8), 1).tolist() == [[150]]


@pytest.mark.parametrize("noise", [0, 0.001, 0.03, 0.07])
@pytest.mark.parametrize("offset", [0, 0.3])
def test_speech_is_found_despite_noise_clicks_and_an_offset(noise, offset):
    samples = word(noise) + offset
    for click in (0, 2000, 14000, RATE - 100):
        samples[click : click + 100] += np.resize([0.6, -0.6], 100)
    np.testing.assert_allclose(speech_span(samples, RATE, margin_ms=0), (4800, 9600), atol=320)


@pytest.mark.parametrize(
    "samples", [np.zeros(9000), np.ones(5), word()[4800:9600], word(0.1)[:4000], word()[4800:5500]]
)
def test_a_clip_with_nothing_to_trim_stays_whole(samples):
    assert speech_span(samples, RATE) == (0, len(samples))


def test_a_weak_consonant_survives_in_a_clip_without_silence():
    samples = np.r_[np.random.default_rng(0).normal(0, 0.015, 1600), word()[4800:9600]]
    assert speech_span(samples, RATE) == (0, len(samples))


def test_digital_padding_does_not_hide_the_noise():
    first, last = speech_span(np.pad(word(0.01), 4000), RATE, margin_ms=0)
    np.testing.assert_allclose((first, last), (8800, 13600), atol=320)


@pytest.mark.parametrize("call", [lambda: deltas(FRAMES, width=4), lambda: stretch(FRAMES, 0), lambda: deltas([])])
def test_bad_input_is_refused(call):
    with pytest.raises(AvlabError):
        call()
