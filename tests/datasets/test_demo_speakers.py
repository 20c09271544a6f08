import numpy as np
import pytest

from avlab.corpus.demo import kinetic_recovery
from avlab.datasets.demo import babble, face, true_contours
from avlab.datasets.demo.script import SYLLABLES, plan
from avlab.datasets.demo.voice import RATE, record
from avlab.dsp.trajectories import speech_span

TAKES = [plan(f"S{3 * number + 1:02}", syllable, number + 1) for number, syllable in enumerate(SYLLABLES)]


@pytest.mark.parametrize("take", TAKES, ids=SYLLABLES)
def test_sound_and_pictures_follow_the_true_contours(take):
    times, contours = true_contours(take.speaker, take.syllable, take.number)
    left, top, width, height = face.BOX
    assert (contours > (left, top)).all() and (contours < (left + width, top + height)).all()
    opening = contours[:, 35, 1] - contours[:, 25, 1]
    assert opening.min() > -0.5

    samples = record(take)
    first, last = np.divide(speech_span(samples, RATE, margin_ms=0), RATE)
    assert np.abs(samples).max() < 32767 and last == pytest.approx(take.end, abs=0.03)
    assert first < take.release + 0.04 and np.interp(take.end - 0.08, times, opening) > opening[0] + 1

    x, y = contours[opening.argmax(), 35].astype(int)
    column = face.film(take)[opening.argmax(), :, x].astype(int)
    assert column[y - 1] - 16 < 0.6 * (column[y + 3] - 16)  # the dark of the mouth ends where the lower lip begins


def test_the_kinetic_model_recovers_the_true_mechanics_until_noise_or_a_slow_camera_hides_them():
    table = kinetic_recovery(frame_rates=(15, 25), noises=(0, 1))
    for _, rows in table.groupby("parameter"):
        error = rows.groupby(["fps", "noise"])["error"].median()
        assert error[25, 0] < 0.08 and min(error[25, 1], error[15, 0]) > 2 * error[25, 0]


@pytest.mark.parametrize("rate", [8000, 44100])
def test_babble_is_seeded_unbroken_and_low_pitched_like_speech(rate):
    sound, again, other = (babble(3 * rate, rate, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert np.array_equal(sound, again) and abs(np.corrcoef(sound, other)[0, 1]) < 0.2
    assert sound.std() == pytest.approx(1, abs=0.01) and sound.reshape(30, -1).std(axis=1).min() > 0.4
    power = np.abs(np.fft.rfft(sound)) ** 2
    assert power[: 3 * 2000].sum() > 0.7 * power.sum()
