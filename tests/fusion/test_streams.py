import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.model_selection import GridSearchCV

import avlab
from avlab.fusion.streams import without_favour
from avlab.models.scoring import seeded


@pytest.mark.parametrize("name", ["mfcc+dct-linear", "robust"])
def test_a_fitted_fusion_needs_no_training_file_and_scores_as_evaluation_does(own_manifest, name, monkeypatch):
    corpus = avlab.load_corpus(own_manifest)
    wanted, train = avlab.evaluate(name, corpus, "first:4"), corpus[corpus["take"] <= 4]
    train = train.sort_values(["speaker", "session", "take", "text"])
    saved = pickle.dumps(seeded(avlab.system(name), 0).fit(train, train["speaker"]))
    for file in [*train["audio"], *train["visual"]]:
        shutil.move(file, f"{file}.moved")
    monkeypatch.setenv("AVLAB_CACHE", str(own_manifest.parent / "empty"))
    scores = pickle.loads(saved).speaker_scores(corpus[corpus["take"] > 4].assign(text=wanted.tested["text"]))
    assert scores == pytest.approx(wanted.scores.to_numpy(), abs=0.02)


def test_a_streams_parameters_can_be_searched(small):
    grid = {"dct__estimator__pipeline__dct__coefficients": [1, 30]}
    fusion = avlab.Fusion([("dct", avlab.system("dct-rbf"))])
    search = GridSearchCV(fusion, grid, cv=avlab.Split("half"), error_score="raise").fit(small, small["speaker"])
    assert list(search.best_params_.values()) == [30]
    assert fusion.set_params(dct=avlab.RBF(3)).get_params()["dct__hidden"] == 3


@given(st.integers(0, 10_000))
def test_only_shared_streams_choose_between_speakers_with_and_without_a_stream(seed):
    random = np.random.default_rng(seed)
    scores, has_face = random.normal(size=(20, 2, 6)) * [[1], [5]], np.arange(6) < random.integers(1, 6)
    scores[:, 1, ~has_face] = np.nan
    total = np.nansum(scores, axis=1)
    fused = without_favour(lambda some: np.nansum(some, axis=1), scores)
    assert (has_face[fused.argmax(axis=1)] == has_face[scores[:, 0].argmax(axis=1)]).all()
    assert (fused[:, has_face].argmax(axis=1) == total[:, has_face].argmax(axis=1)).all()
    assert (fused <= total + 1e-9).all()


@pytest.mark.parametrize("name", ["robust", "mfcc+dct-bayes"])
def test_having_a_picture_tells_nothing_of_who_speaks(small, name):
    corpus = small.assign(visual=small["visual"].where(small["speaker"] < "S03", ""))
    pictured, unpictured = (
        avlab.evaluate(name, corpus.assign(visual=visual), "half")
        for visual in (corpus["visual"], corpus["visual"].where(corpus["take"] <= 3, ""))
    )
    assert ((pictured.rows["predicted"] < "S03") == (unpictured.rows["predicted"] < "S03")).all()


def test_speakers_with_no_stream_in_common_are_refused(small):
    some = small["speaker"] < "S03"
    corpus = small.assign(visual=small["visual"].where(some, ""), audio=small["audio"].mask(some, ""))
    with pytest.raises(avlab.NotTestable, match="No stream is there for all"):
        avlab.evaluate("mfcc+dct-bayes", corpus)


def test_pretrained_leaves_out_a_face_that_some_speakers_never_show(data):
    rows = avlab.load_corpus(data / "virtual-people.csv").query("text == 'one' and take <= 2").head(8)
    uneven = rows.assign(visual=rows["visual"].mask(rows["speaker"] == rows["speaker"].iloc[0], ""))
    result, by_voice = (avlab.evaluate(name, uneven, "half") for name in ("pretrained", "pretrained-audio"))
    assert result.scores.equals(by_voice.scores) and "The face stream is left out" in " ".join(result.notes)


def test_an_adaptive_fusion_is_described_by_the_streams_that_the_corpus_has(small):
    result = avlab.evaluate("robust", small.assign(visual=""), "half")
    assert result.modality == "voice" and "mouth" not in result.description
