import numpy as np
import pytest
import pywt
from hypothesis import given, strategies as st
from scipy.fft import dctn

from avlab.dsp.images import dct, dwt, inverse_dct, zigzag
from avlab.errors import AvlabError

IMAGES = np.random.default_rng(0).integers(0, 256, (15, 120, 160), dtype=np.uint8)


def test_zigzag_is_jpegs():
    rows, columns = zigzag((8, 8), 64)
    order = (8 * rows + columns).tolist()
    assert order[:15] == [0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4] and order[-4:] == [47, 55, 62, 63]


@pytest.mark.parametrize(("kind", "tolerance"), [("u1", 0.02), ("f4", 0.02), ("u2", 1e-9), ("f8", 1e-9)])
def test_dct_equals_scipy(kind, tolerance):
    expected = dctn(IMAGES, axes=(1, 2), norm="ortho")[:, *zigzag((120, 160), 103)]
    np.testing.assert_allclose(dct(IMAGES.astype(kind)), expected[:, :100], atol=tolerance)
    np.testing.assert_allclose(dct(IMAGES.astype(kind), drop=3), expected[:, 3:], atol=tolerance)


@given(st.integers(1, 12), st.integers(1, 12))
def test_all_coefficients_give_the_picture_back(height, width):
    images = IMAGES[:2, :height, :width] / 255
    np.testing.assert_allclose(inverse_dct(dct(images, height * width), (height, width)), images, atol=1e-12)


@pytest.mark.filterwarnings("ignore:Level value")
@pytest.mark.parametrize(("shape", "level"), [((120, 160), 2), ((37, 23), 1), ((9, 50), 3), ((5, 5), 0)])
def test_dwt_equals_pywavelets_for_every_wavelet(shape, level):
    images = IMAGES[:2, : shape[0], : shape[1]]
    for wavelet in pywt.wavelist(kind="discrete"):
        expected = pywt.wavedec2(images, wavelet, level=level)[0].reshape(2, -1)
        np.testing.assert_allclose(dwt(images.astype(float), wavelet, level), expected, atol=1e-8)
        np.testing.assert_allclose(dwt(images, wavelet, level), expected, atol=0.01)


@pytest.mark.parametrize("transform", [dct, dwt])
def test_a_picture_gives_the_same_alone_as_in_a_stack(transform):
    np.testing.assert_array_equal([transform(image) for image in IMAGES], transform(IMAGES))
    assert transform(IMAGES[:0]).shape == (0, transform(IMAGES[0]).size)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: dct(IMAGES[:, :5, :5]), "1 to 25"),
        (lambda: dct(IMAGES, drop=-1), "Drop 0 or more"),
        (lambda: dct(np.zeros((2, 20, 20, 3))), "grey"),
        (lambda: dwt(np.where(IMAGES[:1] == 7, np.nan, 0)), "NaN"),
        (lambda: dwt(IMAGES, "morl"), "not a discrete wavelet"),
        (lambda: dwt(IMAGES, level=40), "levels from 0 to 8"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(AvlabError, match=cause):
        call()
