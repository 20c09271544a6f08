"""A report's folder, which remembers which files avlab wrote, so that a new report replaces those and no others."""

from pathlib import Path

from avlab.errors import AvlabError

LEDGER = ".avlab-report"


class Folder:
    """Refuses a folder in which a user's own file has the name of one of ``planned``."""

    def __init__(self, path: Path, planned: list[str]) -> None:
        self.path, self.ledger = path, path / LEDGER
        path.mkdir(parents=True, exist_ok=True)
        self.old = set(self.ledger.read_text(encoding="utf-8").splitlines()) if self.ledger.exists() else set()
        self.new: set[str] = set()
        for name in planned:
            self._check(name)

    def write(self, name: str, text: str) -> None:
        """Write a file. A CSV file starts with the mark by which spreadsheets know UTF-8, if it needs one."""
        self._check(name)
        self.new.add(name)
        self._record(self.old | self.new)
        (self.path / name).parent.mkdir(exist_ok=True)
        encoding = "utf-8-sig" if name.endswith(".csv") and not text.isascii() else "utf-8"
        (self.path / name).write_text(text, encoding=encoding, newline="\n")

    def finish(self) -> None:
        """Delete what is left of an earlier report, which may show another corpus, or faces that this one withholds."""
        for name in self.old - self.new:
            file = self.path / name
            if file.resolve().is_relative_to(self.path.resolve()):
                if file.name == LEDGER:
                    Folder(file.parent, []).finish()
                file.unlink(missing_ok=True)
        self._record(self.new)

    def adopt(self, name: str) -> Path:
        """The path of a report inside this one."""
        self.new.add(f"{name}/{LEDGER}")
        self._record(self.old | self.new)
        return self.path / name

    def _record(self, names: set[str]) -> None:
        self.ledger.write_text("\n".join(sorted(names)), encoding="utf-8")

    def _check(self, name: str) -> None:
        if name not in self.old | self.new and (self.path / name).exists():
            raise AvlabError(
                f"{self.path / name} is not from an earlier report, and would be lost. Choose another --out."
            )
