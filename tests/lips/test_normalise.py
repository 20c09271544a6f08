import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.lips.normalise import bridge, from_pixels, similarity, steady, to_pixels, warp

angles = st.floats(-3, 3)


@given(st.floats(0.1, 500), angles)
def test_from_pixels_undoes_to_pixels(unit, angle):
    points, pose = np.random.default_rng(0).normal(size=(5, 2)), similarity((30, -7), unit, angle)
    np.testing.assert_allclose(from_pixels(to_pixels(points, pose), pose), points, atol=1e-9)


@given(st.floats(40, 400), angles)
def test_warp_puts_a_spot_where_the_pose_says_at_any_scale(unit, angle):
    pose, spot = similarity((301.3, 248.6), unit, angle), np.array([[0.2, -0.1]])
    ((x, y),) = to_pixels(spot, pose)
    rows, columns = np.indices((500, 600)) + 0.5
    image = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (0.06 * unit) ** 2).astype(np.float32)
    small = warp(image, pose, (30, 40))
    centre = (np.indices(small.shape) + 0.5).reshape(2, -1) @ small.ravel() / small.sum()
    np.testing.assert_allclose(centre, (15 - 4, 20 + 8), atol=0.05)


def test_shrinking_averages_fine_stripes_away():
    stripes = np.tile(np.uint8([0, 255]), (800, 400))
    assert np.ptp(warp(stripes, similarity((400, 400), 630, 0.1), (60, 80))) < 5


@pytest.mark.parametrize("origin", [(-500, -500), (5000, 20), (0, 0)])
def test_warp_outside_the_picture_repeats_its_edge(origin):
    assert (warp(np.full((50, 70, 3), 9, np.uint8), similarity(origin, 300), (12, 16)) == 9).all()


def test_only_short_losses_are_bridged():
    times = np.arange(30) / 25
    values = np.column_stack([times, -times])
    values[[0, 5, 6, *range(12, 25)]] = np.nan
    filled = bridge(values, times, longest=0.3)
    np.testing.assert_allclose(filled[[0, 5, 6], 0], times[[1, 5, 6]])
    assert np.flatnonzero(np.isnan(filled[:, 1])).tolist() == list(range(12, 25))


def test_steady_keeps_a_drift_and_removes_jitter_in_a_long_clip():
    times = np.arange(700) / 25
    result = steady(times + (-1.0) ** np.arange(700), times, seconds=0.1)
    np.testing.assert_allclose(result[20:-20], times[20:-20], atol=1e-3)
