import numpy as np
import pandas as pd
import pytest

from avlab.corpus.degradation import degrade
from avlab.corpus.manifest import load_corpus
from avlab.errors import AvlabError
from avlab.evaluation.comparison import compare, evaluate
from avlab.features.robust import RootCepstra, SoundQuality
from avlab.fusion.streams import Fusion
from avlab.models.scoring import seeded
from avlab.models.wrappers import augmented_copies
from avlab.systems.robust import robust

FAMILY = ["robust", "robust-audio", "robust-visual"]
PICTURES = {
    "blurred": {"blur": 0.04},
    "very blurred": {"blur": 0.15},
    "dark": {"light": 0.15, "grain": 4},
    "black": {"light": 0},
    "grainy": {"grain": 100},
}


@pytest.fixture(scope="module")
def virtual(data):
    corpus = load_corpus(data / "virtual-people.csv")
    noises = {"white": "white", "boiler": str(data / "noise" / "boiler.wav")}
    sounds = {f"{name} {snr}": {"snr": snr, "noise": noise} for name, noise in noises.items() for snr in (10, 0)}
    conditions = {"clean": {}, **sounds, "white -5": {"snr": -5}, "blurred": PICTURES["blurred"]}
    conditions["glaring"] = {"light": 2.5}
    return compare(FAMILY, corpus, "half", conditions=conditions), corpus, "half"


@pytest.fixture(scope="module")
def letters(data):
    corpus = load_corpus(data / "avletters.csv")
    return compare(FAMILY, corpus, "take", conditions={"clean": {}, **PICTURES}), corpus, "take"


@pytest.fixture(scope="module")
def few(data):
    """Five people, one word and three takes."""
    corpus = load_corpus(data / "virtual-people.csv")
    return corpus[(corpus["text"] == "five") & (corpus["take"].astype(int) <= 3)].iloc[:15]


def test_the_voice_makes_a_third_of_the_papers_errors(virtual):
    results, corpus, split = virtual  # their voices are the Arabic commands
    assert results["robust-audio"].errors <= evaluate("mfcc-mlp", corpus, split).errors / 3


@pytest.mark.parametrize("noise", ["white", "boiler"])
def test_the_voice_survives_noise(virtual, noise):
    assert virtual[0]["robust-audio", f"{noise} 10"].accuracy >= 0.90
    assert virtual[0]["robust-audio", f"{noise} 0"].accuracy >= 0.75


@pytest.mark.parametrize("study", ["virtual", "letters"])
def test_fusion_beats_the_papers_system(study, request):
    results, corpus, split = request.getfixturevalue(study)
    papers = evaluate("mfcc+dct-mlp", corpus, split)
    assert results["robust"].errors <= max(papers.errors / 3, 3)
    assert results["robust"].eer <= papers.eer / 2


@pytest.mark.parametrize("study", ["virtual", "letters"])
def test_fusion_keeps_up_with_its_better_stream(study, request):
    results = request.getfixturevalue(study)[0]
    for condition in results.conditions:
        fused, *alone = (results[name, condition].accuracy for name in FAMILY)
        assert fused >= max(alone) - 0.015, condition


@pytest.mark.parametrize("split", ["take", "first:1"])
def test_three_takes_are_enough(few, split):
    assert evaluate("robust", few, split).accuracy >= 0.9


def test_boxes_need_no_face_model(few, tmp_path, monkeypatch):
    def refuse():
        raise AssertionError("The face models were asked for.")

    monkeypatch.setattr("avlab.lips.faces.face_networks", refuse)
    boxed = few.assign(roi_x=20.0, roi_y=70.0, roi_w=52.0, roi_h=39.0)
    assert evaluate("robust-visual", boxed, "take").accuracy >= 0.8


def test_precomputed_visual_features_give_the_mouth_and_its_motion(tmp_path):
    random, rows = np.random.default_rng(0), []
    for speaker, (mean, reach) in enumerate(random.uniform(1, 4, (4, 2, 12))):
        for take in range(4):
            np.save(path := tmp_path / f"{speaker}-{take}.npy", mean + reach * random.normal(size=(200, 12)))
            rows.append({"speaker": speaker, "take": take, "visual": path.name})
    pd.DataFrame(rows).to_csv(tmp_path / "corpus.csv", index=False)
    results = compare({name: robust([name]) for name in ("mouth", "motion")}, load_corpus(tmp_path / "corpus.csv"))
    assert results["mouth"].accuracy == results["motion"].accuracy == 1


def test_noise_lowers_the_trust_in_the_voice_alone(few):
    model = seeded(robust(), 0).fit(few, few["speaker"])
    clean, noisy = (
        model.rule_.trust(model.stream_quality(rows, model.stream_scores(rows)))
        for rows in (few, degrade(few, snr=-10))
    )
    assert np.nansum(model.stream_evidence(few), axis=1) == pytest.approx(model.speaker_scores(few))
    assert (noisy[:, 0] < 0.85 * clean[:, 0]).all()
    np.testing.assert_array_equal(noisy[:, 1:], clean[:, 1:])


def test_a_row_without_a_picture_is_judged_by_its_voice(few):
    model = seeded(robust(), 0).fit(few, few["speaker"])
    assert np.isnan(model.stream_scores(few.assign(visual=""))[:, 1:]).all()
    assert model.score(few.assign(visual=""), few["speaker"]) == 1


def test_copies_are_bounded_for_each_speaker_and_shared_between_folds():
    rows, speakers = pd.DataFrame({"take": range(90)}), np.arange(90) % 3
    some, (copy,) = augmented_copies(rows, speakers, [{"snr": 0}], 5)
    assert np.bincount(speakers[some]).tolist() == [5, 5, 5]
    assert copy.index.tolist() == some.tolist()
    assert set(some[some < 60]) <= set(augmented_copies(rows[:60], speakers[:60], [], 5)[0])


def test_bad_settings_are_refused(few):
    for streams in ([], ["voice", "ears"]):
        with pytest.raises(AvlabError, match="one or more of voice"):
            robust(streams)
    with pytest.raises(AvlabError, match="share"):
        RootCepstra(share=0).transform(few)
    with pytest.raises(AvlabError, match="not one of the streams"):
        Fusion(robust(["voice"]).streams, quality={"sound": SoundQuality()}).fit(few, few["speaker"])
    with pytest.raises(AvlabError, match="numbers for each row"):
        Fusion(robust(["voice"]).streams, quality={"voice": RootCepstra()}).fit(few, few["speaker"])
