"""Commands that run the notebooks."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from avlab.cli.options import Commands, add_command, add_run_options


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, report, "run the notebooks, and write a report that opens offline")
    parser.add_argument("--manifest", metavar="M", help="default: the synthetic demo corpus")
    parser.add_argument("--out", metavar="DIR", type=Path, default=Path("report"), help="default: report")
    parser.add_argument("--only", nargs="+", default=[], metavar="NN", help="these notebooks only, as in: 02 05")
    parser.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="set a parameter")
    parser.add_argument("-f", metavar="params.yaml", type=Path, help="read parameters from a file; -p overrides them")
    parser.add_argument(
        "--grid",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="compare runs with each of these values",
    )
    parser.add_argument("--embed-media", action="store_true", help="include faces, voices and absolute paths")
    parser.add_argument("--notebooks", metavar="DIR", type=Path, help="run your own copies of the notebooks")
    add_run_options(parser)

    parser = add_command(commands, lab, "open the notebooks in JupyterLab; options after DIR go to JupyterLab")
    parser.add_argument(
        "folder", nargs="?", metavar="DIR", type=Path, help="gets a copy of each notebook that it lacks"
    )


def report(options: Namespace) -> int:
    # If it is installed, jsonschema spends over a second on this parser of web addresses, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from avlab.report import build, parameter_file

    values, grid, only, notebooks = parameter_file.read(options.f) if options.f else ({}, {}, [], None)
    flags = {"manifest": options.manifest, "embed_media": options.embed_media, "keep_going": options.keep_going}
    given = dict(options.p) | {name: value for name, value in flags.items() if value}
    grid = {name: items for name, items in grid.items() if name not in given} | {
        name: items for name, *items in options.grid
    }
    request = parameter_file.Request(values | given, grid, options.only or only, options.notebooks or notebooks)
    try:
        failures = build.report(options.out, request)
    except KeyboardInterrupt:
        print(f"avlab: stopped. Any report in {options.out} is as it was.", file=sys.stderr)
        raise
    for failure in failures:
        print(f"avlab: {failure}", file=sys.stderr)
    print(options.out / "index.html")
    return bool(failures)


def lab(options: Namespace) -> None:
    from jupyterlab.labapp import LabApp

    from avlab.notebook.parameters import notebook_folder

    source = notebook_folder()
    in_checkout = source.parent == Path.cwd().resolve()
    folder = options.folder or (source if in_checkout else Path("avlab-notebooks"))
    folder.mkdir(parents=True, exist_ok=True)
    for notebook in source.glob("*.ipynb"):
        if not os.path.lexists(folder / notebook.name):
            shutil.copyfile(notebook, folder / notebook.name)
    # Without this, a "python3" kernel in the user's own Jupyter folder would win over this environment's.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    own = any("default_url" in option for option in options.extra)
    first = [] if own else [f"--LabApp.default_url=/lab/tree/{min(source.glob('*.ipynb')).name}"]
    LabApp.launch_instance([f"--ServerApp.root_dir={folder.resolve()}", *first, *options.extra])
