"""The robust system, fitted and scored on 1,500 real clips from an empty cache, as a command from start to finish."""

import json
import tempfile
from collections.abc import Iterator

from benchmarks.processes import DATA, ONE_THREAD, python
from benchmarks.timing import Row


def rows() -> Iterator[Row]:
    manifest = DATA / "virtual-people.csv"
    if not manifest.exists():
        return
    answers = []
    for cores, settings in (("one core", ONE_THREAD), ("two cores", {"AVLAB_JOBS": 2})):
        with tempfile.TemporaryDirectory() as cache:
            command = "-m", "avlab", "evaluate", manifest, "--system", "robust", "--split", "half", "--json"
            run = python(*command, AVLAB_CACHE=cache, AVLAB_MODELS=DATA / "models", **settings)
        answers.append(json.loads(run.printed)["accuracy"])
        assert answers[-1] == answers[0] > 0.95
        work = f"robust on 1,500 clips with face stills, cold, {cores}"
        yield Row(work, run.seconds, target=30, megabytes=run.megabytes, note=f"accuracy {answers[-1]:.1%}")
