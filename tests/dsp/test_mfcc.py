import subprocess
import sys

import librosa
import numpy as np
import pytest

from avlab.dsp.mfcc import log_mel, mfcc
from avlab.errors import AvlabError

SOUND = np.random.default_rng(0).normal(0, 0.2, 9000) * np.geomspace(1, 1e-6, 9000)
LIBROSA = {"window": "hamming", "center": False, "htk": True}


@pytest.mark.parametrize("rate", [22000, 22050])
def test_defaults_are_librosa_at_the_papers_settings(rate):
    expected = librosa.feature.mfcc(y=SOUND, sr=rate, n_fft=256, hop_length=100, n_mels=20, **LIBROSA)
    np.testing.assert_allclose(mfcc(SOUND, rate), expected[1:].T, atol=1e-3)


def test_other_settings_equal_librosa():
    sizes = {"n_fft": 512, "win_length": 400, "hop_length": 160, "n_mels": 40, "n_mfcc": 13, "fmin": 100, "fmax": 7000}
    expected = librosa.feature.mfcc(y=np.pad(SOUND, 56), sr=16000, **sizes, **LIBROSA)  # it centres the window
    ours = mfcc(SOUND, 16000, frame_ms=25, hop_ms=10, filters=40, coefficients=12, c0=True, low_hz=100, high_hz=7000)
    np.testing.assert_allclose(ours, expected.T, atol=1e-3)


def test_rasta_removes_a_fixed_channel():
    sound = np.random.default_rng(1).normal(0, 0.1, 16000)
    dull = np.convolve(sound, [1, 0.7])[:-1]
    plain, filtered = (np.abs(log_mel(sound, 16000, rasta=on) - log_mel(dull, 16000, rasta=on)) for on in (False, True))
    assert filtered.mean() < 0.1 * plain.mean()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"coefficients": 20}, "raise filters"), ({"filters": 128}, "between FFT bins"), ({"high_hz": 9000}, "8000 Hz")],
)
def test_impossible_settings_are_refused(options, cause):
    with pytest.raises(AvlabError, match=cause):
        mfcc(SOUND, 16000, **options)


def test_a_second_process_needs_no_slow_import():
    code = (
        "import sys; from avlab.dsp.mfcc import mfcc; from avlab.dsp.plp import plp;"
        "mfcc([0.5] * 900, 16000); plp([0.5] * 900, 16000); print('librosa' in sys.modules, 'scipy' in sys.modules)"
    )
    outputs = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)]
    assert outputs[1].split() == ["False", "False"]
