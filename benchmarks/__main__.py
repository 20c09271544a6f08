"""``make bench``: print a Markdown table for each topic. Name topics to run only those."""

import os
import sys
from importlib import import_module
from tempfile import TemporaryDirectory

from benchmarks.processes import DATA
from benchmarks.timing import Row

TOPICS = ("analysis", "models", "decoding", "tracking", "video", "recognition", "study", "waiting", "widgets", "scale")


def line(row: Row) -> str:
    ratio = row.peer_seconds and row.peer_seconds / row.seconds
    met = row.target is None or (ratio >= row.target if ratio else row.seconds <= row.target)
    cells = [
        row.work,
        f"{row.seconds:.3g} s",
        f"{row.peer}: {row.peer_seconds:.3g} s" if ratio else "",
        f"{ratio:.1f}×" if ratio else "",
        "" if row.target is None else f"{row.target:g}{'×' if ratio else ' s'}{'' if met else ', **missed**'}",
        " / ".join(f"{each:.0f}" for each in (row.megabytes, row.peer_megabytes) if each is not None),
        row.note,
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(TOPICS):
        raise SystemExit(f"There is no topic {', '.join(unknown)}. Use {', '.join(TOPICS)}.")
    with TemporaryDirectory() as cache:
        os.environ["AVLAB_CACHE"] = cache
        if (DATA / "models").exists():
            os.environ.setdefault("AVLAB_MODELS", str(DATA / "models"))
        for topic in sys.argv[1:] or TOPICS:
            print(f"\n## {topic}\n\n| work | avlab | peer | ratio | target | MB, avlab / peer | note |\n{'|---' * 7}|")
            for row in import_module(f"benchmarks.{topic}").rows():
                print(line(row), flush=True)
