"""The ``avlab`` command's options. The work is in ``commands``, which is imported late so that help is instant."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from avlab.errors import AvlabError, BadRows

SPLITS = "half, first:N, take, session, text or column:NAME (default: chosen from the corpus)"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="avlab", description="Tell who speaks from voice, lips or both.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    report = command("report", "run the notebooks, and write a report that opens offline")
    report.add_argument("--manifest", metavar="M", help="default: the synthetic demo corpus")
    report.add_argument("--out", metavar="DIR", type=Path, default=Path("report"), help="default: report")
    report.add_argument("--only", nargs="+", default=[], metavar="NN", help="these notebooks only, as in: 02 05")
    report.add_argument("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="set a parameter")
    report.add_argument("-f", metavar="params.yaml", type=Path, help="read parameters from a file; -p overrides them")
    report.add_argument(
        "--grid",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="compare runs with each of these values",
    )
    report.add_argument("--embed-media", action="store_true", help="include faces, voices and absolute paths")
    report.add_argument("--notebooks", metavar="DIR", type=Path, help="run your own copies of the notebooks")

    lab = command("lab", "open the notebooks in JupyterLab; any options after DIR go to JupyterLab")
    lab.add_argument("folder", nargs="?", metavar="DIR", type=Path, help="gets a copy of each notebook that it lacks")

    evaluate = command("evaluate", "train and test one system")
    evaluate.add_argument("manifest", metavar="M")
    evaluate.add_argument("--system", required=True, metavar="NAME", help="such as mfcc-mlp, mfcc+dct-rbf or robust")
    evaluate.add_argument("--split", metavar="S", help=SPLITS)
    evaluate.add_argument("--snr", type=float, metavar="DB", help="add noise to the test rows")
    evaluate.add_argument("--noise", help="white (default), coloured, babble or a sound file")
    evaluate.add_argument("--scores", metavar="FILE", type=Path, help="also save every trial's score in a new CSV file")

    scan = command("scan", "make a manifest from a folder of recordings")
    scan.add_argument("folder", metavar="DIR")
    scan.add_argument(
        "--pattern",
        required=True,
        action="append",
        help="such as '{text}/{speaker}_NO_{take}.wav', or a preset: "
        "grid, lombard-grid, vidtimit, avletters, arabic-commands, crema-d",
    )
    scan.add_argument("-o", "--out", required=True, metavar="M", type=Path, help="the manifest to write")
    scan.add_argument("--view", choices=["face", "mouth"], help="what the pictures show (default: face)")
    scan.add_argument("--split-on-silence", action="store_true", help="make a row of each stretch of speech")
    scan.add_argument("--pause", type=float, default=0.3, help="the least silence between takes (default: 0.3 s)")
    scan.add_argument("--overwrite", action="store_true", help="replace a manifest that exists")

    check = command("check", "list every problem in a corpus")
    check.add_argument("manifest", metavar="M")
    check.add_argument("--all-notes", action="store_true", help="list more than the first 50 notes")

    fetch = command("fetch", "download a public corpus, and write its manifest")
    fetch.add_argument("corpus", choices=["crema-d"])
    fetch.add_argument("folder", nargs="?", metavar="DIR", default="crema-d")

    identify = command("identify", "rank the enrolled speakers for new clips")
    identify.add_argument("--enrol", required=True, metavar="M", help="the manifest of the known speakers")
    identify.add_argument(
        "files", nargs="+", metavar="FILE", help="a sound file and a picture file of one name are one clip"
    )
    identify.add_argument("--system", default="robust", metavar="NAME", help="default: robust")
    identify.add_argument("--view", choices=["face", "mouth"], help="what the pictures show (default: as enrolled)")

    command("cache", "show what the cache holds").add_argument("--clear", action="store_true", help="empty it")

    for each in (evaluate, identify):
        each.add_argument("--seed", type=int, default=0, metavar="N")
        each.add_argument("--json", action="store_true", help="print JSON")
    for each in (report, evaluate, identify):
        each.add_argument("--keep-going", action="store_true", help="count unusable rows, and do not stop for them")
        each.add_argument("--scheduler", metavar="ADDRESS", help="send the work to a Dask cluster")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    given, extra = list(sys.argv[1:] if arguments is None else arguments), []
    if given[:1] == ["lab"] and not {"-h", "--help"} & set(given):  # from the first option on, all is for JupyterLab
        first = next((place for place, word in enumerate(given) if word.startswith("-")), len(given))
        given, extra = given[:first], given[first:]
    options = parser().parse_args(given)
    options.extra = extra
    if getattr(options, "scheduler", None):
        os.environ["AVLAB_SCHEDULER"] = options.scheduler
    from avlab import commands

    try:
        return int(getattr(commands, options.command)(options) or 0)
    except BadRows as error:
        advice = "\nMend these rows or, where only their media are at fault, pass --keep-going to count them as errors."
        print(f"avlab: {error}{advice * hasattr(options, 'keep_going')}", file=sys.stderr)
    except (AvlabError, OSError) as error:
        print(f"avlab: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
