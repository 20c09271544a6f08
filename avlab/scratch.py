"""The cache's scratch file: one for each run, shared with its workers, and deleted when the run ends."""

import atexit
import os
import platform
import time
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"  # several may share the cache's folder
ABANDONED = 24 * 3600  # seconds without a write, after which a file goes even if its run cannot be seen to have ended


def run_id() -> str:
    """The run that this process belongs to. A worker is told by ``AVLAB_RUN``, and any other process is its own."""
    return os.environ.get("AVLAB_RUN") or f"{MACHINE}-{os.getpid()}"


def file(folder: Path) -> Path:
    """This run's scratch file."""
    return _claimed(folder.absolute(), run_id())


def every_file(folder: Path) -> list[Path]:
    """The scratch files of all runs."""
    return list(folder.glob("scratch-????????-*.sqlite"))


def delete(database: Path) -> None:
    """Delete a SQLite file with its journal, if that can be done."""
    with suppress(OSError):  # it is not there, or Windows has it open
        database.unlink()
        Path(f"{database}-journal").unlink()


@cache
def _claimed(folder: Path, run: str) -> Path:
    """It also deletes the files that killed runs have left."""
    from psutil import pid_exists

    for left in every_file(folder):
        _, machine, process = left.stem.split("-", 2)
        with suppress(OSError, ValueError):
            if machine == MACHINE and not pid_exists(int(process)) or time.time() - left.stat().st_mtime > ABANDONED:
                delete(left)
    path = folder / f"scratch-{run}.sqlite"
    if not os.environ.get("AVLAB_RUN"):
        atexit.register(delete, path)
    return path
