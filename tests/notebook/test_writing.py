"""The manual's page on writing a notebook, followed to the letter."""

import re
import shlex
from pathlib import Path

import nbformat
import pandas as pd
import papermill
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import avlab
from avlab.cli import main

PAGE = (Path(__file__).parents[2] / "docs/writing-notebooks.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


@pytest.fixture
def notebook(own_manifest, monkeypatch):
    monkeypatch.chdir(own_manifest.parent)
    code = [new_code_cell(block) for block in blocks("python")]
    code[0].metadata.tags, code[-1].metadata.tags = ["parameters"], ["exercise"]
    path = Path("my-notebooks/13_short_vectors.ipynb")
    path.parent.mkdir()
    nbformat.write(new_notebook(cells=[new_markdown_cell(*blocks("markdown")), *code]), path)
    return path


def test_the_example_reaches_the_report(notebook):
    assert main(shlex.split(*blocks("sh"))[1:]) == 0
    rates = pd.read_csv("my-report/results.csv").set_index("system")["accuracy"]
    front, chapter = (Path("my-report", name).read_text("utf-8") for name in ("index.html", f"{notebook.stem}.html"))
    assert f"With 5 frames, the voice identifies {100 * rates['short']:.1f}" in front
    expected = avlab.evaluate(avlab.system("mfcc-rbf", stretch__frames=5), avlab.load_corpus("corpus.csv"))
    assert rates["short"] == pytest.approx(expected.accuracy, abs=1e-4)
    assert "Twenty frames beat a few" in front and "Lecture 4" in front
    assert "How few frames describe a voice?" in chapter and "<img" in chapter and "Your turn" not in chapter
    executed = next(Path("my-report").rglob(notebook.name)).read_text("utf-8")
    assert "Your turn: make inputs(20, 19) return 380." in executed


def test_a_mistake_is_one_message_and_still_fails_the_cell(notebook):
    with pytest.raises(papermill.PapermillExecutionError) as failure:
        papermill.execute_notebook(notebook, None, {"snr": "10"}, kernel_name="python3", language="python")
    (line,) = failure.value.traceback
    assert "The parameter snr takes" in line
