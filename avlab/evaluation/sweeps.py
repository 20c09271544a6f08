"""Try a grid of settings, and choose the best without the rows that its rate comes from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.splits import fewer
from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.comparison import Comparison, Conditions, compare, compare_on, prepare, title
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.result import Result
from avlab.systems.named import configure

AMOUNTS = ("takes", "clips")  # settings of the split, and not of the system


class Sweep(Comparison):
    """A comparison whose systems are the settings of a grid: single values, or tuples in the order of ``names``."""

    names: list[str]
    estimators: dict[Any, Any]
    protocol: Protocol

    @cache.session()
    def best(self, among: Callable[[Any], bool] = lambda setting: True) -> Result:
        """The result of choosing, in each fold, the setting that does best on held-out *training* rows.

        The highest rate of the sweep itself is too hopeful, as luck on the test rows helped to pick it.
        """
        self.require()
        if set(AMOUNTS) & set(self.names):
            raise AvlabError("The number of takes or clips is no setting to choose. Read the sweep's table instead.")
        candidates = {setting: self.estimators[setting] for setting in self.systems if among(setting)}
        if not candidates:
            raise NotTestable("The grid has no setting in the range that is asked about.")
        protocol, scores, chosen = self.protocol, [], []
        inner = [protocol.development_folds(train, most=2) for train, _ in protocol.folds]
        outer = np.repeat(range(len(inner)), list(map(len, inner)))  # the fold to which each inner one belongs
        outcomes = protocol.run(candidates, protocol.rounds(list(chain(*inner))))
        tried = {setting: each[0] for setting, each in outcomes.items() if isinstance(each, list)}
        if not tried:
            raise NotTestable("Choosing a setting needs more training takes, to hold some out.")
        for fold in range(len(inner)):
            held_out = {setting: _part(each, outer[each.tested["fold"]] == fold) for setting, each in tried.items()}
            chosen.append(min(held_out, key=lambda setting: (held_out[setting].errors, held_out[setting].eer)))
            result = self[chosen[-1]]
            scores.append(result.scores[result.tested["fold"].to_numpy() == fold])
        return replace(
            result, system="chosen on training rows", scores=pd.concat(scores), chosen=tuple(chosen), evidence={}
        )


def _part(result: Result, rows: np.ndarray) -> Result:
    return replace(result, tested=result.tested[rows], scores=result.scores[rows], evidence={})


@cache.session()
def sweep(
    system: Any,
    corpus: pd.DataFrame,
    split: Any = None,
    *,
    groups: str | None = None,
    conditions: Conditions | None = None,
    seed: int = 0,
    name: str = "",
    **grid: Sequence[Any],
) -> Sweep:
    """Evaluate a system at every combination of some settings.

    Parameters
    ----------
    system, corpus, split, groups, conditions, seed
        As in :func:`evaluate` and :func:`compare`.
    name : str, optional
        What to call the system in tables.
    **grid : list
        The values of each setting, named as in :func:`configure`. Two more names limit the training rows, and leave
        the test rows as they are: ``takes`` of each text, and enrolment ``clips`` of each speaker.

    Returns
    -------
    Sweep
        ``swept[30]`` is one setting's result, and ``swept.best()`` that of choosing on training rows.

    Examples
    --------
    >>> sweep("dct-rbf", corpus, coefficients=[1, 30]).best().chosen
    (30, 30, 30)
    >>> sweep("mfcc-gmm", corpus, clips=[1, 4]).table()["system"].tolist()
    ['mfcc-gmm (clips 1)', 'mfcc-gmm (clips 4)']
    """
    if not grid or any(isinstance(values, str | int | float) or not len(values) for values in grid.values()):
        raise AvlabError("A sweep needs at least one setting with a list of values, such as hidden=[10, 30].")
    (estimator,) = prepare({"": system}, seed).values()
    points = {
        each if len(grid) > 1 else each[0]: dict(zip(grid, each, strict=True)) for each in product(*grid.values())
    }
    by_amount: dict[tuple, dict[Any, Any]] = defaultdict(dict)
    swept = Sweep({}, {})
    swept.names, swept.estimators = list(grid), {}
    for point, settings in points.items():
        swept.estimators[point] = configure(estimator, **{key: settings[key] for key in grid if key not in AMOUNTS})
        by_amount[tuple(map(settings.get, AMOUNTS))][point] = swept.estimators[point]
    try:
        swept.protocol = protocol = Protocol(corpus, split, groups=groups)
    except NotTestable as reason:
        swept.skipped = dict.fromkeys(points, str(reason))
        return swept
    for amounts, systems in by_amount.items():
        folds = [(fewer(protocol.corpus, train, *amounts), test) for train, test in protocol.folds]
        found = compare_on(protocol, folds, systems, conditions, seed)
        swept.results |= found.results
        swept.skipped |= found.skipped
    swept.results = swept.only(*points).results
    for (point, _), result in swept.results.items():
        result.system = (
            f"{name or title(system)} ({', '.join(f'{key} {value}' for key, value in points[point].items())})"
        )
    return swept


def over_seeds(
    systems: Any, corpus: pd.DataFrame, split: Any = None, *, seeds: Sequence[int] = (0, 1, 2), **options: Any
) -> pd.DataFrame:
    """How much each system's accuracy depends on its random start.

    Parameters
    ----------
    systems, corpus, split, **options
        As in :func:`compare`.
    seeds : list of int
        One comparison is run with each.

    Returns
    -------
    DataFrame
        For each system: the ``mean``, ``spread`` (standard deviation), ``lowest`` and ``highest`` rate, as fractions.

    Examples
    --------
    >>> over_seeds(["mfcc-rbf"], corpus, seeds=[0, 1])["spread"].tolist()
    [0.0]
    """
    comparisons = [compare(systems, corpus, split, seed=seed, **options) for seed in seeds]
    comparisons[0].require()
    rates = pd.DataFrame({name: [each[name].accuracy for each in comparisons] for name in comparisons[0].systems})
    return pd.DataFrame({"mean": rates.mean(), "spread": rates.std(), "lowest": rates.min(), "highest": rates.max()})
