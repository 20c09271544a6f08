import os
import subprocess
import sys

import pytest

from avlab import cache, scratch


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch, small_manifest):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()


def test_workers_share_the_scratch_file_which_ends_with_the_run(tmp_path):
    code = """
import os
from avlab import cache, parallel
parallel.WORTH_PROCESSES, os.environ["AVLAB_JOBS"] = 0, "2"
keys = [cache.SCRATCH + str(number) for number in range(8)]
parallel.map_all(lambda name: cache.store({name: os.getpid(), name[1:]: 0}), keys, "")
print(len(cache.lookup(keys)), len(set(cache.lookup(keys).values())) > 1, oct(cache.scratch_location().stat().st_mode))
"""
    found, by_workers, mode = run(code)
    assert (found, by_workers) == ("8", "True") and (mode.endswith("600") or os.name == "nt")
    assert [path.name for path in tmp_path.iterdir()] == ["cache.sqlite"]
    assert list(cache.lookup(["0", cache.SCRATCH + "0"])) == ["0"]


def test_the_next_run_deletes_a_killed_runs_file_and_no_living_ones(tmp_path):
    store = "import os; from avlab import cache; cache.store({cache.SCRATCH: 1})"
    cache.store({cache.SCRATCH: 2})
    run(f"{store}; os._exit(9)")
    assert len(scratch.every_file(tmp_path)) == 2
    elsewhere, long_ago = (tmp_path / f"scratch-00000000-{process}.sqlite" for process in (99999998, 99999999))
    elsewhere.touch(), long_ago.touch(), os.utime(long_ago, (0, 0))
    run(store)
    assert set(scratch.every_file(tmp_path)) == {cache.scratch_location(), elsewhere}
    assert cache.lookup([cache.SCRATCH]) == {cache.SCRATCH: 2}
    cache.clear()
    assert not list(tmp_path.iterdir())
