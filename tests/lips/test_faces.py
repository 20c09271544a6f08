import cv2
import numpy as np
import pytest

from avlab.errors import UnusableMedia
from avlab.io.media import read_frames
from avlab.lips.faces import QUIET, every_face, lip_activity
from avlab.lips.tracking import follow


def grid(data, name, start, end):
    return [image for _, image in read_frames(data / "grid" / f"{name}.mpg", start=start, end=end, colour=True)]


@pytest.fixture(scope="module")
def talker(data):
    return grid(data, "bbaf2n", 1, 2)  # of the ten talkers, the one whose lips move least


@pytest.fixture(scope="module")
def listener(data):
    """A real face after its sentence, which also sways and nods."""
    quiet = grid(data, "lbax4n", 2.48, 3)
    moves = [cv2.getRotationMatrix2D((180, 250), 4 * np.sin(number / 3), 1) for number in range(25)]
    return [cv2.warpAffine(image, move, (360, 288)) for image, move in zip(quiet + quiet[::-1], moves, strict=False)]


def beside(small, large, zoom):
    """Timed frames with the small pictures on the left, and the others enlarged."""
    for number, (left, right) in enumerate(zip(small, large, strict=True)):
        right = cv2.resize(right, None, fx=zoom, fy=zoom)
        yield number / 25, np.hstack([np.pad(left, ((len(right) - 288, 0), (0, 0), (0, 0))), right])


@pytest.mark.parametrize("zoom", [1.2, 3.5])
@pytest.mark.parametrize("other", ["poster", "listener"])
def test_the_one_who_speaks_is_followed_beside_a_larger_face(talker, listener, other, zoom):
    track = follow(beside(talker, listener if other == "listener" else [listener[0]] * 25, zoom))
    assert track.faces == 2 and track.seen.all() and track.outer[..., 0].max() < 360


def test_a_speaker_who_comes_in_late_is_followed(talker, listener):
    track = follow(beside([np.zeros_like(talker[0])] * 25 + talker, listener * 2, 1.2))
    assert np.flatnonzero(track.seen).tolist() == list(range(25, 50)) and np.nanmax(track.outer[..., 0]) < 360


@pytest.mark.parametrize("frames", [1, 8])
def test_where_nobody_speaks_the_largest_face_is_taken(talker, listener, frames):
    track = follow(beside([talker[0]] * frames, listener[:frames], 1.3))
    assert track.faces == 2 and track.outer[..., 0].min() > 360


def test_every_face_has_its_own_lips_and_pictures(talker, listener):
    speaks, listens = sorted(every_face(beside(talker, listener, 1)), key=lambda face: face.centres[0, 0])
    assert (
        lip_activity(speaks.opening, speaks.times).mean() > QUIET > lip_activity(listens.opening, listens.times).mean()
    )
    assert speaks.pictures.shape == (2, 150, 150, 3) and speaks.picture_times.tolist() == [0, 0.52]
    assert every_face([(0.0, np.zeros_like(talker[0]))]) == []


def test_a_turned_phone_keeps_the_face_but_not_a_box(talker):
    frames = [(number / 25, image if number < 5 else image[:, 100:262]) for number, image in enumerate(talker[:1] * 10)]
    track = follow(frames)
    assert track.faces == 1 and np.ptp(track.outer[:, 10, 0] - track.outer[:, 0, 0]) < 2
    with pytest.raises(UnusableMedia, match="changes shape at 0.20 s"):
        follow(frames, box=(10, 10, 80, 60))
