"""``avlab report``: check everything that can be checked, run the notebooks, and write the pages."""

import platform
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import pandas as pd
from markupsafe import Markup
from papermill.iorw import local_file_io_cwd
from tqdm import tqdm

from avlab import cache, tables
from avlab.corpus.check import check
from avlab.corpus.demo import demo_location
from avlab.corpus.manifest import load_corpus, where
from avlab.corpus.splits import splitter
from avlab.datasets.demo import is_demo
from avlab.errors import AvlabError, BadRows
from avlab.evaluation.protocol import Protocol
from avlab.models.enrolment import rows_identity
from avlab.notebook import parameters
from avlab.notebook.lesson import SYNTHETIC
from avlab.parallel import cores
from avlab.report import pages, running
from avlab.report.folder import Folder
from avlab.report.summary import Summary, fingerprint, side_by_side, summarise

LIBRARIES = (
    "avlab",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "librosa",
    "pywavelets",
    "av",
    "matplotlib",
    "papermill",
)
MAX_RUNS = 200
MAX_KERNELS = 4  # each holds the libraries, about 400 MB


class Run(NamedTuple):
    """One set of parameters, with its corpus and what is wrong with it."""

    values: dict[str, Any]
    corpus: pd.DataFrame
    problems: list[str]


def report(out: Path, given: dict[str, Any], *, only: Sequence[str] = (), notebooks: Path | None = None) -> list[str]:
    """Write a report to ``out``, and return a message for each notebook that failed.

    ``given`` holds parameters. Under "grid" it may map some to lists: each combination then gets its own report,
    beneath one page that compares them.
    """
    source = (notebooks or parameters.notebook_folder()).resolve()
    chosen = parameters.find_notebooks(source, only)
    known = {
        name: value for path in parameters.find_notebooks(source) for name, value in parameters.defaults(path).items()
    }
    grid = given.get("grid", {})
    combinations = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    if not 0 < len(combinations) <= MAX_RUNS:
        raise AvlabError(f"The grid has {len(combinations)} combinations. It needs from 1 to {MAX_RUNS}.")
    fixed = {name: value for name, value in given.items() if name != "grid"}
    settings = [parameters.checked(fixed | combination, known) for combination in combinations]
    planned = [f"{path.stem}{suffix}" for path in chosen for suffix in (".html", ".ipynb")]
    planned += ["index.html", "results.csv", "parameters.yaml"]
    runs = [_prepare(values) for values in settings]
    folder = Folder(out.absolute(), planned)
    if not grid:
        return _write_report(folder, runs[0], chosen).failures
    outcomes = {}
    for number, run in enumerate(runs, start=1):
        label = ", ".join(f"{name} {_shown(name, run.values[name])}" for name in grid)
        print(f"Run {number} of {len(runs)}: {label}", file=sys.stderr)
        outcomes[f"run-{number:02}", label] = _write_report(
            Folder(folder.adopt(f"run-{number:02}"), planned), run, chosen
        )
    _write_comparison(folder, runs, outcomes)
    return [f"{name}: {failure}" for (name, _), outcome in outcomes.items() for failure in outcome.failures]


def _prepare(values: dict[str, Any]) -> Run:
    corpus = load_corpus(values.get("manifest") or demo_location())
    if values.get("split"):
        Protocol(corpus, values["split"])  # refuses a split that would test nothing
    name = cache.key(
        "findings", cache.code_version("io", "lips", "corpus"), rows_identity(corpus), corpus["speaker"].tolist()
    )
    (findings,) = cache.remember([name], lambda _: [check(corpus.attrs["manifest"])])
    problems = [f"{where(corpus, each.line)}: {each.message}" for each in findings if each.level == "problem"]
    if problems and not values.get("keep_going"):
        raise BadRows(problems)
    return Run(values, corpus, problems)


def _write_report(folder: Folder, run: Run, notebooks: list[Path]) -> Summary:
    values = {
        name: run.values.get(name, value) for path in notebooks for name, value in parameters.defaults(path).items()
    }
    chapters = _execute(folder, run, notebooks)
    summary, corpus = summarise(chapters, values), run.corpus
    common = {
        "chapters": chapters,
        "synthetic": SYNTHETIC * is_demo(corpus),
        "corpus": Path(corpus.attrs["manifest"]).name,
    }
    for chapter in chapters:
        folder.write(f"{chapter.name}.html", pages.render("chapter.html", current=chapter, **common))
    folder.write("results.csv", tables.to_csv(summary.results))
    folder.write("tables/claims.csv", tables.to_csv(summary.claims))
    folder.write("tables/claims.tex", tables.to_latex(summary.claims))
    folder.write("parameters.yaml", parameters.as_file(values, folder.path))
    details = {
        "headlines": summary.headlines(),
        "claims": summary.claims.to_dict("records"),
        "cautions": dict.fromkeys(
            record["text"] for each in chapters for record in each.records if "caution" in record
        ),
        "problems": [running.without_paths(problem, []) for problem in run.problems],
        "versions": {"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
        "facts": {
            "corpus": f"{len(corpus)} utterances of {corpus['speaker'].nunique()} speakers",
            "corpus fingerprint": fingerprint(corpus),
            **{name: _shown(name, value) for name, value in values.items()},
            "split": splitter(values.get("split"), corpus).name,
        },
    }
    folder.write("index.html", pages.render("index.html", **common, **details))
    folder.finish()
    return summary


def _execute(folder: Folder, run: Run, notebooks: list[Path]) -> list[pages.Chapter]:
    """Run the notebooks, a few at once, and save each as it ends."""
    files = [run.corpus.attrs["manifest"], *run.corpus["audio"], *run.corpus["visual"], run.values.get("noise", "")]
    private = [*{str(Path(file).parent) for file in files}, sys.prefix, str(Path.home()), str(notebooks[0].parent)]
    kernels, chapters = min(cores(), MAX_KERNELS, len(notebooks)), {}

    def execute(path: Path) -> tuple[Any, str]:
        own = parameters.defaults(path)
        return running.execute(
            path, {name: run.values[name] for name in run.values if name in own}, jobs=cores() // kernels
        )

    # Each papermill run sets and restores one shared folder. Set here first, it is the same in every thread.
    with local_file_io_cwd(), ThreadPoolExecutor(kernels) as pool:
        # The later notebooks are the slower, and starting them first keeps the cores busy to the end.
        futures = {pool.submit(execute, path): path for path in reversed(notebooks)}
        try:
            for future in tqdm(as_completed(futures), "Notebooks", len(futures), unit="notebook", smoothing=0):
                path, (executed, failure) = futures[future], future.result()
                if not run.values.get("embed_media"):
                    running.remove_paths(executed, private)
                    failure = running.without_paths(failure, private)
                chapters[path] = pages.chapter(path.stem, executed, failure, folder.write)
                folder.write(path.name, nbformat.writes(executed))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return [chapters[path] for path in notebooks]


def _write_comparison(folder: Folder, runs: list[Run], outcomes: dict[tuple[str, str], Summary]) -> None:
    summaries = {label: outcome for (_, label), outcome in outcomes.items()}
    results = pd.concat({label: each.results for label, each in summaries.items()}, names=["run"])
    folder.write("results.csv", tables.to_csv(results.reset_index("run")))
    synthetic = SYNTHETIC.replace("This corpus", "A corpus here") * any(is_demo(run.corpus) for run in runs)
    html = {caption: Markup(tables.to_html(table)) for caption, table in side_by_side(summaries).items()}
    folder.write("index.html", pages.render("grid.html", outcomes=outcomes, tables=html, synthetic=synthetic))
    folder.finish()


def _shown(name: str, value: Any) -> str:
    return (Path(value).name or "the demo corpus") if name in parameters.FILES else str(value)
