import numpy as np
import pandas as pd
import pytest

import avlab
from avlab.evaluation.detection import equal_error_rate


def made_up(seed=0, speakers=12, takes=10, gap=3.0, spread=0.0):
    """Normal scores, in which women resemble each other. The true EER between the sexes is 6.7 % at a gap of 3."""
    random, names = np.random.default_rng(seed), [f"p{number:02}" for number in range(speakers)]
    truth = np.arange(speakers).repeat(takes)
    woman = np.arange(speakers) % 2 == 1
    scores = random.normal(size=(len(truth), speakers)) + spread * np.outer(woman[truth], woman)
    scores[np.arange(len(truth)), truth] += gap - spread * woman[truth]
    tested = pd.DataFrame({"speaker": np.take(names, truth), "sex": np.where(woman[truth], "F", "M"), "all": 1})
    return avlab.Result("", "", tested.assign(fold=0, enrolled=True), pd.DataFrame(scores, columns=names))


def test_groups_share_one_threshold_and_impostors_can_be_kept_to_the_group():
    result = made_up(spread=1.5)
    anybody, alike = result.detection_by("sex", threshold=1.5), result.detection_by("sex", same_group=True)
    women = result.scores[result.tested["sex"] == "F"].iloc[:, 1::2].to_numpy()
    own = np.arange(6).repeat(10)[:, None] == np.arange(6)
    assert alike.loc["F", ["n_genuine", "n_impostor"]].tolist() == [60, 300]
    assert alike.loc["F", "eer"] == equal_error_rate(women[own], women[~own]) > anybody.loc["F", "eer"]
    assert anybody.loc["F", "false_reject_rate"] == np.mean(women[own] < 1.5) and alike["threshold"].nunique() == 1
    assert anybody.loc["F", "false_accept_rate"] > 2 * anybody.loc["M", "false_accept_rate"]


def test_the_interval_of_the_eer_covers_the_truth():
    tables = pd.concat(made_up(seed).detection_by("all") for seed in range(40))
    assert ((tables["eer_low"] <= 0.0668) & (tables["eer_high"] >= 0.0668)).mean() >= 0.9
    assert (tables["eer_high"] - tables["eer_low"]).mean() < 0.1
    assert made_up(gap=20).detection_by("all")["eer_high"].item() > 0.01


def test_a_paired_difference_of_eers():
    good, poor = made_up(gap=4), made_up(gap=2)
    difference, low, high = good.eer_against(poor)
    assert low < difference == good.eer - poor.eer < high < 0 < good.eer_against(good)[2]


def test_mistakes_name_the_rival_and_each_streams_part(small):
    result = avlab.evaluate("mfcc+dct-bayes", small, snr=-5, blur=0.1)
    worst = result.mistakes(None)
    assert sorted(worst.index) == sorted(result.rows.index[~result.rows["correct"]]) and len(worst) > 3
    assert small.loc[worst["rival"], "speaker"].tolist() == worst["predicted"].tolist()
    assert (worst["mfcc evidence"] + worst["dct evidence"] < 0).all()
    clean = avlab.SoundQuality().transform(small.loc[worst.index])[:, 0]
    assert (worst["sound quality"] < clean).all() and worst["picture quality"].notna().all()


def test_a_flawless_result_has_no_mistakes(small):
    trials = avlab.evaluate("mfcc-rbf", small).trials()
    assert avlab.evaluate(avlab.ImportedScores(trials.assign(score=trials["genuine"])), small).mistakes().empty


def test_a_missing_column_is_named():
    with pytest.raises(avlab.AvlabError, match="no column 'device'"):
        made_up().detection_by("device")


def test_two_people_prove_little():
    figures = made_up(speakers=2, takes=18, gap=1).detection_by("all").iloc[0]
    assert figures["eer_high"] - figures["eer_low"] > 0.5
