"""A manifest as the cells that the user typed, so that it can be read by line and written back unharmed."""

import codecs
import csv
import io
import re
import shutil
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from avlab.errors import AvlabError

MAX_BYTES = 200_000_000  # about two million rows
HEADER_WITHIN = 50  # rows
MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")  # how .xlsx, .ods and .numbers files begin, and .xls


@dataclass
class Sheet:
    """``rows`` are those below the header that are not blank. Each runs from its ``starts`` to its ``ends`` line."""

    lines: list[str]
    delimiter: str
    encoding: str
    header: list[str]
    header_lines: tuple[int, int]
    rows: list[list[str]]
    starts: list[int]
    ends: list[int]


def column_name(cell: str) -> str:
    """A header cell as the contract spells it.

    >>> column_name(" ROI x ")
    'roi_x'
    """
    return re.sub(r"[\s-]+", "_", cell.strip().lower())


def read_sheet(path: Path) -> Sheet:
    """Read a table. The header is the first row with a ``speaker`` cell, and that row settles the delimiter."""
    try:
        if not path.is_file():
            raise AvlabError(f"The manifest {path.name} was not found. `avlab scan` makes one from a folder.")
        if path.stat().st_size > MAX_BYTES:
            raise AvlabError(f"{path.name} is past the limit of {MAX_BYTES // 10**6} MB for a manifest.")
        content = path.read_bytes()
        if content.startswith(WORKBOOKS):
            raise AvlabError(f'{path.name} is a workbook. Save its sheet as "CSV UTF-8", and use that file.')
        encoding = next((name for mark, name in MARKS.items() if content.startswith(mark)), "utf-8")
        lines = io.StringIO(content.decode(encoding), newline="").readlines()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise AvlabError(f'{path.name} line {line} is not UTF-8 text. Save the manifest as "CSV UTF-8".') from None
    except OSError as error:
        raise AvlabError(f"{path.name} cannot be read: {error.strerror}.") from None
    top, delimiter = _find_header(path, lines)
    reader = csv.reader(lines[top:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, starts, ends, done = [], [], [], top
    try:
        for row in reader:
            start, done = done + 1, top + reader.line_num
            if "".join(row).strip():
                rows.append(row)
                starts.append(start)
                ends.append(done)
    except csv.Error as error:
        raise AvlabError(f"{path.name} line {done + 1}: {error}. Check the quotation marks in that row.") from None
    return Sheet(lines, delimiter, encoding, rows[0], (starts[0], ends[0]), rows[1:], starts[1:], ends[1:])


def _find_header(path: Path, lines: list[str]) -> tuple[int, str]:
    for number, line in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in ",;\t|":
            names = {column_name(cell.strip().strip('"')) for cell in line.split(delimiter)}
            if "speaker" in names and names & {"audio", "visual"}:
                return number, delimiter
    raise AvlabError(
        f"{path.name} has no header row with a `speaker` column and an `audio` or `visual` column. "
        "Name the columns so, and part them with commas, semicolons or tabs."
    )


def as_text(rows: Iterable[Sequence[str]], delimiter: str = ",", line_end: str = "\n") -> str:
    lines = []
    for row in rows:
        line = io.StringIO()
        csv.writer(line, delimiter=delimiter).writerow(row)  # its own line end, CR LF, makes it quote both
        lines.append(line.getvalue()[:-2] + line_end)
    return "".join(lines)


def replace_file(path: Path, content: bytes, *, private: bool = False) -> None:
    """Write a file whole or not at all. A link stays a link.

    Only its owner may read a ``private`` file. Any other that exists keeps its permissions.
    """
    path = path.resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            path.open("r+b").close()  # renaming would go over a read-only file too
        try:
            draft.touch(0o600 if private else 0o666)
            draft.write_bytes(content)
            if path.exists() and not private:
                shutil.copymode(path, draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise AvlabError(
            f"{path.name} cannot be written: {error.strerror}. Close it in other programs, or choose another place."
        ) from None
