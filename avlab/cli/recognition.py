"""Commands that enrol people, and say who speaks in new recordings."""

import json
from argparse import Namespace
from pathlib import Path

import avlab
from avlab.cli.options import Commands, add_answer_options, add_command, add_run_options
from avlab.errors import AvlabError


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, enrol, "save the speakers of a manifest, for identify")
    parser.add_argument("manifest", nargs="?", metavar="M", help="one clip of each speaker is enough")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the enrolment")
    parser.add_argument("--system", metavar="NAME", help="pretrained (default), pretrained-audio or pretrained-visual")
    parser.add_argument("--add", action="store_true", help="add the manifest's speakers to those in FILE")
    parser.add_argument("--remove", action="append", default=[], metavar="NAME", help="take this person out of FILE")
    add_run_options(parser)

    parser = add_command(commands, identify, "name the speaker of new clips, or label a long recording")
    known = parser.add_mutually_exclusive_group(required=True)
    known.add_argument("--enrol", metavar="M", help="the manifest of the known speakers")
    known.add_argument("--model", metavar="FILE", help="what avlab enrol saved")
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a sound file and a picture file of one name are one clip"
    )
    parser.add_argument("--system", metavar="NAME", help="default: pretrained, given waveforms or faces; else robust")
    parser.add_argument("--view", choices=["face", "mouth"], help="what the pictures show (default: as enrolled)")
    parser.add_argument("--timeline", metavar="OUT.rttm", help="write who speaks when in one recording")
    add_answer_options(parser)
    add_run_options(parser)

    parser = add_command(commands, match, "say whether two clips show the same person")
    parser.add_argument("first", metavar="A", help="a sound file, a video or a picture")
    parser.add_argument("second", metavar="B", help="another")
    parser.add_argument("--json", action="store_true", help="print JSON")


def enrol(options: Namespace) -> None:
    changing = options.add or options.remove
    if bool(options.manifest) != (options.add or not options.remove):
        raise AvlabError("Give a manifest to enrol, a manifest with --add, or --remove NAME.")
    if not changing and Path(options.output).expanduser().exists():
        raise AvlabError(f"{options.output} already exists. Pass --add to add to it, or choose another name.")
    corpus = avlab.load_corpus(options.manifest, keep_going=options.keep_going) if options.manifest else None
    if changing:
        known = avlab.Enrolment.load(options.output).remove(*options.remove)
        if options.system not in (None, known.system):
            raise AvlabError(f"{options.output} is for {known.system}. Leave out --system, or enrol again.")
        known = known if corpus is None else known.add(corpus)
    else:
        known = avlab.enrol(corpus, options.system or "pretrained")
    known.save(options.output)
    print(f"{options.output}: {known}")


def identify(options: Namespace) -> None:
    if options.timeline and len(options.files) > 1:
        raise AvlabError("A timeline is of one recording. Give one file.")
    if options.timeline and Path(options.timeline).expanduser().exists():
        raise AvlabError(f"{options.timeline} already exists. Choose another name, or remove it first.")
    if options.model:
        known = avlab.Enrolment.load(options.model)
    else:
        known = avlab.load_corpus(options.enrol, keep_going=options.keep_going)
    if options.timeline:
        turns = avlab.timeline(known, options.files[0], system=options.system)
        avlab.write_rttm(turns, options.timeline, options.files[0])
        spoken = (turns["end"] - turns["start"]).groupby(turns["speaker"]).sum()
        totals = ", ".join(f"{name} {seconds:.1f} s" for name, seconds in spoken.items()) or "no speech was found"
        print(turns.to_json(orient="records") if options.json else f"{options.timeline}: {totals}")
        return
    answers = avlab.identify(known, options.files, system=options.system, view=options.view, seed=options.seed)
    print(json.dumps([each.summary() for each in answers]) if options.json else "\n\n".join(map(repr, answers)))


def match(options: Namespace) -> None:
    answer = avlab.match(options.first, options.second)
    print(json.dumps(answer.summary()) if options.json else answer)
