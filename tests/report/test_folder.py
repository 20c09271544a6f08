"""A report appears whole or not at all, and never destroys an edit."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from avlab import AvlabError
from avlab.report.folder import Folder
from tests.report.reports import report, texts


@pytest.fixture
def again(own_manifest, own_notebooks, tmp_path, ran):
    """Makes a report of two notebooks in ``out``, and gives the means to run it again."""
    notebooks = own_notebooks(a=["1"], b=["2"], parameters='manifest = ""\nseed = 0\nembed_media = False')

    def run(*options):
        ran.clear()
        return report(own_manifest, tmp_path / "out", *notebooks, *options)

    assert run() == 0
    return run


@pytest.mark.parametrize("name", ["b.ipynb", "tables/claims.tex", "index.html"])
def test_an_edit_stops_a_rerun_before_it_starts(again, ran, tmp_path, capsys, name):
    with (tmp_path / "out" / name).open("a") as file:
        file.write("% mine")
    before = texts(tmp_path / "out")
    assert again("-p", "seed", "1") == 1 and not ran
    assert name in capsys.readouterr().err and texts(tmp_path / "out") == before


def test_a_users_own_files_stay(again, own_manifest, tmp_path, capsys):
    (tmp_path / "out" / "tables" / "mine.csv").write_text("mine")
    assert again() == 0 and texts(tmp_path / "out")["tables/mine.csv"] == "mine"
    (tmp_path / "results.csv").write_text("mine")
    assert report(own_manifest, tmp_path) == 1
    assert "would be lost" in capsys.readouterr().err and (tmp_path / "results.csv").read_text() == "mine"


def test_only_keeps_the_other_chapters_with_their_edits(again, ran, own_notebooks, tmp_path):
    (tmp_path / "out" / "b.ipynb").write_text("my notes")
    own_notebooks(c=["3"])
    assert again("--only", "c") == 0 and ran == ["c"]
    files = texts(tmp_path / "out")
    assert files["b.ipynb"] == "my notes" and "only: [a, b, c]" in files["parameters.yaml"]
    assert all(f'href="{name}.html"' in files[f"{page}.html"] for name in "abc" for page in ("index", "a", "b"))
    assert again("--only", "b") == 1  # the edit is still known as one


def test_only_leaves_a_parameter_of_the_other_chapters_as_it_was(again, ran, own_notebooks, tmp_path):
    own_notebooks(b=["2"], parameters="seed = 0\nsizes = [1.5]")
    assert again("-p", "sizes", "2,3") == 0
    assert again("--only", "a") == 0 and ran == ["a"] and "sizes: [2, 3]" in texts(tmp_path / "out")["parameters.yaml"]


@pytest.mark.parametrize("change", ["seed", "media", "corpus", "notebook", "deleted"])
def test_only_never_mixes_two_runs(again, ran, own_manifest, own_notebooks, tmp_path, capsys, change):
    if change == "media":
        again("--embed-media")
    elif change == "corpus":
        own_manifest.write_text(own_manifest.read_text("utf-8").replace("S01,", "Ann,"), "utf-8")
    elif change == "notebook":
        own_notebooks(b=["3"])
    elif change == "deleted":
        (tmp_path / "out" / "b.html").unlink()
    assert again("--only", "a", *["-p", "seed", "1"] * (change == "seed")) == 0
    assert ran == ["a", "b"] and "b runs too" in capsys.readouterr().err


def test_a_whole_report_leaves_nothing_of_a_grid(again, tmp_path):
    before = texts(tmp_path / "out").keys()
    assert again("--grid", "seed", "1", "2") == 0 and "a.html" not in texts(tmp_path / "out")
    assert again() == 0 and texts(tmp_path / "out").keys() == before and not (tmp_path / "out" / "run-01").exists()


def test_a_report_by_the_first_version_moves_out_whole(tmp_path):
    old = {"index.html": "edited?", "run-01/01.html": "a face", "run-01/.avlab-report": "01.html"}
    old[".avlab-report"] = "index.html\nrun-01/.avlab-report\n../outside.txt"
    for name, text in (old | {"mine.txt": "mine", "../outside.txt": ""}).items():
        (tmp_path / "out" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "out" / name).write_text(text)
    with (folder := Folder(tmp_path / "out")).replacing():
        folder.write("index.html", "new")
    assert texts(tmp_path / "out-0.1.0") == old and (tmp_path / "outside.txt").exists()
    assert texts(tmp_path / "out").keys() == {"index.html", "mine.txt", ".avlab-report.json"}


def write(path, text, meanwhile=lambda: None):
    with (folder := Folder(path)).replacing():
        for name in ("index.html", "a.html", "tables/a.csv"):
            folder.write(name, text)
        meanwhile()


@pytest.mark.parametrize("moves", range(6))
def test_a_failure_at_any_step_leaves_the_old_report(tmp_path, monkeypatch, moves):
    write(tmp_path, "old")
    before, rename, count = texts(tmp_path), Path.rename, iter(range(100))

    def held_open(source, target):
        if next(count) == moves:
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", held_open)
    with pytest.raises(PermissionError):
        write(tmp_path, "new")
    assert texts(tmp_path) == before


def test_an_edit_during_the_run_and_a_second_run_are_both_refused(tmp_path):
    write(tmp_path, "old")
    with pytest.raises(AvlabError, match="Another report"):
        write(tmp_path, "first", lambda: write(tmp_path, "second"))
    with pytest.raises(AvlabError, match="a.html"):
        write(tmp_path, "new", lambda: (tmp_path / "a.html").write_text("mine"))
    assert [texts(tmp_path)[name] for name in ("index.html", "a.html")] == ["old", "mine"]


@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_the_old_report_and_no_kernel(again, own_manifest, own_notebooks, tmp_path, stop):
    before, sign = texts(tmp_path / "out"), tmp_path / "running"
    options = own_notebooks(a=[f"import time; open({str(sign)!r}, 'w'); time.sleep(600)"])
    start = "import signal, sys, avlab.cli; signal.signal(2, signal.default_int_handler); sys.exit(avlab.cli.main())"
    command = [sys.executable, "-c", start, "report", "--manifest", own_manifest, "--out", tmp_path / "out", *options]
    process = subprocess.Popen(command)
    while not sign.exists():
        assert process.poll() is None
        time.sleep(0.1)
    kernels = psutil.Process(process.pid).children()
    process.send_signal(getattr(signal, stop))
    assert kernels and process.wait(60) == {"SIGINT": 130, "SIGKILL": -9}[stop]
    for _ in range(600):
        if not (kernels := [each for each in kernels if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]):
            break
        time.sleep(0.1)
    assert not kernels and texts(tmp_path / "out") == before
    assert again() == 0  # the lock has gone with the process
