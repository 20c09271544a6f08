"""Tables for pages and spreadsheets, in which a user's text stays text."""

import re
from typing import Any

import pandas as pd

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"  # JupyterLab would otherwise typeset a name such as $x$


def to_csv(table: pd.DataFrame) -> str:
    """CSV without the index. Text that a spreadsheet would compute gets a leading apostrophe.

    >>> to_csv(pd.DataFrame({"speaker": ["=1+1"], "score": [-2]}))
    "speaker,score\\n'=1+1,-2\\n"
    """

    def guard(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell

    words = {name: table[name].map(guard) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    guarded = pd.DataFrame({name: words.get(name, table[name]) for name in table})
    return guarded.rename(columns=guard).to_csv(index=False, lineterminator="\n")


def to_html(table: pd.DataFrame, digits: int = 1) -> str:
    """An escaped HTML table without the index."""
    options: dict[str, Any] = {"index": False, "border": 0, "na_rep": "–", "classes": NO_MATHEMATICS}
    with pd.option_context("display.max_colwidth", None):
        return table.to_html(float_format=f"{{:.{digits}f}}".format, **options)


def to_latex(table: pd.DataFrame, digits: int = 1) -> str:
    """An escaped booktabs table without the index."""
    styled = table.style.hide(axis="index").format(precision=digits, escape="latex", na_rep="--")
    return str(styled.format_index(escape="latex", axis="columns").to_latex(hrules=True))
