"""What a person waits for at the command line, on all cores."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from avlab.datasets.demo import write_demo_manifest
from benchmarks.processes import python
from benchmarks.timing import Row


def rows() -> Iterator[Row]:
    for work, arguments in (("import avlab", ["-c", "import avlab"]), ("avlab --help", ["-m", "avlab", "--help"])):
        yield Row(work, min(python(*arguments).seconds for _ in range(3)), target=0.5)
    with TemporaryDirectory() as name:
        folder = Path(name)
        demo, settings = write_demo_manifest(folder / "demo.csv"), {"AVLAB_CACHE": folder / "cache"}
        made = python("-c", "import sys, avlab; avlab.load_corpus(sys.argv[1])", demo, **settings)
        yield Row("generating the demo corpus", made.seconds, target=30, megabytes=made.megabytes)
        for state, target in (("cold", 120), ("cached", 30)):
            run = python("-m", "avlab", "report", "--manifest", demo, "--out", folder / "report", **settings)
            note = f"cache: {(folder / 'cache' / 'cache.sqlite').stat().st_size / 1e6:.0f} MB; the target is 250"
            yield Row(f"all notebooks, demo, {state}", run.seconds, target=target, megabytes=run.megabytes, note=note)
