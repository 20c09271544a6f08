"""The ``avlab`` command. Answers go to standard output, and progress to standard error.

Each command imports what it needs when it runs, so that help is instant.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from avlab.cli import corpus, evaluation, recognition, reports
from avlab.errors import AvlabError, BadRows


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="avlab", description="Tell who speaks from voice, lips or both.")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for topic in (reports, corpus, evaluation, recognition):
        topic.add_commands(commands)
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors=stream.errors)  # a Windows code page cannot hold every name
    given, extra = list(sys.argv[1:] if arguments is None else arguments), []
    if given[:1] == ["lab"] and not {"-h", "--help"} & set(given):  # from the first option on, all is for JupyterLab
        first = next((place for place, word in enumerate(given) if word.startswith("-")), len(given))
        given, extra = given[:first], given[first:]
    options = parser().parse_args(given)
    options.extra = extra
    if getattr(options, "scheduler", None):
        os.environ["AVLAB_SCHEDULER"] = options.scheduler
    try:
        return int(options.run(options) or 0)
    except BadRows as error:
        advice = "\nMend these rows or, where only their media are at fault, pass --keep-going to count them as errors."
        print(f"avlab: {error}{advice * hasattr(options, 'keep_going')}", file=sys.stderr)
    except (AvlabError, OSError) as error:
        print(f"avlab: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
