"""A notebook's output. Each piece is shown to the reader and, in the same output, recorded for the report."""

import hashlib
import io
import os
from contextlib import AbstractContextManager
from html import escape
from typing import Any
from unittest.mock import patch

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.core.formatters import DisplayFormatter
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from avlab import cache, tables
from avlab.notebook import privacy
from avlab.tables import PUBLIC, RECORD

BORDERS = {
    "finding": "#009E73",
    "claim": "#009E73",
    "skipped": "#999999",
    "note": "#999999",
    "caution": "#E69F00",
    "exercise": "#0072B2",
}
DOTS, SHOWN_DOTS = 130, 95  # to the inch: drawn finer than shown, so that it stays sharp when zoomed
# Journals refuse matplotlib's default, Type 3 fonts.
FOR_PRINT = {"pdf.fonttype": 42, "svg.hashsalt": "avlab", "savefig.dpi": DOTS, "figure.constrained_layout.use": False}
STAMP = ""  # small words for the corner of every figure, which stay with it wherever it is copied


def say(kind: str, text: str, **record: Any) -> None:
    """Show a boxed paragraph of plain text, and record it for the report.

    Parameters
    ----------
    kind : {"finding", "claim", "skipped", "note", "caution", "exercise"}
        The front page lists findings and claims, and gives cautions as what to distrust.
    text : str
        Whole sentences.
    **record
        Plain values for the report, such as a claim's ``verdict`` or a finding's ``topic``.

    Examples
    --------
    >>> say("finding", "Voice identifies 90 % of the test rows.")
    Voice identifies 90 % of the test rows.
    """
    style = f"border-left:4px solid {BORDERS[kind]};padding:.3em .8em;white-space:pre-line"
    html = f"<div class='avlab-{kind} {tables.NO_MATHEMATICS}' style='{style}'>{escape(text)}</div>"
    _emit({"text/html": html, "text/plain": text, RECORD: {"kind": kind, "text": text, **record}})


def show(thing: Any, caption: str, *, public: bool = False, digits: int = 1) -> None:
    """Show a figure, a table, a result or a sound with its caption.

    A report also exports a figure as PDF and SVG, and a table or a result as CSV and LaTeX.

    Parameters
    ----------
    thing : Figure, DataFrame, Series, result, or anything else that IPython displays
        A figure is closed, so that it does not appear twice.
    caption : str
        Its first sentence names the exported files.
    public : bool
        Whether it shows no face and no voice. Any other picture or sound is withheld from an unwatched run.
    digits : int
        Decimal places of a table's numbers.

    Examples
    --------
    >>> show(pd.DataFrame({"rate (%)": [87.54]}), "A rate.")
     rate (%)
         87.5
    """
    if isinstance(thing, pd.DataFrame | pd.Series):
        _emit(tables.bundle(pd.DataFrame(thing), caption, digits))
    elif isinstance(thing, Figure):
        plt.close(thing)
        _show_figure(thing, caption, public)
    else:
        data, metadata = DisplayFormatter().format(thing)
        if "text/html" in data:
            data["text/html"] = tables.caption_html(caption) + data["text/html"]
        data[RECORD] = {"kind": "media", **data.get(RECORD, {}), "caption": caption}
        _emit(data, metadata | {PUBLIC: public})


def _show_figure(figure: Figure, caption: str, public: bool) -> None:
    if privacy.withholding() and not public:  # it would be withheld anyway, so it is not worth drawing
        _emit(privacy.notice(caption))
        return
    figure.set_dpi(DOTS)
    FigureCanvasAgg(figure)  # one canvas measures each text once, for the layout and for the picture
    figure.text(0.998, 0.004, STAMP, ha="right", va="bottom", fontsize=6.5, color="0.45")
    if laid_out := isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
        foot = 0.1 / figure.get_figheight()  # a tenth of an inch, for the stamp
        engine.set(rect=(0, foot, 1, 1 - foot) if STAMP else None)
        engine.execute(figure)

    def saved(kind: str, **options: Any) -> bytes:
        with matplotlib.rc_context(FOR_PRINT):  # type: ignore[arg-type]
            if laid_out:  # or each format would lay it out again
                figure.set_layout_engine(None)
            figure.savefig(file := io.BytesIO(), format=kind, bbox_inches=None if laid_out else "tight", **options)
        return file.getvalue()

    def for_print(_: list[int]) -> list[dict[str, Any]]:
        with _lean_fonts():
            drawing, page = saved("svg", metadata={"Date": None}), saved("pdf", metadata={"CreationDate": None})
        return [{"image/svg+xml": drawing.decode(), "application/pdf": page}]

    picture = saved("png", pil_kwargs={"compress_level": 3})
    data = {"image/png": picture, "text/plain": caption, RECORD: {"kind": "figure", "caption": caption}}
    if os.environ.get("AVLAB_EXPORT"):  # a figure with the same pixels is not drawn twice more
        data |= cache.remember([cache.key("figure", hashlib.sha256(picture).hexdigest())], for_print)[0]
    _emit(data, {"image/png": {"width": round(figure.get_figwidth() * SHOWN_DOTS), "alt": caption}, PUBLIC: public})
    _emit({"text/html": tables.caption_html(caption), "text/plain": ""})


def _lean_fonts() -> AbstractContextManager:
    """A PDF places each letter itself, and carrying a font's rules for that would take half the time of writing it."""
    from fontTools.subset import Options

    dropped = [*Options().drop_tables, "GSUB", "GPOS", "GDEF", "MATH"]
    return patch.object(Options, "_drop_tables_default", dropped, create=True)  # matplotlib has no setting for it


def _emit(data: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    if get_ipython():
        display(data, metadata=metadata, raw=True)
    elif data["text/plain"]:
        print(data["text/plain"])
