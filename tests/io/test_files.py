import os

import numpy as np
import pytest

from avlab.errors import UnusableMedia
from avlab.io.media import digest, kind, read_sound, stamp


def test_a_replaced_file_has_a_new_stamp_even_with_its_old_size_and_date(studio):
    frame = studio.text("clip/1.png", "old")
    before, status = (stamp(frame), stamp(frame.parent)), frame.stat()
    studio.text("new", "new").replace(frame)
    os.utime(frame, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert stamp(frame) != before[0]
    assert stamp(frame.parent) != before[1]
    assert stamp(studio.path("gone")) == stamp(studio.path("lost"))


@pytest.mark.parametrize("size", [100, 3_000_000])
def test_digest_follows_content_and_not_name(tmp_path, size):
    content, at = np.random.default_rng(0).bytes(size), size // 30
    for name, data in [("a", content), ("b", content), ("c", content[:at] + b"other" + content[at + 5 :])]:
        (tmp_path / name).write_bytes(data)
    assert digest(tmp_path / "a") == digest(tmp_path / "b") != digest(tmp_path / "c")


def test_a_folder_holds_frames(studio):
    assert kind(studio.text("take.1/001", "").parent) == "frames"


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_and_not_waited_on(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(UnusableMedia, match="not found"):
        read_sound(tmp_path / "a.wav")
