import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import avlab
from avlab.corpus.clip import clips
from avlab.evaluation.impersonation import DUBBED, forgeries

SWAPPED, STILL = "own voice, another's lips", "own voice, own still picture"


@pytest.mark.parametrize("normalisation", ["none", "z", "t", "s"])
def test_the_threshold_is_blind_to_the_test_rows(small, normalisation):
    test = (small["take"] > 4).to_numpy()
    scrambled = small.assign(audio=np.where(test, np.roll(small["audio"], 18), small["audio"]))
    honest, other = (
        avlab.verify("mfcc-rbf", rows, "first:4", normalisation=normalisation) for rows in (small, scrambled)
    )
    assert honest.thresholds == other.thresholds and honest.result.eer < 0.3 < other.result.eer


def test_trials_include_impostors_who_were_never_enrolled(small):
    result = avlab.verify("dct-rbf", small, impostors=["S05"]).result
    assert list(result.scores) == ["S01", "S02", "S03", "S04"]
    assert [len(side) for side in (result.genuine, result.impostor(True), result.impostor(False))] == [72, 216, 72]


def test_a_stricter_aim_accepts_fewer_impostors_of_real_speakers(data):
    corpus = avlab.load_corpus(data / "arabic-commands.csv")
    strict, lax = (avlab.verify("mfcc-rbf", corpus, false_accept_rate=rate).summary() for rate in (0.005, 0.1))
    assert strict["false accepts, enrolled"] < 0.02 < 0.05 < lax["false accepts, enrolled"] < 0.2
    assert strict["false rejects"] > lax["false rejects"] and strict["minimum Cllr"] <= strict["Cllr"] < 0.3


def test_forgeries_are_made_of_the_right_parts(small):
    corpus = small.assign(start=small["take"] / 100)
    forged, owners = forgeries(corpus), [corpus.set_index(name) for name in ("visual", "audio")]
    lenders = owners[0].loc[forged[SWAPPED]["visual"]]
    assert (lenders["speaker"].to_numpy() != corpus["speaker"]).all() and (
        lenders["text"].to_numpy() == corpus["text"]
    ).all()
    assert [clip.sound_span[0] for clip in clips(forged[SWAPPED])] == corpus["start"].tolist()
    voices = owners[1].loc[forged[DUBBED]["audio"]]
    assert (voices["speaker"].to_numpy() == corpus["speaker"]).all() and (
        voices["text"].to_numpy() != corpus["text"]
    ).all()
    assert [clip.sound_span[0] for clip in clips(forged[DUBBED])] == voices["start"].tolist()


def test_each_system_falls_for_the_forgery_of_what_it_ignores(small):
    voice, lips, predictive = (
        avlab.verify(name, small, impersonation=True).impersonation["accepted"]
        for name in ("mfcc-rbf", "dct-rbf", "predictive-mlp")
    )
    assert voice[SWAPPED] == voice[STILL] == voice["true claim"] > 0.5
    assert lips[DUBBED] == lips[STILL] == lips["true claim"] > lips[SWAPPED] + 0.2
    assert predictive[STILL] == 0 < predictive["true claim"]


def test_synchrony_tells_real_strangers_from_their_dubbed_clips(data):
    scorer = make_pipeline(avlab.sound_and_lips(), avlab.Synchrony())
    accepted = avlab.synchrony_check(scorer, avlab.load_corpus(data / "avletters.csv"))["accepted"]
    assert accepted["true claim"] > accepted[DUBBED] + 0.25 and accepted[STILL] == 0


def test_two_training_takes_give_a_fusion_a_sound_threshold(data):
    checked = avlab.verify("mfcc+dct-linear", avlab.load_corpus(data / "avletters.csv"), impersonation=True)
    accepted = checked.impersonation["accepted"]
    assert accepted["true claim"] > 0.98 and accepted[SWAPPED] < 0.3 and checked.summary()["Cllr"] < 0.1


def test_a_still_picture_is_no_forgery_of_a_still_picture(data):
    stills = avlab.load_corpus(data / "virtual-people.csv").head(30)
    assert list(forgeries(stills)) == [SWAPPED]


def test_one_clip_a_speaker_is_enough_for_a_pretrained_threshold(data):
    corpus = avlab.load_corpus(data / "librispeech-one-clip.csv")
    figures = avlab.verify("pretrained-audio", corpus, "column:one_clip").summary()
    assert figures["false rejects"] < 0.05 and figures["false accepts, never enrolled"] < 0.05 and figures["Cllr"] < 0.2
