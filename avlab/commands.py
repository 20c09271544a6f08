"""What each command does. Answers go to standard output, and progress to standard error."""

import json
import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

import avlab
from avlab.errors import AvlabError

MOST_NOTES = 50  # more would bury the problems


def report(options: Namespace) -> int:
    from avlab.report import build, parameters

    given = (parameters.read_file(options.f) if options.f else {}) | dict(options.p)
    flags = {"manifest": options.manifest, "embed_media": options.embed_media, "keep_going": options.keep_going}
    given |= {name: value for name, value in flags.items() if value}
    if options.grid:
        given["grid"] = given.get("grid", {}) | {name: values for name, *values in options.grid}
    failures = build.report(options.out, given, only=options.only, notebooks=options.notebooks)
    for failure in failures:
        print(f"avlab: {failure}", file=sys.stderr)
    print(options.out / "index.html")
    return bool(failures)


def lab(options: Namespace) -> None:
    from jupyterlab.labapp import LabApp

    from avlab.report.parameters import notebook_folder

    source = notebook_folder()
    in_checkout = source.parent == Path.cwd().resolve()
    folder = options.folder or (source if in_checkout else Path("avlab-notebooks"))
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in source.glob("*.ipynb"):
        if not os.path.lexists(folder / notebook.name):
            shutil.copyfile(notebook, folder / notebook.name)
    # Without this, a "python3" kernel in the user's own Jupyter folder would win over this environment's.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    LabApp.launch_instance([f"--ServerApp.root_dir={folder.resolve()}", *options.extra])


def evaluate(options: Namespace) -> None:
    from avlab.tables import to_csv

    if options.noise and options.snr is None:
        raise AvlabError("--noise needs --snr, which says how loud the noise is.")
    if options.scores and (options.scores.exists() or not options.scores.parent.is_dir()):
        raise AvlabError(f"--scores needs a new file in a folder that exists, which {options.scores} is not.")
    avlab.system(options.system)  # refuses a mistyped name before the corpus is read
    corpus = avlab.load_corpus(options.manifest, keep_going=options.keep_going)
    noise = {"snr": options.snr, "noise": options.noise or "white"}
    result = avlab.evaluate(options.system, corpus, options.split, seed=options.seed, **noise)
    if options.scores:
        options.scores.write_text(to_csv(result.trials()), encoding="utf-8")
    print(json.dumps(result.summary()) if options.json else repr(result))


def scan(options: Namespace) -> None:
    from avlab.corpus.manifest import write_manifest
    from avlab.corpus.scan import scan

    if options.out.exists() and not options.overwrite:
        raise AvlabError(f"{options.out} exists. Choose another name, or pass --overwrite.")
    cutting = {"split_on_silence": options.split_on_silence, "pause": options.pause}
    corpus, unmatched = scan(options.folder, options.pattern, view=options.view, **cutting)
    write_manifest(corpus, options.out, overwrite=options.overwrite)
    print(f"Wrote {len(corpus)} utterances of {corpus['speaker'].nunique()} speakers to {options.out}.")
    if unmatched:
        print(f"{len(unmatched)} files did not match, and are not in it:", *unmatched, sep="\n  ")


def check(options: Namespace) -> int:
    from avlab.corpus.check import check

    findings = check(options.manifest)
    notes = [finding for finding in findings if finding.level == "note"]
    hidden = set() if options.all_notes else set(notes[MOST_NOTES:])
    for line, level, message in (finding for finding in findings if finding not in hidden):
        print(f"{Path(options.manifest).name} line {line}: {'note: ' * (level == 'note')}{message}")
    problems = len(findings) - len(notes)
    print(
        f"Problems: {problems}. Notes, which stop nothing: {len(notes)}."
        + " --all-notes lists them all." * bool(hidden)
    )
    return bool(problems)


def fetch(options: Namespace) -> None:
    from avlab.corpus.fetch import CREDIT, fetch_crema_d

    print(CREDIT, file=sys.stderr)
    print(fetch_crema_d(options.folder))


def identify(options: Namespace) -> None:
    corpus = avlab.load_corpus(options.enrol, keep_going=options.keep_going)
    answers = avlab.identify(corpus, options.files, system=options.system, view=options.view, seed=options.seed)
    print(json.dumps([each.summary() for each in answers]) if options.json else "\n\n".join(map(repr, answers)))


def cache(options: Namespace) -> None:
    from avlab import cache

    if options.clear:
        cache.clear()
    entries = cache.contents()
    print(f"{cache.location()}: {sum(size for *_, size in entries) / 1e6:.1f} MB")
    for kind, count, size in entries:
        print(f"  {kind:<24}{count:>9} entries{size / 1e6:>10.1f} MB")
