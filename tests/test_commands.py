import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import avlab
from avlab.cli import main, parser
from avlab.corpus.scan import PRESETS


@pytest.fixture
def run(capsys):
    def call(*arguments):
        return main([str(each) for each in arguments]), *capsys.readouterr()

    return call


def test_evaluate_prints_one_json_object(run, small_manifest, small, tmp_path):
    options = ["--system", "mfcc-rbf", "--split", "half", "--snr", "-5", "--noise", "babble", "--seed", "3", "--json"]
    status, out, _ = run("evaluate", small_manifest, *options, "--scores", tmp_path / "scores.csv")
    wanted = avlab.evaluate("mfcc-rbf", small, "half", snr=-5, noise="babble", seed=3)
    assert status == 0 and json.loads(out) == wanted.summary() and json.loads(out)["n_test"] == 45
    assert pd.read_csv(tmp_path / "scores.csv")["score"].to_numpy() == pytest.approx(wanted.scores.to_numpy().ravel())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--system mfcc-mpl", "no system 'mfcc-mpl'"),
        ("--system mfcc-mlp --split halve", "no split 'halve'"),
        ("--system mfcc-mlp --split column:fold", "column 'fold'"),
        ("--system mfcc-mlp --snr 0 --noise absent.wav", "no absent.wav"),
        ("--system mfcc-mlp --noise babble", "needs --snr"),
        ("--system mfcc-mlp --seed -1", "seed"),
        ("--system face-mlp", "mouth only"),
        ("--system mfcc-mlp --scores .", "new file"),
    ],
)
def test_a_mistake_gets_one_line(run, small_manifest, options, cause):
    status, out, error = run("evaluate", small_manifest, *options.split())
    assert status == 1 and not out and cause in error and error.count("\n") == 1


def test_scan_then_check(run, own_manifest):
    scan = "scan", own_manifest.parent, "--pattern", "clips/{Speaker}_{text}_{Take}", "--view", "mouth", "-o"
    before = own_manifest.read_bytes()
    assert run(*scan, own_manifest)[0] == 1 and own_manifest.read_bytes() == before
    assert "90 utterances of 5 speakers" in run(*scan, own_manifest, "--overwrite")[1]
    assert run("check", own_manifest)[0] == 0
    Path(avlab.load_corpus(own_manifest).loc[5, "audio"]).unlink()
    status, out, _ = run("check", own_manifest)
    assert status == 1 and "corpus.csv line 5" in out


def test_help_names_every_preset(capsys):
    with pytest.raises(SystemExit):
        parser().parse_args(["scan", "--help"])
    words = "".join(capsys.readouterr().out.split())
    assert all(preset in words for preset in PRESETS)


def test_identify_ranks_every_speaker(run, small_manifest, small):
    status, out, _ = run("identify", "--enrol", small_manifest, *small["audio"].iloc[[0, -1]], "--json")
    answers = json.loads(out)
    assert status == 0 and [each["speaker"] for each in answers] == ["S01", "S05"] and len(answers[0]["ranking"]) == 5


def test_the_cache_can_be_inspected_and_cleared(run, small_manifest, tmp_path, monkeypatch):
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path))
    run("evaluate", small_manifest, "--system", "plp-rbf")
    assert "PLP 90 entries" in " ".join(run("cache")[1].split())
    assert "entries" not in run("cache", "--clear")[1]


def test_lab_never_overwrites_a_students_notebook(run, tmp_path, monkeypatch):
    from jupyterlab.labapp import LabApp

    started = []
    monkeypatch.setattr(LabApp, "launch_instance", started.append)
    monkeypatch.setenv("JUPYTER_PREFER_ENV_PATH", "0")
    shutil.copy(__file__, tmp_path / "02_mfcc_vs_plp.ipynb")
    run("lab", tmp_path, "--no-browser")
    monkeypatch.chdir(tmp_path)
    run("lab", "--port", "8899")
    assert started[1][-2:] == ["--port", "8899"] and len(list(tmp_path.glob("avlab-notebooks/*.ipynb"))) == 12
    assert len(list(tmp_path.glob("*.ipynb"))) == 12 and "--no-browser" in started[0]
    assert (tmp_path / "02_mfcc_vs_plp.ipynb").read_bytes() == Path(__file__).read_bytes()


def test_a_failed_write_of_scores_leaves_nothing_in_the_reruns_way(run, small_manifest, tmp_path, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    arguments = "evaluate", small_manifest, "--system", "plp-rbf", "--scores", tmp_path / "scores.csv"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        status, _, error = run(*arguments)
    assert status == 1 and "No space" in error and not list(tmp_path.iterdir()) and run(*arguments)[0] == 0


def test_arabic_names_survive_output_redirected_in_a_code_page(tmp_path):
    (tmp_path / "m.csv").write_text("speaker,audio\nمحمد,absent.wav\n", encoding="utf-8")
    command, windows = [sys.executable, "-m", "avlab", "check", tmp_path / "m.csv"], {"PYTHONIOENCODING": "cp1252"}
    assert "محمد" in subprocess.run(command, capture_output=True, env=os.environ | windows).stdout.decode()
