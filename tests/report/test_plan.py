"""What is refused before a kernel starts, and what repeats a run."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import avlab
from avlab import cache
from avlab.cli import main
from avlab.report import parameter_file
from tests.report.reports import report, texts

SAVED_BY_FIRST_VERSION = """\
manifest: corpus.csv
split: ''
seed: 3
snr: null
noise: white
keep_going: false
hidden: 30
hidden_grid: [5, 15, 30, 45, 100]
takes_grid: [1, 2, 3, 5]
coefficients: 100
coefficient_grid: [10, 30, 60, 100, 300]
drop_grid: [0, 1, 3, 6, 15]
light: 0.5
wavelet: haar
level: 2
wavelets: [haar, db4, sym5]
levels: [2, 3, 4]
snrs: [20.0, 10.0, 0.0, -5.0]
frame_rates: [15, 25, 50]
tracking_noises: [0.0, 0.1, 0.3, 1.0]
offsets: [-0.16, -0.08, 0.08, 0.16]
blur: 0.03
grain: 20.0
verified: [mfcc-rbf, dct-rbf, mfcc+dct-linear, predictive-mlp]
normalisation: none
false_accept_rate: null
leaderboard: [all]
run: 0123456789ab
"""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-p hiden 5", "Did you mean hidden?"),
        ("-p hidden many", "whole number"),
        ("-p hidden 0", "from 1 to"),
        ("-p snr nan", "from -60 to"),
        ("-p split halve", "no split"),
        ("-p split column:fold", "column 'fold'"),
        ("-p split first:6", "no test rows"),
        ("-p wavelet harr", "haar"),
        ("-p verified mfcc-mpl", "no system"),
        ("-p noise absent.wav", "no absent.wav"),
        ("--only 99", "no notebook 99"),
        ("--grid seed 0 x", "whole number"),
        ("--grid seed", "0 combinations"),
        ("-f absent.yaml", "cannot be read"),
        (f"-f {__file__}", "test_plan.py"),
    ],
)
def test_a_mistake_is_refused_before_any_kernel_starts(small_manifest, tmp_path, capsys, ran, arguments, cause):
    assert report(small_manifest, tmp_path / "out", *arguments.split()) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists() and not ran


@pytest.mark.parametrize("options", [[], ["-p", "split", "half"], ["--keep-going"]])
def test_a_leaking_split_is_an_error(own_manifest, tmp_path, capsys, ran, options):
    rows = (
        avlab.load_corpus(own_manifest)
        .groupby(["speaker", "text"])
        .get_group(("S01", pd.read_csv(own_manifest).text[0]))
    )
    shutil.copy(rows["audio"].iloc[0], rows["audio"].iloc[-1])
    assert report(own_manifest, tmp_path / "out", "--only", "02", *options) == 1
    assert "leak" in capsys.readouterr().err and not ran


def test_a_run_checks_only_the_streams_that_it_uses(own_manifest, tmp_path, ran):
    Path(avlab.load_corpus(own_manifest)["visual"].iloc[0]).write_bytes(b"damaged")
    assert report(own_manifest, tmp_path / "voice", "--only", "02") == 0
    assert report(own_manifest, tmp_path / "lips", "--only", "03") == 1


@pytest.mark.parametrize("grid", [[], ["--grid", "seed", "1", "2"]])
def test_the_saved_file_repeats_the_run_and_names_no_folder(
    own_manifest, own_notebooks, tmp_path, monkeypatch, ran, grid
):
    notebooks = own_notebooks(
        a=["1"], b=["2"], parameters='manifest = ""\nseed = 0\nnames = ["a"]\npair = (1, 2)\nextra = ""'
    )
    first, second = tmp_path / "far/far/away/first", tmp_path / "far/far/away/second"
    assert (
        report(
            own_manifest, first, *notebooks, "--only", "b", "-p", "names", "007,x", "-p", "extra", own_manifest, *grid
        )
        == 0
    )
    assert not [name for name, text in texts(first).items() if "my study" in text or "carnets" in text]
    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path / "empty cache"))
    assert main(["report", "-f", str(first / "parameters.yaml"), "--out", str(second)]) == 0
    assert set(ran) == {"b"} and texts(first)["parameters.yaml"] == texts(second)["parameters.yaml"]
    assert Path(parameter_file.read(first / "parameters.yaml").values["extra"]).samefile(own_manifest)
    assert 'names = [\\"007\\", \\"x\\"]' in texts(second)["run-02/b.ipynb" if grid else "b.ipynb"]


def test_a_file_from_the_first_version_opens(own_manifest, tmp_path, ran, capsys):
    (tmp_path / "old.yaml").write_text(SAVED_BY_FIRST_VERSION)
    command = ["report", "-f", str(tmp_path / "old.yaml"), "--only", "02", "--out", str(tmp_path / "out")]
    assert main(command) == 1 and "--manifest" in capsys.readouterr().err
    assert main([*command, "--manifest", str(own_manifest)]) == 0
    cache.store({cache.key("location", "0123456789ab", "corpus.csv"): str(own_manifest)})
    assert main(command) == 0 and "seed: 3" in texts(tmp_path / "out")["parameters.yaml"]


def test_a_manifest_that_a_notebook_names_is_the_reports_corpus(own_manifest, own_notebooks, tmp_path, ran, capsys):
    notebooks = own_notebooks(a=["1"], parameters='manifest = "../my study/corpus.csv"\nembed_media = True')
    assert main(["report", "--out", str(tmp_path / "out"), *notebooks]) == 0
    files = texts(tmp_path / "out")
    assert (
        "embed_media = False" in files["a.ipynb"] and "my study" not in str(files) and "90 utter" in files["index.html"]
    )
    own_notebooks(b=["2"])
    assert main(["report", "--out", str(tmp_path / "out"), *notebooks]) == 1
    assert "different manifests" in capsys.readouterr().err
