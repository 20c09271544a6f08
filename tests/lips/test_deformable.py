import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.lips.deformable import fit_contours


def drawn(gaps, *, centre=(48, 34), width=50, teeth=False):
    """Dark lips around a darker gap, under two nostrils. The lower lip makes 3/4 of the movement."""
    y, x = np.indices((72, 96)) + 0.5 - np.reshape(centre[::-1], (2, 1, 1))
    arch, gaps = np.maximum(1 - (2 * x / width) ** 2, 0), np.reshape(gaps, (-1, 1, 1))

    def between(top, bottom):
        return np.clip(y - top * arch + 0.5, 0, 1) - np.clip(y - bottom * arch + 0.5, 0, 1)

    top, bottom = -gaps / 4 - 0.7, 3 * gaps / 4 + 0.7
    pictures = 170 - 45 * between(top - 7, bottom + 10) - 90 * between(top, bottom)
    pictures += teeth * 170 * between(top + 1, np.clip(bottom - 2, top + 1, top + 5)) * (np.abs(x) < width / 4)
    pictures -= 130 * np.exp(-((np.abs(x) - 9) ** 2) / 30 - (y + 24) ** 2 / 8)
    return (pictures + np.random.default_rng(0).normal(0, 2, pictures.shape)).astype(np.uint8)


def fit(pictures):
    return fit_contours(pictures, np.arange(len(pictures)) / 25)


def opening(contours):
    return contours[:, 35, 1] - contours[:, 25, 1]


SYLLABLE = np.array([0, 0, 0, 1, 6, 11, 13, 12, 9, 5, 2, 0, 0])


@pytest.mark.parametrize("teeth", [False, True])
def test_the_opening_is_followed_without_lag_or_damping(teeth):
    np.testing.assert_allclose(opening(fit(drawn(SYLLABLE, teeth=teeth))), SYLLABLE, atol=2)


@given(st.integers(40, 56), st.integers(28, 42), st.integers(36, 70))
def test_corners_are_found_wherever_the_mouth_is(x, y, width):
    corners = np.median(fit(drawn(SYLLABLE, centre=(x, y), width=width))[:, [0, 10]], axis=0)
    np.testing.assert_allclose(corners, [(x - width / 2, y), (x + width / 2, y)], atol=0.08 * width)


def test_exposure_does_not_move_the_contours():
    pictures = drawn(SYLLABLE)
    np.testing.assert_allclose(fit(pictures // 3), fit(pictures), atol=0.6)


def test_a_long_clip_is_followed_across_blocks():
    gaps = np.tile(SYLLABLE, 42)
    np.testing.assert_allclose(opening(fit(drawn(gaps))), gaps, atol=2)


def test_a_still_of_an_open_mouth_is_open():
    assert opening(fit(drawn([10]))) == pytest.approx(10, abs=3)


def test_blank_frames_have_no_contours():
    pictures = drawn(SYLLABLE)
    pictures[4] = 0
    assert np.flatnonzero(np.isnan(fit(pictures)).any(axis=(1, 2))).tolist() == [4]


@given(st.integers(1, 5), st.integers(16, 256), st.integers(0, 99))
def test_any_picture_gives_finite_margins_that_do_not_cross(frames, rows, seed):
    contours = fit(np.random.default_rng(seed).integers(0, 256, (frames, rows, 96), dtype=np.uint8))
    assert np.isfinite(contours).all()
    assert (np.diff(contours[:, [5, 25, 35, 15], 1]) >= -1e-9).all()
