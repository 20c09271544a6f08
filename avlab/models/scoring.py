"""One way to train any system, to read its scores, and to walk through its parts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags

from avlab.errors import AvlabError, BadRows, NotTestable
from avlab.features.extraction import Feature
from avlab.features.storage import compute_together


def train(system: Any, rows: pd.DataFrame, speakers: Any, *, optional: bool = False) -> Any:
    """A fitted copy of the system, which never sees a ``speaker`` column; or None if no two speakers have usable rows.

    Rows without the system's features, where that is excused (see ``Feature.usable``), train nothing.
    """
    rows, labels = rows.drop(columns="speaker", errors="ignore"), np.asarray(speakers)

    def fit(kept: Any) -> Any:
        try:
            return clone(system).fit(rows[kept], labels[kept]) if len(set(labels[kept])) > 1 else None
        except ValueError as error:  # NumPy wraps what Frames says of being taken for a number
            if isinstance(error.__cause__, AvlabError):
                raise error.__cause__ from None
            raise

    return _on_usable(fit, system, rows, optional)


def score(model: Any, rows: pd.DataFrame, speakers: Sequence[Any], *, optional: bool = False) -> np.ndarray:
    """Rows × ``speakers`` from what :func:`train` gave: NaN for a speaker not enrolled, and for an unusable row."""
    rows, scores = rows.drop(columns="speaker", errors="ignore"), np.full((len(rows), len(speakers)), np.nan)

    def fill(kept: Any) -> np.ndarray:
        if model is not None and len(scores[kept]):
            scores[kept] = speaker_scores(model, rows[kept], speakers)
        return scores

    return _on_usable(fill, model, rows, optional)


def _on_usable(work: Callable[[Any], Any], system: Any, rows: pd.DataFrame, optional: bool) -> Any:
    """Most corpora have no bad row, so the rows are screened only after one has turned up."""
    try:
        return work(slice(None))
    except (BadRows, NotTestable):
        return work(usable(system, rows, optional=optional))


def seeded(system: Any, seed: int | None) -> Any:
    """A copy of the system in which every generator that had no seed has this one."""
    system = clone(system)
    for part in all_parts(system):
        if part.get_params(deep=False).get("random_state", 0) is None:
            part.set_params(random_state=seed)
    return system


def speaker_scores(classifier: Any, X: Any, speakers: Any = None) -> np.ndarray:
    """Rows × speakers from a fitted classifier or pipeline: higher is likelier, and NaN is no evidence.

    The columns are ``speakers``, by default the classifier's own.
    """
    while isinstance(classifier, Pipeline) or hasattr(classifier, "best_estimator_"):
        if isinstance(classifier, Pipeline):
            X = classifier[:-1].transform(X) if len(classifier) > 1 else X
        classifier = classifier[-1] if isinstance(classifier, Pipeline) else classifier.best_estimator_
    for method in ("speaker_scores", "decision_function", "predict_proba"):
        if hasattr(classifier, method):
            scores = np.asarray(getattr(classifier, method)(X), dtype=float)
            break
    else:
        scores = (np.asarray(classifier.predict(X))[:, None] == classifier.classes_).astype(float)
    if scores.ndim == 1:  # scikit-learn gives two classes one column
        scores = np.column_stack([-scores, scores])
    if speakers is None:
        return scores
    place = {speaker: index for index, speaker in enumerate(speakers)}
    spread = np.full((len(scores), len(place)), np.nan)
    spread[:, [place[speaker] for speaker in classifier.classes_]] = scores
    return spread


def best_column(scores: np.ndarray) -> np.ndarray:
    """The column of each row's highest score, or -1 for a row with no evidence."""
    return np.where(np.isnan(scores).all(axis=1), -1, np.where(np.isnan(scores), -np.inf, scores).argmax(axis=1))


def parts(estimator: Any) -> Iterator[Any]:
    """The estimators directly inside an estimator."""
    pending = list(estimator.get_params(deep=False).values())
    while pending:
        value = pending.pop(0)
        if isinstance(value, list | tuple | dict):
            pending[:0] = value.values() if isinstance(value, dict) else value
        elif hasattr(value, "get_params") and not isinstance(value, type):
            yield value


def all_parts(estimator: Any) -> Iterator[Any]:
    """An estimator and every estimator inside it, at any depth."""
    yield estimator
    for part in parts(estimator):
        yield from all_parts(part)


def usable(estimator: Any, rows: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
    """Which rows have every feature that the estimator needs. Raises for bad rows that nothing excuses."""
    if hasattr(estimator, "usable"):
        return estimator.usable(rows, optional=optional)
    masks = [usable(part, rows, optional=optional) for part in parts(estimator)]
    return np.all([np.ones(len(rows), dtype=bool), *masks], axis=0)


def stateless(step: Any) -> bool:
    """Whether a pipeline step learns nothing from the rows that it is given."""
    if isinstance(step, Pipeline | FeatureUnion):
        return all(map(stateless, parts(step)))
    return isinstance(step, BaseEstimator) and not get_tags(step).requires_fit


def features_of(system: Any) -> list[Feature]:
    """The parts of a system that read recordings."""
    return [part for part in all_parts(system) if isinstance(part, Feature)]


def read_together(systems: Iterable[Any], tables: Sequence[pd.DataFrame]) -> None:
    """Compute the systems' features of these rows in one pass over the recordings, for later steps to find ready."""

    def reading(part: Any) -> Iterator[Feature]:
        if isinstance(part, Feature):
            yield part
        elif not getattr(part, "alters_rows", False):
            yield from chain.from_iterable(map(reading, parts(part)))

    with suppress(NotTestable):  # the system that it concerns will say so
        compute_together(chain.from_iterable(map(reading, systems)), tables)


def streams_read(system: Any) -> tuple[str, ...]:
    """Which of "picture" and "sound" the system's features read; both, if it does not say."""
    return tuple(sorted({stream for part in features_of(system) for stream in part.streams} or ("picture", "sound")))
