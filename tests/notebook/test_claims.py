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
    return Result("", "", pd.DataFrame({"speaker": speakers, "enrolled": True}), pd.DataFrame(np.eye(10)[named]))


@pytest.mark.parametrize(
    ("rates", "verdict"), [((0.9, 0.8), "supported"), ((0.8, 0.9), "contradicted"), ((1, 1), "undecided")]
)
def test_a_gain_is_judged_by_its_interval(rates, verdict):
    assert claims.gain(*map(result, rates)).verdict == verdict


def comparison(**rates):
    return Comparison({(name, f"{n}"): result(rate) for name in rates for n, rate in enumerate(rates[name])}, {})


def test_gaining_most_in_noise_is_not_the_same_as_gaining():
    assert claims.larger_gain(comparison(both=[1, 0.8], voice=[0.9, 0.2]), "both", "voice").verdict == "supported"
    assert claims.larger_gain(comparison(both=[1, 0.3], voice=[0.5, 0.2]), "both", "voice").verdict == "contradicted"


def test_fusion_must_beat_the_better_stream_of_each_condition():
    rates = comparison(both=[0.8, 0.8], voice=[0.9, 0.1], lips=[0.1, 0.9])
    assert claims.gain_over_best(rates, "both", ["voice", "lips"]).verdict == "contradicted"


def test_one_timing_decides_nothing():
    assert claims.speed_up([1], [9]).verdict == "undecided"
    assert claims.speed_up([1, 1, 1], [2, 2.1, 1.9]).words.startswith("2 times as fast")
    assert claims.speed_up([2, 2.1, 1.9], [1, 1, 1]).verdict == "contradicted"
