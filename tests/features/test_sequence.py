import pickle

import numpy as np
import pytest
from hypothesis import given, strategies as st
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import avlab
from avlab.frames import column


def clock(first, last, step):
    """Frames whose one value is their own time."""
    times = np.arange(first, last + 1e-9, step)
    return column([avlab.Frames(times[:, None], times)])


@given(st.floats(-0.5, 0.5))
def test_align_reads_the_sound_at_the_pictures_times(offset):
    ((sound, lips),) = avlab.Align(offset).transform(np.hstack([clock(0.1, 1.5, 0.01), clock(0, 2, 0.04)]))
    assert lips[:, 0] == pytest.approx(lips.times) and np.diff(lips.times) == pytest.approx(0.04)
    assert sound[:, 0] == pytest.approx(lips.times - offset, abs=1e-5)
    assert lips.times[0] - max(0, 0.1 + offset) < 0.0401 and 1.5 + offset - lips.times[-1] < 0.0401


def test_frames_become_vectors():
    frames = column([avlab.Frames([[0.0, 1], [2, 1], [10, 1]], [0, 1, 2])])
    assert avlab.Stretch(5).transform(frames)[0, ::2].tolist() == [0, 1, 2, 6, 10]
    assert avlab.MiddleFrame().transform(frames).tolist() == [[2, 1]]
    assert avlab.Statistics().transform(frames)[0] == pytest.approx([4, 1, (56 / 3) ** 0.5, 0])
    assert avlab.MeanNormalise().transform(frames)[0, 0].tolist() == [[-4, 0], [-2, 0], [6, 0]]
    assert avlab.Deltas(3).transform(frames)[0, 0][1].tolist() == [2, 1, 5, 0]


def test_each_frame_scales_test_frames_by_the_training_frames():
    scaled = avlab.EachFrame(StandardScaler()).fit(clock(0, 2, 2)).transform(clock(3, 5, 2))[0, 0]
    assert scaled.tolist() == [[2], [4]] and pickle.loads(pickle.dumps(scaled)).times.tolist() == [3, 5]


def test_shuffling_keeps_the_values_and_the_clock():
    shuffled = avlab.ShuffleFrames(0).transform(clock(0, 19, 1))[0, 0]
    assert sorted(shuffled[:, 0]) == shuffled.times.tolist() != shuffled[:, 0].tolist()


def test_a_step_in_the_wrong_place_says_where_it_belongs(small):
    with pytest.raises(avlab.AvlabError, match="after a feature"):
        avlab.Stretch().transform(small)
    with pytest.raises(avlab.AvlabError, match="Put Stretch"):
        avlab.evaluate(make_pipeline(avlab.MFCC(), StandardScaler(), avlab.RBF()), small)
