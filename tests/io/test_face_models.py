import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from avlab.errors import AvlabError, UnusableMedia
from avlab.io import face_models
from avlab.lips.tracking import follow

CONTENT = b"weights" * 1000


class Host(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def host(monkeypatch):
    """A loopback server that stands in for the models' host."""
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        server.asked, server.status, server.body = [], 200, CONTENT
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(face_models, "HOST", f"http://127.0.0.1:{server.server_port}")
        digest = hashlib.sha256(CONTENT).hexdigest()
        monkeypatch.setattr(face_models, "MODELS", dict.fromkeys(face_models.MODELS, ("7", digest)))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_models_are_fetched_once_and_again_only_if_damaged(host, tmp_path):
    detector, mesh = face_models.fetch_models(tmp_path / "new")
    face_models.fetch_models(tmp_path / "new")
    assert host.asked == [f"/{name}?generation=7" for name in face_models.MODELS]
    mesh.write_bytes(b"damaged")
    face_models.fetch_models(tmp_path / "new")
    assert len(host.asked) == 3
    assert detector.read_bytes() == mesh.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(200, CONTENT[:100], "connection"), (200, CONTENT[::-1], "SHA-256"), (404, CONTENT, "404")],
    ids=["cut connection", "wrong sum", "gone"],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(host, tmp_path, status, body, cause):
    host.status, host.body = status, body
    with pytest.raises(AvlabError, match=cause):
        face_models.fetch_models(tmp_path)
    assert not list(tmp_path.iterdir())
    host.status, host.body = 200, CONTENT
    assert len(face_models.fetch_models(tmp_path)) == 2


def test_offline_the_message_says_what_to_do_and_blames_no_recording(host, tmp_path, monkeypatch):
    host.shutdown()
    host.server_close()
    monkeypatch.setenv("AVLAB_MODELS", str(tmp_path))
    frames = [(0.0, np.random.default_rng(0).integers(0, 255, (60, 80), dtype=np.uint8))]
    with pytest.raises(AvlabError) as caught:
        follow(frames)
    assert not isinstance(caught.value, UnusableMedia)
    assert all(part in str(caught.value) for part in [*face_models.MODELS, str(tmp_path), "ROI cropper"])
    assert follow(frames, box=(0, 0, 80, 60)).seen.all()


def test_models_load_silently_and_leave_their_folder_untouched(data, host):
    script = f"from avlab.corpus import face_models as m; m.HOST = {face_models.HOST!r}; m.face_networks()"
    changed = (data / "models").stat().st_mtime_ns
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stderr == finished.stdout == ""
    assert (data / "models").stat().st_mtime_ns == changed
    assert not host.asked
