import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from avlab import cache


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))


def squares(numbers, computed):
    def compute(missing):
        computed.extend(numbers[place] for place in missing)
        return [numbers[place] ** 2 for place in missing]

    return cache.remember([cache.key("square", number) for number in numbers], compute)


def test_each_value_is_computed_once():
    computed = []
    assert squares([2, 3, 2], computed) == [4, 9, 4]
    assert squares(list(range(1200)), computed) == [number**2 for number in range(1200)]
    assert sorted(computed) == list(range(1200))


def test_a_corrupt_entry_is_recomputed():
    squares([2, 3], [])
    with closing(sqlite3.connect(cache.location())) as database, database:
        swap = "UPDATE entries SET value = (SELECT value FROM entries WHERE key = ?) WHERE key = ?"
        database.execute(swap, (cache.key("square", 3), cache.key("square", 2)))
    computed = []
    assert squares([2, 3], computed) == [4, 9] and computed == [2]


@pytest.mark.parametrize(
    "damage", [lambda b: b"rubbish" * 999, lambda b: b[: len(b) // 2], lambda b: b[:4096] + b[:4095:-1]]
)
def test_a_corrupt_file_is_replaced(damage):
    numbers = list(range(2000))
    wanted = squares(numbers, [])
    cache.location().write_bytes(damage(cache.location().read_bytes()))
    assert squares(numbers, []) == wanted
    computed = []
    assert squares(numbers, computed) == wanted and not computed


def test_a_kill_in_mid_write_loses_only_that_write():
    squares([2], [])
    code = """
import os
from avlab import cache
cache._checksum = lambda name, blob: os._exit(9) if name == "99" else 0
cache.store({str(n): bytes(100_000) for n in range(100)})
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert cache.location().stat().st_size > 1e6  # part of the write did reach the file
    computed = []
    assert squares([2], computed) == [4] and not computed
    assert [kind for kind, *_ in cache.contents()] == ["square"]


def test_two_runs_write_at_once():
    code = "import sys; from avlab import cache\nfor n in range(200): cache.store({cache.key(sys.argv[1], n): n})"
    runs = [subprocess.Popen([sys.executable, "-W", "error", "-c", code, name]) for name in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert [entry[:2] for entry in cache.contents()] == [("a", 200), ("b", 200)]


def test_an_unusable_folder_warns_and_the_work_goes_on(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.warns(UserWarning, match="AVLAB_CACHE"):
        assert squares([5], []) == [25]


def test_clearing_deletes_nothing_else(tmp_path):
    (tmp_path / "thesis.tex").touch()
    squares([2], [])
    cache.clear()
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_a_full_cache_drops_its_oldest_entries(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1e6)
    for number in range(40):
        cache.store({f"entry {number}": bytes(100_000)})
    assert list(cache.lookup(["entry 0", "entry 39"])) == ["entry 39"]
    assert cache.location().stat().st_size < 1.5e6
