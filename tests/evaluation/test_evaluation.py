import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import avlab
from avlab.evaluation import scores
from avlab.evaluation.protocol import Predefined
from avlab.systems.named import vector
from avlab.tables import RECORD


class Spy(ClassifierMixin, BaseEstimator):
    """Writes down the rows that it is given."""

    def __init__(self, log):
        self.log = log

    def note(self, stage, X):
        rows = X.assign(stage=stage, line=X.index, degraded="_degradation" in X, labelled="speaker" in X)
        rows[["stage", "line", "degraded", "labelled"]].to_csv(self.log, mode="a", header=False, index=False)

    def fit(self, X, y):
        self.note("fit", X)
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        self.note("score", X)
        return np.random.default_rng(0).random((len(X), len(self.classes_)))


def seen(log):
    return pd.read_csv(log, names=["stage", "line", "degraded", "labelled"])


def test_test_rows_alone_are_degraded_and_none_trains_or_shows_its_speaker(small, tmp_path):
    avlab.evaluate(Spy(tmp_path / "log"), small, "half", snr=0)
    rows = seen(tmp_path / "log")
    assert set(small.loc[rows.query("stage == 'fit'")["line"], "take"]) == {1, 2, 3}
    assert (rows["degraded"] == (rows["stage"] == "score")).all() and not rows["labelled"].any()


def test_impostors_and_test_rows_reach_no_fit_inside_a_verified_fusion(small, tmp_path):
    fusion = avlab.Fusion([("spy", avlab.Augmented(Spy(tmp_path / "log")))])
    avlab.verify(fusion, small, "first:4", impostors=["S02"])
    rows = seen(tmp_path / "log")
    fitted, scored = (small.loc[rows.loc[rows["stage"] == stage, "line"]] for stage in ("fit", "score"))
    assert "S02" not in set(fitted["speaker"]) and fitted["take"].max() == 4
    assert set(scored.query("speaker == 'S02'")["take"]) == {5, 6}  # not even the calibration has met them


@pytest.mark.parametrize("name", ["mfcc+dct-mlp", "mfcc+dct-linear", "mfcc-gmm", "predictive-mlp", "robust"])
def test_a_rows_scores_do_not_depend_on_the_other_test_rows(small, name):
    fewer = small[(small["take"] <= 4) | (small["speaker"] == "S01")]
    every, some = (avlab.evaluate(name, rows, "first:4").scores for rows in (small, fewer))
    assert every.loc[some.index].to_numpy() == pytest.approx(some.to_numpy(), rel=1e-3, abs=1e-3)


def test_the_seed_decides_the_result(small, tmp_path, monkeypatch):
    first = avlab.evaluate("mfcc-mlp", small, snr=10, seed=1).scores
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))
    assert avlab.evaluate("mfcc-mlp", small, snr=10, seed=1).scores.equals(first)
    assert not avlab.evaluate("mfcc-mlp", small, snr=10, seed=2).scores.equals(first)


def test_degraded_pictures_do_not_rescore_the_voice(small, monkeypatch):
    clean = avlab.evaluate("mfcc-rbf", small)
    assert not avlab.evaluate("mfcc-rbf", small, snr=0).scores.equals(clean.scores)
    monkeypatch.setattr(avlab.RBF, "fit", None)
    assert avlab.evaluate("mfcc-rbf", small, blur=0.05).scores.equals(clean.scores)


def test_a_results_figures_match_a_case_worked_out_by_hand():
    corpus = pd.DataFrame({"speaker": list("aabbcc" * 2), "take": [1] * 6 + [2] * 6, "room": list("xy" * 6)})
    scores = [[9, 0, 0], [1, 5, 0], [0, 9, 0], [0, 9, 0], [0, 0, 9], [np.nan] * 3]
    trials = pd.DataFrame(scores, pd.Index(range(6, 12), name="line"), list("abc")).reset_index()
    result = avlab.evaluate(
        avlab.ImportedScores(trials.melt("line", var_name="claimed", value_name="score")), corpus, "half"
    )
    assert (result.n_test, result.errors, result.n_unscored, result.accuracy) == (6, 2, 1, pytest.approx(2 / 3))
    assert result.confusion.to_numpy().tolist() == [[1, 1, 0, 0], [0, 2, 0, 0], [0, 0, 1, 1]]
    assert result.by("room")["accuracy"].tolist() == pytest.approx([1, 1 / 3])
    assert result.eer == pytest.approx(1 / 6) and result.interval[0] < 2 / 3 < result.interval[1]


def test_exported_scores_import_to_the_same_result(small):
    result = avlab.evaluate("dct-rbf", small)
    assert avlab.evaluate(avlab.ImportedScores(result.trials()), small).scores.equals(result.scores)


def test_a_file_on_both_sides_is_refused(small):
    leaking = small.copy()
    leaking.loc[7, "audio"] = leaking.loc[2, "audio"]
    with pytest.raises(avlab.Leak, match=r"line 7 \(training\) and line 2 \(test\) use the same part"):
        avlab.evaluate("mfcc-rbf", leaking)
    assert avlab.evaluate("dct-rbf", leaking).n_test == 90  # the pictures do not leak


def test_a_copy_on_the_other_side_is_refused(own_manifest):
    corpus = avlab.load_corpus(own_manifest)
    shutil.copy(corpus.loc[2, "visual"], corpus.loc[7, "visual"])
    with pytest.raises(avlab.Leak, match="copies"):
        avlab.compare(["dct-rbf", "mfcc-rbf"], corpus)


def test_spans_of_one_recording_are_noted_and_overlapping_ones_refused(small):
    whole = small[small["take"] == 1]
    halves = pd.concat([whole.assign(end=0.3), whole.assign(start=0.3, take=2)], ignore_index=True)
    notes = " ".join(avlab.evaluate("mfcc-rbf", halves, "half").notes)
    assert "15 test rows share a recording" in notes and "15 test rows share a session" in notes
    assert avlab.evaluate("mfcc-rbf", small, "session").notes == []
    with pytest.raises(avlab.Leak, match="same part"):
        avlab.evaluate("mfcc-rbf", halves.replace({"start": {0.3: 0.25}}), "half")


def test_bad_rows_stop_the_run_or_are_counted(own_manifest):
    corpus = avlab.load_corpus(own_manifest)
    Path(corpus.loc[7, "audio"]).write_bytes(b"not a sound")
    for name in ("mfcc-rbf", "mfcc+dct-linear"):
        with pytest.raises(avlab.BadRows, match="line 7"):
            avlab.evaluate(name, corpus)
    alone, fused = (avlab.evaluate(name, corpus, keep_going=True) for name in ("mfcc-rbf", "mfcc+dct-linear"))
    assert (alone.n_test, alone.n_unscored, alone.rows.loc[7, "correct"]) == (90, 1, False)
    assert (fused.n_test, fused.n_unscored) == (90, 0) and "1 of 90 rows lack the mfcc stream." in fused.notes


def test_a_fusion_tolerates_a_row_without_a_stream_but_not_a_corpus(small):
    assert (
        avlab.evaluate("mfcc+dct-bayes", small.assign(visual=small["visual"].mask(small["take"] == 6, ""))).n_unscored
        == 0
    )
    with pytest.raises(avlab.NotTestable, match="no picture"):
        avlab.evaluate("mfcc+dct-bayes", small.assign(visual=""))


def test_a_speaker_absent_from_a_fold_shifts_no_column(small):
    corpus = small[(small["speaker"] != "S01") | (small["session"] == 1)]
    result = avlab.evaluate("mfcc+dct-linear", corpus)
    assert (
        result.split == "session"
        and result.accuracy > 0.7
        and "6 test rows are of speakers not" in result.all_notes[-1]
    )


def test_a_text_that_only_one_speaker_says_does_not_give_them_away(small):
    corpus = small.assign(text=small["speaker"], roi_w=4.0, roi_h=4.0)  # a patch of skin says little
    assert avlab.evaluate("brightness-rbf", corpus).accuracy < 0.8


@pytest.mark.parametrize("splitter", [StratifiedKFold(3), LeaveOneGroupOut()], ids=repr)
def test_scikit_learns_splitters_and_searches_plug_in(small, splitter):
    neighbours = make_pipeline(vector("mfcc"), KNeighborsClassifier())
    search = GridSearchCV(neighbours, {"kneighborsclassifier__n_neighbors": [1, 3]}, cv=avlab.Split("session"))
    result = avlab.evaluate(search, small, splitter)
    assert result.n_test == 90 and result.accuracy > 0.4


def test_a_sweeps_choice_is_blind_to_the_test_rows(small):
    honest = avlab.sweep("dct-rbf", small, "first:4", coefficients=[1, 3, 30, 100])
    test = (small["take"] > 4).to_numpy()
    scrambled = small.assign(visual=np.where(test, np.roll(small["visual"], 18), small["visual"]))
    other = avlab.sweep("dct-rbf", scrambled, "first:4", coefficients=[1, 3, 30, 100])
    assert other.best().chosen == honest.best().chosen != (1,) and other.best().accuracy < 0.3
    assert honest.best().scores.equals(honest[honest.best().chosen[0]].scores)


def test_only_trained_networks_vary_with_the_seed(small):
    spread = avlab.over_seeds({"mlp": avlab.system("plp-mlp", hidden=3), "rbf": "plp-rbf"}, small)["spread"]
    assert spread["mlp"] > 1e-3 > spread["rbf"]


def test_scores_keep_their_scale_with_few_speakers_and_takes(data):
    corpus = avlab.load_corpus(data / "avletters.csv")
    two, four = (corpus[corpus["speaker"].isin(corpus["speaker"].unique()[:count])] for count in (2, 4))
    assert avlab.evaluate("mfcc+dct-linear", two).eer < 0.02
    measures = avlab.verify("dct-rbf", four).summary()
    assert measures["equal error rate"] < 0.1 and measures["Cllr"] < 0.5
    with pytest.raises(avlab.NotTestable, match="more training takes"):
        avlab.verify("dct-rbf", two[two["text"] == "A"])
    with pytest.raises(avlab.NotTestable, match="precomputed features"):
        avlab.verify("mfcc+dct-linear", four, degradation={"snr": 0})


def test_a_speaker_who_is_never_identified_is_named(small):
    corpus = small[(small["speaker"] != "S04") | (small["session"] == 1)]
    assert "The rates leave out S04" in " ".join(avlab.evaluate("dct-rbf", corpus).notes)


def test_a_session_typed_on_only_some_rows_is_refused(own_manifest):
    table = pd.read_csv(own_manifest, dtype=str)
    table.assign(session=table["session"].where(table.index != 3)).to_csv(own_manifest, index=False)
    with pytest.raises(avlab.BadRows, match="^corpus.csv line 5: session is empty"):
        avlab.load_corpus(own_manifest)


def test_speakers_may_be_numbers_in_a_table_built_by_hand(small):
    assert avlab.evaluate("dct-rbf", small.assign(speaker=small["speaker"].factorize()[0])).accuracy > 0.7


def test_a_face_lost_to_degradation_is_an_error_and_not_a_refusal(data):
    stills = avlab.load_corpus(data / "virtual-people.csv").query("text == 'one'").head(30).assign(audio="")
    assert avlab.evaluate("robust", stills, blur=0.04).n_unscored > 0


def test_precomputed_features_of_another_width_are_named(small, tmp_path):
    corpus = small.assign(audio=[str(tmp_path / f"{line}.npy") for line in small.index])
    for line, file in corpus["audio"].items():
        np.save(file, np.random.default_rng(line).random((9, 12 if line == 8 else 13)))
    with pytest.raises(avlab.BadRows, match="^small.csv line 8: it has 12 values a frame"):
        avlab.evaluate("mfcc-gmm", corpus)


@pytest.mark.parametrize(("name", "split"), [("mfcc-gmm", "half"), ("mfcc-mlp", 3), ("robust-audio", "first:4")])
@pytest.mark.parametrize("unnamed", [{}, {"take": "", "session": ""}], ids=["numbered", "unnumbered"])
def test_the_order_of_the_rows_changes_no_score(small, name, split, unnamed):
    corpus = small.assign(**unnamed)
    shuffled = corpus.sample(frac=1, random_state=1).set_axis(corpus.index)
    results = (avlab.evaluate(name, rows, split, snr=10) for rows in (corpus, shuffled))
    one, other = (result.scores.set_axis(result.tested["audio"]).sort_index() for result in results)
    assert one.index.equals(other.index) and one.to_numpy() == pytest.approx(other.to_numpy(), abs=1e-3)


def test_always_naming_the_commonest_speaker_is_chance(small):
    corpus = small[(small["speaker"] == "S01") | (small["text"] == small["text"].iloc[0])]
    result = avlab.evaluate(make_pipeline(vector("mfcc"), DummyClassifier()), corpus, "half")
    assert result.accuracy == result.chance == pytest.approx(9 / 21)


def test_a_row_that_is_tested_again_counts_once(small):
    folds = list(avlab.Split("session").split(small))
    once, thrice = (avlab.evaluate("plp-rbf", small, Predefined(folds * times)) for times in (1, 3))
    assert (thrice.n_test, thrice.errors, thrice.interval) == (90, once.errors, once.interval)
    assert thrice.by("speaker").equals(once.by("speaker"))
    assert avlab.evaluate("plp-rbf", small, RepeatedStratifiedKFold(n_splits=2, n_repeats=2)).n_test == 90


def test_groups_come_from_the_column_that_is_named(small):
    assert avlab.evaluate("plp-rbf", small, GroupKFold(3)).split == "GroupKFold by session"
    result = avlab.evaluate("plp-rbf", small, GroupKFold(3), groups="syllable")
    assert result.split == "GroupKFold by syllable" and (result.tested.groupby("syllable")["fold"].nunique() == 1).all()
    for split, groups, cause in ((GroupKFold(3), "device", "no column 'device'"), ("half", "take", "takes no groups")):
        with pytest.raises(avlab.AvlabError, match=cause):
            avlab.evaluate("plp-rbf", small, split, groups=groups)


@pytest.mark.parametrize("name", ["mfcc-rbf", "mfcc+dct-linear"])
def test_a_number_of_folds_works_here_and_in_scikit_learn(small, name):
    assert avlab.evaluate(name, small, 3).split == "3-fold"
    assert cross_val_score(avlab.system(name), small, small["speaker"], cv=2, error_score="raise").min() > 0.2


def test_frames_where_vectors_belong_are_explained(small):
    with pytest.raises(avlab.AvlabError, match=r"Put Stretch\(\)"):
        avlab.evaluate(make_pipeline(avlab.MFCC(), KNeighborsClassifier()), small)


def test_a_sweep_of_enrolment_clips_trains_on_so_many(small, tmp_path):
    swept = avlab.sweep(Spy(tmp_path / "log"), small, "half", clips=[2])
    fitted = small.loc[seen(tmp_path / "log").query("stage == 'fit'")["line"]]
    assert fitted["speaker"].value_counts().tolist() == [2] * 5 and swept[2].n_test == 45


def test_results_show_themselves_in_per_cent_and_carry_fractions(small):
    rates = avlab.compare(["mfcc-rbf", "face-rbf"], small)
    bundle = rates._repr_mimebundle_()
    assert f"{100 * rates['mfcc-rbf'].accuracy:.1f}" in bundle["text/html"] and "Skipped: face" in bundle["text/html"]
    assert bundle[RECORD]["rows"] == [rates["mfcc-rbf"].summary()]


def test_one_recording_under_two_speakers_stops_even_within_training(small):
    small.loc[20, "audio"] = small.loc[2, "audio"]
    with pytest.raises(avlab.BadRows, match="line 20: this row and line 2, under speaker S01"):
        avlab.evaluate("mfcc-rbf", small, "half")
    assert "second speaker" in avlab.evaluate("mfcc-rbf", small, "half", keep_going=True).notes[0]


def test_inner_folds_that_train_on_the_same_rows_share_one_fit(small, tmp_path, monkeypatch):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("AVLAB_JOBS", "1")
    sizes, train = [], scores.train
    monkeypatch.setattr(scores, "train", lambda *given, **how: sizes.append(len(given[1])) or train(*given, **how))
    fused = avlab.evaluate("mfcc+dct-linear", small, "session")
    assert sorted(sizes) == [30] * 6 + [60] * 6  # two streams × three sessions, and × three pairs of sessions
    known, new = small[small["session"] != 1], small[small["session"] == 1]
    plain = avlab.system("mfcc+dct-linear", fusion__random_state=0).fit(known, known["speaker"]).speaker_scores(new)
    assert fused.scores.loc[new.index].to_numpy() == pytest.approx(plain, abs=1e-3)

    sizes.clear()
    swept = avlab.sweep("dwt-rbf", small, "session", level=[3, 7])
    assert swept.best().chosen == (3, 3, 3) and sorted(sizes) == [30] * 6 + [60] * 6
