"""Tables as LaTeX that needs only ``booktabs``, and fits the page of a plain article."""

import re
import textwrap
from collections.abc import Iterator

import pandas as pd
from anyascii import anyascii

LINE, PAGE = 74, 48  # characters to a line, and lines to a page, in \footnotesize
GAP = 2  # characters between columns
LONGEST_WORD = 30  # a longer one, such as a digest, is broken
SIGNS = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {"[": "{[}", "*": "{*}", '"': "''", "−": "$-$"}
SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
SIGNS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
BEYOND_PDFLATEX = re.compile(r"([^ -~À-ÏÑ-Ýß-ïñ-ýÿ–—‘’“”°±…−]+)")


def to_latex(table: pd.DataFrame, digits: int = 1) -> str:
    r"""A table without its index, as one ``tabular`` or, if it is too wide or too long for a page, as several.

    >>> print(to_latex(pd.DataFrame({"system": ["a_b"], "rate (%)": [87.54]})))  # doctest: +ELLIPSIS
    % ...
    system & rate (\%) \tabularnewline
    \midrule
    a\_b & 87.5 \tabularnewline
    ...
    """

    def words(cell: object) -> str:
        return f"{cell:.{digits}f}" if isinstance(cell, float) else " ".join(str(cell).split())

    columns = [
        (
            words(name),
            ["–" if missing else words(cell) for cell, missing in zip(cells, cells.isna(), strict=True)],
            pd.api.types.is_numeric_dtype(cells),
        )
        for name, cells in table.items()
    ]
    parts = [columns[:1]]
    for column in columns[1:]:  # those that do not fit go below, beside the first column again
        if sum(_narrowest(name, cells) + GAP for name, cells, _ in [*parts[-1], column]) > LINE:
            parts.append(columns[:1])
        parts[-1].append(column)
    body = "\\par\\medskip\n".join(tabular for part in parts for tabular in _tabulars(part))
    return f"% Needs \\usepackage{{booktabs}}.\n{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\n{body}\\par}}\n"


def _narrowest(name: str, cells: list[str]) -> int:
    """A short cell, such as a number with its interval, stays on one line."""
    pieces = [*name.split(), *(word for cell in cells for word in ([cell] if len(cell) < 20 else cell.split()))]
    return min(max([1, *map(len, pieces)]), LONGEST_WORD)


def _tabulars(columns: list[tuple[str, list[str], bool]]) -> Iterator[str]:
    least = [_narrowest(name, cells) for name, cells, _ in columns]
    wanted = [max(map(len, [name, *cells])) - width for (name, cells, _), width in zip(columns, least, strict=True)]
    spare = (LINE - sum(least) - GAP * len(columns)) / max(sum(wanted), 1)
    widths = [width + int(more * min(spare, 1)) for width, more in zip(least, wanted, strict=True)]
    kinds = "".join("r" if numeric else "l" for *_, numeric in columns)

    def row(cells: tuple[str, ...]) -> tuple[str, int]:
        wrapped = [list(map(_escaped, textwrap.wrap(*each))) for each in zip(cells, widths, strict=True)]
        stacks = (
            f"\\begin{{tabular}}[t]{{@{{}}{kind}@{{}}}}" + "\\\\ ".join(lines) + "\\end{tabular}"
            if len(lines) > 1
            else "".join(lines)
            for lines, kind in zip(wrapped, kinds, strict=True)
        )
        return " & ".join(stacks) + " \\tabularnewline\n", max([1, *map(len, wrapped)])

    (header, top), *rows = map(row, zip(*([name, *cells] for name, cells, _ in columns), strict=True))
    pages, used = [""], top
    for text, height in rows:
        if (used := used + height) > PAGE:
            pages, used = [*pages, ""], top + height
        pages[-1] += text
    for page in pages:
        ruled = f"\\toprule\n{header}\\midrule\n{page}\\bottomrule\n"
        yield f"\\noindent\\begin{{tabular}}{{{kinds}}}\n{ruled}\\end{{tabular}}"


def _escaped(text: str) -> str:
    """XeLaTeX and LuaLaTeX get any script as it is, and pdfLaTeX gets it in Latin letters."""
    signs, pieces = str.maketrans(SIGNS), BEYOND_PDFLATEX.split(text)
    return "".join(
        rf"\ifdefined\Umathcode{{{piece}}}\else{{{anyascii(piece).translate(signs)}}}\fi{{}}"
        if number % 2
        else piece.translate(signs)
        for number, piece in enumerate(pieces)
    )
