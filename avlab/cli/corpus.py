"""Commands that make and check a corpus."""

import sys
from argparse import Namespace
from pathlib import Path

from avlab.cli.options import Commands, add_command
from avlab.datasets.layouts import PRESETS
from avlab.errors import AvlabError

MAX_NOTES = 50  # more would bury the problems


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, scan, "make a manifest from a folder of recordings")
    parser.add_argument("folder", metavar="DIR")
    parser.add_argument(
        "--pattern",
        required=True,
        action="append",
        help=f'such as "{{text}}/{{speaker}}_NO_{{take}}.wav", or a preset: {", ".join(PRESETS)}',
    )
    parser.add_argument("-o", "--out", required=True, metavar="M", type=Path, help="the manifest to write")
    parser.add_argument("--view", choices=["face", "mouth"], help="what the pictures show (default: face)")
    parser.add_argument("--split-on-silence", action="store_true", help="make a row of each stretch of speech")
    parser.add_argument("--pause", type=float, default=0.3, help="the least silence between takes (default: 0.3 s)")
    parser.add_argument("--overwrite", action="store_true", help="replace a manifest that exists")

    parser = add_command(commands, check, "list every problem in a corpus")
    parser.add_argument("manifest", metavar="M")
    parser.add_argument("--all-notes", action="store_true", help="list more than the first 50 notes")
    parser.add_argument("--labels", action="store_true", help="also list the rows that seem to be somebody else")

    parser = add_command(commands, fetch, "download a public corpus, and write its manifest")
    parser.add_argument("corpus", choices=["crema-d"])
    parser.add_argument("folder", nargs="?", metavar="DIR", default="crema-d")
    parser.add_argument("--mirror", metavar="URL", help="another address of the folder that holds the clips")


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
    hidden = set() if options.all_notes else set(notes[MAX_NOTES:])
    for line, level, message in (finding for finding in findings if finding not in hidden):
        print(f"{Path(options.manifest).name} line {line}: {'note: ' * (level == 'note')}{message}")
    problems = len(findings) - len(notes)
    print(
        f"Problems: {problems}. Notes, which stop nothing: {len(notes)}."
        + " --all-notes lists them all." * bool(hidden)
    )
    if options.labels:
        from avlab.corpus.manifest import load_corpus
        from avlab.recognition.labels import check_labels

        doubts = check_labels(load_corpus(options.manifest, keep_going=True))
        for line, message in doubts["message"].items():
            print(f"{Path(options.manifest).name} line {line}: {message}")
        print(f"Labels in doubt: {len(doubts)}.")
    return bool(problems)


def fetch(options: Namespace) -> None:
    from avlab.corpus.manifest import write_manifest
    from avlab.corpus.scan import scan
    from avlab.datasets.fetch import CREDIT, fetch_crema_d

    print(CREDIT, file=sys.stderr)
    clips = fetch_crema_d(options.folder, url=options.mirror)
    manifest = clips.with_name("crema-d.csv")
    if not manifest.exists():  # one that does may hold the user's boxes
        write_manifest(scan(clips, "crema-d").corpus, manifest)
    print(manifest)
