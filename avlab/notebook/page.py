"""A notebook's output. Each piece is shown to the reader and, in the same output, recorded for the report."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import matplotlib
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from avlab import tables
from avlab.errors import MissingStream, NotTestable
from avlab.notebook.claims import CLAIMS, Evidence
from avlab.notebook.exercises import check
from avlab.parallel import headless
from avlab.plots.style import SETTINGS
from avlab.widgets.explorer import WIDTH, Choice, Explorer, Slider

RECORD = "application/vnd.avlab+json"
BORDERS = {"finding": "#009E73", "skipped": "#999999", "note": "#E69F00", "exercise": "#0072B2"}


class Page:
    """``show_media`` allows faces and voices in a notebook that runs unwatched, and so may be passed on.

    ``stamp`` is written on every figure.
    """

    def __init__(self, *, show_media: bool, stamp: str = "") -> None:
        self.show_media = show_media or not headless()
        self.stamp = stamp
        self._waiting: list[dict[str, Any]] | None = None

    def say(self, kind: str, text: str, **record: Any) -> None:
        """Show a boxed paragraph of plain text."""
        style = f"border-left:4px solid {BORDERS[kind]};padding:.3em .8em;white-space:pre-line"
        html = f"<div class='avlab-{kind} {tables.NO_MATHEMATICS}' style='{style}'>{escape(text)}</div>"
        self._emit({"text/html": html, "text/plain": text, RECORD: {"kind": kind, "text": text, **record}})

    def finding(self, text: str) -> None:
        """State a result of this run. The report's front page lists it."""
        self.say("finding", text)

    @contextmanager
    def part(self, title: str) -> Iterator[None]:
        """A part that is skipped, with the reason, if the corpus lacks what it needs."""
        try:
            yield
        except (NotTestable, MissingStream) as reason:
            self.say("skipped", f"Skipped: {title.partition('. ')[0].rstrip('.')}. {reason}")

    def claim(self, name: str, evidence: Callable[[], Evidence]) -> None:
        """Judge one of the papers' claims (see ``claims.CLAIMS``) by this run's evidence."""
        try:
            found = evidence()
            verdict, words = found.verdict, found.words
        except NotTestable as reason:
            verdict, words = "not testable here", str(reason)
        text = f"Claim: {CLAIMS[name].statement}. Verdict: {verdict}. {words}"
        self.say(
            "skipped" if verdict == "not testable here" else "finding", text, claim=name, verdict=verdict, words=words
        )

    def exercise(self, name: str, answer: Any) -> None:
        """Check a student's answer. This never raises, so that Run All goes on."""
        self.say("exercise", check(name, answer))

    def table(self, table: pd.DataFrame, caption: str, *, digits: int = 1) -> None:
        """Show a table. The report also exports it as CSV and LaTeX."""
        table = table.reset_index() if any(table.index.names) else table
        record = {"kind": "table", "caption": caption, "csv": tables.to_csv(table)}
        if os.environ.get("AVLAB_EXPORT"):
            record["tex"] = tables.to_latex(table, digits)
        html = self._caption(caption) + tables.to_html(table, digits)
        self._emit({"text/html": html, "text/plain": table.round(digits).to_string(index=False), RECORD: record})

    @contextmanager
    def figure(
        self, caption: str, *, panels: int = 1, rows: int = 1, height: float = 3, personal: bool = False
    ) -> Iterator[Any]:
        """Give the axes of a new figure, and then show it. A ``personal`` one shows a face or a voice."""
        with self.part(caption), matplotlib.rc_context(SETTINGS):
            foot = 0.1 / height * bool(self.stamp)
            figure = Figure((WIDTH, height), 100, layout=ConstrainedLayoutEngine(rect=(0, foot, 1, 1 - foot)))
            waiting: list[dict[str, Any]] = []
            self._waiting = waiting
            try:
                yield figure.subplots(rows, panels)
                self._waiting = None
                self._show(figure, caption, personal)
            finally:  # what is said about a figure follows it
                self._waiting = None
                for output in waiting:
                    self._emit(output)

    def explore(
        self,
        draw: Callable[..., Any],
        caption: str,
        *,
        panels: int = 2,
        personal: bool = False,
        **controls: Slider | Choice,
    ) -> None:
        """Show ``draw(*axes, **values)`` under its controls. An unwatched run draws it once, and makes no widget."""
        with self.part(caption):
            explorer = Explorer(draw, controls, panels=panels)
            if not headless():
                display(explorer.widget())
                return
            values = ", ".join(f"{name.replace('_', ' ')} {control.value}" for name, control in controls.items())
            figure = explorer.paint()
            self._show(
                figure,
                f"{caption} Drawn at {values}; JupyterLab gives the controls. {explorer.sentence}".strip(),
                personal,
            )

    def allows_media(self, what: str) -> bool:
        """Whether a face or a voice may be shown. If not, says so."""
        if not self.show_media:
            self.say(
                "skipped",
                f"Withheld as personal data: {what.partition('. ')[0].rstrip('.')}. --embed-media includes it.",
            )
        return self.show_media

    def _show(self, figure: Figure, caption: str, personal: bool) -> None:
        if personal and not self.allows_media(caption):
            return
        figure.text(0.998, 0.004, self.stamp, ha="right", va="bottom", fontsize=6.5, color="0.45", in_layout=False)
        record, picture, drawing = {"kind": "figure", "caption": caption}, io.BytesIO(), io.StringIO()
        with matplotlib.rc_context(SETTINGS):
            figure.savefig(picture, format="png", dpi=130, pil_kwargs={"compress_level": 3})
            if os.environ.get("AVLAB_EXPORT"):
                figure.set_layout_engine(None)  # the first drawing has laid it out
                figure.savefig(drawing, format="svg", dpi=130, metadata={"Date": None})
                record["svg"] = drawing.getvalue()
        shown = {"image/png": {"width": round(WIDTH * 95), "alt": caption}}
        display({"image/png": picture.getvalue(), "text/plain": caption, RECORD: record}, metadata=shown, raw=True)
        self._emit({"text/html": self._caption(caption), "text/plain": ""})

    def _emit(self, output: dict[str, Any]) -> None:
        if self._waiting is None:
            display(output, raw=True)
        else:
            self._waiting.append(output)

    def _caption(self, caption: str) -> str:
        return f"<p class='avlab-caption {tables.NO_MATHEMATICS}'><i>{escape(caption)}</i></p>"
