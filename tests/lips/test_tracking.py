import pickle
import tracemalloc

import cv2
import numpy as np
import pytest

from avlab.errors import AvlabError, UnusableMedia
from avlab.io import face_models
from avlab.io.media import read_frames
from avlab.lips.mesh import detect
from avlab.lips.normalise import similarity
from avlab.lips.tracking import crop, crop_box, follow, track_lips


@pytest.fixture(scope="module")
def grid(data):
    """For each clip: its path, the reference contours and the mesh's track."""
    with np.load(data / "reference" / "grid-lips.npz") as reference:
        paths = sorted((data / "grid").glob("*.mpg"))
        return [(path, reference[path.stem], track_lips(path)) for path in paths]


@pytest.fixture(scope="module")
def talker(data):
    return [image for _, image in read_frames(data / "grid" / "lrwp9a.mpg", end=1.2, colour=True)]


@pytest.fixture(scope="module")
def bystander(data):
    return next(read_frames(data / "grid" / "bbaf2n.mpg", colour=True))[1]


def timed(images):
    return ((number / 25, image) for number, image in enumerate(images))


def distances(points, ring):
    """From each point to the closed polygon of its frame, in mouth widths."""
    sides, offsets = (np.roll(ring, -1, axis=1) - ring)[:, None], points[:, :, None] - ring[:, None]
    along = np.clip(np.vecdot(offsets, sides) / np.vecdot(sides, sides), 0, 1)
    nearest = np.linalg.norm(offsets - along[..., None] * sides, axis=-1).min(axis=-1)
    return nearest / np.linalg.norm(ring[:, 10] - ring[:, 0], axis=1, keepdims=True)


def opening(ring):
    return np.linalg.norm(ring[:, 15] - ring[:, 5], axis=1)


def test_mesh_is_within_4_percent_of_the_grid_reference(grid):
    assert np.median([distances(track.outer, reference[:, :20]) for _, reference, track in grid]) < 0.04
    for _, reference, track in grid:  # point for point, which checks their order
        assert np.linalg.norm(np.hstack([track.outer, track.inner]) - reference, axis=2).mean(axis=0).max() < 5


@pytest.mark.parametrize("width", [0.6, 1.0])
def test_deformable_contours_are_within_12_percent_and_follow_the_opening(grid, width):
    errors, agreement, apart = [], [], []
    for path, reference, _ in grid:
        _, image = next(read_frames(path, colour=True))
        (face,) = detect(face_models.face_networks()[0], image, similarity((180, 144), 360))
        size = (face[1, 0] - face[0, 0]) * np.array([width, 0.5])
        track = track_lips(path, box=(*(face[5] - size / 2), *size))
        errors.append(distances(track.outer, reference[:, :20]))
        agreement.append(np.corrcoef(opening(track.inner), opening(reference[:, 20:]))[0, 1])
        apart.append(np.linalg.norm(np.hstack([track.outer, track.inner]) - reference, axis=2))
    assert np.median(errors) < 0.12
    assert np.median(agreement) > 0.8
    assert np.median(apart, axis=(0, 1)).max() < 6


def test_every_tight_grey_still_has_a_face(data):
    stills = sorted((data / "orl-faces").glob("*/*.pgm"))
    middles = np.array([track_lips(path).outer[0].mean(axis=0) for path in stills])
    assert len(middles) == 150
    assert (np.abs(middles - (46, 88)) < (25, 18)).all()


@pytest.mark.parametrize("name", ["1001_DFA_ANG_XX.flv", "1001_DFA_NEU_XX.flv"])
def test_both_methods_agree_on_crema_d(data, name):
    by_mesh = track_lips(data / "crema-d" / name)
    by_contours = track_lips(data / "crema-d" / name, box=by_mesh.box(0))
    assert by_mesh.seen.all()
    assert np.corrcoef(opening(by_mesh.inner), opening(by_contours.inner))[0, 1] > 0.9
    assert np.abs(by_mesh.normalised() - by_contours.normalised()).mean() < 0.03


def test_every_avletters_speaker_opens_and_shuts_the_mouth(data):
    paths = sorted((data / "avletters" / "Lips").glob("A1_*.mat"))
    assert len(paths) == 10
    for path in paths:
        track = track_lips(path)
        brightness = [image[20:45, 25:55].mean() for _, image in read_frames(path)]
        assert np.corrcoef(opening(track.inner), brightness)[0, 1] < -0.6, path.name
        assert opening(track.inner).min() < 3 < 5 < opening(track.inner).max(), path.name


@pytest.mark.parametrize(("degrees", "zoom"), [(25, 1.0), (-60, 1.5), (0, 3.0), (10, 0.7)])
def test_normalising_removes_position_tilt_and_distance(talker, degrees, zoom):
    matrix = cv2.getRotationMatrix2D((180, 144), degrees, zoom) + [[0, 0, 700], [0, 0, 400]]
    moved = [cv2.warpAffine(image, matrix, (1920, 1080)) for image in talker[:12]]
    plain, track = follow(timed(talker[:12])), follow(timed(moved))
    assert np.abs(track.normalised() - plain.normalised()).mean() < 0.012
    for region, shape in (("mouth", (120, 160)), ("face", (112, 96))):
        ours, theirs = crop(moved[9], track.pose(9, region), region), crop(talker[9], plain.pose(9, region), region)
        assert (ours.shape, ours.dtype) == ((*shape, 3), np.uint8)
        assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9


def test_the_scale_is_steady_while_the_lips_move(grid):
    for _, reference, track in grid:
        assert np.ptp([track.box(frame)[2] for frame in range(75)]) <= 4
        assert np.corrcoef(opening(track.normalised()), opening(reference))[0, 1] > 0.8


@pytest.mark.parametrize("joins", [0, 3])
def test_it_stays_on_one_of_two_faces_even_while_that_is_hidden(talker, bystander, joins):
    other, blank = cv2.resize(bystander, None, fx=0.9, fy=0.9), np.zeros_like(bystander)
    beside = cv2.copyMakeBorder(other, 0, 288 - len(other), 0, 0, cv2.BORDER_REPLICATE)
    ours = [*talker, *[blank] * 12, *talker[:5]]
    track = follow(timed(np.hstack([image, beside * (number >= joins)]) for number, image in enumerate(ours)))
    assert np.flatnonzero(~track.seen).tolist() == list(range(30, 42))
    assert np.nanmax(track.outer[..., 0]) < 360
    assert np.isnan(track.normalised()[~track.seen]).all()
    with pytest.raises(UnusableMedia, match="No face is seen at 1.40 s"):
        track.pose(35, "mouth")


def test_a_lone_face_is_found_again_elsewhere_and_a_short_loss_is_bridged(talker):
    blank = np.zeros_like(talker[0])
    pairs = [(talker[0], blank)] * 3 + [(blank, blank)] * 2 + [(blank, talker[0])] * 3
    track = follow(timed(map(np.hstack, pairs)))
    assert track.seen.all()
    np.testing.assert_allclose(track.outer[-1] - track.outer[0], [(360, 0)] * 20, atol=2)


def test_a_clip_with_no_face_is_reported_by_name(data, studio):
    with pytest.raises(UnusableMedia, match="wall.mp4.*No face"):
        track_lips(studio.video("wall.mp4", sound=None))
    noise = np.random.default_rng(0).integers(0, 256, (3, 720, 1280), dtype=np.uint8)
    with pytest.raises(UnusableMedia, match="No face"):
        follow(timed(noise))


@pytest.mark.parametrize("count", [0, 3])
def test_no_pictures_or_blank_ones_have_no_lips(count):
    with pytest.raises(UnusableMedia):
        follow(timed(np.zeros((count, 60, 80), np.uint8)), view="mouth")


@pytest.mark.parametrize("box", [None, (650, 600, 350, 260)])
def test_whole_pictures_are_not_kept(talker, box):
    large = cv2.resize(talker[0], (1350, 1080))
    follow(timed([large]), box=box)
    tracemalloc.start()
    track = follow(timed(large.copy() for _ in range(40)), box=box)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 * large.nbytes
    assert len(pickle.dumps(track)) < 45_000


def test_the_automatic_box_holds_the_lips_and_stays_in_the_picture(talker):
    image = talker[0][:240]
    track = follow(timed([image]))
    x, y, width, height = track.box(0)
    assert ((x, y) < track.outer[0]).all() and (track.outer[0] < (x + width, y + height)).all()
    assert y + height == 240


def test_crop_box_takes_exactly_the_box():
    image = np.zeros((480, 640, 3), np.uint8)
    image[300:360, 200:280] = 200
    assert (crop_box(image, (200, 300, 80, 60)) == 200).all()
    assert crop_box(image, None).mean() == pytest.approx(image.mean(), abs=0.01)


@pytest.mark.parametrize("box", [(-5, 0, 20, 20), (70, 0, 20, 20), (0, 50, 20, 20), (5, 5, 0, 9), (5, 5, 9, np.nan)])
def test_a_box_outside_the_picture_is_refused(box):
    image = np.zeros((60, 80), np.uint8)
    for attempt in (lambda: crop_box(image, box), lambda: follow(timed([image]), box=box)):
        with pytest.raises(UnusableMedia, match="outside the 80 × 60 picture"):
            attempt()


def test_wrong_views_and_regions_are_named(talker):
    with pytest.raises(AvlabError, match="'profile'"):
        follow(timed(talker), view="profile")
    track = follow(timed(talker[:2]), box=(150, 190, 80, 60))
    with pytest.raises(AvlabError, match="'nose'"):
        track.pose(0, "nose")
    with pytest.raises(UnusableMedia, match="view=face"):
        track.pose(0, "face")
