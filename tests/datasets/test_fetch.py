import hashlib
import re
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from avlab.cli import main
from avlab.corpus.manifest import load_corpus
from avlab.datasets.fetch import CREMA_D_SUMS, fetch_crema_d

CLIPS = {"1001_DFA_ANG_XX.flv": b"first" * 999, "1002_DFA_SAD_XX.flv": b"second" * 999}
FIRST, SECOND = CLIPS


@pytest.fixture
def mirror(studio, monkeypatch):
    """A loopback server, whose ``fault`` degrades the second clip."""
    state = SimpleNamespace(fault=None, asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/a/")
            fault = state.fault if name == SECOND else None
            state.asked.append(name)
            self.send_response(404 if fault == "absent" else 200)
            self.send_header("Content-Length", len(CLIPS[name]))
            self.end_headers()
            self.wfile.write({"cut": CLIPS[name][:99], "wrong": CLIPS[name].upper()}.get(fault, CLIPS[name]))

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sums = studio.text("sums", "".join(f"{name} {hashlib.sha256(clip).hexdigest()}\n" for name, clip in CLIPS.items()))
    monkeypatch.setattr("avlab.datasets.fetch.fetch_crema_d", partial(fetch_crema_d, sums=sums, retries=0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a"
        state.fetch = lambda: main(["fetch", "crema-d", str(studio.folder / "crema"), "--mirror", url])
        yield state
        server.shutdown()


def test_fetching_again_mends_clips_and_keeps_the_manifest(mirror, studio):
    assert mirror.fetch() == 0
    manifest = studio.folder / "crema" / "crema-d.csv"
    corpus = load_corpus(manifest)
    assert corpus[["speaker", "text", "take"]].to_numpy().tolist() == [["1001", "DFA", "ANG"], ["1002", "DFA", "SAD"]]
    assert "Open Database License" in manifest.with_name("CREDIT.txt").read_text()
    manifest.write_text("edited")
    (manifest.parent / "clips" / SECOND).write_bytes(b"damaged")
    assert (mirror.fetch(), manifest.read_text()) == (0, "edited")
    assert mirror.asked == [FIRST, SECOND, SECOND]
    assert (manifest.parent / "clips" / SECOND).read_bytes() == CLIPS[SECOND]


@pytest.mark.parametrize(
    ("fault", "cause"), [("cut", "Connection broken"), ("wrong", "sum is wrong"), ("absent", "404")]
)
def test_a_failed_download_leaves_no_part_and_resumes(mirror, studio, capsys, fault, cause):
    mirror.fault = fault
    assert mirror.fetch() == 1
    assert re.search(f"{SECOND}: .*{cause}", capsys.readouterr().err)
    assert {path.name for path in (studio.folder / "crema").rglob("*")} == {"clips", "CREDIT.txt", FIRST}
    mirror.fault = None
    assert mirror.fetch() == 0
    assert len(load_corpus(studio.folder / "crema" / "crema-d.csv")) == 2
    assert mirror.asked.count(FIRST) == 1


def test_the_list_of_sums_fits_real_clips(data):
    sums = dict(re.findall(r"(\w+\.flv) ([0-9a-f]{64})\n", CREMA_D_SUMS.read_text()))
    assert len(sums) == 12 * 4 * 6
    assert sums[FIRST] == hashlib.sha256((data / "crema-d" / FIRST).read_bytes()).hexdigest()
