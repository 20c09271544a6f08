import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.errors import AvlabError
from avlab.lips.shape import SHAPE_NAMES, lip_shape


def diamond(width, top, bottom):
    steps = np.arange(20)
    x = np.interp(steps, [0, 10, 20], [-width / 2, width / 2, -width / 2])
    return np.column_stack([x, np.interp(steps, [0, 5, 10, 15, 20], [0, top, 0, bottom, 0])])


MOUTH = np.vstack([diamond(8, -3, 3), diamond(6, -1, 2)])


def test_measures_of_two_diamonds():
    measures = dict(zip(SHAPE_NAMES, lip_shape(MOUTH[None])[0], strict=True))
    expected = {"outer width": 8, "inner height": 3, "outer area": 24, "inner area": 9, "outer perimeter": 20}
    expected |= {"upper lip thickness": 2, "lower lip thickness": 1, "corner lift": 0.5, "asymmetry": 0}
    assert {name: measures[name] for name in expected} == pytest.approx(expected)


@given(st.floats(-3, 3), st.floats(-100, 100))
def test_position_and_tilt_do_not_matter(angle, shift):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    np.testing.assert_allclose(*lip_shape([MOUTH, MOUTH @ turn + shift]), atol=1e-9)


def test_crossed_lips_are_closed_and_unseen_lips_are_nan():
    crossed, unseen = lip_shape([np.vstack([diamond(8, -3, 3), diamond(6, 0.2, -0.2)]), MOUTH * np.nan])
    assert crossed[SHAPE_NAMES.index("inner height")] == crossed[SHAPE_NAMES.index("inner area")] == 0
    assert np.isnan(unseen).all()


def test_one_ring_is_refused():
    with pytest.raises(AvlabError, match="40 points"):
        lip_shape(MOUTH[None, :20])
