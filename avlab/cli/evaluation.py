"""Commands that measure a system, and the cache that remembers its scores."""

import json
from argparse import Namespace
from pathlib import Path

import avlab
from avlab.cli.options import Commands, add_answer_options, add_command, add_run_options
from avlab.errors import AvlabError

SPLITS = "half, first:N, take, session, text or column:NAME (default: chosen from the corpus)"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, evaluate, "train and test one system")
    parser.add_argument("manifest", metavar="M")
    parser.add_argument("--system", required=True, metavar="NAME", help="such as mfcc-mlp, mfcc+dct-rbf or robust")
    parser.add_argument("--split", metavar="S", help=SPLITS)
    parser.add_argument("--snr", type=float, metavar="DB", help="add noise to the test rows")
    parser.add_argument("--duration", type=float, metavar="SECONDS", help="test on only the start of each row")
    parser.add_argument("--noise", help="white (default), coloured, babble or a sound file")
    parser.add_argument("--scores", metavar="FILE", type=Path, help="also save every trial's score in a new CSV file")
    add_answer_options(parser)
    add_run_options(parser)

    parser = add_command(commands, trials, "score a list of pairs of recordings, of people never seen")
    parser.add_argument("list", metavar="LIST", help="lines of `1 a.wav b.wav` (VoxCeleb) or `a b target` (Kaldi)")
    parser.add_argument("--root", required=True, metavar="DIR", help="the folder of the recordings, or of wav.scp")
    parser.add_argument("--system", default="pretrained", metavar="NAME", help="or pretrained-audio, pretrained-visual")
    parser.add_argument("--prior", type=float, default=0.01, metavar="P", help="of a genuine pair (default: 0.01)")
    parser.add_argument("--scores", metavar="FILE", type=Path, help="also save `enrol test score` lines in a new file")
    add_answer_options(parser)
    add_run_options(parser)

    parser = add_command(commands, cache, "show what the cache holds")
    parser.add_argument("--clear", action="store_true", help="empty it")


def evaluate(options: Namespace) -> None:
    from avlab.corpus.sheet import replace_file
    from avlab.tables import to_csv

    if options.noise and options.snr is None:
        raise AvlabError("--noise needs --snr, which says how loud the noise is.")
    _check_new(options.scores)
    avlab.system(options.system)  # refuses a mistyped name before the corpus is read
    corpus = avlab.load_corpus(options.manifest, keep_going=options.keep_going)
    noise = {"snr": options.snr, "noise": options.noise or "white", "duration": options.duration}
    result = avlab.evaluate(options.system, corpus, options.split, seed=options.seed, **noise)
    if options.scores:
        replace_file(options.scores, to_csv(result.trials()).encode())
    print(json.dumps(result.summary()) if options.json else repr(result))


def trials(options: Namespace) -> None:
    from avlab.corpus.sheet import replace_file

    _check_new(options.scores)
    settings = {name: getattr(options, name) for name in ("root", "prior", "keep_going", "seed")}
    result = avlab.trials(options.list, options.system, **settings)
    if options.scores:
        replace_file(options.scores, result.to_kaldi().encode())
    print(json.dumps(result.summary()) if options.json else repr(result))


def _check_new(scores: Path | None) -> None:
    if scores and (scores.exists() or not scores.parent.is_dir()):
        raise AvlabError(f"--scores needs a new file in a folder that exists, which {scores} is not.")


def cache(options: Namespace) -> None:
    from avlab import cache

    if options.clear:
        cache.clear()
    entries = cache.contents()
    print(f"{cache.location()}: {sum(size for *_, size in entries) / 1e6:.1f} MB")
    for kind, count, size in entries:
        print(f"  {kind:<24}{count:>9} entries{size / 1e6:>10.1f} MB")
