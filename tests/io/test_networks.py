import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from avlab.corpus.clip import clips
from avlab.errors import AvlabError, UnusableMedia
from avlab.features.pretrained import VoiceEmbedding
from avlab.io import embedding_networks
from avlab.io.networks import Download, fetch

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


@pytest.fixture
def host(monkeypatch, tmp_path):
    """A loopback server that stands in for the networks' host, and an empty folder for them."""
    with HTTPServer(("127.0.0.1", 0), Host) as server:
        server.asked, server.status, server.body = [], 200, CONTENT
        address, digest = f"http://127.0.0.1:{server.server_port}", hashlib.sha256(CONTENT).hexdigest()
        server.files = [Download(name, f"{address}/{name}", digest) for name in ("one.onnx", "two.onnx")]
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("AVLAB_MODELS", str(tmp_path / "models"))
        monkeypatch.delenv("AVLAB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_files_are_fetched_once_and_again_only_if_damaged(host):
    assert not host.files[0].on_disk() and not host.asked
    one, two = fetch(host.files, "This", "")
    fetch(host.files, "This", "")
    assert host.asked == ["/one.onnx", "/two.onnx"] and host.files[0].on_disk()
    two.write_bytes(b"damaged")
    fetch(host.files, "This", "")
    assert len(host.asked) == 3 and one.read_bytes() == two.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [(200, CONTENT[:100], "connection"), (200, CONTENT[::-1], "SHA-256"), (404, CONTENT, "404")],
    ids=["cut connection", "wrong sum", "gone"],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(host, tmp_path, status, body, cause):
    host.status, host.body = status, body
    with pytest.raises(AvlabError, match=cause):
        fetch(host.files, "This", "")
    assert not list((tmp_path / "models").iterdir())
    host.status, host.body = 200, CONTENT
    assert len(fetch(host.files, "This", "")) == 2


def test_offline_the_message_names_the_files_and_the_other_system(host, small, monkeypatch):
    monkeypatch.setenv("AVLAB_OFFLINE", "1")
    monkeypatch.delenv("AVLAB_VOICE_MODEL", raising=False)
    monkeypatch.setattr(embedding_networks, "VOICE", host.files[0])
    assert not VoiceEmbedding().on_disk()
    with pytest.raises(AvlabError, match="one.onnx.*--system robust.*dlib_face") as caught:
        VoiceEmbedding().extract(clips(small)[0])
    assert not isinstance(caught.value, UnusableMedia) and not host.asked
