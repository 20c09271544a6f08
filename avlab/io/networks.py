"""Other people's trained networks: downloaded once, checked against a pinned sum, and run on one thread.

``AVLAB_MODELS`` names the folder that holds them. With ``AVLAB_OFFLINE=1``, nothing is ever downloaded.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from avlab.errors import AvlabError


class Download(NamedTuple):
    """A file's ``name`` in the models' folder, the ``url`` that it comes from, and its ``sha256`` sum."""

    name: str
    url: str
    sha256: str

    def on_disk(self) -> bool:
        """Whether the file is in the models' folder already. Asking downloads nothing."""
        return (models_folder() / self.name).is_file()


def models_folder() -> Path:
    """Where the networks are kept: ``AVLAB_MODELS``, or else the user's data folder."""
    from platformdirs import user_data_path

    return Path(os.environ.get("AVLAB_MODELS") or user_data_path("avlab") / "models").expanduser()


def fetch(files: Sequence[Download], purpose: str, otherwise: str) -> list[Path]:
    """The path of each file, which is downloaded only if it is absent or damaged.

    Parameters
    ----------
    files : sequence of Download
    purpose : str
        What needs the files, as the subject of a sentence: "Finding a face".
    otherwise : str
        A sentence that says how to do without them.

    Raises
    ------
    AvlabError
        If a download fails. It leaves no part of a file, and the message gives each file's name and address.
    """
    import pooch

    folder = models_folder()
    downloader = _refuse if os.environ.get("AVLAB_OFFLINE") == "1" else None
    pooch.get_logger().setLevel("WARNING")
    try:
        return [
            Path(pooch.retrieve(file.url, f"sha256:{file.sha256}", file.name, folder, downloader=downloader))
            for file in files
        ]
    except (OSError, ValueError) as error:  # pooch reports a wrong sum as a ValueError
        wanted = " and ".join(f"{file.name} ({file.url})" for file in files)
        raise AvlabError(
            f"{purpose} needs a download into {folder}, which failed ({_cause(error)}). "
            f"Put {wanted} there, or name another folder in AVLAB_MODELS. {otherwise}"
        ) from error


def session(model: bytes) -> Any:
    """An onnxruntime session of a serialised network, on one thread. Several threads may call it at once."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # its errors arrive as exceptions too
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _refuse(*_: Any) -> None:
    raise OSError("AVLAB_OFFLINE forbids it")


def _cause(error: Exception) -> str:
    from requests import HTTPError, RequestException

    if isinstance(error, RequestException) and not isinstance(error, HTTPError):
        return "the connection failed"  # its own words run to several lines
    return "a download had the wrong SHA-256 sum" if type(error) is ValueError else str(error)
