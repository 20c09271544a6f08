"""Tables for pages, spreadsheets and papers, in which a user's text stays text.

A rate is in per cent wherever people read it, under a heading that ends in ``(%)``, and a fraction in CSV and JSON.

Two names let a notebook's output speak to the report. ``RECORD`` is the MIME type under which an output carries its
content as plain data. ``PUBLIC`` marks an output that shows nobody: ``display(picture, metadata={PUBLIC: True})``.
"""

import json
import re
from html import escape
from typing import Any

import pandas as pd

RECORD = "application/vnd.avlab+json"
PUBLIC = "avlab/public"
PER_CENT = " (%)"
FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"  # JupyterLab would otherwise typeset a name such as $x$


def bundle(table: pd.DataFrame, caption: str = "", digits: int = 1, **record: Any) -> dict[str, Any]:
    """A table as a notebook's output, which the report also exports as CSV and LaTeX.

    Parameters
    ----------
    table : DataFrame
        Its index is shown if it has a name or holds labels.
    caption : str
        Stands above the table, and names the exported files.
    digits : int
        Decimal places on the page.
    **record
        More entries for the ``RECORD``.

    Returns
    -------
    dict
        The table as HTML, as text and as a ``RECORD``, by MIME type.

    Examples
    --------
    >>> bundle(pd.DataFrame({"rate (%)": [87.5]}))[RECORD]["table"]
    {'columns': ['rate (%)'], 'data': [[87.5]]}
    """
    if any(table.index.names) or not pd.api.types.is_integer_dtype(table.index):
        table = table.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in table.columns]
    table = table.set_axis(names, axis="columns")
    data = {"columns": names, "data": json.loads(table.to_json(orient="values", default_handler=str))}
    return {
        "text/html": caption_html(caption) + to_html(table, digits),
        "text/plain": table.to_string(index=False, float_format=f"{{:.{digits}f}}".format),
        RECORD: {"kind": "table", "caption": caption, "digits": digits, "table": data, **record},
    }


def caption_html(caption: str) -> str:
    """A caption as an escaped paragraph, or nothing if it is empty.

    >>> "a &lt; b" in caption_html("a < b")
    True
    """
    return caption and f"<p class='avlab-caption {NO_MATHEMATICS}'><i>{escape(caption)}</i></p>"


def in_fractions(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each column of numbers in per cent as fractions, and without the ``(%)`` in its heading.

    >>> in_fractions(pd.DataFrame({"rate (%)": [87.5]})).to_dict("list")
    {'rate': [0.875]}
    """
    columns = [
        (cells.astype(float) / 100).round(12).rename(str(name).removesuffix(PER_CENT))
        if str(name).endswith(PER_CENT) and (pd.api.types.is_numeric_dtype(cells) or cells.isna().all())
        else cells
        for name, cells in table.items()
    ]
    return pd.concat(columns, axis=1) if columns else table


def to_csv(table: pd.DataFrame) -> str:
    """CSV without the index. Text that a spreadsheet would compute gets a leading apostrophe.

    >>> to_csv(pd.DataFrame({"speaker": ["=1+1"], "score": [-2]}))
    "speaker,score\\n'=1+1,-2\\n"
    """

    def guard(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    return table.astype(object).map(guard).rename(columns=guard).to_csv(index=False, lineterminator="\n")


def to_html(table: pd.DataFrame, digits: int = 1) -> str:
    """An escaped HTML table without the index."""
    options: dict[str, Any] = {"index": False, "border": 0, "na_rep": "–", "classes": NO_MATHEMATICS}
    with pd.option_context("display.max_colwidth", None):
        return table.to_html(float_format=f"{{:.{digits}f}}".format, **options)
