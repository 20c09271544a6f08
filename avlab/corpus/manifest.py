"""The manifest: a CSV file with one row for each utterance, loaded as a DataFrame that is indexed by line."""

import math
import os
import re
import sys
import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab.corpus.bandwidth import held_rates
from avlab.corpus.sheet import Sheet, as_text, column_name, read_sheet, replace_file
from avlab.datasets.demo import ensure_demo
from avlab.errors import AvlabError, BadRows
from avlab.io.files import File

BOX = ["roi_x", "roi_y", "roi_w", "roi_h"]
NUMBERS = ["start", "end", *BOX]
PATHS = ["audio", "visual"]
LABELS = ["speaker", "text", "take", "session"]
COLUMNS = [*LABELS, *PATHS, "view", *NUMBERS]
DERIVED = ["analysis_rate", "_keep_going"]

HIGHEST_RATE = 22050  # Hz, as in Chelali and Djeradi
PASSBAND = 0.9  # the resampler is flat up to this share of the Nyquist frequency

URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
FORMULA = re.compile(r"'*[=+@-]")  # what a spreadsheet would compute; a leading apostrophe keeps it text
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff"))


def load_corpus(path: File, *, keep_going: bool = False) -> pd.DataFrame:
    """Load a manifest: a CSV file with one row for each utterance.

    Parameters
    ----------
    path : str or Path
        The manifest. It needs a ``speaker`` column, and ``audio`` or ``visual``; docs/corpus.md lists the others.
    keep_going : bool
        Unusable media are reported when they are read. With this, they count as missing and stop nothing.

    Returns
    -------
    DataFrame
        Indexed by the manifest's line numbers. It has all the standard columns, with "" or NaN where the manifest
        has nothing. Paths are absolute, ``start`` and ``end`` are seconds, and the user's other columns are text.
        ``analysis_rate`` is the rate, in Hz, at which all the sound is analysed.

    Raises
    ------
    BadRows
        With every mistake in the cells, by line.

    Examples
    --------
    >>> rows = avlab.load_corpus(corpus.attrs["manifest"])
    >>> print(*rows.loc[2, ["speaker", "take", "analysis_rate"]])
    S01 1 22050
    """
    corpus, problems = read_manifest(path)
    if problems:
        raise BadRows([f"{where(corpus, line)}: {problem}" for line, problem in problems])
    ensure_demo(Path(corpus.attrs["manifest"]), corpus)
    corpus = complete(corpus)
    return corpus.assign(_keep_going=True) if keep_going else corpus


def where(corpus: pd.DataFrame, line: Any) -> str:
    """A row's place for a message, such as ``corpus.csv line 14``."""
    return f"{Path(corpus.attrs['manifest']).name} line {line}" if "manifest" in corpus.attrs else f"row {line}"


def complete(corpus: pd.DataFrame) -> pd.DataFrame:
    """Add the optional columns that a hand-built corpus lacks, and then its ``analysis_rate``."""
    if {*COLUMNS[1:], "analysis_rate"} <= set(corpus.columns):
        return corpus
    corpus = corpus.copy()
    for name in COLUMNS[1:]:
        if name not in corpus:
            corpus[name] = np.nan if name in NUMBERS else ""
        elif name in NUMBERS:
            corpus[name] = corpus[name].astype(float)
        elif corpus[name].dtype.kind != "i":
            corpus[name] = corpus[name].astype(object).fillna("").astype(str)
    corpus["view"] = _views(corpus)
    if "analysis_rate" not in corpus:
        corpus["analysis_rate"] = analysis_rate(corpus)
    return corpus


def analysis_rate(corpus: pd.DataFrame) -> int:
    """The one rate, in Hz, at which all of a corpus's sound is analysed, so that bandwidth gives no speaker away.

    It is the lowest rate that the recordings really fill, and at most 22,050. Where rates are mixed it is a tenth
    below the lowest, so that every file passes through the resampler and has the same roll-off.
    """
    rates = set(sound_rates(corpus)) - {0}
    lowest = min(rates, default=HIGHEST_RATE)
    return min(HIGHEST_RATE, lowest if len(rates) < 2 else int(PASSBAND * lowest) // 100 * 100)


def sound_files(corpus: pd.DataFrame) -> pd.Series:
    """The file that holds each row's sound: its ``audio`` or, where that is empty, its ``visual``."""
    return corpus["audio"].where(corpus["audio"] != "", corpus["visual"])


def sound_rates(corpus: pd.DataFrame) -> list[int]:
    """The sampling rate that each row's sound really fills, and 0 where it has no waveform that can be read."""
    speakers = corpus["speaker"].tolist() if "speaker" in corpus else [""] * len(corpus)
    return held_rates(speakers, sound_files(corpus).tolist(), corpus["start"].tolist(), corpus["end"].tolist())


def _views(corpus: pd.DataFrame) -> list[str]:
    """AVLetters files always show the mouth alone."""
    pairs = zip(corpus["view"].tolist(), corpus["visual"].tolist(), strict=True)
    return [view or ("mouth" if visual.lower().endswith(".mat") else "face") for view, visual in pairs]


def read_manifest(path: File, sheet: Sheet | None = None) -> tuple[pd.DataFrame, list[tuple[int, str]]]:
    """A manifest's rows, and its mistakes as (line, message). No media file is touched."""
    path = Path(path).expanduser()
    sheet = sheet or read_sheet(path)
    path = path.parent.resolve() / path.name
    names = [column_name(cell) if column_name(cell) in COLUMNS else cell.strip() for cell in sheet.header]
    if twice := sorted({name for name in names if name and names.count(name) > 1}):
        raise AvlabError(f"{path.name} line {sheet.header_lines[0]}: two columns are named {twice[0]}. Rename one.")
    if not sheet.rows:
        raise AvlabError(f"{path.name} has no rows below its header. Add one for each utterance.")
    problems = [
        (line, f"the row has more cells than the header. Put quotation marks round a cell with {sheet.delimiter!r}.")
        for line, row in zip(sheet.starts, sheet.rows, strict=True)
        if len(row) > len(names) and "".join(row[len(names) :]).strip()
    ]
    readers: dict[str, Callable[[str], Any]] = {"view": _view, "speaker": _speaker}
    readers |= dict.fromkeys(PATHS, partial(_path, folder=str(path.parent)))
    for name in NUMBERS:
        readers[name] = partial(_number if name in BOX else _seconds, decimal_comma=sheet.delimiter == ";")
    columns: dict[str, Any] = {}
    for name in dict.fromkeys(COLUMNS + [name for name in names if name and name not in DERIVED]):
        place = names.index(name) if name in names else sys.maxsize
        cells = [row[place] if place < len(row) else "" for row in sheet.rows]
        values, faults = {}, {}
        for cell in set(cells):
            try:
                values[cell] = readers.get(name, _label)(cell.strip())
            except ValueError as error:
                values[cell], faults[cell] = np.nan if name in NUMBERS else "", f"{name} {error}"
        if faults:
            problems += [(line, faults[cell]) for line, cell in zip(sheet.starts, cells, strict=True) if cell in faults]
        if name in ("take", "session") and all(re.fullmatch(r"\d{1,18}([.,]0+)?", text) for text in values.values()):
            values = {cell: int(re.split("[.,]", text)[0]) for cell, text in values.items()}
        columns[name] = [values[cell] for cell in cells]
    corpus = pd.DataFrame(columns, index=pd.Index(sheet.starts, name="line"))
    corpus["view"] = _views(corpus)
    corpus.attrs["manifest"] = str(path)
    problems += contradictions(corpus.drop(index=[line for line, _ in problems]))
    return corpus, sorted(problems)


def contradictions(corpus: pd.DataFrame) -> list[tuple[int, str]]:
    """The line and message of each row whose cells do not fit together."""
    box = corpus[BOX]
    rules = {
        "the row has neither audio nor visual. Name a file, or remove the row.": corpus[PATHS].eq("").all(axis=1),
        "end is not after start. Give both in seconds from the recording's start.": (
            corpus["end"] <= corpus["start"].fillna(0)
        ),
        "session is empty, though this speaker's other rows name one. Fill it in on every row.": (
            corpus["session"].eq("") & corpus["speaker"].isin(corpus["speaker"][corpus["session"].ne("")])
        ),
        "the box is incomplete. Give all of roi_x, roi_y, roi_w and roi_h, or none.": box.count(axis=1) % 4 > 0,
        "the box is under 2 pixels wide or high. Give it in pixels.": (box[["roi_w", "roi_h"]] < 2).any(axis=1),
    }
    return [(line, message) for message, broken in rules.items() for line in corpus.index[broken].tolist()]


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _label(cell: str) -> str:
    """Text that looks the same is the same: editors add unseen direction marks around Arabic."""
    return unicodedata.normalize("NFC", _unescaped(cell).translate(INVISIBLE)).strip()


def _speaker(cell: str) -> str:
    if not _label(cell):
        raise ValueError("is empty. Name the speaker in every row.")
    return _label(cell)


def _view(cell: str) -> str:
    if cell.lower() not in ("", "face", "mouth"):
        raise ValueError(f"is {cell!r}. Write face or mouth.")
    return cell.lower()


def _path(cell: str, folder: str) -> str:
    if URL.match(cell) or "\0" in cell:
        raise ValueError("is an address, and not a local file. Download it, and give its path.")
    path = cell and os.path.normpath(os.path.join(folder, _unescaped(cell).replace("\\", "/")))  # noqa: PTH118 - speed
    return path if cell.isascii() else str(_as_stored(Path(path)))


def _as_stored(path: Path) -> Path:
    """A Mac stores é as e and an accent, and other systems then take that for another name."""
    if os.path.lexists(path) or not path.name:
        return path
    folder = _as_stored(path.parent)
    names = (path.name, unicodedata.normalize("NFC", path.name), unicodedata.normalize("NFD", path.name))
    return next((folder / name for name in names if os.path.lexists(folder / name)), folder / path.name)


def _seconds(cell: str, decimal_comma: bool) -> float:
    """A number of seconds, or a time as a player shows it: 1:23.5 or 00:01:23.500."""
    if clock := re.fullmatch(r"(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)", cell):
        return round(3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", ".")), 9)
    return _number(cell, decimal_comma)


def _number(cell: str, decimal_comma: bool) -> float:
    if cell.lower() in ("", "na", "n/a", "nan"):  # R writes NA, and MATLAB NaN
        return np.nan
    if not decimal_comma and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise ValueError(f"is {cell!r}, which is ambiguous. Write {cell.replace(',', '.')} or {cell.replace(',', '')}.")
    if not re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", cell):
        raise ValueError(f"is {cell!r}. Write a plain number of 0 or more, such as 1.5, or leave the cell empty.")
    return float(cell.replace(",", "."))


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number, and "" for NaN."""
    return "" if math.isnan(value) else np.format_float_positional(value, trim="-")


def write_manifest(corpus: pd.DataFrame, path: File, *, overwrite: bool = False) -> Path:
    """Save a corpus as a manifest, whole or not at all, and return its path.

    Parameters
    ----------
    corpus : DataFrame
        The rows. Their paths are written relative to the manifest, and empty standard columns are left out.
    path : str or Path
        The CSV file to write.
    overwrite : bool
        Replace a file that exists. Without this, that is an error.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     len(load_corpus(write_manifest(corpus.iloc[:4], Path(folder, "few.csv"))))
    4
    """
    path = Path(path).expanduser()
    if path.exists() and not overwrite:
        raise AvlabError(f"{path.name} already exists. Choose another name, or remove it first.")
    folder, columns = path.parent.resolve(), {}
    for name in corpus.columns.drop(DERIVED, errors="ignore"):
        cells = corpus[name].astype(object).fillna("").astype(str).tolist()
        if name in NUMBERS:
            cells = [number_text(value) for value in corpus[name].astype(float)]
        elif name in PATHS:
            cells = [cell and _relative(Path(cell).absolute(), folder) for cell in cells]
        if any(cells) or name not in COLUMNS:
            columns[str(name)] = ["'" + cell if FORMULA.match(cell) else cell for cell in cells]
    text = as_text([list(columns), *zip(*columns.values(), strict=True)])
    # Without a byte-order mark, Excel garbles all but ASCII.
    replace_file(path, text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    return path


def _relative(path: Path, folder: Path) -> str:
    """No relative path leads to another Windows drive."""
    return (Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path).as_posix()
