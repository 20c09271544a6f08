"""What a kernel cannot keep out of a report: pictures pasted into text cells, and folders' names.

avlab itself writes no folder's name. A user's cell may, and so may a library's warning or a traceback.
"""

import json
import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat

from avlab.notebook import privacy

COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
PASTED = re.compile(r"!\[[^\]]*\]\([^)]*\)|<img\b[^>]*>", re.IGNORECASE)
PLAIN_NAME = r"""[^/\\\s'"<>]+"""
SPELLINGS: list[Callable[[str], str]] = [
    str,
    escape,
    lambda name: escape(name, quote=False).replace("  ", "&nbsp;&nbsp;"),  # in a table of pandas
    lambda name: ascii(name)[1:-1],
    lambda name: json.dumps(name)[1:-1],
    lambda name: quote(os.fsencode(name)),
]


def withhold_pasted(notebook: nbformat.NotebookNode) -> None:
    """Take pictures and sounds out of the text cells that are not tagged ``public``."""
    notice = privacy.notice()["text/plain"]
    for cell in notebook.cells:
        if cell.cell_type != "code" and "public" not in cell.metadata.tags:
            cell.pop("attachments", None)
            cell.source = PASTED.sub(f"*{notice}*", cell.source)
            if privacy.holds_media({"text/markdown": cell.source}):
                cell.source = notice


class Paths:
    """Cuts the folders of a path to an ellipsis.

    Any absolute path is cut as far as its first space. The folders above ``media`` and above the files that the user
    ``named`` are known by name, and so are cut whatever they hold. The latter are cut in relative paths too.

    >>> Paths(["/home/ann/mes données/a.csv"]).cut("see /home/ann/mes donn\\\\xe9es/a.csv, /usr/lib/b.py, 1/2/3 or /a/")
    'see …/a.csv, …/b.py, 1/2/3 or /a/'
    """

    def __init__(self, named: Iterable[str | Path], media: Iterable[str] = ()) -> None:
        own = {Path(file).parent for file in named}
        here = [Path(sys.prefix), Path(sys.base_prefix), Path.home(), Path.cwd(), Path(__file__).parent]
        known = _names({*own, *here, *map(os.path.dirname, media)})
        absolute = [
            # A start, a sign that it is a path and no phoneme, the folders, and a name that pandas has cut short.
            rf"{start}(?={slash}(?:{known}){slash}\.?\w|(?:{slash}{PLAIN_NAME}){{2}}{slash}\w)"
            rf"(?:{slash}(?:(?:{known})(?![.-]?\w)|{PLAIN_NAME}(?={slash})))+(?:{slash}[^/\\\n<]{{0,50}}?\.\.\.)?"
            for start, slash in [(r"(?:[A-Za-z]:|~|\.\.)", r"(?:/|\\+)"), ("(?:file://)?", "/")]
        ]
        relative = (
            rf"(?:\.\.[/\\]+)*(?:(?:{_names(own)})[/\\]+)*(?:{_names(own)})(?=[/\\][^\n'\"<]*\.[A-Za-z]\w{{1,4}}\b)"
        )
        self._pattern = re.compile(rf"(base64,[\w+/=\n]+)|(?<![\w./<…)\]-])(?:{'|'.join(absolute)})|(?<!\w){relative}")

    def cut(self, value: Any) -> Any:
        """Text without folders, or a list or an output with such text."""
        if isinstance(value, str):
            return self._pattern.sub(lambda match: match[1] or "…", COLOUR_CODES.sub("", value))
        if isinstance(value, list):
            return [self.cut(item) for item in value]
        if isinstance(value, dict):
            drawn = ("image/", "application/pdf")
            cut = {key: item if key.startswith(drawn) else self.cut(item) for key, item in value.items()}
            return nbformat.from_dict(cut)
        return value


def _names(folders: Iterable[str | Path]) -> str:
    """A pattern for the name of any of these folders or of one above it, however it is spelt."""
    paths = {form for folder in folders for form in (Path(folder), Path(folder).resolve()) if Path(folder).name}
    parts = {name for path in paths for name in (*path.parts[1:], *filter(None, path.drive.split("\\")[2:]))}
    names = {unicodedata.normalize(form, name) for name in parts for form in ("NFC", "NFD")}  # type: ignore[arg-type]
    spellings = {spell(name) for name in names for spell in SPELLINGS}
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True))) or "(?!)"
