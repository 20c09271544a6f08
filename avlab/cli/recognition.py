"""Commands that say who speaks in new recordings."""

import json
from argparse import Namespace

import avlab
from avlab.cli.options import Commands, add_answer_options, add_command, add_run_options


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, identify, "rank the enrolled speakers for new clips")
    parser.add_argument("--enrol", required=True, metavar="M", help="the manifest of the known speakers")
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a sound file and a picture file of one name are one clip"
    )
    parser.add_argument("--system", default="robust", metavar="NAME", help="default: robust")
    parser.add_argument("--view", choices=["face", "mouth"], help="what the pictures show (default: as enrolled)")
    add_answer_options(parser)
    add_run_options(parser)


def identify(options: Namespace) -> None:
    corpus = avlab.load_corpus(options.enrol, keep_going=options.keep_going)
    answers = avlab.identify(corpus, options.files, system=options.system, view=options.view, seed=options.seed)
    print(json.dumps([each.summary() for each in answers]) if options.json else "\n\n".join(map(repr, answers)))
