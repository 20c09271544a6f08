"""``avlab report``: run the notebooks, and write the pages."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd
from markupsafe import Markup

from avlab import tables
from avlab.datasets.demo import is_demo
from avlab.notebook import parameters
from avlab.notebook.lesson import SYNTHETIC
from avlab.plots.style import COLOURS
from avlab.report import pages, parameter_file, personal, running
from avlab.report.folder import Folder
from avlab.report.pages import Chapter
from avlab.report.parameter_file import Request
from avlab.report.plan import VERSIONS, Run, plan
from avlab.report.summary import Summary, side_by_side


def report(out: Path, request: Request) -> list[str]:
    """Write a report to the folder ``out``, and return a message for each notebook that failed.

    Each combination in the request's grid gets its own report, beneath one page that compares them.
    """
    folder = Folder(out.resolve())
    runs = plan(request, folder)
    source = runs[0].notebooks[0].parent
    only = [path.stem for path in runs[0].notebooks] if request.only else []
    request = Request({}, request.grid, only, request.notebooks and source)
    with folder.replacing():
        if not request.grid:
            return _write_run(folder, runs[0], request).failures
        summaries = {}
        for number, run in enumerate(runs, start=1):
            label = ", ".join(f"{name} {_shown(name, run.values[name])}" for name in request.grid)
            print(f"Run {number} of {len(runs)}: {label}", file=sys.stderr)
            summaries[run.prefix, label] = _write_run(folder, run, request._replace(grid={}))
        _write_grid(folder, runs, summaries, request)
        return [prefix + failure for (prefix, _), summary in summaries.items() for failure in summary.failures]


def _execute(folder: Folder, run: Run, reuse: bool) -> tuple[list[Chapter], dict[str, Markup]]:
    """Run the notebooks and write their files. Gives every chapter, and the HTML of those that were not kept."""
    fresh = {path: running.load(path, run.injected(path)) for path in run.notebooks if path not in run.kept}
    chapters, bodies = dict(run.kept), {}
    with closing(running.execute(fresh, show_media=run.show_media, reuse=reuse)) as executed:
        for path, failure in executed:
            notebook = fresh[path]  # so far it is in memory only
            if not run.show_media:
                personal.withhold_pasted(notebook)
            if not run.values["embed_media"]:
                running.inject(notebook, {name: _shown(name, value) for name, value in run.injected(path).items()})
            notebook, failure = run.without_folders([notebook, failure])
            records, files = pages.take_exports(path.stem, notebook)
            for name, content in (files | {path.name: nbformat.writes(notebook)}).items():
                folder.write(run.prefix + name, content)
            title, names = [*running.headings(notebook.cells), path.stem][0], [*files, path.name, f"{path.stem}.html"]
            chapters[path] = Chapter(path.stem, title, records, failure, names, run.stamp(path))
            bodies[path.stem] = pages.body(notebook, path.parent)
    return [chapters[path] for path in run.notebooks], bodies


def _write_run(folder: Folder, run: Run, request: Request) -> Summary:
    def write(name: str, content: str | bytes) -> None:
        folder.write(run.prefix + name, content)

    (chapters, bodies), corpus = _execute(folder, run, reuse=not request.notebooks), run.corpus
    common = {"chapters": chapters, "corpus": Path(corpus.attrs["manifest"]).name}
    common["synthetic"] = SYNTHETIC * is_demo(corpus)
    for chapter in chapters:
        folder.describe(run.prefix + chapter.name, chapter._asdict())
        page = f"{chapter.name}.html"
        if chapter.name in bodies:
            write(page, pages.render("chapter.html", current=chapter, cells=bodies[chapter.name], **common))
        elif not folder.edited(run.prefix + page):
            earlier = (folder.path / run.prefix / page).read_text(encoding="utf-8")
            write(page, pages.with_contents(earlier, current=chapter, **common))

    summary = Summary(chapters, run.values, run.split)
    write("results.csv", tables.to_csv(summary.results))
    for name, table in summary.tables().items():
        for kind, content in pages.table_files(table, unprinted=["description", "paper"]).items():
            write(f"tables/{name}.{kind}", content)
    write("parameters.yaml", parameter_file.text(request._replace(values=run.saved()), folder.path / run.prefix))
    facts = {
        "utterances": len(corpus),
        "speakers": corpus["speaker"].nunique(),
        "corpus fingerprint": f"{run.fingerprint()} ({' and '.join(['labels', *run.streams])})",
        **{name: _shown(name, value) for name, value in run.saved().items() if value != ""},
        "split": run.split,
        **{f"{name}, SHA-256": digest for name, digest in summary.networks.items()},
        "versions": ", ".join(f"{name} {number}" for name, number in VERSIONS.items()),
    }
    details = {"summary": summary, "colours": COLOURS} | run.without_folders({"facts": facts, "problems": run.problems})
    write("index.html", pages.render("index.html", **common, **details))
    return summary


def _write_grid(folder: Folder, runs: list[Run], summaries: dict[tuple[str, str], Summary], request: Request) -> None:
    by_label = {label: summary for (_, label), summary in summaries.items()}
    results = pd.concat({label: summary.results for label, summary in by_label.items()}, names=["run"])
    folder.write("results.csv", tables.to_csv(results.reset_index("run")))
    grid = {name: [*{repr(run.values[name]): run.values[name] for run in runs}.values()] for name in request.grid}
    fixed = {name: value for name, value in runs[0].saved().items() if name not in grid}
    folder.write("parameters.yaml", parameter_file.text(request._replace(values=fixed, grid=grid), folder.path))
    synthetic = f"In one run or more: {SYNTHETIC}" * any(is_demo(run.corpus) for run in runs)
    html = {caption: Markup(tables.to_html(table)) for caption, table in side_by_side(by_label).items()}
    folder.write("index.html", pages.render("grid.html", runs=summaries, tables=html, synthetic=synthetic))


def _shown(name: str, value: Any) -> Any:
    return Path(value).name if parameters.is_file(name, value) else value
