import numpy as np
import pytest

from avlab.fusion.quality import QualityRule


def held_out(seed, gaps=(4, 4), rows=1500, degraded=0.4):
    """Two streams of 8 speakers. A degraded stream has a low measure, and scores that are loud but mean nothing."""
    random = np.random.default_rng(seed)
    truth, bad = random.integers(8, size=rows), random.random((rows, 2, 1)) < degraded
    own = np.array(gaps)[:, None] * np.eye(8)[truth][:, None]
    scores = random.normal(size=(rows, 2, 8)) * np.where(bad, 2, 1) + own * ~bad
    return scores, truth, random.normal(size=bad.shape) + np.where(bad, 0, 20)


def test_quality_recovers_rows_that_fixed_weights_lose():
    scores, truth, quality = held_out(1)
    fair = quality.max(axis=(1, 2)) > 10
    weighed = QualityRule().fit(*held_out(0)).combine(scores, quality).argmax(axis=1) == truth
    fixed = QualityRule().fit(*held_out(0)[:2]).combine(scores).argmax(axis=1) == truth
    assert weighed[fair].mean() > 0.95 > 0.85 > fixed[fair].mean()


def test_trust_falls_beyond_the_worst_seen_even_if_nothing_failed():
    scores, truth, _ = held_out(0, degraded=0)
    rule = QualityRule().fit(scores, truth, held_out(0)[2])
    trust = rule.trust(np.tile(np.array([30, np.nan, 0, -15, -1e6])[:, None, None], (1, 2, 1)))[:, 0]
    assert trust[0] == trust[1] == 1 > trust[2] > trust[3] > trust[4] > 0
    assert trust[4] < 0.1


def test_a_flawless_stream_does_not_silence_a_good_one():
    scores, truth, _ = held_out(0, gaps=(50, 4), degraded=0)
    evidence = QualityRule().fit(scores, truth).evidence(scores)
    flawless, good = evidence[np.arange(len(truth)), :, truth].mean(axis=0) - np.median(evidence, axis=(0, 2))
    assert 0.5 < good / flawless < 2


def test_evidence_adds_up_and_missing_streams_add_nothing():
    scores, truth, quality = held_out(0)
    rule = QualityRule().fit(scores, truth, quality)
    scores[0, 0] = scores[1] = quality[0, 0] = np.nan
    fused, evidence = rule.combine(scores, quality), rule.evidence(scores, quality)
    np.testing.assert_allclose(fused[2:], evidence[2:].sum(axis=1))
    np.testing.assert_allclose(fused[0], evidence[0, 1])
    assert np.isnan(fused[1]).all()


@pytest.mark.filterwarnings("error")
def test_with_nothing_held_out_the_streams_count_alike():
    scores, truth, quality = held_out(0, degraded=0)
    rule = QualityRule().fit(scores[:0], truth[:0], quality[:0])
    assert (rule.combine(scores * [[1], [1000]], quality).argmax(axis=1) == truth).mean() > 0.99
