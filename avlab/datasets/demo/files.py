"""The demo's manifest and its media files. A file's content follows from its name alone."""

import hashlib
import inspect
import io
import os
import re
from functools import cache
from pathlib import Path

import pandas as pd

from avlab.datasets.demo import face, script, voice
from avlab.errors import AvlabError
from avlab.lips.dynamics import simulate
from avlab.parallel import map_all

FOLDER = "demo_corpus"
NAME = re.compile(rf"(S\d\d+)_({'|'.join(script.SYLLABLES)})_(0[1-9]|[1-9]\d+)\.(wav|mp4)")
PATH = re.compile(rf"(?:^|[/\\]){FOLDER}[/\\]{NAME.pattern}$")
LEDGER = "generated.txt"  # the generator's version, then a digest of each file that it wrote
TASK, ROUND = 56, 64  # files in a task, and tasks whose files are held in memory at once


def demo_manifest(speakers: int = 10, texts: int = 28, takes: int = 6) -> pd.DataFrame:
    """The rows of a demo corpus of this size, with relative paths. A smaller one is a subset of a larger."""
    if min(speakers, texts, takes) < 1 or texts > len(script.SYLLABLES):
        raise AvlabError("A demo corpus needs 1 or more speakers, 1 to 28 texts, and 1 or more takes.")
    rows = [
        (speaker, text, syllable, take, script.session_of(take), f"{stem}.wav", f"{stem}.mp4", "mouth", *face.BOX)
        for speaker in (f"S{number:02}" for number in range(1, speakers + 1))
        for text, syllable in list(script.LATIN.items())[:texts]
        for take in range(1, takes + 1)
        for stem in [f"{FOLDER}/{speaker}_{syllable}_{take:02}"]
    ]
    labels = ["speaker", "text", "syllable", "take", "session"]
    return pd.DataFrame(rows, columns=[*labels, "audio", "visual", "view", "roi_x", "roi_y", "roi_w", "roi_h"])


def write_demo_manifest(path: str | Path, **sizes: int) -> Path:
    """Write the manifest of a synthetic corpus, and return its path. Loading it generates the media beside it.

    Parameters
    ----------
    path : str or Path
        The CSV file to write. A different file of that name is never replaced.
    **sizes : int
        ``speakers`` (10 by default), ``texts`` (28, which is also the most) and ``takes`` (6).

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     pd.read_csv(write_demo_manifest(Path(folder, "demo.csv"), speakers=2, texts=3)).shape[0]
    36
    """
    path, content = Path(path), demo_manifest(**sizes).to_csv(index=False, lineterminator="\n").encode()
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        _write(path, content)
    elif path.read_bytes().splitlines() != content.splitlines():
        raise AvlabError(f"{path.name} exists and is not this demo manifest. Move it away, or choose another name.")
    return path


def is_demo(frame: pd.DataFrame) -> bool:
    """Whether any row's media are the synthetic demo's."""
    return bool(_demo_paths(frame))


def _demo_paths(frame: pd.DataFrame) -> list[str]:
    cells = (str(cell) for column in ("audio", "visual") if column in frame for cell in frame[column].tolist())
    return [cell for cell in cells if FOLDER in cell and PATH.search(cell)]


def ensure_demo(manifest: Path, frame: pd.DataFrame) -> None:
    """Generate those of the rows' demo files that are missing from the folder beside the manifest."""
    folder = Path(manifest).absolute().parent / FOLDER
    is_ours = cache(lambda parent: Path(parent).resolve() == folder.resolve())
    names = sorted({name for parent, name in map(os.path.split, _demo_paths(frame)) if is_ours(parent)})
    try:
        if not names or (_is_current(folder) and not _missing(folder, names)):
            return
        from filelock import FileLock

        folder.mkdir(exist_ok=True)
        with FileLock(folder / ".lock"):
            if not _is_current(folder):
                _start_afresh(folder)
            _generate(folder, _missing(folder, names))
    except OSError as error:
        raise AvlabError(
            f"The demo corpus cannot be written to {folder.name}: {error.strerror or error}. "
            "Copy the manifest to a folder that you can write to, with room to spare."
        ) from error


@cache
def _version() -> str:
    makers: list = [script, voice, face, simulate, _wav, _mp4]
    return "avlab demo " + _digest("".join(map(inspect.getsource, makers)).encode())


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def _is_current(folder: Path) -> bool:
    return (folder / LEDGER).exists() and (folder / LEDGER).read_bytes().startswith(_version().encode())


def _missing(folder: Path, names: list[str]) -> list[str]:
    present = {path.name for path in folder.iterdir()}
    return [name for name in names if name not in present]


def _start_afresh(folder: Path) -> None:
    """Delete what another version generated. A file that a user added or changed is not in the ledger, and stays."""
    generated = set((folder / LEDGER).read_bytes().split()) if (folder / LEDGER).exists() else set()
    for path in folder.iterdir():
        if NAME.fullmatch(path.name) and path.is_file() and _digest(path.read_bytes()).encode() in generated:
            path.unlink()
    _write(folder / LEDGER, _version().encode())


def _generate(folder: Path, names: list[str]) -> None:
    tasks = [names[first : first + TASK] for first in range(0, len(names), TASK)]
    for first in range(0, len(tasks), ROUND):
        # Workers only compute. The process that holds the lock does all the writing.
        for files in map_all(_contents, tasks[first : first + ROUND], "Generating the demo corpus"):
            with (folder / LEDGER).open("a") as ledger:  # first, so that a kill leaves no file unaccounted for
                ledger.writelines(f"\n{_digest(content)}" for content in files.values())
            for name in files:
                if not (folder / name).exists():
                    _write(folder / name, files[name])


def _write(path: Path, content: bytes) -> None:
    """All of the file or, after a kill, none."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def _contents(names: list[str]) -> dict[str, bytes]:
    takes = {name: script.plan(*name[:-4].split("_")) for name in names}
    return {name: _wav(take) if name.endswith(".wav") else _mp4(take) for name, take in takes.items()}


def _wav(take: script.Take) -> bytes:
    import soundfile

    file = io.BytesIO()
    soundfile.write(file, voice.record(take), voice.RATE, format="WAV", subtype="PCM_16")
    return file.getvalue()


def _mp4(take: script.Take) -> bytes:
    import av

    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", face.FPS, {"preset": "ultrafast", "qp": "24", "threads": "1"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = face.WIDTH, face.HEIGHT, "yuv420p"
        for planes in face.film(take):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())
    return file.getvalue()
