"""Fit a system on training rows and score other rows, doing no work that the cache already holds."""

import time
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab import cache
from avlab.corpus.degradation import Degradation
from avlab.errors import AvlabError, BadRows, NotTestable
from avlab.fingerprint import fingerprint
from avlab.io import media
from avlab.models.scoring import all_parts, speaker_scores, streams_read, usable
from avlab.parallel import map_all

LAYERS = ("dsp", "io", "lips", "datasets", "corpus", "features", "models", "fusion")
NEEDS_VECTORS = (
    "A step that takes one vector for each utterance was given frames. Put Stretch(), MiddleFrame() or Statistics() "
    "before it, or wrap it in EachFrame or FrameVote."
)


class Enrolment:
    """A system and its training rows. It is fitted when the first score is needed that the cache lacks.

    Rows without the system's features, where those are excused (see ``Feature.usable``), train nothing and score NaN.
    The system never sees a ``speaker`` column.
    """

    def __init__(self, system: Any, rows: pd.DataFrame, speakers: Any, *, optional: bool = False) -> None:
        self.system = system
        self.rows = rows.drop(columns="speaker", errors="ignore")
        self.labels = np.asarray(speakers)
        self.optional = optional
        self.seconds = 0.0

    @cached_property
    def model(self) -> Any:
        """The fitted system, or None if under two speakers have usable rows."""

        def fit(kept: np.ndarray) -> Any:
            if len(set(self.labels[kept])) < 2:
                return None
            started = time.process_time()
            try:
                model = clone(self.system).fit(self.rows[kept], self.labels[kept])
            except ValueError as error:
                if "array element with a sequence" not in str(error):
                    raise
                raise AvlabError(NEEDS_VECTORS) from error
            self.seconds = time.process_time() - started
            return model

        return self._on_usable(fit, self.rows)[0]

    def scores(self, rows: pd.DataFrame, speakers: Sequence[Any]) -> np.ndarray:
        """Rows × ``speakers``: NaN for a speaker who is not enrolled, and for a row that cannot be scored."""
        rows = rows.drop(columns="speaker", errors="ignore")
        ((scores, self.seconds),) = cache.remember([self.key(rows)], lambda _: [(self._score(rows), self.seconds)])
        return pd.DataFrame(scores, columns=np.unique(self.labels)).reindex(columns=speakers).to_numpy(dtype=float)

    def key(self, rows: pd.DataFrame) -> str:
        """The cache key of the scores of these rows."""
        return cache.key("scores", self._identity, rows_identity(rows, self.system))

    @cached_property
    def _identity(self) -> str:
        # A generator that nobody seeded gives other numbers each time, and the cache must not freeze one draw.
        settings = [part.get_params(deep=False) for part in all_parts(self.system)]
        unseeded = any(setting.get("random_state", 0) is None for setting in settings) and time.time_ns()
        recipe = cache.code_version(*LAYERS), fingerprint(self.system), self.optional, unseeded
        return cache.key(
            "enrolment",
            recipe,
            rows_identity(self.rows, self.system),
            self.labels.tolist(),
        )

    def _score(self, rows: pd.DataFrame) -> np.ndarray:
        enrolled = np.unique(self.labels)
        scores = np.full((len(rows), len(enrolled)), np.nan)
        if self.model is not None:
            found, kept = self._on_usable(
                lambda kept: speaker_scores(self.model, rows[kept], enrolled) if kept.any() else np.nan, rows
            )
            scores[kept] = found
        return scores

    def _on_usable(self, work: Any, rows: pd.DataFrame) -> tuple[Any, np.ndarray]:
        """Most corpora have no bad row, so the rows are screened only after one has turned up."""
        try:
            kept = np.ones(len(rows), dtype=bool)
            return work(kept), kept
        except (BadRows, NotTestable):
            kept = usable(self.system, rows, optional=self.optional)
            return work(kept), kept


def rows_identity(rows: pd.DataFrame, system: Any = None) -> str:
    """A digest of the rows' values and of the state of their files, as far as a system can tell them apart."""
    columns = {name: rows[name].tolist() for name in rows if name != "speaker"}
    stamps = [path and media.stamp(path) for name in ("audio", "visual") for path in columns.get(name, [])]
    streams = ("picture", "sound") if system is None else streams_read(system)
    recipes = columns.pop("_degradation", [])
    settings = {
        each: (each.of_sound() * ("sound" in streams), each.of_picture() * ("picture" in streams))
        for each in set(recipes)
        if isinstance(each, Degradation)
    }
    degraded = [settings.get(recipe) for recipe in recipes] if any(map(any, settings.values())) else None
    sources = [] if system is None else [part.sources(rows) for part in all_parts(system) if hasattr(part, "sources")]
    imported = [rows_identity(other) for other in sources if other is not rows]
    return cache.key("rows", rows.index.tolist(), columns, stamps, degraded, imported)


def seeded(system: Any, seed: int | None) -> Any:
    """A copy of the system in which every generator that had no seed has this one."""
    system = clone(system)
    for part in all_parts(system):
        if part.get_params(deep=False).get("random_state", 0) is None:
            part.set_params(random_state=seed)
    return system


Job = tuple[Enrolment, Sequence[pd.DataFrame]]


def score_all(jobs: Sequence[Job], speakers: Sequence[Any]) -> list[tuple[list[np.ndarray], float]]:
    """For each enrolment, the scores of each of its sets of rows and the seconds that fitting took; in parallel."""
    return map_all(partial(score_job, speakers=speakers), jobs, "Fitting and scoring")


def score_job(job: Job, speakers: Sequence[Any]) -> tuple[list[np.ndarray], float]:
    """One job of :func:`score_all`."""
    enrolment, tests = job
    scores = [enrolment.scores(rows, speakers) for rows in tests]
    vars(enrolment).pop("model", None)  # a sweep would otherwise hold all its fitted systems
    return scores, enrolment.seconds
