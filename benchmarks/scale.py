"""Ten times the paper's size, on all cores. Generating the corpus takes some minutes, once, and 3 GB of disk."""

import json
import shutil
from collections.abc import Iterator

from benchmarks.processes import SCRATCH, python
from benchmarks.study import STUDY, corpus
from benchmarks.timing import Row

EXTRACTION = """import sys, avlab
corpus = avlab.load_corpus(sys.argv[1])
for feature in avlab.MFCC(), avlab.DCT(frames=1): feature.usable(corpus)"""


def rows() -> Iterator[Row]:
    for speakers in (10, 100):
        manifest, cache, size = corpus(speakers), SCRATCH / "cache", f"{560 * speakers:,} utterances"
        shutil.rmtree(cache, ignore_errors=True)
        extracted = python("-c", EXTRACTION, manifest, AVLAB_CACHE=cache)
        yield Row(f"MFCC and DCT of {size}", extracted.seconds, megabytes=extracted.megabytes)
        for name in ("mfcc+dct-mlp", "mfcc+dct-rbf", "robust"):
            run = python("-c", STUDY, manifest, name, AVLAB_CACHE=cache)
            note = f"{100 * json.loads(run.printed)[name]:.1f} %"
            yield Row(f"then {name} on {size}", run.seconds, megabytes=run.megabytes, note=note)
        shutil.rmtree(cache)
