import numpy as np
import pandas as pd
import pytest

from avlab.evaluation.comparison import Comparison
from avlab.evaluation.result import Result
from avlab.notebook import claims


def result(rate):
    """Ten speakers of 50 rows each, of whom each has this share right."""
    speakers = np.repeat(np.arange(10), 50)
    named = np.where(np.tile(np.arange(50), 10) < 50 * rate, speakers, speakers - 1)
    tested = pd.DataFrame({"speaker": speakers, "enrolled": True, "fold": 0})
    return Result("", "", tested, pd.DataFrame(np.eye(10)[named]))


def comparison(**rates):
    return Comparison({(name, f"{n}"): result(rate) for name in rates for n, rate in enumerate(rates[name])}, {})


@pytest.mark.parametrize(
    ("ours", "theirs", "verdict", "sentence"),
    [
        (0.9, 0.8, "supported", "beats it by 10.0 points ("),
        (0.8, 0.9, "contradicted", "trails it by 10.0 points ("),
        (1, 1, "undecided", "is not clearly different from it (+0.0 points"),
    ],
)
def test_a_gain_is_judged_by_its_interval(ours, theirs, verdict, sentence):
    evidence = claims.gain(comparison(ours=[ours], theirs=[theirs]), "ours", "theirs")
    assert evidence.verdict == verdict and evidence.over("it").startswith(sentence)


def test_gaining_most_in_noise_is_not_the_same_as_gaining():
    assert claims.larger_gain(comparison(both=[1, 0.8], voice=[0.9, 0.2]), "both", "voice").verdict == "supported"
    assert claims.larger_gain(comparison(both=[1, 0.3], voice=[0.5, 0.2]), "both", "voice").verdict == "contradicted"
    assert claims.larger_gain(comparison(both=[1], voice=[0.5]), "both", "voice").verdict == "not testable here"


def test_fusion_must_beat_the_better_stream_of_each_condition():
    rates = comparison(both=[0.8, 0.8], voice=[0.9, 0.1], lips=[0.1, 0.9])
    evidence = claims.gain(rates, "both", "voice", "lips")
    assert evidence.verdict == "contradicted" and evidence.value == pytest.approx(-0.1)


def test_a_lower_equal_error_rate_must_be_below_the_best_rivals():
    rates = comparison(both=[0.9], voice=[0.5], lips=[1])
    assert claims.lower_eer(rates, "both", "voice").verdict == "supported"
    assert claims.lower_eer(rates, "both", "voice", "lips").verdict == "contradicted"


def test_two_intervals_join_as_in_newcombes_example():
    """56 of 70 against 48 of 80, with their Wilson intervals."""
    fall = claims.fewer_accepted(
        pd.Series({"accepted": 0.6, "low": 0.4905, "high": 0.7004}),
        pd.Series({"accepted": 0.8, "low": 0.6918, "high": 0.8770}),
    )
    assert (fall.low, fall.high) == pytest.approx((0.0524, 0.3339), abs=2e-4)


@pytest.mark.parametrize("measure", [claims.gain, claims.larger_gain, claims.lower_eer])
def test_a_skipped_system_gives_its_reason(measure):
    rates = comparison(voice=[0.9, 0.5])
    rates.skipped["lips"] = "There is no picture."
    for names in (["voice", "lips"], ["lips", "voice"]):
        evidence = measure(rates, *names)
        assert (evidence.verdict, evidence.words) == ("not testable here", "There is no picture.")


def test_one_timing_decides_nothing():
    assert claims.speed_up([1], [9]).verdict == "undecided"
    assert claims.speed_up([1, 1, 1], [2, 2.1, 1.9]).words.startswith("2 times as fast")
    assert claims.speed_up([2, 2.1, 1.9], [1, 1, 1]).verdict == "contradicted"
