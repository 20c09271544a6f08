"""Try a grid of settings, and choose the best without the rows that its rate comes from."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from avlab import cache
from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.comparison import Comparison, Conditions, compare, prepare
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.result import Result
from avlab.models.enrolment import score_all
from avlab.systems.named import configure


class Sweep(Comparison):
    """A comparison whose systems are the settings of a grid: single values, or tuples in the order of ``names``."""

    names: list[str]
    estimators: dict[Any, Any]
    protocol: Callable[[], Protocol]

    @cache.session()
    def best(self, among: Callable[[Any], bool] = lambda setting: True) -> Result:
        """The result of choosing, in each fold, the setting that does best on held-out *training* rows.

        The highest rate of the sweep itself is too hopeful, as luck on the test rows helped to pick it.
        """
        self.require()
        settings = [setting for setting in self.systems if among(setting)]
        if not settings:
            raise NotTestable("The grid has no setting in the range that is asked about.")
        protocol, scores, chosen = self.protocol(), [], []
        for fold, (train, _) in enumerate(protocol.folds):
            inner = protocol.development_folds(train, most=2)
            jobs = [
                (protocol.enrol(self.estimators[setting], inside), [protocol.corpus.iloc[outside]])
                for setting in settings
                for inside, outside in inner
            ]
            outcomes = iter(score_all(jobs, protocol.speakers))
            trials = [protocol.result([next(outcomes)[0][0] for _ in inner], inner, system="") for _ in settings]
            chosen.append(settings[min(range(len(settings)), key=lambda i: (trials[i].errors, trials[i].eer))])
            result = self[chosen[-1]]
            scores.append(result.scores[result.tested["fold"].to_numpy() == fold])
        return replace(result, system="chosen on training rows", scores=pd.concat(scores), chosen=tuple(chosen))


def sweep(
    system: Any,
    corpus: pd.DataFrame,
    split: Any = None,
    *,
    conditions: Conditions | None = None,
    seed: int = 0,
    name: str = "",
    **grid: Sequence[Any],
) -> Sweep:
    """Evaluate a system at every combination of settings, as in ``sweep("dct-mlp", corpus, hidden=[10, 30])``."""
    if not grid or not all(len(values) for values in grid.values()):
        raise AvlabError("A sweep needs at least one setting with at least one value, such as hidden=[10, 30].")
    (estimator,) = prepare({"": system}, seed).values()
    estimators = {
        values if len(grid) > 1 else values[0]: configure(estimator, **dict(zip(grid, values, strict=True)))
        for values in product(*grid.values())
    }
    comparison = compare(estimators, corpus, split, conditions=conditions, seed=seed)
    name = name or (system if isinstance(system, str) else type(system).__name__)
    for (setting, _), result in comparison.results.items():
        values = setting if len(grid) > 1 else [setting]
        result.system = f"{name} ({', '.join(f'{key} {value}' for key, value in zip(grid, values, strict=True))})"
    swept = Sweep(comparison.results, comparison.skipped)
    swept.names, swept.estimators = list(grid), estimators
    swept.protocol = lambda: Protocol(corpus, split)
    return swept


def over_seeds(
    systems: Any, corpus: pd.DataFrame, split: Any = None, *, seeds: Sequence[int] = (0, 1, 2), **options: Any
) -> pd.DataFrame:
    """How much each system's accuracy depends on its random start: the mean, spread and range over seeds."""
    comparisons = [compare(systems, corpus, split, seed=seed, **options) for seed in seeds]
    comparisons[0].require()
    rates = pd.DataFrame({name: [each[name].accuracy for each in comparisons] for name in comparisons[0].systems})
    return pd.DataFrame({"mean": rates.mean(), "spread": rates.std(), "lowest": rates.min(), "highest": rates.max()})
