import struct

import numpy as np
import pytest

import avlab
from avlab.errors import UnusableMedia
from avlab.io.media import read_precomputed

VALUES = np.arange(30, dtype=np.float32).reshape(10, 3)
PLAIN = struct.pack(">iihH", 10, 200_000, 12, 6) + VALUES.astype(">f4").tobytes()
COMPRESSED = (
    struct.pack(">iihH6f", 14, 200_000, 6, 0o12006, 2, 2, 2, 5, 5, 5) + (VALUES * 2 - 5).astype(">i2").tobytes() + b"ck"
)


@pytest.mark.parametrize("content", [PLAIN, COMPRESSED, None], ids=["plain", "compressed", "npy"])
def test_values_and_times(tmp_path, content):
    path = tmp_path / ("a.mfcc" if content else "a.npy")
    path.write_bytes(content) if content else np.save(path, VALUES.astype(float))
    assert np.array_equal(read_precomputed(path), VALUES)
    part = read_precomputed(path, start=0.06, end=0.1, period=0.02)
    assert np.array_equal(part, VALUES[3:5])
    assert part.times == pytest.approx([0.01, 0.03])
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(UnusableMedia, match="cut short"):
        read_precomputed(path)


def test_an_embedding_is_one_frame(tmp_path):
    np.save(tmp_path / "a.npy", np.ones(5))
    assert read_precomputed(tmp_path / "a.npy", start=3, end=4).shape == (1, 5)


@pytest.mark.parametrize(
    ("values", "cause"),
    [(np.array([{}]), "Python objects"), (np.ones((2, 2, 2)), "shape"), (np.array([np.nan]), "NaN"), (["a"], "<U1")],
)
def test_arrays_that_are_not_features(tmp_path, values, cause):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(UnusableMedia, match=cause):
        read_precomputed(tmp_path / "a.npy")


@pytest.mark.parametrize("normalised", [False, True])
def test_cepstra_in_librosas_orientation_are_refused(data, tmp_path, normalised):
    for values in avlab.MFCC(13).transform(avlab.load_corpus(data / "arabic-commands.csv").iloc[::99])[:, 0]:
        values = (values - values.mean(axis=0)) / values.std(axis=0) if normalised else np.asarray(values)
        np.save(tmp_path / "right.npy", values), np.save(tmp_path / "turned.npy", values.T)
        assert read_precomputed(tmp_path / "right.npy").shape == values.shape
        with pytest.raises(UnusableMedia, match=r"shape \(13, .*features.T"):
            read_precomputed(tmp_path / "turned.npy")
