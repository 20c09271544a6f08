"""The paper's whole study at its size, from WAV and BMP files as it had them."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image

import avlab
from avlab.corpus.clip import Clip, clips
from avlab.datasets.demo import write_demo_manifest
from avlab.parallel import map_all
from benchmarks.processes import ONE_THREAD, SCRATCH, python
from benchmarks.timing import Row

NAMES = [f"{feature}-{network}" for feature in ("mfcc", "dct", "dwt", "mfcc+dct") for network in ("mlp", "rbf")]
STUDY = """import json, sys, avlab
results = avlab.compare(sys.argv[2:], avlab.load_corpus(sys.argv[1]), "half")
print(json.dumps({name: results[name].accuracy for name in results.systems}))"""


def corpus(speakers: int) -> Path:
    """A generated corpus of 28 syllables × 20 takes, with one mouth still for each utterance."""
    folder = SCRATCH / "study"
    manifest = folder / f"stills-{speakers}.csv"
    if not manifest.exists():
        videos = write_demo_manifest(folder / f"videos-{speakers}.csv", speakers=speakers, takes=20)
        rows = clips(avlab.load_corpus(videos))
        map_all(_save_stills, [rows[first : first + 200] for first in range(0, len(rows), 200)], "Stills")
        table = pd.read_csv(videos)[["speaker", "text", "take", "audio", "visual", "view"]]
        table.assign(visual=table["visual"].str.replace(".mp4", ".bmp")).to_csv(manifest, index=False)
    return manifest


def _save_stills(rows: list[Clip]) -> None:
    for clip in rows:
        Image.fromarray(clip.pictures(frames=1)[1][0]).save(Path(clip.visual).with_suffix(".bmp"))


def rows() -> Iterator[Row]:
    manifest, script = corpus(10), Path(__file__).with_name("plain_study.py")
    with TemporaryDirectory() as cache:
        peer = min(python(script, manifest, **ONE_THREAD) for _ in range(2))  # its first run compiles librosa's code
        theirs = json.loads(peer.printed)
        for state, target in (("cold", 2), ("cached", 6)):
            ours = python("-c", STUDY, manifest, *NAMES, AVLAB_CACHE=cache, **ONE_THREAD)
            rates = json.loads(ours.printed)
            assert all(rates[name] > theirs[name] - 0.03 for name in NAMES), (rates, theirs)
            note = "mean rate {:.1f} % against {:.1f} %".format(
                *(100 * np.mean([*each.values()]) for each in (rates, theirs))
            )
            work = f"the study, 5,600 utterances, {state}"
            yield Row(work, ours.seconds, "plain script", peer.seconds, target, ours.megabytes, peer.megabytes, note)
