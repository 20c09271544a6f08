import numpy as np
import pytest
from hypothesis import given, strategies
from PIL import Image
from sklearn.utils.estimator_checks import parametrize_with_checks

import avlab
from avlab.models.cosine import CentredCosine
from avlab.systems.pretrained import added
from benchmarks.pretrained_results import with_faces


@parametrize_with_checks([CentredCosine()])
def test_the_cosine_scorer_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


@given(strategies.floats(0, 1.5), strategies.integers(12, 60))
def test_a_shared_offset_leaves_impostors_near_zero(offset, speakers):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(speakers + 200, 90)) + offset * random.normal(size=90)
    scores = CentredCosine().fit(vectors[:speakers], range(speakers)).speaker_scores(vectors[speakers:])
    assert abs(scores.mean()) < 0.5 and np.mean(scores > 3.5) < 0.005


def test_a_pair_scores_as_one_enrolled_speaker_does():
    vectors = np.random.default_rng(0).normal(size=(5, 9))
    alone = CentredCosine().fit(vectors[:1], ["a"]).speaker_scores(vectors[1:])[:, 0]
    np.testing.assert_allclose(CentredCosine().pair_scores(vectors, np.zeros(4, int), np.arange(1, 5)), alone)


def test_a_face_that_all_its_owners_share_favours_none_of_them():
    voice, face = np.random.default_rng(0).normal(size=4), [8, 8, np.nan, np.nan]
    np.testing.assert_allclose(added(np.array([[voice, face]]))[0], voice)


@pytest.fixture(scope="module")
def people(data):
    return with_faces(avlab.load_corpus(data / "librispeech-one-clip.csv"), data).groupby("speaker").head(3)


def test_two_failing_streams_together_halve_the_errors(people):
    systems = ["pretrained", "pretrained-audio", "pretrained-visual"]
    found = avlab.compare(systems, people, "column:one_clip", conditions={"poor": {"snr": -10, "blur": 0.025}})
    both, *alone = (found[name].errors for name in systems)
    assert both <= min(alone) / 2 > 0
    assert len(found["pretrained"].networks) == 2


def test_a_face_that_cannot_be_found_costs_only_that_stream(people, tmp_path):
    Image.linear_gradient("L").save(tmp_path / "wall.png")
    rows = people.copy()
    rows.loc[rows.index[[0, 4]], "visual"] = str(tmp_path / "wall.png")  # an enrolment clip, and another's test
    known, new = rows[rows["one_clip"] == "train"], rows[rows["one_clip"] == "test"]
    both, voice = (avlab.system(name).fit(known, known["speaker"]) for name in ("pretrained", "pretrained-audio"))
    assert (both.predict(new) == new["speaker"]).all()
    faceless = list(both.classes_).index(rows["speaker"].iloc[0])
    np.testing.assert_allclose(both.speaker_scores(new)[:, faceless], voice.speaker_scores(new)[:, faceless])
    np.testing.assert_allclose(both.speaker_scores(rows[4:5]), voice.speaker_scores(rows[4:5]))


def test_one_clip_is_enough_to_verify(people):
    summary = avlab.verify("pretrained", people, "column:one_clip").summary()
    assert summary["false rejects"] < 0.05 and summary["false accepts, never enrolled"] < 0.05 and summary["Cllr"] < 0.1


def test_robusts_streams_join_in_where_there_are_clips_or_mouths_for_them(data, small):
    def speaking(rows):
        model = avlab.pretrained(["voice", "cepstra", "lips"]).fit(rows, rows["speaker"])
        return (~np.isnan(model.stream_evidence(small[-1:])[0]).all(axis=1)).tolist()

    assert speaking(small[::3]) == [True, True, True]
    assert speaking(small[::18].assign(view="face", roi_x=np.nan, roi_y=np.nan, roi_w=np.nan, roi_h=np.nan)) == [
        True,
        False,
        False,
    ]
