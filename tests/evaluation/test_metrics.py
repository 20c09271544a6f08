import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import binomtest

from avlab.errors import AvlabError
from avlab.evaluation.metrics import accuracy_interval, cmc_curve, paired_difference

SPEAKERS = np.repeat(np.arange(10), 40)


def test_cmc_shares_ties_and_never_matches_the_unscored():
    scores = [[1, 1, 1], [np.nan, 2, 1], [np.nan, 2, 1], [-np.inf] * 3, [1, 2, 3]]
    assert 5 * cmc_curve(scores, [0, 2, 0, 0, -1]) == pytest.approx([1 / 3, 2 / 3 + 1, 2])


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abcd")), min_size=1, max_size=60))
def test_the_interval_holds_wilsons(rows):
    correct, speakers = zip(*rows, strict=True)
    wilson = binomtest(sum(correct), len(rows)).proportion_ci(method="wilson")
    low, high = accuracy_interval(correct, speakers)
    assert 0 <= low <= wilson.low + 1e-12 and wilson.high - 1e-12 <= high <= 1


def test_errors_from_one_speaker_widen_the_interval():
    together, apart = (accuracy_interval(correct, SPEAKERS) for correct in (SPEAKERS > 0, np.arange(400) % 10 > 0))
    assert np.ptp(together) > 3 * np.ptp(apart)


@pytest.mark.parametrize(("rate", "likeness"), [(0.5, 5), (0.9, 5), (0.9, 1000), (0.99, 100)])
def test_intervals_cover_the_truth_with_ten_speakers(rate, likeness):
    random, covered = np.random.default_rng(0), []
    for _ in range(600):
        a, b = (random.random(400) < random.beta(p * likeness, (1 - p) * likeness, 10)[SPEAKERS] for p in (rate, 0.85))
        (low, high), (_, least, most) = accuracy_interval(a, SPEAKERS), paired_difference(a, b, SPEAKERS)
        covered.append((low <= rate <= high, least <= rate - 0.85 <= most))
    assert np.mean(covered, axis=0).min() > 0.91


@pytest.mark.parametrize("wins", [0, 1, 3])
def test_a_few_differing_rows_prove_nothing(wins):
    difference, low, high = paired_difference(np.ones(400), ~np.isin(np.arange(400), 40 * np.arange(wins)), SPEAKERS)
    assert low < 0 < high and difference == wins / 400


def test_real_outcomes_follow_their_unit():
    a, b = np.random.default_rng(0).normal([[1], [0]], size=(2, 400))
    seconds = paired_difference(a, b, SPEAKERS)
    assert 0.7 < seconds[1] < 1 < seconds[2] < 1.3
    assert paired_difference(a / 1000, b / 1000, SPEAKERS) == pytest.approx(np.array(seconds) / 1000)


@pytest.mark.parametrize(("correct", "speakers"), [([], []), ([1], [1, 2]), ([np.nan], [1]), ([2], [1])])
def test_bad_outcomes_are_refused(correct, speakers):
    with pytest.raises(AvlabError):
        accuracy_interval(correct, speakers)


@pytest.mark.parametrize(("speakers", "rows"), [(10, 40), (15, 50), (30, 20)])
@pytest.mark.parametrize("hard", ["skewed", "rare"])
def test_intervals_cover_99_per_cent_when_a_few_speakers_make_most_errors(speakers, rows, hard):
    random, names = np.random.default_rng(0), np.arange(speakers).repeat(rows)
    shape = 500, speakers
    risks = random.beta(0.04, 3.96, shape) if hard == "skewed" else 0.2 * (random.random(shape) < 0.05)
    intervals = np.array([accuracy_interval(random.random(len(names)) >= risk[names], names) for risk in risks])
    assert np.mean((intervals[:, 0] <= 0.99) & (intervals[:, 1] >= 0.99)) >= 0.9
