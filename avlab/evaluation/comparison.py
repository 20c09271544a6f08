"""Train and test systems on a corpus."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.degradation import Degradation, degrade
from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.protocol import Protocol, modality
from avlab.evaluation.result import Result
from avlab.fingerprint import fingerprint
from avlab.models.enrolment import LAYERS, Job, rows_identity, score_job, seeded
from avlab.parallel import map_all
from avlab.systems.named import system as named_system

Conditions = Mapping[str, Mapping[str, Any]]
WORDS = {"light": "light × {:g}", "blur": "blur of {:.1%} height", "grain": "grain of {:g} levels"}


class Comparison:
    """The results of several systems under several conditions, on the same test rows.

    ``comparison["mfcc-mlp"]`` is a system's result under the first condition, and ``comparison["mfcc-mlp", "0 dB"]``
    under another. ``skipped`` gives the reason for each system that this corpus cannot test.
    """

    def __init__(self, results: dict[tuple[Any, str], Result], skipped: dict[Any, str]) -> None:
        self.results = results
        self.skipped = skipped

    @property
    def systems(self) -> list[Any]:
        return list(dict.fromkeys(system for system, _ in self.results))

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(condition for _, condition in self.results))

    def __getitem__(self, name: Any) -> Result:
        if name in self.results:
            return self.results[name]
        if name in self.systems:
            return self.results[name, self.conditions[0]]
        system = name[0] if isinstance(name, tuple) and name not in self.skipped else name
        if system in self.skipped:
            raise NotTestable(self.skipped[system])
        raise KeyError(name)

    def __contains__(self, name: Any) -> bool:
        return name in self.results or name in self.systems

    def only(self, *systems: Any) -> "Comparison":
        """The same comparison, cut down to these systems, in this order."""
        results = {key: result for name in systems for key, result in self.results.items() if key[0] == name}
        return Comparison(results, {name: self.skipped[name] for name in systems if name in self.skipped})

    def under(self, conditions: Iterable[str]) -> "Comparison":
        """The same comparison, cut down to these conditions, in this order."""
        keys = [(name, title) for name in self.systems for title in conditions]
        return Comparison({key: self.results[key] for key in keys}, self.skipped)

    def require(self) -> None:
        """Raise the reason if there is no result at all."""
        if not self.results:
            raise NotTestable(next(iter(self.skipped.values()), "There is no system to compare."))

    def __len__(self) -> int:
        return len(self.results)

    def table(self) -> pd.DataFrame:
        """One row of headline figures for each result."""
        return pd.DataFrame([result.summary() for result in self.results.values()])

    def __repr__(self) -> str:
        lines = [f"{result.system}, {result.condition}: {result}" for result in self.results.values()]
        return "\n".join([*lines, *(f"{name} is skipped. {reason}" for name, reason in self.skipped.items())])


def evaluate(
    system: Any,
    corpus: pd.DataFrame,
    split: Any = None,
    *,
    snr: float | None = None,
    noise: str | Path = "white",
    seed: int = 0,
    keep_going: bool = False,
    **degradation: Any,
) -> Result:
    """Train a system (an estimator or a name) on each fold's training rows, and score the fold's test rows.

    ``split`` is a name or a scikit-learn splitter. ``snr``, ``noise`` and other settings of ``Degradation`` degrade the
    test rows only. ``seed`` seeds the noise, and every part of the system whose ``random_state`` is None.
    """
    name = system if isinstance(system, str) else type(system).__name__
    corpus = corpus.assign(_keep_going=True) if keep_going else corpus
    return compare({name: system}, corpus, split, conditions=condition(snr, noise, **degradation), seed=seed)[name]


def condition(snr: float | None = None, noise: str | Path = "white", **degradation: Any) -> dict[str, dict[str, Any]]:
    """One test condition under a label that describes it. Join several with ``|``.

    >>> condition() | condition(snr=10)
    {'clean': {}, 'white noise at 10 dB': {'snr': 10, 'noise': 'white'}}
    """
    Degradation(snr, str(noise), **degradation)  # refuses a mistake, even in a setting that is not in use
    words = [] if snr is None else [f"{Path(noise).name} noise at {snr:g} dB"]
    words += [WORDS.get(name, name + " {}").format(value) for name, value in degradation.items()]
    return {", ".join(words) or "clean": ({} if snr is None else {"snr": snr, "noise": str(noise)}) | degradation}


@cache.session()
def compare(
    systems: Mapping[Any, Any] | Iterable[str],
    corpus: pd.DataFrame,
    split: Any = None,
    *,
    conditions: Conditions | None = None,
    seed: int = 0,
) -> Comparison:
    """Evaluate systems (names, or a mapping from labels to names or estimators), fitting each once for all conditions.

    ``conditions`` maps a label to settings of ``Degradation``, as in ``{"clean": {}, "10 dB": {"snr": 10}}``.
    """
    systems = prepare(systems, seed)
    try:
        protocol = Protocol(corpus, split)
    except NotTestable as error:
        return Comparison({}, dict.fromkeys(systems, str(error)))
    tests = {
        title: degrade(protocol.corpus, **{"seed": seed, **settings}) if settings else protocol.corpus
        for title, settings in (conditions or {"clean": {}}).items()
    }
    notes, skipped = screen(systems, protocol, list(tests.values()))
    test_sets = [[rows.iloc[test] for rows in tests.values()] for _, test in protocol.folds]
    jobs = [
        (protocol.enrol(systems[name], train), test_sets[fold])
        for name in notes
        for fold, (train, _) in enumerate(protocol.folds)
    ]
    outcomes = iter(map_all(partial(_attempt, speakers=protocol.speakers), jobs, "Fitting and scoring"))
    results = {}
    for name in notes:
        folds = [next(outcomes) for _ in protocol.folds]
        if reasons := [fold for fold in folds if isinstance(fold, str)]:
            skipped[name] = reasons[0]
            continue
        scores, seconds = zip(*folds, strict=True)
        for index, title in enumerate(tests):
            details: dict[str, Any] = {"condition": title, "seed": seed, "fit_seconds": seconds, "notes": notes[name]}
            details["modality"] = modality(systems[name])
            results[name, title] = protocol.result([fold[index] for fold in scores], system=label(name), **details)
    return Comparison(results, skipped)


def _attempt(job: Job, speakers: list[str]) -> Any:
    """A job's scores, or the reason why its system cannot learn from these rows."""
    try:
        return score_job(job, speakers)
    except NotTestable as reason:
        return str(reason)


def label(name: Any) -> str:
    """A system's label as text."""
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def prepare(systems: Mapping[Any, Any] | Iterable[str], seed: int) -> dict[Any, Any]:
    """Seeded estimators by label."""
    if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**32):
        raise AvlabError(f"The seed is a whole number from 0 to 4294967295, not {seed!r}.")
    labelled = systems if isinstance(systems, Mapping) else {name: name for name in systems}
    return {
        name: seeded(named_system(each) if isinstance(each, str) else each, seed) for name, each in labelled.items()
    }


def screen(
    systems: dict[Any, Any], protocol: Protocol, tests: list[pd.DataFrame]
) -> tuple[dict[Any, list[str]], dict[Any, str]]:
    """The notes of each system that the corpus can test, and the reason for each that it cannot."""
    tested = np.unique(np.concatenate([test for _, test in protocol.folds]))
    degraded = [rows.iloc[tested] for rows in tests if rows is not protocol.corpus]
    folds = [(train.tobytes(), test.tobytes()) for train, test in protocol.folds]
    setting = cache.key("protocol", cache.code_version(*LAYERS, "evaluation"), folds, protocol.labels.tolist())
    degraded_identity = [rows_identity(rows) for rows in degraded]

    def verdict(system: Any) -> list[str] | str:
        try:
            return protocol.check(system, degraded)
        except NotTestable as error:
            return str(error)

    estimators = list(systems.values())
    keys = [
        cache.key("checks", setting, fingerprint(each), rows_identity(protocol.corpus, each), degraded_identity)
        for each in estimators
    ]
    found = dict(zip(systems, cache.remember(keys, lambda new: [verdict(estimators[i]) for i in new]), strict=True))
    notes = {name: value for name, value in found.items() if isinstance(value, list)}
    return notes, {name: value for name, value in found.items() if isinstance(value, str)}
