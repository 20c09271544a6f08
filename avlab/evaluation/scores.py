"""Fit a system and score test rows, doing no work that the cache already holds."""

import os
import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab import cache
from avlab.corpus.degradation import Degradation
from avlab.errors import NotTestable
from avlab.fingerprint import fingerprint
from avlab.fusion.streams import Fusion, RuleFold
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


Outcome = list[Scores] | NotTestable
Pending = tuple[Job, list[str]]  # a job, and the key of each of its tests' scores


@cache.session()
def run_jobs(jobs: Sequence[Job]) -> list[Outcome]:
    """For each job, the scores of each of its tests, or else why its system cannot learn from those rows.

    Jobs that fit the same system to the same rows, as the inner folds of different outer folds may, share one fit.
    """
    keyed = [(job, *_keys(job)) for job in jobs]
    found: dict[str, Any] = cache.lookup(key for *_, keys in keyed for key in keys)
    wanted: dict[str, tuple[Job, dict[str, pd.DataFrame]]] = {}
    for job, model, keys in keyed:
        if missing := {key: rows for key, rows in zip(keys, job.tests, strict=True) if key not in found}:
            wanted.setdefault(model, (job, {}))[1].update(missing)
    pending = [(job._replace(tests=list(tests.values())), list(tests)) for job, tests in wanted.values()]
    whole, fusions = (
        [each for each in pending if (type(each[0].system) in FUSIONS) == fused] for fused in (False, True)
    )
    outcomes = map_all(_scored_whole, whole, "Fitting and scoring") + _scored_by_stream(fusions)
    for (_, keys), outcome in zip(whole + fusions, outcomes, strict=True):
        found |= dict.fromkeys(keys, outcome) if isinstance(outcome, NotTestable) else zip(keys, outcome, strict=True)
    return [first_reason(scores := [found[key] for key in keys]) or scores for *_, keys in keyed]


def first_reason(outcomes: Sequence[Any]) -> NotTestable | None:
    """The first of these outcomes that says why there are no scores, if any does."""
    return next((outcome for outcome in outcomes if isinstance(outcome, NotTestable)), None)


def _remembered(keys: list[str], compute: Callable[[list[int]], list[Scores]]) -> Outcome:
    try:
        return cache.remember(keys, compute)
    except NotTestable as reason:
        return reason.with_traceback(None)


def _scored_whole(pending: Pending) -> Outcome:
    """The system is fitted only if some test's scores are still missing: another run may have got there first."""
    job, keys = pending

    def compute(new: list[int]) -> list[Scores]:
        started = time.process_time()
        model = train(job.system, job.rows, job.speakers, optional=job.optional)
        seconds, speakers = time.process_time() - started, list(np.unique(job.speakers))
        return [Scores(score(model, job.tests[test], speakers, optional=job.optional), {}, seconds) for test in new]

    return _remembered(keys, compute)


def _scored_by_stream(fusions: list[Pending]) -> list[Outcome]:
    """``Fusion.fit`` and its scores, with each stream as a job of its own, which other rules and conditions share."""
    plans, jobs = [], []
    for job, _ in fusions:
        folds, systems = job.system.rule_folds(*_rule_rows(job)), job.system.seeded_streams().values()
        sides = [*((fold.rows, fold.speakers, [fold.tests]) for fold in folds), (job.rows, job.speakers, job.tests)]
        jobs += [Job(system, *side, optional=True) for side in sides for system in systems]
        plans.append((folds, len(sides) * len(systems)))
    outcomes = iter(run_jobs(jobs) if jobs else ())
    tasks = [(*each, folds, list(islice(outcomes, count))) for each, (folds, count) in zip(fusions, plans, strict=True)]
    return map_all(_fused, tasks, "Fusing")


def _fused(task: tuple[Job, list[str], list[RuleFold], list[Any]]) -> Outcome:
    """The task ends with the streams' outcomes: in each of the rule's folds, and then on all the training rows."""
    job, keys, folds, outcomes = task

    def compute(new: list[int]) -> list[Scores]:
        fusion, names = clone(job.system), list(dict(job.system.streams))
        *inner, final = (outcomes[first : first + len(names)] for first in range(0, len(outcomes), len(names)))
        fusion.fit_rule(*_rule_rows(job), folds, [[scores.values for (scores,) in fold] for fold in inner])
        seconds, found = sum(outcome[0].fit_seconds for outcome in outcomes), []
        for test in new:
            scores = np.stack([stream[test].values for stream in final], axis=1)
            values, evidence = fusion.fuse(job.tests[test].drop(columns="speaker", errors="ignore"), scores)
            by_stream = dict(zip(names, evidence.astype(np.float32).swapaxes(0, 1), strict=True))
            found.append(Scores(values, by_stream, seconds))
        return found

    return first_reason(outcomes) or _remembered(keys, compute)


def _rule_rows(job: Job) -> tuple[pd.DataFrame, Any]:
    rows, speakers = (job.rows, job.speakers) if job.rule_rows is None else (job.rule_rows, job.rule_rows["speaker"])
    return rows.drop(columns="speaker", errors="ignore"), speakers


def _keys(job: Job) -> tuple[str, list[str]]:
    """The key of the fitted system, and those of its tests' scores."""
    # A generator that nobody seeded gives other numbers each time, and the cache must not freeze one draw.
    unseeded = any(getattr(part, "random_state", 0) is None for part in all_parts(job.system)) and os.urandom(16)
    training, *tests = rows_identities([job.rows, *job.tests], job.system)
    model = cache.key("model", system_identity(job.system), job.optional, unseeded, training, job.speakers.tolist())
    if job.rule_rows is not None and type(job.system) in FUSIONS:
        model = cache.key("model", model, rows_identities([job.rule_rows]), job.rule_rows["speaker"].tolist())
    return model, [cache.key("scores", model, test) for test in tests]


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
