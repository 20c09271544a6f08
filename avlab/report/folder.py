"""A report's folder. A new report takes the place of the old one whole or not at all, and destroys no edit.

The folder's ledger holds a digest of each file that avlab wrote, and what the front page needs of each chapter.
"""

import hashlib
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from zipfile import ZipFile

from filelock import FileLock, Timeout

from avlab.errors import AvlabError

LEDGER, LOCK, WORK = ".avlab-report.json", ".avlab-lock", ".avlab-unfinished"
OLD_LEDGER = ".avlab-report"  # version 0.1.0 listed its files, with no digests


class Folder:
    """The folder at ``path``. ``chapters`` describes those of the report in it, and ``kept`` names files that stay."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.ledger = self._read_ledger()
        self.digests: dict[str, list[str]] = self.ledger["files"]
        self.chapters: dict[str, dict[str, Any]] = self.ledger["chapters"]
        self.kept: set[str] = set()
        self._listed = _listed(path)
        self._new: dict[str, list[str]] = {}
        self._new_chapters: dict[str, dict[str, Any]] = {}

    def edited(self, name: str) -> bool:
        """Whether there is a file of this name that is not as avlab wrote it."""
        file = self.path / name
        return os.path.lexists(file) and not (
            file.is_file() and _digest(file.read_bytes()) in self.digests.get(name, ())
        )

    def refuse_loss(self, names: Iterable[str]) -> None:
        """Raise if writing these files, and deleting the rest of the old report, would lose a user's work."""
        lost = sorted(filter(self.edited, {*names, *self.digests.keys() - self.kept} - self._listed))
        if lost:
            raise AvlabError(
                f"{self.path} holds files that you have edited or added, and that would be lost: "
                f"{', '.join(lost[:10])}{', ...' * (len(lost) > 10)}. Move or rename them, or choose another --out."
            )

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """Hold the folder for one run. What the run writes appears when it ends, and not at all if it fails."""
        self.path.mkdir(parents=True, exist_ok=True)
        busy = AvlabError(f"Another report is being written to {self.path}. Wait for it, or choose another --out.")
        try:
            lock = FileLock(self.path / LOCK).acquire(timeout=0)
        except Timeout:
            raise busy from None
        # The new files wait in a file with no name, so that a killed run leaves no face lying in the folder.
        with lock, TemporaryFile() as file, ZipFile(file, "w") as self._waiting:
            if self._read_ledger() != self.ledger:
                raise busy
            shutil.rmtree(self.path / WORK, ignore_errors=True)  # left by a run that was killed in its last moment
            try:
                yield
                self.refuse_loss(self._new)
                self._waiting.extractall(self.path / WORK / "new")
                self._swap()
            finally:
                shutil.rmtree(self.path / WORK, ignore_errors=True)

    def write(self, name: str, content: str | bytes) -> None:
        """Write a file of the new report. A CSV file gets the mark by which spreadsheets know UTF-8, if needed."""
        if isinstance(content, str):
            content = content.encode("utf-8-sig" if name.endswith(".csv") and not content.isascii() else "utf-8")
        self._waiting.writestr(name, content)
        self._new[name] = [_digest(content)]

    def describe(self, name: str, chapter: dict[str, Any]) -> None:
        """Note what a later run needs to keep a chapter."""
        self._new_chapters[name] = chapter

    def _swap(self) -> None:
        """All old files leave before any new one comes, and the front page goes first and comes last."""
        work, old = self.path / WORK, self.digests.keys() - self.kept | self._new.keys() | self._listed
        aside = work / "old"
        if self._listed:  # any of these may have been edited, and any may show faces, so they move out
            names = (f"{self.path.name}-0.1.0{f'-{number}' * (number > 1)}" for number in count(1))
            aside = next(place for place in map(self.path.with_name, names) if not place.exists())
        moves = [(self.path / name, aside / name) for name in _front_first(old) if (self.path / name).exists()]
        moves += [(work / "new" / name, self.path / name) for name in reversed(_front_first(self._new))]
        # Should the process be killed now, the next run knows the files of both reports, and keeps no chapter.
        both = {name: self.digests.get(name, []) + self._new.get(name, []) for name in self.digests | self._new}
        self._write_ledger(both, {name: chapter | {"stamp": ""} for name, chapter in self.chapters.items()})
        try:
            for source, target in moves:
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
        except BaseException:  # Ctrl-C, or a file that Windows holds open
            for source, target in reversed(moves):
                if target.exists() and not source.exists():
                    target.rename(source)
            self._write_ledger(self.digests, self.chapters)
            raise
        self._write_ledger({name: self.digests[name] for name in self.kept} | self._new, self._new_chapters)
        for folder in sorted({up for name in old for up in Path(name).parents[:-1]}, reverse=True):
            with suppress(OSError):  # it is not empty
                (self.path / folder).rmdir()
        if self._listed:
            print(f"The earlier report, from avlab 0.1.0, is now in {aside}.", file=sys.stderr)

    def _read_ledger(self) -> dict[str, Any]:
        try:
            ledger = json.loads((self.path / LEDGER).read_bytes())
        except (FileNotFoundError, ValueError):  # with no ledger, every file counts as the user's
            return {"files": {}, "chapters": {}}
        return ledger | {"files": {name: each for name, each in ledger["files"].items() if _inside(name)}}

    def _write_ledger(self, files: dict[str, list[str]], chapters: dict[str, Any]) -> None:
        (self.path / WORK / LEDGER).write_text(json.dumps({"files": files, "chapters": chapters}), encoding="utf-8")
        (self.path / WORK / LEDGER).replace(self.path / LEDGER)


def _listed(folder: Path, prefix: str = "") -> set[str]:
    """The files of a report by version 0.1.0, and of its grid's runs."""
    if not (ledger := folder / prefix / OLD_LEDGER).is_file():
        return set()
    names = {prefix + name for name in ledger.read_text(encoding="utf-8").splitlines() if _inside(name)}
    runs = (name.removesuffix(OLD_LEDGER) for name in names if name.endswith(f"/{OLD_LEDGER}") and not prefix)
    return names.union([prefix + OLD_LEDGER], *(_listed(folder, run) for run in runs))


def _inside(name: str) -> bool:
    return bool(Path(name).name) and not Path(name).anchor and ".." not in Path(name).parts


def _front_first(names: Iterable[str]) -> list[str]:
    return sorted(names, key=lambda name: (name != "index.html", name.endswith(OLD_LEDGER), name))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
