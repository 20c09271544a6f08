"""Executed notebooks as pages that need no network: equations are MathML, and pictures are embedded."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pandas as pd
from anyascii import anyascii
from jinja2 import Environment, FileSystemLoader
from latex2mathml.converter import convert
from markupsafe import Markup
from nbconvert import TemplateExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbformat import NotebookNode
from pygments.formatters import HtmlFormatter
from traitlets.config import Config

from avlab import tables
from avlab.report.latex import to_latex
from avlab.report.running import step

TEMPLATES = Path(__file__).with_name("templates")
SHOWN = ["text/html", "text/markdown", "image/svg+xml", "image/png", "image/jpeg", "image/gif", "text/latex"]
FUNCTIONS = ("cos", "sin", "log", "ln", "exp")
SMALL_WORDS = ("a", "an", "the", "s")  # left out of file names
Files = dict[str, str | bytes]


class Chapter(NamedTuple):
    """What the front page, and a later run, need to know of an executed notebook.

    ``records`` are those of its outputs, each with the id of its ``cell``. ``stamp`` is a digest of all that it ran on.
    """

    name: str
    title: str
    records: list[dict[str, Any]]
    failure: str
    files: list[str]
    stamp: str


def take_exports(name: str, notebook: NotebookNode) -> tuple[list[dict[str, Any]], Files]:
    """A notebook's records, and its figures and tables as files by name. The outputs are left with links to those."""
    records, files = [], Files()
    for index, cell in enumerate(notebook.cells):
        for output in cell.get("outputs", ()):
            if not (record := dict(output.get("data", {}).get(tables.RECORD, {}))):
                continue
            folder, forms = "tables", Files()
            if (table := record.pop("table", {})).get("data"):
                forms = table_files(pd.DataFrame(table["data"], columns=table["columns"]), record.get("digits", 1))
            elif "application/pdf" in output.data and "image/svg+xml" in output.data:
                page, drawing = output.data.pop("application/pdf"), output.data.pop("image/svg+xml")
                folder, forms = "figures", {"pdf": base64.b64decode(page), "svg": drawing}
            sentence = anyascii(record.get("caption") or step(notebook, index)).lower().split(". ")[0]
            words = [word for word in re.findall("[a-z0-9]+", sentence) if word not in SMALL_WORDS]
            stem = "-".join([f"{folder}/{name}", *words[:10]])[:100]
            stem += f"-{len(files) // 2 + 1}" * any(f"{stem}.{kind}" in files for kind in forms)
            files |= {f"{stem}.{kind}": content for kind, content in forms.items()}
            output.metadata["avlab/files"] = {kind: f"{stem}.{kind}" for kind in forms}
            records.append(record | {"cell": cell.id})
    return records, files


def table_files(table: pd.DataFrame, digits: int = 1, unprinted: Sequence[str] = ()) -> Files:
    """A table by suffix: CSV with rates as fractions, and LaTeX with them in per cent, less ``unprinted`` columns."""
    printed = table.drop(columns=list(unprinted), errors="ignore")
    return {"csv": tables.to_csv(tables.in_fractions(table)), "tex": to_latex(printed, digits)}


def body(notebook: NotebookNode, folder: Path) -> Markup:
    """A notebook's cells as HTML, without its exercises. Pictures that its text links to are found in ``folder``."""
    resources = {"folder": str(folder), "markdown": _markdown}
    return Markup(_exporter().from_notebook_node(notebook, resources)[0])


def render(template: str, **values: Any) -> str:
    """Fill a template, escaping every value."""
    code_style = Markup(HtmlFormatter().get_style_defs(".highlight"))
    return _templates().get_template(template).render(code_style=code_style, **values)


def with_contents(page: str, **values: Any) -> str:
    """A page of an earlier run, with the list of chapters as it now stands."""
    return re.sub("<nav .*?</nav>", lambda _: render("contents.html", **values), page, count=1, flags=re.DOTALL)


class _Renderer(IPythonRenderer):
    """Jupyter's Markdown, with equations as MathML, which a browser typesets without a script."""

    def block_math(self, body: str) -> str:
        return f"<span class='equation'>{_mathml(body, 'block')}</span>"

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(body if name.startswith("equation") else f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def inline_math(self, body: str) -> str:
        return _mathml(body, "inline")


def _markdown(source: str, folder: str, attachments: dict[str, Any] | None = None) -> str:
    renderer = _Renderer(
        escape=False, exclude_anchor_links=True, embed_images=True, path=folder, attachments=attachments
    )
    try:
        return MarkdownWithMath(renderer=renderer).render(source)
    except (ValueError, OSError):  # a picture that the cell has lost must not cost the report
        return f"<pre>{escape(source)}</pre>"


def _mathml(tex: str, display: str) -> str:
    """Browsers never break a ``math`` element, so an equation is set in pieces, between which a phone may break it."""
    try:
        row = ElementTree.fromstring(convert(tex, xmlns="", display=display))[0]
    except Exception:  # the converter has no common error class, and an edited equation must not cost the report
        return f"<code>{escape(tex)}</code>"
    start = f"<math displaystyle='{str(display == 'block').lower()}'>"
    html = f"<span>{start}"
    for number, part in enumerate(row):
        if number and part.text in ("=", "+", "−", "≈", *FUNCTIONS) and row[number - 1].text not in ("(", "=", ","):
            part.set("form", "infix")
            html += f"</math>{start}"
        html += ElementTree.tostring(part, "unicode")
        if part.tag == "mspace" and part.get("width") in ("1em", "2em"):  # \quad and \qquad part two statements
            html += f"</math></span><span>{start}"
    return re.sub(f"<mi(?=[^>]*>({'|'.join(FUNCTIONS)})<)", "<mi class='function'", f"{html}</math></span>")


@cache
def _exporter() -> TemplateExporter:
    config = Config()
    config.NbConvertBase.display_data_priority = [*SHOWN, "text/plain"]
    config.TagRemovePreprocessor.remove_cell_tags = {"exercise"}
    template = {"template_name": "base", "template_file": "cells.html.j2", "extra_template_paths": [str(TEMPLATES)]}
    return TemplateExporter(config, optimistic_validation=True, **template)


@cache
def _templates() -> Environment:
    return Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, trim_blocks=True)
