import numpy as np
import pytest
import soundfile

from avlab.dsp import plp as module
from avlab.dsp.plp import bark_bank, bark_centres, plp
from avlab.errors import AvlabError


@pytest.fixture
def reference(data):
    cepstra = np.loadtxt(data / "reference/plp-four-00000003_NO_01.csv", delimiter=",", skiprows=1)
    return *soundfile.read(data / "arabic-commands/four/00000003_NO_01.wav"), cepstra


def test_defaults_match_the_reference(reference):
    samples, rate, cepstra = reference
    assert np.abs(plp(samples, rate) - cepstra).mean(axis=0).max() < 0.02


def test_only_the_masking_curves_tails_differ_from_the_reference(reference, monkeypatch):
    samples, rate, cepstra = reference
    monkeypatch.setattr(module, "bark_bank", bark_bank.__wrapped__)
    monkeypatch.setattr(module, "masking_curve", lambda z: 10 ** np.minimum(0, np.minimum(2.5 * z + 1.25, 0.5 - z)))
    np.testing.assert_allclose(plp(samples, rate), cepstra, atol=3e-4)  # eq. 11 rounds its constants


def test_a_tone_masks_upwards():
    tone, band = 32, np.abs(bark_centres(16000) - 1000).argmin()  # bin 32 is 1000 Hz
    assert bark_bank(16000, 512)[band + 2, tone] > 0 == bark_bank(16000, 512)[band - 2, tone]


def test_gain_moves_only_c0():
    sound = np.random.default_rng(0).normal(0, 0.05, 4000)
    np.testing.assert_allclose(plp(4 * sound, 16000) - plp(sound, 16000) - [0.33 * np.log(16), *[0] * 8], 0, atol=1e-5)


@pytest.mark.parametrize(("options", "cause"), [({"order": 21}, "1 to 20"), ({"frame_ms": 1}, "longer frame")])
def test_impossible_settings_are_refused(options, cause):
    with pytest.raises(AvlabError, match=cause):
        plp(np.ones(900), 16000, **options)
