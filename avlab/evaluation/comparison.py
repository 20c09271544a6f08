"""Train and test systems on a corpus."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.degradation import Degradation, degrade
from avlab.corpus.splits import Fold
from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.display import Shown, rates_table
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.result import Result
from avlab.evaluation.screening import Screened, screen
from avlab.models.scoring import seeded
from avlab.systems.named import system as named_system

Conditions = Mapping[str, Mapping[str, Any]]
WORDS = {
    "light": "light × {:g}",
    "blur": "blur of {:.1%} height",
    "grain": "grain of {:g} levels",
    "duration": "the first {:g} s",
}


class Comparison(Shown):
    """The results of several systems under several conditions, on the same test rows.

    ``comparison["mfcc-mlp"]`` is a system's result under the first condition, and ``comparison["mfcc-mlp", "0 dB"]``
    under another. ``skipped`` gives the reason for each system that this corpus cannot test.
    In a notebook, it shows itself as a table in per cent; ``table()`` gives the figures as fractions.

    Parameters
    ----------
    results : dict
        A :class:`Result` for each pair of a system's label and a condition's.
    skipped : dict
        A reason for each label that has no result.

    Examples
    --------
    >>> rates = compare(["mfcc-rbf", "face-rbf"], corpus)
    >>> rates.systems, list(rates.skipped)
    (['mfcc-rbf'], ['face-rbf'])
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

    def record(self) -> dict[str, Any]:
        rows = [result.summary() for result in self.results.values()]
        return {"kind": "results", "rows": rows, "skipped": {str(name): why for name, why in self.skipped.items()}}

    def percent(self) -> pd.DataFrame:
        return rates_table(self.record()["rows"])

    def __repr__(self) -> str:
        lines = [f"{result.system}, {result.condition}: {result}" for result in self.results.values()]
        return "\n".join([*lines, *(f"{name} is skipped. {reason}" for name, reason in self.skipped.items())])


def evaluate(
    system: Any,
    corpus: pd.DataFrame,
    split: Any = None,
    *,
    groups: str | None = None,
    snr: float | None = None,
    noise: str | Path = "white",
    seed: int = 0,
    keep_going: bool = False,
    **degradation: Any,
) -> Result:
    """Train a system on each fold's training rows, and score the fold's test rows.

    Parameters
    ----------
    system : str or estimator
        A name such as ``"mfcc-mlp"``, or any scikit-learn classifier of corpus rows.
    corpus : DataFrame
        From :func:`load_corpus`, or some of its rows.
    split : str, int or splitter, optional
        A name (see :class:`Split`), a number of stratified folds, or a scikit-learn splitter. By default it suits
        the corpus.
    groups : str, optional
        The column by which a splitter such as ``GroupKFold`` groups the rows. By default it is ``session`` or, with
        only one, ``take``. The result's ``split`` says which was used.
    snr : float, optional
        Add noise to the test rows, at this signal-to-noise ratio in dB.
    noise : str or path
        white, coloured, babble or a sound file.
    seed : int
        Seeds the noise, and every part of the system whose ``random_state`` is None.
    keep_going : bool
        Count test rows with unusable media as errors, and do not stop for them.
    **degradation
        Other settings of :class:`Degradation` for the test rows, such as ``blur`` or ``duration``.

    Returns
    -------
    Result

    Raises
    ------
    Leak
        If a test row shares its recording with a training row.

    Examples
    --------
    >>> result = evaluate("mfcc-rbf", corpus, "half", snr=20)
    >>> result.n_test, result.chance, result.scores.shape
    (45, 0.2, (45, 5))
    """
    name, conditions = title(system), condition(snr, noise, **degradation)
    corpus = corpus.assign(_keep_going=True) if keep_going else corpus
    return compare({name: system}, corpus, split, groups=groups, conditions=conditions, seed=seed)[name]


def condition(snr: float | None = None, noise: str | Path = "white", **degradation: Any) -> dict[str, dict[str, Any]]:
    """One test condition, under a label that describes it. Join several with ``|``.

    Parameters
    ----------
    snr : float, optional
        The signal-to-noise ratio in dB, or None for no noise.
    noise : str or path
        white, coloured, babble or a sound file.
    **degradation
        Other settings of :class:`Degradation`, such as ``light=0.5`` or ``duration=1`` (seconds).

    Examples
    --------
    >>> condition() | condition(snr=10)
    {'clean': {}, 'white noise at 10 dB': {'snr': 10, 'noise': 'white'}}
    """
    degradation = {name: value for name, value in degradation.items() if value is not None}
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
    groups: str | None = None,
    conditions: Conditions | None = None,
    seed: int = 0,
) -> Comparison:
    """Evaluate several systems on the same test rows, fitting each once for all conditions.

    Parameters
    ----------
    systems : list of str, or dict
        Names of systems, or a mapping from your own labels to names or estimators.
    corpus, split, groups, seed
        As in :func:`evaluate`.
    conditions : dict of str to dict, optional
        For each label, settings of :class:`Degradation` for the test rows; see :func:`condition`.

    Returns
    -------
    Comparison
        A system that the corpus cannot test is listed in its ``skipped``, with the reason.

    Examples
    --------
    >>> rates = compare(["mfcc-rbf", "dct-rbf"], corpus, conditions=condition() | condition(snr=0))
    >>> rates["mfcc-rbf"].accuracy > rates["mfcc-rbf", "white noise at 0 dB"].accuracy
    True
    """
    systems = prepare(systems, seed)
    try:
        protocol = Protocol(corpus, split, groups=groups)
    except NotTestable as error:
        return Comparison({}, dict.fromkeys(systems, str(error)))
    return compare_on(protocol, protocol.folds, systems, conditions, seed)


def compare_on(
    protocol: Protocol, folds: list[Fold], systems: dict[Any, Any], conditions: Conditions | None, seed: int
) -> Comparison:
    """:func:`compare` for seeded estimators, on the protocol's folds or on folds with fewer training rows."""
    conditions = conditions or condition()
    versions = [under(settings, protocol.corpus, seed) for settings in conditions.values()]
    tested = np.unique(np.concatenate([test for _, test in folds]))
    degraded = [rows.iloc[tested] for rows in versions if rows is not protocol.corpus]
    verdicts = dict(zip(systems, screen(list(systems.values()), protocol, degraded), strict=True))
    screened = {name: verdict for name, verdict in verdicts.items() if isinstance(verdict, Screened)}
    skipped, results = {name: str(verdicts[name]) for name in systems if name not in screened}, {}
    fair = {name: screened[name].fair(systems[name]) for name in screened}
    for name, outcome in protocol.run(fair, protocol.rounds(folds, versions)).items():
        if isinstance(outcome, NotTestable):
            skipped[name] = str(outcome)
            continue
        details: dict[str, Any] = {"seed": seed, "notes": screened[name].notes, "clue": screened[name].clue}
        for (label, settings), result in zip(conditions.items(), outcome, strict=True):
            results[name, label] = replace(result, condition=label, degradation={**settings}, **details)
    return Comparison(results, skipped)


def under(settings: Mapping[str, Any] | None, rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The rows as they are tested under a condition."""
    return degrade(rows, **{"seed": seed, **settings}) if settings else rows


def title(system: Any) -> str:
    """What to call a system that was given no label."""
    return system if isinstance(system, str) else type(system).__name__


def prepare(systems: Mapping[Any, Any] | Iterable[str], seed: int) -> dict[Any, Any]:
    """Seeded estimators by label."""
    if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**32):
        raise AvlabError(f"The seed is a whole number from 0 to 4294967295, not {seed!r}.")
    listed = [systems] if isinstance(systems, str) else systems
    labelled = listed if isinstance(listed, Mapping) else {name: name for name in listed}
    return {
        name: seeded(named_system(each) if isinstance(each, str) else each, seed) for name, each in labelled.items()
    }
