import subprocess
import sys

import cv2
import numpy as np
import pytest

from avlab.errors import AvlabError, UnusableMedia
from avlab.io import face_models
from avlab.io.media import read_frames
from avlab.lips.tracking import follow


@pytest.mark.parametrize(("number", "side"), [(0, 128), (1, 192)], ids=["detector", "mesh"])
def test_the_translation_agrees_with_opencvs_reading_of_the_same_file(data, number, side):
    _, image = next(read_frames(data / "grid" / "bbaf2n.mpg", colour=True))
    picture = cv2.resize(image[50:280, 60:290], (side, side)).transpose(2, 0, 1).astype(np.float32, order="C") / 255
    peer = cv2.dnn.readNetFromTFLite(str(data / "models" / face_models.MODELS[number].name))
    peer.setInput(picture[None])
    theirs = sorted(peer.forward(peer.getUnconnectedOutLayersNames()), key=np.size, reverse=True)
    for ours, expected in zip(face_models.face_networks()[number](picture), theirs, strict=True):
        np.testing.assert_allclose(ours.ravel(), expected.ravel(), atol=0.01)


def test_offline_the_message_says_what_to_do_and_blames_no_recording(tmp_path, monkeypatch):
    monkeypatch.setenv("AVLAB_OFFLINE", "1")
    monkeypatch.setenv("AVLAB_MODELS", str(tmp_path))
    frames = [(0.0, np.random.default_rng(0).integers(0, 255, (60, 80), dtype=np.uint8))]
    with pytest.raises(AvlabError) as caught:
        follow(frames)
    assert not isinstance(caught.value, UnusableMedia)
    names = [model.name for model in face_models.MODELS]
    assert all(part in str(caught.value) for part in [*names, str(tmp_path), "ROI cropper"])
    assert follow(frames, box=(0, 0, 80, 60)).seen.all()


def test_models_load_silently_and_leave_their_folder_untouched(data, monkeypatch):
    monkeypatch.setenv("AVLAB_OFFLINE", "1")
    script = "from avlab.io.face_models import face_networks; face_networks()"
    changed = (data / "models").stat().st_mtime_ns
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stderr == finished.stdout == ""
    assert (data / "models").stat().st_mtime_ns == changed
