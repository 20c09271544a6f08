"""Spread work over this machine's cores, or over a Dask cluster, through joblib.

``AVLAB_JOBS`` limits the number of processes. ``AVLAB_SCHEDULER`` names a Dask scheduler.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from avlab.cache import scratch_location, session, source_edits
from avlab.errors import AvlabError
from avlab.scratch import run_id

Item = TypeVar("Item")
Value = TypeVar("Value")

FOLDERS = ("AVLAB_CACHE", "AVLAB_MODELS", "AVLAB_VOICE_MODEL")
WORTH_PROCESSES = 3.0  # seconds of work left; starting the workers costs about half of this
TASK = 0.2  # seconds of quick items that a worker gets at once
_in_worker = ContextVar("in_worker", default=False)
_in_task = ContextVar("in_task", default=False)


def cores() -> int:
    """How many processes this run may use."""
    from joblib import cpu_count

    jobs = os.environ.get("AVLAB_JOBS") or str(cpu_count())
    if not jobs.isdecimal() or int(jobs) < 1:
        raise AvlabError(f"AVLAB_JOBS is a number of processes, 1 or more, not {jobs!r}.")
    return int(jobs)


def shared_settings() -> dict[str, str]:
    """The variables that name this run and its folders, as absolute paths, for a process that starts elsewhere."""
    scratch_location()  # so that this process deletes it, even if only its workers write there
    folders = {name: str(Path(os.environ[name]).resolve()) for name in FOLDERS if os.environ.get(name)}
    return folders | {"AVLAB_RUN": run_id()}


def headless() -> bool:
    """Whether this is a notebook that nobody watches. Runners such as papermill allow the kernel no keyboard."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    return kernel is not None and kernel.get_parent().get("content", {}).get("allow_stdin") is False


def map_all(work: Callable[[Item], Value], items: Sequence[Item], description: str) -> list[Value]:
    """``[work(item) for item in items]``, in parallel when that pays, with a progress bar when it is slow."""
    if _in_worker.get() or not items:
        return [work(item) for item in items]
    with closing(_values(work, items)) as values:
        if len(items) == 1 or _in_task.get() or headless():
            return list(values)
        from tqdm import tqdm

        # JupyterLab paints stderr as an error. Elsewhere, a bar is for a terminal, and not for a log file.
        stream, hidden = (sys.stdout, False) if "ipykernel" in sys.modules else (sys.stderr, None)
        return list(tqdm(values, description, total=len(items), delay=1, leave=False, file=stream, disable=hidden))


def _values(work: Callable[[Item], Value], items: Sequence[Item]) -> Generator[Value]:
    from joblib import Parallel, delayed, parallel_config

    scheduler = os.environ.get("AVLAB_SCHEDULER")
    done, total, slowest = 0, 0.0, 0.0
    with _as_task(_in_task, len(items) > 1 or _in_task.get()):
        while done < len(items) and not scheduler:
            started = time.perf_counter()
            yield work(items[done])
            seconds = time.perf_counter() - started
            done, total, slowest = done + 1, total + seconds, max(slowest, seconds)
            # The slowest item may have paid for imports, so it counts only when it is slow beyond doubt.
            usual, left = (total - slowest) / max(done - 1, 1), len(items) - done
            worthwhile = left > 1 and max(usual * left, slowest) > WORTH_PROCESSES
            if worthwhile and cores() > 1 and not source_edits():  # workers may still run the code from before an edit
                break
    if done == len(items):
        return
    # Each task has a cost of its own, so quick items go several at a time.
    size = 1 if scheduler else max(1, int(min(TASK / (usual or slowest or TASK), left / (8 * cores()))))
    settings, batches = shared_settings(), (items[first : first + size] for first in range(done, len(items), size))
    tasks = [delayed(_work_elsewhere)(work, batch, settings) for batch in batches]
    if scheduler:
        with _client(scheduler).as_current(), parallel_config("dask"):
            answers = Parallel(n_jobs=-1, batch_size=1)(tasks)
    else:
        mortal = {"backend": "loky", "initializer": _end_with, "initargs": (os.getpid(),)}
        answers = Parallel(cores(), return_as="generator", max_nbytes=None, **mortal)(tasks)
    for answer in answers:
        yield from pickle.loads(answer)


def _end_with(parent: int) -> None:
    """Make this worker end when the run does, even if that is killed with no chance to tidy up."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            run = psutil.Process(parent)
            while run.is_running() and run.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _work_elsewhere(work: Callable[[Item], Value], batch: Sequence[Item], settings: dict[str, str]) -> bytes:
    """The values come back pickled, since Dask's own packing would turn Frames into plain arrays."""
    from joblib import parallel_config

    os.environ.update(settings)
    # Without the first, a union would send its parts back to the cluster, and deadlock.
    with parallel_config("sequential", n_jobs=1), _as_task(_in_worker, True):
        return pickle.dumps(list(map(work, batch)))


@contextmanager
def _as_task(flag: ContextVar[bool], state: bool) -> Iterator[None]:
    """Run on one BLAS thread, so that cores are not oversubscribed and sums do not depend on where they ran."""
    token = flag.set(state)
    try:
        with _thread_pools(len(sys.modules) // 100).limit(limits=1), session():
            yield
    finally:
        flag.reset(token)


@cache
def _thread_pools(imports: int) -> Any:
    """Finding the pools takes milliseconds, so it is repeated only after more libraries were imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@cache
def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise AvlabError("A scheduler needs Dask: install avlab with its `cluster` extra.") from None
    try:
        return Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise AvlabError(f"No Dask scheduler answers at {scheduler}: {error}") from None
