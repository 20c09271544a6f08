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
from tqdm import tqdm

from avlab import cache, tables
from avlab.corpus.check import check
from avlab.corpus.demo import is_demo
from avlab.corpus.demo.location import demo_location
from avlab.corpus.manifest import LABELS, NUMBERS, load_corpus, where
from avlab.corpus.splits import protocol_column, splitter
from avlab.errors import AvlabError, BadRows
from avlab.experiment.claims import CLAIMS
from avlab.experiment.evaluation import condition
from avlab.experiment.leaks import content_digests
from avlab.experiment.result import SUMMARY
from avlab.models.enrolment import rows_identity
from avlab.parallel import cores
from avlab.report import pages, parameters, running
from avlab.report.folder import Folder
from avlab.teaching.lesson import SYNTHETIC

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
RESULT_COLUMNS = ["notebook", *SUMMARY, "notes"]
MOST_RUNS = 200
MOST_KERNELS = 4  # each holds the libraries, about 400 MB


class Run(NamedTuple):
    """One set of parameters, with its corpus and what is wrong with it."""

    values: dict[str, Any]
    corpus: pd.DataFrame
    problems: list[str]


class Outcome(NamedTuple):
    results: pd.DataFrame
    claims: pd.DataFrame
    failures: list[str]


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
    if not 0 < len(combinations) <= MOST_RUNS:
        raise AvlabError(f"The grid has {len(combinations)} combinations. It needs from 1 to {MOST_RUNS}.")
    fixed = {name: value for name, value in given.items() if name != "grid"}
    settings = [parameters.checked(fixed | combination, known) for combination in combinations]
    planned = [f"{path.stem}{suffix}" for path in chosen for suffix in (".html", ".ipynb")]
    planned += ["index.html", "results.csv", "parameters.yaml"]
    runs = [_prepare(values) for values in settings]
    folder = Folder(out, planned)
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
    if values.get("split", "").startswith("column:"):
        protocol_column(corpus, values["split"].partition(":")[2])
    name = cache.key(
        "findings", cache.code_version("corpus", "lips"), rows_identity(corpus), corpus["speaker"].tolist()
    )
    (findings,) = cache.remember([name], lambda _: [check(corpus.attrs["manifest"])])
    problems = [f"{where(corpus, each.line)}: {each.message}" for each in findings if each.level == "problem"]
    if problems and not values.get("keep_going"):
        raise BadRows(problems)
    return Run(values, corpus, problems)


def _write_report(folder: Folder, run: Run, notebooks: list[Path]) -> Outcome:
    own = {path: parameters.defaults(path) for path in notebooks}
    values = {name: run.values.get(name, value) for each in own.values() for name, value in each.items()}
    files = [run.corpus.attrs["manifest"], *run.corpus["audio"], *run.corpus["visual"], values.get("noise", "")]
    private = [*{str(Path(file).parent) for file in files}, sys.prefix, str(Path.home()), str(notebooks[0].parent)]
    private = [] if values.get("embed_media") else [name for name in private if Path(name).is_absolute()]
    kernels, done = min(cores(), MOST_KERNELS, len(notebooks)), {}
    with ThreadPoolExecutor(kernels) as pool:
        # The later notebooks are the slower, and starting them first keeps the cores busy to the end.
        futures = {
            pool.submit(
                running.execute, path, {k: v for k, v in run.values.items() if k in own[path]}, jobs=cores() // kernels
            ): path
            for path in reversed(notebooks)
        }
        try:
            for future in tqdm(as_completed(futures), "Notebooks", len(futures), unit="notebook", smoothing=0):
                path, (executed, failure) = futures[future], future.result()
                if private:
                    running.remove_paths(executed, private)
                    failure = running.without_paths(failure, private)
                done[path] = pages.chapter(path.stem, executed, failure, folder.write)
                folder.write(path.name, nbformat.writes(executed))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    chapters = [done[path] for path in notebooks]
    outcome = Outcome(
        _results(chapters), _claims(chapters), [f"{c.name}.ipynb {c.failure}" for c in chapters if c.failure]
    )
    common = {"chapters": chapters, "synthetic": SYNTHETIC * is_demo(run.corpus), "corpus": Path(files[0]).name}
    for chapter in chapters:
        folder.write(f"{chapter.name}.html", pages.render("chapter.html", current=chapter, **common))
    folder.write("results.csv", tables.to_csv(outcome.results))
    folder.write("tables/claims.csv", tables.to_csv(outcome.claims))
    folder.write("tables/claims.tex", tables.to_latex(outcome.claims))
    folder.write("parameters.yaml", parameters.as_file(values, folder.path))
    facts = {
        "corpus": f"{len(run.corpus)} utterances of {run.corpus['speaker'].nunique()} speakers",
        "corpus fingerprint": fingerprint(run.corpus),
        **{name: _shown(name, value) for name, value in values.items()},
        "split": splitter(values.get("split"), run.corpus).name,
    }
    versions = {"Python": platform.python_version()} | {name: version(name) for name in LIBRARIES}
    cautions = dict.fromkeys(record["text"] for each in chapters for record in each.records if record.get("caution"))
    problems = [running.without_paths(problem, private) for problem in run.problems]
    details = {"facts": facts, "versions": versions, "cautions": cautions, "problems": problems}
    folder.write(
        "index.html", pages.render("index.html", claims=outcome.claims.to_dict("records"), **common, **details)
    )
    folder.finish()
    return outcome


def _write_comparison(folder: Folder, runs: list[Run], outcomes: dict[tuple[str, str], Outcome]) -> None:
    rates, verdicts = {}, {}
    for run, ((_, label), outcome) in zip(runs, outcomes.items(), strict=True):
        (usual,) = condition(run.values.get("snr"), run.values.get("noise", "white"))
        rows = outcome.results[outcome.results["condition"] == usual].drop_duplicates("system").set_index("system")
        percent = 100 * rows[["accuracy", "low", "high"]].astype(float)
        rates[label] = pd.Series(
            {name: "{:.1f} ({:.1f} to {:.1f})".format(*row) for name, row in percent.iterrows()}, dtype=str
        )
        verdicts[label] = outcome.claims.set_index("claim")["verdict"]
    shown = {
        "Recognition rates in %, with 95 % intervals": pd.concat(rates, axis=1).rename_axis("system").reset_index(),
        "The papers' claims": pd.concat(verdicts, axis=1).reset_index(),
    }
    results = pd.concat({label: outcome.results for (_, label), outcome in outcomes.items()}, names=["run"])
    folder.write("results.csv", tables.to_csv(results.reset_index("run")))
    synthetic = SYNTHETIC.replace("This corpus", "A corpus here") * any(is_demo(run.corpus) for run in runs)
    html = {caption: Markup(tables.to_html(table)) for caption, table in shown.items()}
    folder.write("index.html", pages.render("grid.html", outcomes=outcomes, tables=html, synthetic=synthetic))
    folder.finish()


def fingerprint(corpus: pd.DataFrame) -> str:
    """A digest of the labels, spans, boxes and media content, which does not depend on where the files lie."""
    content = [content_digests(corpus[name].tolist()) for name in ("audio", "visual")]
    return cache.key("corpus", corpus[[*LABELS, "view", *NUMBERS]].to_numpy().tolist(), content)[-16:]


def _results(chapters: list[pages.Chapter]) -> pd.DataFrame:
    rows = [
        {"notebook": chapter.name, **row, "notes": " ".join(row["notes"])}
        for chapter in chapters
        for record in chapter.records
        for row in record.get("rows", ())
    ]
    return pd.DataFrame(rows, columns=RESULT_COLUMNS).drop_duplicates()


def _claims(chapters: list[pages.Chapter]) -> pd.DataFrame:
    judged = {record["claim"]: record for chapter in chapters for record in chapter.records if "claim" in record}
    rows = []
    for name, claim in CLAIMS.items():
        record = judged.get(name, {"verdict": "not run", "words": f"Notebook {claim.notebook} tests it."})
        rows.append((claim.paper, claim.statement, claim.figure, record["words"], record["verdict"]))
    return pd.DataFrame(rows, columns=["paper", "claim", "in the paper", "in this run", "verdict"])


def _shown(name: str, value: Any) -> str:
    return (Path(value).name or "the demo corpus") if name in parameters.FILES else str(value)
