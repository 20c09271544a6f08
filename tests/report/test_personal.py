import json
from html import escape

import nbformat
import pandas as pd
import pytest
from hypothesis import given, strategies

from avlab.report.personal import Paths
from tests.notebook.test_privacy import FACE, assert_private, revealing_notebook
from tests.report.reports import report, texts

SHOWING_PATHS = """
import warnings, avlab
print(manifest, repr(manifest), ascii(manifest))
display(avlab.load_corpus(manifest).head())
warnings.warn(manifest)
open(manifest + ".absent")
"""


@given(strategies.text("abé ü'&(),-م", min_size=1, max_size=40))
def test_no_spelling_of_a_folder_is_left(name):
    file = f"/home/ann/Secret{name}Secret/clips/a.wav"
    paths = Paths([f"/home/ann/Secret{name}Secret/corpus.csv"], [file])
    table = pd.DataFrame({"audio": [file]})
    forms = [file, json.dumps(file), ascii(file), escape(file), repr(table), table._repr_html_(), f"~/{file[10:]}"]
    for text in [*forms, f"../{file[10:]}", f"C:\\Users\\{file[6:]}".replace("/", "\\")]:
        assert "Secret" not in paths.cut(text) and "home" not in paths.cut(text), text


@pytest.mark.parametrize("text", ["/a/, /b/ and 1/2/3", r"\log\left(\frac{a}{b}\right)", "https://doi.org/10.1/a/b/c"])
def test_what_is_no_path_stays(text):
    assert Paths(["/home/a/1/corpus.csv"]).cut(text) == text


def test_a_notebook_without_a_lesson_gives_away_no_face_and_no_folder(own_manifest, own_notebooks, tmp_path):
    (tmp_path / "Hélène Dupré").mkdir()
    manifest = own_manifest.parent.rename(tmp_path / "Hélène Dupré" / "mes données") / own_manifest.name
    revealing = revealing_notebook()
    pasted = nbformat.v4.new_markdown_cell(
        f"Words that stay. ![](attachment:a.png) <img src='data:image/png;base64,{FACE}'>",
        attachments={"a.png": {"image/png": FACE}},
    )
    public = nbformat.v4.new_markdown_cell(
        "![A diagram](attachment:b.png)", attachments={"b.png": {"image/png": "AAAA"}}, metadata={"tags": ["public"]}
    )
    options = own_notebooks(a=[*revealing.cells, pasted, public, SHOWING_PATHS], metadata=revealing.metadata)
    assert report(manifest, tmp_path / "out", *options) == 1
    files = texts(tmp_path / "out")
    assert_private(nbformat.reads(files["a.ipynb"], 4))
    for secret in (FACE[40:80], "Dupr", "mes donn", "carnets", tmp_path.name, "<audio", "<video"):
        assert not [name for name, text in files.items() if secret in text], secret
    assert all(each in files["a.html"] for each in ("Words that stay", "base64,AAAA", "…/corpus.csv.absent"))
    assert {name for name in files if name.startswith("figures")} == {"figures/a-chart.pdf", "figures/a-chart.svg"}
