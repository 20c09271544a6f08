"""Computed values on disk, in one SQLite table, under keys that name everything they depend on.

SQLite's transactions make the cache safe against a kill and against two runs at once. A damaged entry or file is
recomputed. ``AVLAB_CACHE`` names the folder.
"""

import hashlib
import os
import pickle
import sqlite3
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from avlab import source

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


def lookup(keys: Sequence[str]) -> dict[str, Any]:
    """The stored values of those keys that have a sound one."""
    found, wanted = {}, list(dict.fromkeys(keys))

    def read(database: sqlite3.Connection) -> None:
        for first in range(0, len(wanted), BATCH):
            batch = wanted[first : first + BATCH]
            query = f"SELECT key, checksum, value FROM entries WHERE key IN ({','.join('?' * len(batch))})"
            for name, checksum, value in database.execute(query, batch).fetchall():
                if isinstance(value, bytes) and _checksum(name, value) == checksum:
                    found[name] = pickle.loads(value)

    _transaction(read)
    return found


def store(values: dict[str, Any]) -> None:
    """Store all the values or, if interrupted, none."""
    small = {name: value for name, value in values.items() if getattr(value, "nbytes", 0) < MAX_ENTRY_BYTES}
    blobs = {name: pickle.dumps(value, protocol=5) for name, value in small.items()}

    def write(database: sqlite3.Connection) -> None:
        entries = ((name, _checksum(name, blob), blob) for name, blob in blobs.items())
        database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", entries)
        pages, free, size = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in SIZES)
        if (pages - free) * size > MAX_BYTES:
            database.execute("DELETE FROM entries WHERE rowid < (SELECT (min(rowid) + max(rowid)) / 2 FROM entries)")

    _transaction(write)


def _checksum(name: str, blob: bytes) -> int:
    return zlib.crc32(blob, zlib.crc32(name.encode()))


def contents() -> list[tuple[str, int, int]]:
    """The kind, number and total bytes of the stored entries."""
    query = "SELECT substr(key, 1, length(key) - 33), count(*), sum(length(value)) FROM entries GROUP BY 1"
    return _transaction(lambda database: database.execute(query).fetchall()) or []


def clear() -> None:
    """Delete the cache, and nothing else in its folder."""
    for suffix in ("", "-journal"):
        Path(f"{location()}{suffix}").unlink(missing_ok=True)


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
        if "database" in held:
            held["database"].close()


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


def _transaction(work: Callable[[sqlite3.Connection], Any]) -> Any:
    """What ``work`` returns, or None after trouble with the cache, which must never stop a run."""
    with session() as held:
        try:
            if "database" not in held:
                path = location()
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(mode=0o600)  # it holds faces and voices, so it is for its owner's eyes only
                held["database"] = sqlite3.connect(path, timeout=60)
                held["database"].executescript(SET_UP)
            with held["database"]:
                return work(held["database"])
        except (OSError, sqlite3.DatabaseError) as error:
            if "database" in held:
                held.pop("database").close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                clear()
            else:
                warnings.warn(
                    f"The cache cannot be used ({error}). Set AVLAB_CACHE to a writable folder.", stacklevel=1
                )
    return None
