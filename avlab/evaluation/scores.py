"""Fit a system and score test rows, doing no work that the cache already holds."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab import cache
from avlab.corpus.degradation import Degradation
from avlab.errors import NotTestable
from avlab.fingerprint import fingerprint
from avlab.fusion.streams import Fusion
from avlab.io import media
from avlab.models.scoring import all_parts, features_of, score, streams_read, train
from avlab.parallel import map_all
from avlab.systems.pretrained import Pretrained

LAYERS = ("dsp", "io", "lips", "datasets", "corpus", "features", "models", "fusion", "systems", "evaluation")
FUSIONS = (Fusion, Pretrained)  # scored stream by stream; a subclass may fit in its own way, and is scored whole


class Scores(NamedTuple):
    """Test rows × the training rows' speakers, sorted: the ``values``, and the ``evidence`` of each fused stream."""

    values: np.ndarray
    evidence: dict[str, np.ndarray]
    fit_seconds: float


class Job(NamedTuple):
    """A system, its training rows and their speakers, and the sets of rows to score.

    ``optional`` is for a stream of a fusion. ``rule_rows`` train a fusion's rule, if the training rows are not to.
    """

    system: Any
    rows: pd.DataFrame
    speakers: np.ndarray
    tests: Sequence[pd.DataFrame]
    optional: bool = False
    rule_rows: pd.DataFrame | None = None


@cache.session()
def run_jobs(jobs: Sequence[Job]) -> list[list[Scores] | NotTestable]:
    """For each job, the scores of each of its tests, or else why its system cannot learn from those rows."""
    keyed = [(job, _keys(job)) for job in jobs]
    found = cache.lookup([key for _, keys in keyed for key in keys])
    pending = [(job, keys) for job, keys in keyed if not found.keys() >= set(keys)]
    fresh = iter(map_all(_attempt, pending, "Fitting and scoring"))
    return [[found[key] for key in keys] if found.keys() >= set(keys) else next(fresh) for _, keys in keyed]


def _attempt(keyed: tuple[Job, list[str]]) -> list[Scores] | NotTestable:
    """The system is fitted only if some test's scores are still missing."""
    job, keys = keyed
    try:
        return cache.remember(keys, lambda new: _computed(job._replace(tests=[job.tests[test] for test in new])))
    except NotTestable as reason:
        return reason.with_traceback(None)


def _computed(job: Job) -> list[Scores]:
    if type(job.system) in FUSIONS:
        return _fused(job)
    started = time.process_time()
    model = train(job.system, job.rows, job.speakers, optional=job.optional)
    seconds, speakers = time.process_time() - started, list(np.unique(job.speakers))
    return [Scores(score(model, rows, speakers, optional=job.optional), {}, seconds) for rows in job.tests]


def _fused(job: Job) -> list[Scores]:
    """``Fusion.fit`` and its scores, with each stream as a job of its own, which other rules and conditions share."""
    fusion, seconds = clone(job.system), []

    def streams(tasks: list[tuple]) -> list[list[np.ndarray]]:
        outcomes = []
        jobs = [Job(system, rows, speakers, tests, optional=True) for system, rows, speakers, *tests in tasks]
        for outcome in run_jobs(jobs):
            if isinstance(outcome, NotTestable):
                raise outcome
            seconds.append(outcome[0].fit_seconds)
            outcomes.append([each.values for each in outcome])
        return outcomes

    rows, speakers = (job.rows, job.speakers) if job.rule_rows is None else (job.rule_rows, job.rule_rows["speaker"])
    unlabelled = rows.drop(columns="speaker", errors="ignore")
    fusion.fit_rule(unlabelled, speakers, lambda tasks: [scores for (scores,) in streams(tasks)])
    systems, found = fusion.seeded_streams(), []
    final = streams([(system, job.rows, job.speakers, *job.tests) for system in systems.values()])
    for rows, *scores in zip(job.tests, *final, strict=True):
        values, evidence = fusion.fuse(rows.drop(columns="speaker", errors="ignore"), np.stack(scores, axis=1))
        by_stream = dict(zip(systems, evidence.astype(np.float32).swapaxes(0, 1), strict=True))
        found.append(Scores(values, by_stream, sum(seconds)))
    return found


def _keys(job: Job) -> list[str]:
    # A generator that nobody seeded gives other numbers each time, and the cache must not freeze one draw.
    unseeded = any(getattr(part, "random_state", 0) is None for part in all_parts(job.system)) and time.time_ns()
    training, *tests = rows_identities([job.rows, *job.tests], job.system)
    model = cache.key("model", system_identity(job.system), job.optional, unseeded, training, job.speakers.tolist())
    if job.rule_rows is not None and type(job.system) in FUSIONS:
        model = cache.key("model", model, rows_identities([job.rule_rows]), job.rule_rows["speaker"].tolist())
    return [cache.key("scores", model, test) for test in tests]


def system_identity(system: Any) -> str:
    """A digest of a system's settings, of its code and of its pretrained networks."""
    return cache.key("system", cache.code_version(*LAYERS), fingerprint(system), networks(system))


def networks(system: Any) -> dict[str, str]:
    """The SHA-256 sum of each pretrained network that a system uses, by name."""
    return {name: digest for part in features_of(system) for name, digest in part.networks().items()}


def rows_identities(tables: Sequence[pd.DataFrame], system: Any = None) -> list[str]:
    """A digest of each table's values and of the state of its files, as far as a system can tell them apart."""
    streams, features = (("picture", "sound"), []) if system is None else (streams_read(system), features_of(system))
    identities = []
    for rows in tables:
        content, recipes = _content(rows)
        settings = {
            each: (each.of_sound() * ("sound" in streams), each.of_picture() * ("picture" in streams))
            for each in set(recipes)
            if isinstance(each, Degradation)
        }
        degraded = [settings.get(each) for each in recipes] if any(map(any, settings.values())) else None
        imported = [_content(other)[0] for part in features if (other := part.sources(rows)) is not rows]
        identities.append(cache.key("rows", content, degraded, imported))
    return identities


def _content(rows: pd.DataFrame) -> tuple[str, list]:
    """A digest of all but the speakers and the degradation, and then the latter. A session reads each table once."""
    with cache.session() as session:
        if ("content", id(rows)) not in session:
            columns = {name: rows[name].tolist() for name in rows if name != "speaker"}
            recipes = columns.pop("_degradation", [])
            stamps = [path and media.stamp(path) for name in ("audio", "visual") for path in columns.get(name, [])]
            digest = cache.key("table", rows.index.tolist(), columns, stamps)
            session["content", id(rows)] = digest, recipes, rows  # holding the table keeps its id its own
        return session["content", id(rows)][:2]
