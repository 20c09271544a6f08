"""Face video to lip features, against OpenCV and MediaPipe frame by frame.

MediaPipe pins old dependencies, so it is installed into ``.venv-mediapipe`` and run as a subprocess. Both sides
use the same two models and report CPU time with decoding, and without imports or model loading.
"""

import json
import os
import subprocess
import tempfile
import venv
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from avlab import cache
from avlab.corpus.clip import clips
from avlab.dsp.images import dct
from avlab.io.media import read_frames
from avlab.lips.mesh import INNER, OUTER
from avlab.lips.tracking import track_lips
from benchmarks.timing import Row, best_time, peak_megabytes

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("AVLAB_TEST_DATA", ROOT.parent / "shared" / "data"))
REPEATS = 3


def rows() -> Iterator[Row]:
    if (DATA / "models").is_dir():
        os.environ.setdefault("AVLAB_MODELS", str(DATA / "models"))
    grid = sorted((DATA / "grid").glob("*.mpg"))
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        folder = Path(name)
        yield _race("Face video to lip contours, 10 GRID clips", grid, folder, crops=False)
        yield _race("Face video to contours and mouth DCT, 10 GRID clips", grid, folder, crops=True)
        yield _race("Face video to lip contours, 3 s of 1080p H.264", [_enlarged(grid[0], folder)], folder, crops=False)


def _race(work: str, videos: list[Path], folder: Path, *, crops: bool) -> Row:
    def ours() -> np.ndarray:
        contours = []
        for video in videos:
            if crops:  # through the cache, as a feature reads it, and with nothing there yet
                cache.clear()
                (clip,) = clips(pd.DataFrame({"speaker": ["a"], "visual": [str(video)], "analysis_rate": [0]}))
                dct(clip.pictures()[1])
            track = clip.track() if crops else track_lips(video)
            track.normalised()
            contours.append(track.outer)
        return np.concatenate(contours)

    output = folder / "peer.npz"
    job = {"videos": list(map(str, videos)), "landmarks": OUTER + INNER, "crops": crops, "repeats": REPEATS}
    command = [_peer_python(), ROOT / "benchmarks" / "mediapipe_peer.py", json.dumps(job | {"output": str(output)})]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    with np.load(output) as peer:
        theirs, peer_seconds = peer["contours"][:, :20], float(peer["seconds"])

    widths = np.linalg.norm(theirs[:, 10] - theirs[:, 0], axis=1, keepdims=True)
    apart = np.nanmedian(np.linalg.norm(ours() - theirs, axis=2) / widths)
    assert apart < 0.03, f"The contours lie {apart:.1%} of the mouth's width from MediaPipe's."
    seconds, note = best_time(ours, REPEATS), f"points lie a median {apart:.1%} of mouth width apart"
    return Row(work, seconds, "OpenCV + MediaPipe 0.10.14", peer_seconds, 2, peak_megabytes(ours), note=note)


def _peer_python() -> Path:
    folder = ROOT / ".venv-mediapipe"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, with_pip=True)
    if not any(folder.glob("**/site-packages/mediapipe-0.10.14.dist-info")):
        subprocess.run([python, "-m", "pip", "install", "--quiet", "mediapipe==0.10.14"], check=True)
    return python


def _enlarged(video: Path, folder: Path) -> Path:
    path = folder / "large.mp4"
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", rate=25, width=1920, height=1080, options={"preset": "veryfast"})
        for _, image in read_frames(video, colour=True):
            wide = np.pad(image, ((0, 0), (76, 76), (0, 0)), mode="edge")  # 16:9, so that the face keeps its shape
            file.mux(stream.encode(av.VideoFrame.from_ndarray(wide, "rgb24")))
        file.mux(stream.encode())
    return path
