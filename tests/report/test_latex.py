import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from avlab.report.latex import to_latex
from avlab.report.pages import table_files

TABLES = {
    "wide": pd.DataFrame(np.full((3, 20), 100.0)).add_prefix("white noise at dB ").add_suffix(" (%)").reset_index(),
    "long": pd.DataFrame({"speaker": [f"S{number}" for number in range(150)], "rate (%)": np.nan}),
    "wordy": pd.DataFrame({name: ["A sentence that goes on and on, for 95 % of a line. " * 3] * 9 for name in "abcd"}),
    "signs": pd.DataFrame({"a_b": ["[1] *", r"\x{$&#^~<|>", "محمد", "Dupré ≥ α × «ß»", "f" * 90], "n": range(5)}),
    "empty": pd.DataFrame(columns=["claim", "verdict"]),
}


def test_csv_holds_fractions_and_latex_per_cent():
    files = table_files(pd.DataFrame({"system": ["=a"], "rate (%)": [87.54], "errors": [3]}))
    assert files["csv"] == "system,rate,errors\n'=a,0.8754,3\n" and "=a & 87.5 & 3 " in files["tex"]


def test_a_table_that_is_split_keeps_every_cell():
    assert to_latex(TABLES["wide"]).count("100.0") == 60 and to_latex(TABLES["wide"]).count("toprule") > 1
    assert to_latex(TABLES["long"]).count(" & –") == 150 and to_latex(TABLES["long"]).count("toprule") == 4


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs a TeX installation")
def test_tables_compile_and_fit_the_page(tmp_path):
    body = "\n".join(map(to_latex, TABLES.values()))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "a.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "a"], cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
