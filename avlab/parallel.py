"""Spread work over this machine's cores, or over a Dask cluster, through joblib.

``AVLAB_JOBS`` limits the number of processes. ``AVLAB_SCHEDULER`` names a Dask scheduler.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeVar

from avlab.errors import AvlabError

Item = TypeVar("Item")
Value = TypeVar("Value")

WORTH_PROCESSES = 3.0  # seconds of work left; starting the workers costs about half of this
_inside_task = False


def cores() -> int:
    """How many processes this run may use."""
    from joblib import cpu_count

    return int(os.environ.get("AVLAB_JOBS") or cpu_count())


def map_all(work: Callable[[Item], Value], items: Sequence[Item], description: str) -> list[Value]:
    """``[work(item) for item in items]``, in parallel when that pays, with a progress bar when it is slow."""
    if _inside_task:
        return [work(item) for item in items]
    from tqdm import tqdm

    quiet = bool(os.environ.get("AVLAB_HEADLESS"))
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr  # JupyterLab paints stderr as an error
    values = _values(work, items)
    return list(tqdm(values, description, total=len(items), delay=2, leave=False, disable=quiet, file=stream))


def _values(work: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
    from joblib import Parallel, delayed, parallel_config

    scheduler = os.environ.get("AVLAB_SCHEDULER")
    settings = {name: os.environ[name] for name in ("AVLAB_CACHE", "AVLAB_MODELS") if name in os.environ}
    done, quickest = 0, float("inf")
    while done < len(items) and not scheduler:
        started = time.perf_counter()
        yield _task(work, items[done], settings)
        done, quickest = done + 1, min(quickest, time.perf_counter() - started)
        # The first item also pays for imports, so alone it counts only when it is slow beyond doubt.
        trusted = done > 1 or quickest > WORTH_PROCESSES
        if trusted and cores() > 1 and len(items) - done > 1 and quickest * (len(items) - done) > WORTH_PROCESSES:
            break
    tasks = [delayed(_task)(work, item, settings) for item in items[done:]]
    if tasks and scheduler:
        with _client(scheduler).as_current(), parallel_config("dask"):
            yield from Parallel(n_jobs=-1, batch_size=1)(tasks)
    elif tasks:
        yield from Parallel(n_jobs=cores(), return_as="generator", batch_size=1, max_nbytes=None)(tasks)


def _task(work: Callable[[Item], Value], item: Item, settings: dict[str, str]) -> Value:
    """Run on one BLAS thread, so that cores are not oversubscribed and sums do not depend on where they ran."""
    global _inside_task
    os.environ.update(settings)
    _inside_task = True
    try:
        with _thread_pools(len(sys.modules) // 100).limit(limits=1):
            return work(item)
    finally:
        _inside_task = False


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
