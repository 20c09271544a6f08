import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import avlab
from avlab import cache
from avlab.cli import main
from avlab.notebook.claims import CLAIMS
from avlab.notebook.parameters import notebook_folder

HOSTILE = {"S01": "<b>x</b>", "S02": "$x^$", "S03": "=1+1", "S04": "محمد", "S05": "007"}
QUICK = "-p hidden_grid 5,30 -p coefficient_grid 10,100 -p drop_grid 0,3 -p levels 3 -p snrs 0 -p offsets 0.08"


def report(manifest, out, options=""):
    return main(["report", "--manifest", str(manifest), "--out", str(out), *options.split()])


def texts(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.rglob("*.*") if path.is_file()}


def test_a_users_corpus_gets_a_whole_private_report(own_manifest, tmp_path):
    table = pd.read_csv(own_manifest)
    table = table.replace({"speaker": HOSTILE, "text": {table["text"][0]: "<i>$y^$</i>"}})
    table.to_csv(own_manifest, index=False)
    Path(avlab.load_corpus(own_manifest).loc[2, "audio"]).unlink()
    assert report(own_manifest, tmp_path / "out", "--only 01") == 1 and not (tmp_path / "out").exists()
    assert report(own_manifest, tmp_path / "out", f"{QUICK} -p leaderboard mfcc-gmm,mfcc-hmm --keep-going") == 0

    files, index = texts(tmp_path / "out"), (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert sum(name.endswith(".ipynb") for name in files) == 10
    for name, text in files.items():
        for secret in (
            str(tmp_path),
            "/my study/clips",
            sys.prefix,
            str(notebook_folder().parent),
            "<audio",
            "widget-view",
        ):
            assert secret not in text, (name, secret)
        if name.endswith(".html"):
            assert not re.search(r'<b>x|<i>\$y|<script|(src|href)="http|alt=""|\$\$|synthetic corpus\.', text), name
            assert "<math" in text or name == "index.html"
    pictures = re.findall(r'alt="(.*?)"', "".join(files.values()))
    assert len(pictures) > 30 and not [
        each for each in pictures if re.search("mouth from|spectrogram|contour|db4", each)
    ]
    assert all(each in index for each in ("corpus fingerprint", "scikit-learn", "corpus.csv line 2", "despite 1 "))

    results = pd.read_csv(tmp_path / "out" / "results.csv").drop_duplicates("system").set_index("system")
    wanted = avlab.evaluate("mfcc-mlp", avlab.load_corpus(own_manifest), keep_going=True)
    assert results.loc["mfcc-mlp", ["accuracy", "n_unscored"]].tolist() == pytest.approx([wanted.accuracy, 1])
    verdicts = pd.read_csv(tmp_path / "out" / "tables" / "claims.csv")["verdict"]
    assert len(verdicts) == len(CLAIMS) and set(verdicts) <= {"supported", "contradicted", "undecided"}
    assert sum(name.endswith(".svg") for name in files) == len(pictures) and "\\toprule" in files["claims.tex"]


def test_media_are_embedded_only_on_request_and_a_later_report_removes_them(own_manifest, tmp_path):
    assert report(own_manifest, tmp_path / "out", "--only 01 --embed-media") == 0
    shown = "".join(texts(tmp_path / "out").values())
    assert "<audio" in shown and 'alt="One mouth from each speaker' in shown
    (tmp_path / "out" / "my notes.txt").write_text("mine")
    assert report(own_manifest, tmp_path / "out", "--only 04 -p levels 3") == 0
    assert [name for name in texts(tmp_path / "out") if name.startswith(("01", "my"))] == ["my notes.txt"]


def test_the_saved_parameters_give_the_same_numbers(small_manifest, tmp_path, monkeypatch):
    assert report(small_manifest, tmp_path / "a", "--only 05 -p seed 3 -p snrs 5 -p split half -p hidden 7") == 0
    assert "This corpus is synthetic" in texts(tmp_path / "a")["05_fusion.html"]
    saved = ["report", "-f", str(tmp_path / "a" / "parameters.yaml"), "--only", "05", "--out", str(tmp_path / "b")]
    shutil.copy(cache.location(), tmp_path)
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))
    cache._transaction(lambda database: database.execute("DELETE FROM entries WHERE key NOT LIKE 'location:%'"))
    assert main(saved) == 0
    assert texts(tmp_path / "a")["results.csv"] == texts(tmp_path / "b")["results.csv"]


@pytest.fixture
def own_notebooks(tmp_path):
    def write(**codes):
        for name, code in codes.items():
            head = nbformat.v4.new_code_cell('manifest = ""\nseed = 0', metadata={"tags": ["parameters"]})
            cells = [head, *map(nbformat.v4.new_code_cell, ["print('before')", code])]
            nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / f"{name}.ipynb")
        return f"--notebooks {tmp_path}"

    kernel = {"kernelspec": {"name": "some-other-kernel", "display_name": "Other", "language": "python"}}
    return write


def test_a_failing_notebook_names_its_cell_and_the_rest_is_kept(small_manifest, own_notebooks, tmp_path, capsys):
    options = own_notebooks(
        a="1 / 0", b=f"import sys; print(sys.executable == {sys.executable!r})", c="import os; os._exit(1)"
    )
    assert report(small_manifest, tmp_path / "out", options) == 1
    error, files = capsys.readouterr().err, texts(tmp_path / "out")
    assert "a.ipynb failed in cell [4], `1 / 0`: ZeroDivisionError" in error and "c.ipynb lost its kernel" in error
    assert "<pre>before" in files["a.html"] and "<pre>True" in files["b.html"] and "ZeroDiv" in files["index.html"]


def test_a_grid_gives_one_comparison_page(small_manifest, own_notebooks, tmp_path):
    options = own_notebooks(a="import avlab; avlab.Lesson(manifest, seed=seed).compare(['plp-mlp']);")
    assert report(small_manifest, tmp_path / "out", f"{options} --grid seed 1 2") == 0
    results = pd.read_csv(tmp_path / "out" / "results.csv")
    assert results[["run", "seed"]].to_numpy().tolist() == [["seed 1", 1], ["seed 2", 2]]
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    assert all(f"{100 * rate:.1f} (" in page for rate in results["accuracy"]) and "run-02/index.html" in page


def test_a_users_own_file_is_never_overwritten(small_manifest, tmp_path, capsys):
    (tmp_path / "results.csv").write_text("mine")
    assert report(small_manifest, tmp_path) == 1
    assert "would be lost" in capsys.readouterr().err and (tmp_path / "results.csv").read_text() == "mine"


def test_plain_papermill_works_and_makes_no_widget(own_manifest, tmp_path):
    source, output = notebook_folder() / "02_mfcc_vs_plp.ipynb", tmp_path / "out.ipynb"
    options = ["-p", "manifest", own_manifest, "-p", "hidden", "12", "-y", "hidden_grid: [5]"]
    subprocess.run([Path(sys.executable).with_name("papermill"), source, output, *options], check=True)
    text = output.read_text(encoding="utf-8")
    assert "Drawn at hidden units 12" in text and "widget-view" not in text and "<audio" not in text
