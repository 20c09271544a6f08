"""Tables as LaTeX that needs only ``booktabs``, and fits the page of a plain article."""

import re
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from anyascii import anyascii

LINE, PAGE = 76, 48  # characters to a line, and lines to a page, in \footnotesize
GAP = 2  # characters between columns
SHORT, LONGEST_WORD = 20, 30  # characters: a column of short cells is never wrapped, and a longer word is broken
SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {"[": "{[}", "*": "{*}", '"': "''", "−": "$-$"}
SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
SIGNS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
BEYOND_PDFLATEX = re.compile(r"[^ -~À-ÏÑ-Ýß-ïñ-ýÿ–—‘’“”°±…]+")


class Column(NamedTuple):
    """``texts`` start with the heading, and need a width of at ``least`` so many characters. ``side`` is l or r."""

    texts: list[str]
    least: int
    side: str


def to_latex(table: pd.DataFrame, digits: int = 1) -> str:
    r"""A table without its index, as one ``tabular`` or, if it is too wide or too long for a page, as several.

    >>> print(to_latex(pd.DataFrame({"system": ["a_b"], "rate (%)": [87.54]})))  # doctest: +ELLIPSIS
    % ...
    system & rate (\%) \\
    \midrule
    a\_b & 87.5 \\
    ...
    """
    first, *others = (_column(str(name), cells, digits) for name, cells in table.items())
    parts = [[first]]
    for column in others:  # those that do not fit go below, beside the first column again
        if sum(each.least + GAP for each in [*parts[-1], column]) > LINE:
            parts.append([first])
        parts[-1].append(column)
    body = "\\par\\medskip\n".join(tabular for part in parts for tabular in _tabulars(part))
    return f"% Needs \\usepackage{{booktabs}}.\n{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{body}\\par}}\n"


def _column(name: str, cells: pd.Series, digits: int) -> Column:
    texts = [
        f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in cells.astype(object).fillna("–")
    ]
    unbroken = texts if all(len(text) < SHORT for text in texts) else " ".join(texts).split()
    least = min(max(map(len, ["–", *name.split(), *unbroken])), LONGEST_WORD)
    return Column([name, *texts], least, "r" if pd.api.types.is_numeric_dtype(cells) else "l")


def _tabulars(columns: list[Column]) -> Iterator[str]:
    """The line's spare width goes to the columns by their need, and the rows to as many pages as they fill."""
    needs = [max(column.least, *map(len, column.texts)) - column.least for column in columns]
    share = (LINE - sum(column.least + GAP for column in columns)) / max(sum(needs), 1)
    cells = [
        [_cell(text, column.least + int(need * share), column.side) for text in column.texts]
        for column, need in zip(columns, needs, strict=True)
    ]
    rows = [
        (" & ".join(text for text, _ in row) + " \\\\\n", max(n for _, n in row)) for row in zip(*cells, strict=True)
    ]
    (header, top), pages, used = rows[0], [""], 0
    for text, height in rows[1:]:
        if top + (used := used + height) > PAGE:
            pages, used = [*pages, ""], height
        pages[-1] += text
    start = f"\\noindent\\begin{{tabular}}{{{''.join(column.side for column in columns)}}}\n\\toprule\n"
    return (f"{start}{header}\\midrule\n{page}\\bottomrule\n\\end{{tabular}}" for page in pages)


def _cell(text: str, width: int, side: str) -> tuple[str, int]:
    """A cell's LaTeX, and how many lines it takes."""
    lines = [BEYOND_PDFLATEX.sub(_in_any_engine, _escaped(line)) for line in textwrap.wrap(text, width) or [""]]
    stack = f"\\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}" + "\\\\ ".join(lines) + "\\end{tabular}"
    return stack if lines[1:] else lines[0], len(lines)


def _in_any_engine(letters: re.Match[str]) -> str:
    """XeLaTeX and LuaLaTeX get any script as it is, and pdfLaTeX gets it in Latin letters."""
    return rf"\ifdefined\Umathcode{{{letters[0]}}}\else{{{_escaped(anyascii(letters[0]))}}}\fi{{}}"


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(SIGNS))
