import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import avlab
from avlab.cli import main
from avlab.notebook.parameters import find_notebooks, notebook_folder
from tests.report.reports import report, texts

HOSTILE = {"S01": "<b>x</b>", "S02": "$x^$", "S03": "=1+1", "S04": "محمد", "S05": "007"}
QUICK = "-p hidden_grid 5,30 -p coefficient_grid 10,100 -p drop_grid 0,3 -p levels 3 -p snrs 0 -p offsets 0.08"


def test_a_users_corpus_gets_a_whole_private_report(own_manifest, tmp_path):
    table = pd.read_csv(own_manifest)
    table = table.replace({"speaker": HOSTILE, "text": {table["text"][0]: "<i>$y^$</i>"}})
    table.to_csv(own_manifest, index=False)
    Path(avlab.load_corpus(own_manifest).loc[2, "audio"]).unlink()
    assert report(own_manifest, tmp_path / "out", "--only", "01") == 1 and not (tmp_path / "out").exists()
    options = f"{QUICK} -p leaderboard mfcc-gmm,mfcc-hmm --keep-going".split()
    assert report(own_manifest, tmp_path / "out", *options) == 0

    files = texts(tmp_path / "out")
    index = files["index.html"]
    assert sum(name.endswith(".ipynb") for name in files) == len(find_notebooks(notebook_folder()))
    for name, text in files.items():
        for secret in (str(tmp_path), "my study", sys.prefix, str(notebook_folder().parent), "<audio", "widget-view"):
            assert secret not in text, (name, secret)
        if name.endswith(".html"):
            assert not re.search(r'<b>x|<i>\$y|<script|src="http|alt=""|\$\$|synthetic corpus\.|Your turn', text), name
            for link, anchor in re.findall(r'href="(?!http)([^"#]+)#?([^"]*)"', text):
                assert not anchor or f'id="{anchor}"' in files[link], (name, link)
                assert link in files, (name, link)
    pictures = re.findall(r'alt="(.*?)"', "".join(files.values()))
    assert len(pictures) > 30 and not [each for each in pictures if re.search("mouth from|spectrogram", each)]
    assert sum(name.endswith(".pdf") for name in files) == len(pictures)
    assert all(each in index for each in ("corpus fingerprint", "scikit-learn", "corpus.csv line 2", "despite 1 "))
    assert "did not test that" not in index

    results = pd.read_csv(tmp_path / "out" / "results.csv").drop_duplicates("system").set_index("system")
    wanted = avlab.evaluate("mfcc-mlp", avlab.load_corpus(own_manifest), keep_going=True)
    assert results.loc["mfcc-mlp", ["accuracy", "n_unscored"]].tolist() == pytest.approx([wanted.accuracy, 1])
    headline = pd.read_csv(tmp_path / "out" / "tables" / "headline.csv").set_index("system")
    assert headline.loc["mfcc-mlp", "rate"] == pytest.approx(wanted.accuracy)
    verdicts = pd.read_csv(tmp_path / "out" / "tables" / "claims.csv")["verdict"]
    assert len(verdicts) >= 16 and set(verdicts) <= {"supported", "contradicted", "undecided"}


def test_media_are_embedded_only_on_request_and_a_later_report_removes_them(own_manifest, own_notebooks, tmp_path):
    options = own_notebooks(a=["from IPython.display import Audio; Audio([0, 1], rate=8000)"], b=["1"])
    assert report(own_manifest, tmp_path / "out", *options, "--only", "a", "--embed-media") == 0
    assert "<audio" in texts(tmp_path / "out")["a.html"]
    assert report(own_manifest, tmp_path / "out", *options, "--only", "b") == 0
    assert "Withheld" in texts(tmp_path / "out")["a.html"] and "<audio" not in str(texts(tmp_path / "out"))


def test_the_saved_parameters_give_the_same_numbers(small_manifest, tmp_path, monkeypatch):
    options = "--only 05 -p seed 3 -p snrs 5 -p split half -p hidden 7"
    assert report(small_manifest, tmp_path / "a", *options.split()) == 0
    page = texts(tmp_path / "a")["05_fusion.html"]
    assert "This corpus is synthetic" in page and "<audio" in page and "Withheld" not in page
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path / "empty cache"))
    assert main(["report", "-f", str(tmp_path / "a" / "parameters.yaml"), "--out", str(tmp_path / "b")]) == 0
    assert texts(tmp_path / "a")["results.csv"] == texts(tmp_path / "b")["results.csv"]


def test_a_failing_notebook_names_its_cell_and_the_rest_is_kept(small_manifest, own_notebooks, tmp_path, capfd):
    same_python = f"import sys; print(sys.executable == {sys.executable!r})"
    options = own_notebooks(a=["print('before')", "1 / 0"], b=[same_python], c=["import os; os._exit(1)"])
    assert report(small_manifest, tmp_path / "out", *options) == 1
    error, files = capfd.readouterr().err, texts(tmp_path / "out")
    assert "a.ipynb failed in cell [4], `1 / 0`: ZeroDivisionError" in error and "c.ipynb lost its kernel" in error
    assert "<pre>before" in files["a.html"] and "<pre>True" in files["b.html"] and "ZeroDiv" in files["index.html"]
    assert "b: done" in error and "\r" not in error  # a log gets no progress bar


def test_a_page_keeps_every_kind_of_output_and_no_exercise(small_manifest, own_notebooks, tmp_path):
    cells = [
        nbformat.v4.new_markdown_cell("# My title\n\n$$a = b, \\qquad c < d$$"),
        "from IPython.display import *; Markdown('**bold** $x^2$')",
        "SVG('<svg xmlns=\"http://www.w3.org/2000/svg\"/>')",
        "print('<u>')",
        nbformat.v4.new_code_cell("print('try ' + 'this')", metadata={"tags": ["exercise"]}),
    ]
    assert report(small_manifest, tmp_path / "out", *own_notebooks(a=cells)) == 0
    files = texts(tmp_path / "out")
    for kept in ("<title>My title", "<strong>bold", "<msup>", "<mo>&lt;", "data:image/svg+xml", "<pre>&lt;u&gt;"):
        assert kept in files["a.html"], kept
    assert "try this" in files["a.ipynb"] and "try this" not in files["a.html"]


def test_a_grid_gives_one_comparison_page(small_manifest, own_notebooks, tmp_path):
    options = own_notebooks(a=["import avlab; avlab.compare(['plp-mlp'], avlab.load_corpus(manifest), seed=seed)"])
    assert report(small_manifest, tmp_path / "out", *options, "--grid", "seed", "1", "2") == 0
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert results[["run", "seed"]].to_numpy().tolist() == [["seed 1", 1], ["seed 2", 2]]
    page = texts(tmp_path / "out")["index.html"]
    assert all(f"{100 * rate:.1f} (" in page for rate in results["accuracy"]) and "run-02/index.html" in page


def test_plain_papermill_works_and_makes_no_widget(own_manifest, tmp_path):
    source, output = notebook_folder() / "02_mfcc_vs_plp.ipynb", tmp_path / "out.ipynb"
    options = ["-p", "manifest", own_manifest, "-p", "hidden", "12", "-y", "hidden_grid: [5]"]
    subprocess.run([Path(sys.executable).with_name("papermill"), source, output, *options], check=True)
    text = output.read_text(encoding="utf-8")
    assert "image/png" in text and "Withheld" in text and "widget-view" not in text and "<audio" not in text
