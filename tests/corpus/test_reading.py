import sqlite3
import tracemalloc
from contextlib import closing

import cv2
import numpy as np
import pandas as pd
import pytest

import avlab
from avlab import cache
from avlab.errors import MissingStream, UnusableMedia
from avlab.io import media
from avlab.lips import mesh
from avlab.lips.tracking import NoFace, crop, crop_box

PICTURE_FEATURES = [avlab.DCT(), avlab.DWT(), avlab.LipShape(), avlab.Texture(), avlab.Motion(), avlab.PictureQuality()]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch, small_manifest):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def calls(monkeypatch):
    """The paths that are decoded, and the shapes of the pictures in which the mesh is fitted."""
    decoded, fitted, read_frames, fit_mesh = [], [], media.read_frames, mesh.fit_mesh
    monkeypatch.setattr(media, "read_frames", lambda path, **how: decoded.append(path) or read_frames(path, **how))
    monkeypatch.setattr(mesh, "fit_mesh", lambda *given: fitted.append(given[1].shape) or fit_mesh(*given))
    return decoded, fitted


def row(path, **columns):
    return pd.DataFrame([{"speaker": "a", "visual": str(path), "analysis_rate": 16000, **columns}])


def clip(rows, **settings):
    return avlab.clips(avlab.degrade(rows, **settings))[0]


def talking(data, name="lrwp9a", end=1.4):
    return [image for _, image in media.read_frames(data / "grid" / f"{name}.mpg", start=0.8, end=end)]


@pytest.fixture
def face(data):
    return row(data / "grid" / "lrwp9a.mpg", start=0.8, end=1.4)


@pytest.fixture
def large(data, studio):
    images = [cv2.resize(image, (1080, 864)) for image in talking(data)]
    return row(studio.video("large.mp4", sound=None, frames=len(images), images=images))


@pytest.mark.parametrize("rows", ["large", "small"])
def test_every_feature_and_copy_comes_from_one_decoding(request, rows, calls):
    rows, (decoded, _) = request.getfixturevalue(rows).head(1), calls
    decoded.clear()
    for settings in ({}, {"blur": 0.01}, {"grain": 5, "clean_track": True}, {"still": True}, {"duration": 0.3}):
        for feature in PICTURE_FEATURES:
            feature.transform(avlab.degrade(rows, **settings))
        clip(rows, **settings).region(2)
    assert len(decoded) == 1


def test_only_a_test_is_tracked_again_and_only_in_the_small_region(large, calls):
    clean, (_, fitted) = clip(large).track(), calls
    fitted.clear()
    assert (clip(large, blur=0.015, clean_track=True).track().outer == clean.outer).all()
    assert not fitted
    apart = np.abs(clip(large, blur=0.015).track().outer - clean.outer).mean()
    assert 0.1 < apart < 5 and len(fitted) >= 15 and np.max(fitted) <= 288
    with pytest.raises(NoFace, match="large.mp4"):
        clip(large, blur=0.1).pictures()


@pytest.mark.parametrize("settings", [{}, {"blur": 0.015}, {"light": 0.5}, {"grain": 20}])
@pytest.mark.parametrize("region", ["mouth", "face"])
def test_a_crop_of_the_region_is_like_a_crop_of_the_whole_damaged_frame(large, settings, region):
    damaged, clean = clip(large, clean_track=True, **settings), clip(large)
    pose = clean.track().pose(7, region)
    ours, whole = damaged.pictures(region)[1][7].astype(float), crop(list(damaged.frames())[7][1], pose, region)
    if "grain" in settings:
        added = np.std(whole.astype(float) - crop(list(clean.frames())[7][1], pose, region))
        assert np.std(ours - clean.pictures(region)[1][7]) == pytest.approx(added, rel=0.3)
    else:
        assert np.abs(ours - whole).mean() < 2.5


def test_a_boxed_mouth_loses_nothing(small):
    boxed = clip(small)
    assert (boxed.pictures()[1] == [crop_box(image, boxed.box) for _, image in boxed.frames()]).all()
    assert (boxed.pictures(frames=1)[1][0] == boxed.pictures()[1][8]).all()


@pytest.mark.parametrize("rows", ["face", "small"])
@pytest.mark.parametrize("damage", [{}, {"grain": 5}])
def test_a_frozen_clip_is_perfectly_motionless(request, rows, damage):
    rows = request.getfixturevalue(rows)
    frozen, moving = clip(rows, still=True, **damage), clip(rows, **damage)
    assert (frozen.times() == moving.times()).all()
    assert (frozen.pictures()[1] == moving.pictures(frames=1)[1]).all()
    assert not np.ptp(frozen.track().normalised(), axis=0).any()
    assert not np.ptp(frozen.track().outer, axis=0).any()
    assert not avlab.Motion().extract(frozen).any()


@pytest.mark.parametrize("rows", ["face", "small"])
def test_a_duration_keeps_the_first_frames(request, rows):
    rows = request.getfixturevalue(rows)
    cut = clip(rows, duration=0.2)
    assert (cut.pictures()[1] == clip(rows).pictures()[1][:5]).all()
    assert len(cut.track().times) == len(cut.track().outer) == len(list(cut.frames())) == 5
    assert len(clip(rows, duration=99).times()) == len(clip(rows).times())


def test_the_speakers_region_is_kept_and_not_the_larger_faces(data, studio):
    poster = cv2.resize(talking(data, "bbaf2n")[0][30:270, 40:320], (360, 288))
    images = [np.hstack([poster, image]) for image in talking(data)]
    both = clip(row(studio.video("two.mp4", sound=None, frames=len(images), images=images)))
    alone = clip(row(studio.video("one.mp4", sound=None, frames=len(images), images=talking(data))))
    assert (both.track().faces, alone.track().faces) == (2, 1)
    assert both.region(0)[1][0] > 360
    assert np.corrcoef(both.pictures()[1].ravel(), alone.pictures()[1].ravel())[0, 1] > 0.9


@pytest.mark.parametrize("rows", ["face", "small"])
def test_regions_that_the_cache_has_lost_are_cut_again_alike(request, rows, monkeypatch, calls):
    monkeypatch.setattr("avlab.corpus.reading.BLOCK", 4)
    read, (decoded, fitted) = clip(request.getfixturevalue(rows)), calls
    _, before = read.pictures()
    with closing(sqlite3.connect(cache.location())) as database, database:
        assert database.execute("DELETE FROM entries WHERE key LIKE 'regions:%' AND rowid % 3").rowcount
        database.execute("DELETE FROM entries WHERE key LIKE 'mouth regions:%'")
    decoded.clear(), fitted.clear()
    assert (read.pictures()[1] == before).all()
    assert (len(decoded), len(fitted)) == (1, 0)


def test_a_longer_clip_takes_no_more_memory(studio):
    def peak(frames):
        images = [studio.picture(number, 120, 160) for number in range(25)] * (frames // 25)
        path = studio.video(f"{frames}.mp4", "mpeg4", None, frames=frames, images=images)
        tracemalloc.start()
        for feature in (avlab.DCT(10), avlab.Motion(), avlab.Texture()):
            feature.extract(clip(row(path, view="mouth")))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(1500) < 1.2 * peak(500)


def test_faces_are_aligned_as_dlib_aligns_them(data):
    with np.load(data / "reference" / "grid-faces.npz") as reference:
        for name, expected in zip(reference["clips"][:4], reference["faces"], strict=False):
            _, (ours,) = clip(row(data / "grid" / f"{name}.mpg", end=0.02)).faces()
            assert np.corrcoef(ours.ravel(), expected.ravel())[0, 1] > 0.9


def test_another_shape_shows_the_same_area(face, small):
    for rows in (face, small):
        usual, square = (clip(rows).pictures(frames=1, shape=shape)[1][0] for shape in (None, (120, 120)))
        assert np.abs(cv2.resize(usual, (120, 120)) - square.astype(int)).mean() < 1.5
    for shape in (120, (0, 5), (1.5, 2), "large"):
        with pytest.raises(avlab.AvlabError, match="rows and columns"):
            clip(small).pictures(shape=shape)


def test_what_cannot_be_read_is_refused_by_name(small, studio):
    with pytest.raises(MissingStream, match="mouth only"):
        clip(small).faces()
    with pytest.raises(UnusableMedia, match="wall.mp4.*outside"):
        clip(row(studio.video("wall.mp4"), roi_x=60, roi_y=0, roi_w=20, roi_h=20)).times()


@pytest.mark.parametrize("settings", [{"light": 0.5}, {"grain": 10}])
def test_cropping_a_test_clip_follows_the_head_with_few_looks_and_as_well(face, calls, settings):
    damaged, (_, fitted) = clip(face, **settings), calls
    damaged.times(), fitted.clear()
    times, mouths = damaged.pictures()
    looks, track = len(fitted), damaged.track()
    assert len(times) == 15 and 5 <= looks < 0.5 * (len(fitted) - looks)
    wanted = [crop(image, track.pose(n, "mouth"), "mouth") for n, (_, image) in enumerate(damaged.frames())]
    plain = clip(face, clean_track=True, **settings).pictures()[1]
    assert np.abs(mouths - np.float32(wanted)).mean() < 1.25 * np.abs(plain - np.float32(wanted)).mean()
