import numpy as np
import pytest

import avlab
from avlab.corpus import degradation
from avlab.corpus.clip import clips


def samples(rows, **settings):
    return [clip.sound().samples for clip in clips(avlab.degrade(rows, **settings))]


@pytest.mark.parametrize("noise", ["white", "coloured", "babble", "file"])
@pytest.mark.parametrize("snr", [-5, 0, 20])
def test_noise_has_the_stated_level(small, noise, snr):
    noise = small["audio"].iloc[-1] if noise == "file" else noise
    (clean,), (noisy,) = samples(small.head(1)), samples(small.head(1), snr=snr, noise=noise)
    assert 10 * np.log10(clean.var() / (noisy - clean).var()) == pytest.approx(snr, abs=0.01)


def test_noise_follows_the_recording_and_the_seed_not_the_row_or_folder(small, own_manifest):
    first, second = samples(small.head(2), snr=0)
    assert (samples(avlab.load_corpus(own_manifest).iloc[[1, 0]], snr=0)[1] == first).all()
    assert (samples(small.head(1), snr=0, seed=1)[0] != first).any()
    noises = np.subtract([first, second], samples(small.head(2)))
    assert abs(np.corrcoef(noises)[0, 1]) < 0.05


def test_a_users_own_snr_column_adds_no_noise(small):
    assert (clips(small.assign(snr="0", noise="white"))[0].sound().samples == samples(small.head(1))[0]).all()


def test_pictures_are_degraded_as_stated(small):
    def frames(**settings):
        return np.array([image for _, image in clips(avlab.degrade(small, **settings))[0].frames()], dtype=float)

    clean = frames()
    assert np.abs(frames(light=0.5) - clean / 2).max() <= 0.5
    assert (frames(grain=10) - clean).std() == pytest.approx(10, rel=0.03)
    assert np.diff(frames(blur=0.03)).std() < np.diff(clean).std() / 2
    assert (frames(still=True) == clean[len(clean) // 2]).all()


def test_a_delay_moves_only_the_clock(small):
    early, late = (avlab.MFCC().transform(avlab.degrade(small.head(1), delay=delay))[0, 0] for delay in (0, 0.1))
    assert (early == late).all() and late.times == pytest.approx(early.times + 0.1)


@pytest.mark.parametrize(
    "settings", [{"snr": float("nan")}, {"noise": "pink"}, {"blur": 3}, {"light": -1}, {"duration": 0}]
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(avlab.AvlabError):
        avlab.Degradation(**settings)


def test_training_copies_hear_another_mix_of_babble_than_a_test():
    class Start:
        def integers(self, length):
            return 0

    heard = [
        degradation._noise(avlab.Degradation(0, "babble", seed=seed), 16000, 16000, Start()) for seed in (0, 5, -1)
    ]
    assert (heard[0] == heard[1]).all() and abs(np.corrcoef(heard[1:])[0, 1]) < 0.2


def test_a_duration_cuts_sound_and_precomputed_features_and_is_no_damage(small, tmp_path):
    (whole,), (cut,) = samples(small.head(1)), samples(small.head(1), duration=0.2)
    assert len(cut) == 4410 and (cut == whole[:4410]).all()
    np.save(path := tmp_path / "values.npy", np.arange(200.0).reshape(100, 2))
    (clip,) = clips(avlab.degrade(small.head(1).assign(audio=str(path), visual=str(path)), duration=0.2))
    assert (len(clip.precomputed("sound")), len(clip.precomputed("picture"))) == (20, 5)
    assert clip.degradation.of_sound() and clip.degradation.of_picture() and not clip.degradation.damages_picture


@pytest.mark.parametrize("blur", [0.01, 0.03, 0.1])
def test_blur_has_the_stated_width(blur):
    edge = np.repeat(np.uint8([[0, 255]]), 300, axis=1).repeat(200, axis=0)
    spread = np.diff(degradation.damage(edge, avlab.Degradation(blur=blur), 0, 200)[100].astype(float))
    assert np.sqrt(np.cov(np.arange(599), aweights=spread, ddof=0)) == pytest.approx(200 * blur, rel=0.05)
