"""Options that several commands share."""

from argparse import ArgumentParser, Namespace, _SubParsersAction
from collections.abc import Callable

Commands = _SubParsersAction


def add_command(commands: Commands, run: Callable[[Namespace], int | None], purpose: str) -> ArgumentParser:
    """A command with the name of the function that runs it."""
    parser = commands.add_parser(run.__name__, help=purpose, description=purpose, allow_abbrev=False)
    parser.set_defaults(run=run)
    return parser


def add_answer_options(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("--keep-going", action="store_true", help="count unusable rows, and do not stop for them")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="send the work to a Dask cluster")
