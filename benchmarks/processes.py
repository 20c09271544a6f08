"""Time a command from start to finish, as a person would, with the peak memory of all its processes together."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

DATA = Path(os.environ.get("AVLAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data")).resolve()
SCRATCH = Path(__file__).parents[1] / "build" / "benchmarks"  # generated corpora, kept between runs
ONE_THREAD = {"AVLAB_JOBS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def python(*arguments: object, **environment: object) -> Measured:
    """Run this interpreter with these arguments and further environment variables."""
    settings = os.environ | {name: str(value) for name, value in environment.items()}
    with TemporaryFile() as output, TemporaryFile() as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([sys.executable, *map(str, arguments)], env=settings, stdout=output, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.01 if time.perf_counter() - started < 3 else 0.2)
        seconds = time.perf_counter() - started
        for file in (output, errors):
            file.seek(0)
        assert process.returncode == 0, errors.read().decode()[-2000:]
        return Measured(seconds, peak / 1e6, output.read().decode())
