import numpy as np
import pytest
from sklearn.pipeline import make_pipeline, make_union

import avlab


@pytest.mark.parametrize("name", avlab.SYSTEMS)
def test_permuted_labels_give_chance_and_true_ones_more(small, name):
    if name == "face-rbf":  # the demo has no whole face
        name = avlab.system(name, region="mouth")
    random = np.random.default_rng(0)
    permuted = small.assign(speaker=small.groupby(["text", "take"])["speaker"].transform(random.permutation))
    chance = avlab.evaluate(name, permuted, "take" if "robust" not in str(name) else "session")
    assert chance.n_test == 90 and chance.accuracy < 0.2 + 3.5 * np.sqrt(0.2 * 0.8 / 90)
    assert avlab.evaluate(name, small, "half").eer < 0.45


@pytest.mark.parametrize("name", ["mfcc", "mfcc-", "mfc-mlp", "mfcc+-mlp", "kinetic-gmm", "mfcc+dct-hmm"])
def test_a_wrong_name_lists_the_right_ones(name):
    with pytest.raises(avlab.AvlabError, match="plp"):
        avlab.system(name)


def test_an_ambiguous_or_unknown_setting_is_refused():
    with pytest.raises(avlab.AvlabError, match="dct__coefficients or mfcc__coefficients"):
        avlab.system("mfcc+dct-mlp", coefficients=12)
    with pytest.raises(avlab.AvlabError, match="hiden"):
        avlab.system("mfcc-mlp", hiden=12)


@pytest.mark.parametrize(
    ("manifest", "split", "floors"),
    [
        ("arabic-commands", "half", {"mfcc-mlp": 90.1, "mfcc-rbf": 91.1, "plp-mlp": 83, "plp-rbf": 85.7}),
        ("avletters", "take", {"mfcc-mlp": 75.7, "dct-mlp": 96.5, "dwt-mlp": 96.2, "mfcc+dct-mlp": 93.4}),
        ("avletters", "text", {"predictive-mlp": 85, "contour-svm": 70}),
    ],
)
def test_real_corpora_reach_their_floors(data, manifest, split, floors):
    results = avlab.compare(list(floors), avlab.load_corpus(data / f"{manifest}.csv"), split)
    assert {name: results[name].accuracy for name in floors if 100 * results[name].accuracy < floors[name]} == {}


def test_prediction_needs_the_timing_of_real_sound(data):
    shuffled = make_pipeline(avlab.MFCC(), avlab.ShuffleFrames(), avlab.Deltas())
    control = make_pipeline(avlab.sound_and_lips(shuffled), avlab.system("predictive-mlp")[-1])
    result = avlab.evaluate(control, avlab.load_corpus(data / "avletters.csv"), "text")
    assert result.chance < result.interval[0] and result.accuracy < 0.4  # mouth shapes alone are worth this much


@pytest.mark.parametrize(("name", "snr"), [("plp-mlp", None), ("mfcc-mlp", 10), ("robust", 10)])
def test_precomputed_features_refuse_plp_and_noise(data, name, snr):
    corpus = avlab.load_corpus(data / "avletters.csv").query("text == 'A'")
    with pytest.raises(avlab.NotTestable, match="precomputed features"):
        avlab.evaluate(name, corpus, snr=snr)


def test_plp_frames_serve_a_predictive_model_too(small):
    streams = make_pipeline(make_union(make_pipeline(avlab.PLP(), avlab.Deltas()), avlab.LipShape()), avlab.Align())
    assert avlab.evaluate(make_pipeline(streams, avlab.Predictive(avlab.MLPRegressor())), small).accuracy > 0.3
