"""Computed values on disk, in one SQLite table, under keys that name everything they depend on.

SQLite's transactions make the cache safe against a kill and against two runs at once. A damaged entry or file is
recomputed. ``AVLAB_CACHE`` names the folder. Values that are large and quick to make go into a second, *scratch* file
there, which a run shares with its workers and deletes when it ends.
"""

import hashlib
import os
import pickle
import sqlite3
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from avlab import scratch, source

LIBRARIES = (
    "numpy",
    "scipy",
    "scikit-learn",
    "av",
    "soxr",
    "pywavelets",
    "pillow",
    "pandas",
    "onnxruntime",
    "opencv-python-headless",
)
MAX_BYTES = 8 * 2**30  # past this, the older half of the entries goes
MAX_ENTRY_BYTES = 48e6  # storing takes several copies of a value, so a larger array is computed again instead
BATCH = 500  # SQLite limits the number of values in one statement
SCRATCH = "~"  # a key that starts with this belongs in the scratch file
SIZES = ("page_count", "freelist_count", "page_size")
SET_UP = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB);
"""

Value = TypeVar("Value")
_session: ContextVar[dict[Any, Any] | None] = ContextVar("session", default=None)


def location() -> Path:
    """The cache's file."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("AVLAB_CACHE") or user_cache_dir("avlab")) / "cache.sqlite"


def scratch_location() -> Path:
    """This run's scratch file."""
    return scratch.file(location().parent)


def key(*parts: Any) -> str:
    """A key made from the ``repr`` of plain values. A first part that is text says what kind of entry it is."""
    kind = parts[0][:40] if isinstance(parts[0], str) else "other"
    return f"{kind}:{hashlib.blake2b(repr(parts).encode(), digest_size=16).hexdigest()}"


def code_version(*layers: str) -> str:
    """A digest of the source in these folders of the package, and of the versions of the numerical libraries.

    Once the package has been edited under a running Python, the digest is one that no other process will use.
    """
    return key("code", edits) if (edits := source_edits()) else _source_digest(layers)


def source_edits() -> list[tuple]:
    """``source.edits()``, looked for once in a :func:`session`."""
    with session() as held:
        if "edits" not in held:
            held["edits"] = source.edits()
        return held["edits"]


@cache
def _source_digest(layers: tuple[str, ...]) -> str:
    package = Path(source.PACKAGE)
    files = [package / "frames.py", *sorted(file for layer in layers for file in (package / layer).rglob("*.py"))]
    return hashlib.blake2b(b"".join(map(Path.read_bytes, files)) + _libraries(), digest_size=16).hexdigest()


@cache
def _libraries() -> bytes:
    return " ".join(map(version, LIBRARIES)).encode()


def remember(keys: Sequence[str], compute: Callable[[list[int]], Sequence[Any]]) -> list[Any]:
    """One value for each key. ``compute`` gets the positions of the keys not yet stored, and returns their values."""
    found = lookup(keys)
    missing = {name: position for position, name in enumerate(keys) if name not in found}
    if missing:
        fresh = dict(zip(missing, compute(list(missing.values())), strict=True))
        store(fresh)
        found |= fresh
    return [found[name] for name in keys]


def lookup(keys: Iterable[str]) -> dict[str, Any]:
    """The stored values of those keys that have a sound one."""
    entries = _select("key, checksum, value", keys)
    sound = (
        (name, blob) for name, check, blob in entries if isinstance(blob, bytes) and _checksum(name, blob) == check
    )
    return {name: pickle.loads(blob) for name, blob in sound}


def stored(keys: Iterable[str]) -> set[str]:
    """Those of the keys that have a value, which is not read."""
    return {name for (name,) in _select("key", keys)}


def _select(columns: str, keys: Iterable[str]) -> Iterator[tuple]:
    def read(batch: list[str], database: sqlite3.Connection) -> list[tuple]:
        query = f"SELECT {columns} FROM entries WHERE key IN ({','.join('?' * len(batch))})"
        return database.execute(query, batch).fetchall()

    for file, names in _by_file(keys).items():
        for first in range(0, len(names), BATCH):
            yield from _transaction(partial(read, names[first : first + BATCH]), file) or ()


def store(values: dict[str, Any]) -> None:
    """Store the values. If that is interrupted, a file gets all of its values or none."""
    small = {name: value for name, value in values.items() if getattr(value, "nbytes", 0) < MAX_ENTRY_BYTES}
    blobs = {name: pickle.dumps(value, protocol=5) for name, value in small.items()}

    def write(names: list[str], database: sqlite3.Connection) -> None:
        entries = ((name, _checksum(name, blobs[name]), blobs[name]) for name in names)
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", entries)
        pages, free, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in SIZES)
        if (pages - free) * size > MAX_BYTES:
            database.execute("DELETE FROM entries WHERE rowid < (SELECT (min(rowid) + max(rowid)) / 2 FROM entries)")

    for file, names in _by_file(blobs).items():
        _transaction(partial(write, names), file)


def _by_file(keys: Iterable[str]) -> dict[Callable[[], Path], list[str]]:
    files: dict[Callable[[], Path], list[str]] = {}
    for name in dict.fromkeys(keys):
        files.setdefault(scratch_location if name.startswith(SCRATCH) else location, []).append(name)
    return files


def _checksum(name: str, blob: bytes) -> int:
    return zlib.crc32(blob, zlib.crc32(name.encode()))


def contents() -> list[tuple[str, int, int]]:
    """The kind, number and total bytes of the stored entries."""
    query = "SELECT rtrim(key, '0123456789abcdef'), count(*), sum(length(value)) FROM entries GROUP BY 1"
    kinds = _transaction(lambda database: database.execute(query).fetchall(), location) or []
    return [(kind.removesuffix(":"), count, size) for kind, count, size in kinds]


def clear() -> None:
    """Delete the cache, and nothing else in its folder."""
    for path in (location(), *scratch.every_file(location().parent)):
        Path(f"{path}-journal").unlink(missing_ok=True)
        path.unlink(missing_ok=True)


@contextmanager
def session() -> Iterator[dict[Any, Any]]:
    """One piece of work, such as a comparison. It opens the cache once, and looks at each file's state once."""
    if (held := _session.get()) is not None:
        yield held
        return
    token = _session.set(held := {})
    try:
        yield held
    finally:
        _session.reset(token)
        for file in filter(held.get, (location, scratch_location)):
            held[file].close()


def once_a_session(function: Callable[[Any], Value]) -> Callable[[Any], Value]:
    """Inside a :func:`session`, call the function only once for each argument."""

    @wraps(function)
    def remembered(argument: Any) -> Value:
        if (held := _session.get()) is None:
            return function(argument)
        if (value := held.get((function, argument))) is None:
            value = held[function, argument] = function(argument)
        return value

    return remembered


def latest(kind: Any, name: Any, compute: Callable[[], Value]) -> Value:
    """A :func:`session` keeps the last value of each kind in memory, in case its ``name`` is asked for again."""
    if (held := _session.get()) is None:
        return compute()
    if (last := held.get((latest, kind))) is None or last[0] != name:
        last = held[latest, kind] = None  # so that two never take memory at once
        last = held[latest, kind] = name, compute()
    return last[1]


def _transaction(work: Callable[[sqlite3.Connection], Any], file: Callable[[], Path]) -> Any:
    """What ``work`` returns, or None after trouble with the cache, which must never stop a run."""
    with session() as held:
        try:
            if file not in held:
                path = file()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # it holds faces and voices, so it is for its owner's eyes only
                held[file] = sqlite3.connect(path, timeout=60)
                held[file].executescript(SET_UP)
            with held[file]:
                return work(held[file])
        except (OSError, sqlite3.DatabaseError) as error:
            if file in held:
                held.pop(file).close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                scratch.delete(file())
            else:
                warnings.warn(
                    f"The cache cannot be used ({error}). Set AVLAB_CACHE to a writable folder.", stacklevel=1
                )
    return None
