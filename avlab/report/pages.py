"""Executed notebooks as HTML pages that need no network: equations are MathML, and pictures are embedded."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import mistune
from jinja2 import Environment, FileSystemLoader
from latex2mathml.converter import convert
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from avlab.notebook.page import RECORD


class Chapter(NamedTuple):
    """One notebook's page, and the records that its lesson left in the outputs."""

    name: str
    title: str
    body: Markup
    records: list[dict[str, Any]]
    failure: str


def chapter(name: str, notebook: Any, failure: str, write: Callable[[str, str], None]) -> Chapter:
    """Render a notebook. Its figures and tables are moved out to files by ``write(path, text)``."""
    pieces, records, numbers = [], [], Counter[str]()
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", ())
        if cell.cell_type == "markdown" and "papermill-error-cell-tag" not in tags:
            pieces.append(_markdown()(cell.source))
        elif cell.cell_type == "code":
            title = (
                "Parameters of this run" if "injected-parameters" in tags else f"Code [{cell.execution_count or ' '}]"
            )
            code = highlight(cell.source, PythonLexer(), HtmlFormatter())
            pieces.append(f"<details class='code'><summary>{title}</summary>{code}</details>")
            for output in cell.outputs:
                pieces.append(_output(output))
                if record := output.get("data", {}).get(RECORD):
                    records.append(record)
                    numbers[record["kind"]] += 1
                    stem = f"{record['kind']}s/{name}-{numbers[record['kind']]}"
                    files = {kind: record.pop(kind) for kind in ("svg", "csv", "tex") if kind in record}
                    for kind, text in files.items():
                        write(f"{stem}.{kind}", text)
                    links = " ".join(f"<a href='{escape(stem)}.{kind}'>{kind.upper()}</a>" for kind in files)
                    pieces.append(f"<div class='files'>{links}</div>" * bool(files))
    headings = (cell.source for cell in notebook.cells if cell.cell_type == "markdown" and cell.source.startswith("# "))
    return Chapter(
        name, next(headings, f"# {name}").partition("\n")[0][2:], Markup("\n".join(pieces)), records, failure
    )


def render(template: str, **values: Any) -> str:
    """Fill a template, escaping every value."""
    return (
        _templates()
        .get_template(template)
        .render(code_style=Markup(HtmlFormatter().get_style_defs(".highlight")), **values)
    )


def _output(output: Any) -> str:
    data = output.get("data", {})
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            description = escape(data.get("text/plain", "A figure"))
            return f'<img src="data:{kind};base64,{data[kind].strip()}" alt="{description}">'
    if "text/html" in data:
        return f"<div class='output'>{data['text/html']}</div>"
    if output.output_type == "error":
        return f"<pre class='failure'>{escape(output.ename)}: {escape(output.evalue)}</pre>"
    text = output.get("text") or data.get("text/plain")
    return f"<pre>{escape(text)}</pre>" if text else ""


@cache
def _markdown() -> Any:
    markdown: Any = mistune.create_markdown(plugins=["math", "table"])
    markdown.renderer.register("block_math", lambda _, tex: f"<div class='equation'>{_mathml(tex, 'block')}</div>")
    markdown.renderer.register("inline_math", lambda _, tex: _mathml(tex, "inline"))
    return markdown


def _mathml(tex: str, display: str) -> str:
    try:
        return re.sub("<mi>(?=(cos|log|exp)<)", "<mi class='function'>", convert(tex, display=display))
    except Exception:  # the converter has no common error class, and an edited equation must not cost the report
        return f"<code>{escape(tex)}</code>"


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True, trim_blocks=True
    )
