"""The manual's examples, run in a folder that holds the files that they name."""

import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from papermill.cli import papermill as papermill_command

from avlab import cache
from avlab.cli import main
from avlab.notebook.parameters import defaults
from avlab.report import running

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TESTED_ELSEWHERE = ("solutions", "writing-notebooks")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.fixture
def study(own_manifest, small, monkeypatch):
    shutil.copy(small["audio"].iloc[0], own_manifest.with_name("new.wav"))
    shutil.copytree(ROOT / "notebooks", own_manifest.with_name("notebooks"))
    one, same, other = (Path(small.loc[line, "audio"]).name for line in (2, 3, 20))
    own_manifest.with_name("list.txt").write_text(f"1 {one} {same}\n0 {one} {other}\n")
    monkeypatch.chdir(own_manifest.parent)


def record(data, names):
    """Real face videos with sound, under these names."""
    for name, clip in zip(names, sorted((data / "grid").iterdir()), strict=False):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(clip, name)


def test_the_python_examples_run(study):
    names = {"__name__": "__main__"}
    for block in (block for page in PAGES if page.stem not in TESTED_ELSEWHERE for block in blocks(page, "python")):
        exec(block, names)
    avlab, corpus, mine = names["avlab"], names["corpus"], names["mine"]
    clean, noisy = avlab.evaluate(mine, corpus), avlab.evaluate(mine, corpus, snr=0)
    assert (
        clean.interval[0] < clean.accuracy
        and noisy.accuracy < clean.accuracy < avlab.evaluate(names["both"], corpus).accuracy
    )
    assert ("LongTermSpectrum", 90) in [entry[:2] for entry in cache.contents()]  # the clean rows' alone are kept


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "sh") and page.stem not in TESTED_ELSEWHERE],
    ids=lambda page: page.name,
)
def test_the_commands_run(page, study, data, monkeypatch):
    """Reports do all but start their kernels, which tests/report does."""
    monkeypatch.setattr(running, "execute", lambda notebooks, **_: ((path, "") for path in notebooks))
    layout = "recordings/monday/p{}_seven.mp4" if page.stem == "teaching" else "recordings/p{}/seven_1.mp4"
    record(data, map(layout.format, range(3)))
    if "avlab scan" in "".join(blocks(page, "sh")):
        Path("corpus.csv").unlink()
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "avlab":
            assert main(arguments) == 0, line
        elif program == "papermill":
            assert CliRunner().invoke(papermill_command, [*arguments, "--prepare-only"]).exit_code == 0, line
            given = nbformat.read(arguments[1], 4).metadata.papermill.parameters
            assert given and set(given) <= set(defaults(Path(arguments[0])))
        else:
            assert program == "make" and f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text(), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        titles = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.M) if heading else []
        assert file.exists() and (not heading or heading in [title.lower().replace(" ", "-") for title in titles]), (
            target
        )
