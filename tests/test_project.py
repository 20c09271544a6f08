import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import yaml

import avlab

ROOT = Path(__file__).parents[1]
CONDA_NAMES = {
    "matplotlib-base": "matplotlib",
    "pysoundfile": "soundfile",
    "soxr-python": "soxr",
    "jupyter_client": "jupyter-client",
}


def test_environment_yml_is_in_step_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    python, *conda, pip, from_pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    renamed = [re.sub(r"^[\w-]+", lambda name: CONDA_NAMES.get(name[0], name[0]), each) for each in conda]
    everywhere = [each for each in project["dependencies"] if ";" not in each]
    assert sorted(renamed + from_pip["pip"]) == sorted([*everywhere, "--editable ."])
    assert python.startswith(f"python{project['requires-python']}") and pip == "pip"


def test_importing_and_help_load_no_heavy_library():
    code = "import sys, avlab.cli; avlab.cli.parser().format_help(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_every_export_exists_and_is_in_the_manual():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in avlab.__all__ if getattr(avlab, name) is None or f"`{name}" not in page] == []


def test_a_wheel_makes_a_report_outside_the_checkout(small_manifest, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    install = ["pip", "install", "-q", "--no-deps", "--no-index", "--target", tmp_path / "site", wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "check": True}
    code = "from avlab.notebook.parameters import notebook_folder as f; print(f(), len(list(f().glob('*.ipynb'))))"
    found = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **outside).stdout
    assert found.strip() == f"{tmp_path / 'site' / 'avlab' / 'notebooks'} {len(list(ROOT.glob('notebooks/*.ipynb')))}"
    subprocess.run([sys.executable, "-m", "avlab", "report", "--manifest", small_manifest, "--only", "01"], **outside)
    assert "90 utterances of 5 speakers" in (tmp_path / "report" / "index.html").read_text(encoding="utf-8")
