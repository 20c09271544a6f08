"""Time avlab and a peer in the same run, on the same input and on one thread."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass

from threadpoolctl import threadpool_limits


@dataclass
class Row:
    """One line of the results. ``target`` is the least ratio wanted or, with no peer, the most seconds."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    target: float | None = None
    megabytes: float | None = None
    peer_megabytes: float | None = None
    note: str = ""


def best_time(run: Callable[[], object], repeats: int) -> float:
    """The least CPU time of several runs."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        run()
        times.append(time.process_time() - started)
    return min(times)


def peak_megabytes(run: Callable[[], object]) -> float:
    """The most memory that Python and NumPy allocate during a run."""
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def race(
    work: str,
    ours: Callable[[], object],
    peers: dict[str, Callable[[], object]],
    *,
    target: float | None = None,
    repeats: int = 3,
    note: str = "",
) -> Row:
    """Time ``ours`` against the fastest of ``peers``. The caller has checked that their answers agree."""
    with threadpool_limits(1):
        seconds = best_time(ours, repeats)
        times = {name: best_time(peer, repeats) for name, peer in peers.items()}
        fastest = min(times, key=times.__getitem__)
        memory = peak_megabytes(ours), peak_megabytes(peers[fastest])
    return Row(work, seconds, fastest, times[fastest], target, *memory, note)
