"""MediaPipe's face detector and face mesh (Google, Apache-2.0): fetched once, checked, and run by LiteRT."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np

from avlab.errors import AvlabError

Network = Callable[[np.ndarray], list[np.ndarray]]

HOST = "https://storage.googleapis.com/mediapipe-assets"
MODELS = {  # name: (version on the host, SHA-256)
    "face_detection_short_range.tflite": (
        "1677044301978921",
        "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8",
    ),
    "face_landmark.tflite": (
        "1676316347980492",
        "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    ),
}
_loading = threading.Lock()


def models_folder() -> Path:
    """Where the models are kept: ``AVLAB_MODELS``, or else the user's data folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get("AVLAB_MODELS") or user_data_path("avlab") / "models").expanduser()


def fetch_models(folder: Path) -> list[Path]:
    """The detector's and the mesh's files, downloaded only if they are absent or damaged."""
    import pooch

    addresses = {name: f"{HOST}/{name}?generation={version}" for name, (version, _) in MODELS.items()}
    pooch.get_logger().setLevel("WARNING")
    try:
        return [
            Path(pooch.retrieve(addresses[name], f"sha256:{digest}", name, folder))
            for name, (_, digest) in MODELS.items()
        ]
    except (OSError, ValueError) as error:  # pooch reports a wrong sum as a ValueError
        cause = _cause(error)
        files = " and ".join(f"{name} ({address})" for name, address in addresses.items())
        raise AvlabError(
            f"Finding a face needs two model files, which could not be downloaded into {folder} ({cause}). "
            f"Put {files} there, or name another folder in AVLAB_MODELS. "
            "Or draw mouth boxes with the ROI cropper in notebook 01, which needs no model."
        ) from error


def _cause(error: Exception) -> str:
    from requests import HTTPError, RequestException

    if isinstance(error, RequestException) and not isinstance(error, HTTPError):
        return "the connection failed"  # its own words run to several lines
    return "a download had the wrong SHA-256 sum" if type(error) is ValueError else str(error)


def face_networks() -> list[Network]:
    """The detector and the mesh, ready to run in this thread."""
    return _networks(models_folder(), threading.get_ident())


@lru_cache(maxsize=16)
def _networks(folder: Path, thread: int) -> list[Network]:
    """An interpreter holds its input and output, so threads must not share one."""
    with _loading:
        return [_network(path.read_bytes()) for path in fetch_models(folder)]


def _network(model: bytes) -> Network:
    from ai_edge_litert.interpreter import Interpreter

    with _silenced_stderr():
        interpreter = Interpreter(model_content=model, num_threads=1)
        interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    outputs = [output["index"] for output in interpreter.get_output_details()]

    def run(picture: np.ndarray) -> list[np.ndarray]:
        interpreter.set_tensor(source, picture[None])
        interpreter.invoke()
        return [interpreter.get_tensor(output) for output in outputs]

    return run


@contextmanager
def _silenced_stderr() -> Iterator[None]:
    """LiteRT announces itself from C++ and has no switch for that. Its errors still arrive as exceptions."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(original, 2)
        os.close(original)
