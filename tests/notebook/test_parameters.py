import pytest

from avlab import AvlabError
from avlab.cli import main
from avlab.notebook import parameters
from avlab.report import running

NOTEBOOKS = [parameters.defaults(path) for path in parameters.find_notebooks(parameters.notebook_folder())]
KNOWN = {name: value for each in NOTEBOOKS for name, value in each.items()}


def test_a_parameter_has_one_default_in_all_notebooks_and_passes_its_own_check():
    assert all(KNOWN[name] == value for each in NOTEBOOKS for name, value in each.items())
    assert parameters.checked(KNOWN, KNOWN) == KNOWN


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("hidden", "010", 10),
        ("snrs", "[10, -2.5]", [10, -2.5]),
        ("snrs", "0", [0]),
        ("snr", "None", None),
        ("snr", "-5", -5),
        ("keep_going", "False", False),
        ("wavelets", "haar,db2", ["haar", "db2"]),
        ("grain", "2.5", 2.5),
    ],
)
def test_text_becomes_the_type_of_the_default(name, text, value):
    assert parameters.checked({name: text}, KNOWN) == {name: value}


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
        ("--only 11", "no notebook 11"),
        ("--grid seed 0 x", "whole number"),
        ("--grid seed", "0 combinations"),
        ("-f absent.yaml", "cannot be read"),
    ],
)
def test_a_mistake_is_refused_before_any_kernel_starts(small_manifest, tmp_path, capsys, monkeypatch, arguments, cause):
    monkeypatch.setattr(running, "execute", None)
    assert main(["report", "--manifest", str(small_manifest), "--out", str(tmp_path / "out"), *arguments.split()]) == 1
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("out", ["study/report", "far/far/far/away"])
def test_a_saved_file_finds_its_manifest_and_holds_no_absolute_path(tmp_path, out):
    manifest = tmp_path / "study" / "corpus.csv"
    for folder in (manifest.parent, tmp_path / out):
        folder.mkdir(parents=True)
    manifest.touch()
    values = KNOWN | {"manifest": str(manifest), "seed": 4}
    (tmp_path / out / "p.yaml").write_text(text := parameters.as_file(values | {"embed_media": True}, tmp_path / out))
    again = parameters.checked(parameters.read_file(tmp_path / out / "p.yaml"), KNOWN)
    assert tmp_path.name not in text and "embed_media" not in again and manifest.samefile(again["manifest"])
    assert KNOWN | again | {"manifest": str(manifest)} == values


def test_a_file_that_is_not_a_mapping_is_refused(tmp_path):
    (tmp_path / "p.yaml").write_text("seed = 1")
    with pytest.raises(AvlabError, match="seed: 1"):
        parameters.read_file(tmp_path / "p.yaml")
