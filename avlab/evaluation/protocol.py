"""A corpus with its folds, and the one loop that turns systems into results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted
from sklearn.model_selection import StratifiedKFold

from avlab.corpus.manifest import complete
from avlab.corpus.splits import Fold, Split, inner_folds, protocol_column, splitter, standard_order
from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.result import Result
from avlab.evaluation.scores import Job, Scores, first_reason, networks, run_jobs
from avlab.systems.descriptions import describe, modality

Round = tuple[np.ndarray, Sequence[pd.DataFrame]]  # the positions of the training rows, and the rows of each test


class Protocol:
    """The folds of a split. ``impostors`` are speakers who are tested, and withheld from all fitting."""

    def __init__(
        self, corpus: pd.DataFrame, split: Any = None, *, groups: str | None = None, impostors: Sequence[str] = ()
    ) -> None:
        if not isinstance(corpus, pd.DataFrame) or "speaker" not in corpus:
            raise AvlabError("The corpus is a DataFrame with a speaker column. Get one from avlab.load_corpus.")
        self.corpus = complete(corpus if corpus.index.is_unique else corpus.reset_index(drop=True))
        self.corpus = self.corpus.astype({"speaker": str})
        self.labels = self.corpus["speaker"].to_numpy(dtype=object)
        if unknown := set(impostors) - set(self.labels):
            raise AvlabError(f"The corpus has no speaker {', '.join(map(str, unknown))}.")
        self.withheld = self.corpus["speaker"].isin(impostors).to_numpy()
        self._order = standard_order(self.corpus)
        self.splitter = splitter(split, self.corpus)
        self.name, sides = self._divide(groups)
        self.folds: list[Fold] = [(train[~self.withheld[train]], test) for train, test in sides]
        if not self.folds or any(len(set(self.labels[train])) < 2 for train, _ in self.folds):
            raise NotTestable(f"The {self.name} split must leave at least two speakers to train on. Add recordings.")
        if not any(set(self.labels[test]) & set(self.labels[train]) for train, test in self.folds):
            raise NotTestable(f"The {self.name} split tests no speaker whom it trains on. Choose another split.")
        self.speakers = natsorted({speaker for train, _ in self.folds for speaker in self.labels[train]})

    def _divide(self, groups: str | None) -> tuple[str, list[Fold]]:
        """The split's name and its folds. A splitter that needs groups gets that column, or the sessions or takes."""
        divide, rows = self.splitter, self.corpus
        if isinstance(divide, int | np.integer):
            if not 2 <= divide <= rows["speaker"].value_counts().max():
                raise AvlabError(f"A number of folds is from 2 to the most rows that a speaker has, not {divide}.")
            sides = StratifiedKFold(divide).split(rows, self.labels[self._order])
            divide = Predefined([(self._order[train], np.sort(self._order[test])) for train, test in sides])
            name = f"{self.splitter}-fold"
        elif hasattr(divide, "split"):
            name = getattr(divide, "name", type(divide).__name__)
        else:
            raise AvlabError(f"The split is a name, a number of folds or a scikit-learn splitter, not {divide!r}.")
        if not (
            hasattr(divide, "get_metadata_routing") and divide.get_metadata_routing().consumes("split", ["groups"])
        ):
            if groups:
                raise AvlabError(f"The {name} split takes no groups. Give a splitter such as GroupKFold(3).")
            return name, list(divide.split(rows, self.labels))
        groups = groups or ("session" if rows["session"].nunique() > 1 else "take")
        if groups not in rows:
            raise AvlabError(f"There is no column {groups!r} to group by. The corpus has: {', '.join(map(str, rows))}.")
        return f"{name} by {groups}", list(divide.split(rows, self.labels, rows[groups].to_numpy()))

    def development_folds(self, train: np.ndarray, *, most: int = 3) -> list[Fold]:
        """Folds for choosing settings and thresholds with no test row: the dev rows, or folds of the training rows."""
        if isinstance(self.splitter, Split) and self.splitter.name.startswith("column:"):
            part = protocol_column(self.corpus, self.splitter.name.removeprefix("column:"))
            if len(dev := np.flatnonzero((part == "dev") & ~self.withheld)):
                return [(train, dev)]
        train = self.ordered(train)
        folds = inner_folds(self.corpus.iloc[train], self.labels[train], most=most)
        if not folds:
            raise NotTestable("Choosing a setting or a threshold needs more training takes, to hold some out.")
        return [(train[inside], train[outside]) for inside, outside in folds]

    def development_share(self, train: np.ndarray) -> float:
        """The share of these training rows on which their development folds train."""
        return float(np.mean([len(inside) for inside, _ in self.development_folds(train)]) / len(train))

    def ordered(self, positions: np.ndarray) -> np.ndarray:
        """The positions in an order that does not depend on the manifest's."""
        return positions[np.argsort(self._order.argsort()[positions], kind="stable")]

    def rounds(self, folds: Sequence[Fold], versions: Sequence[pd.DataFrame] = ()) -> list[Round]:
        """Each fold, with its test rows taken from each version of the corpus; by default, from the corpus itself."""
        return [(train, [rows.iloc[test] for rows in versions or [self.corpus]]) for train, test in folds]

    def run(
        self, systems: Mapping[Any, Any], rounds: Sequence[Round], rule_rows: pd.DataFrame | None = None
    ) -> dict[Any, list[Result] | NotTestable]:
        """Fit each system once in each round. It gets a result for each test, or the reason why it cannot learn."""
        trains = [self.ordered(train) for train, _ in rounds]
        sides = [
            (self.corpus.iloc[train], self.labels[train], tests)
            for train, (_, tests) in zip(trains, rounds, strict=True)
        ]
        outcomes = iter(
            run_jobs([Job(system, *side, rule_rows=rule_rows) for system in systems.values() for side in sides])
        )
        enrolled = [np.unique(self.labels[train]) for train in trains]
        tested = [_tested(tables, enrolled) for tables in zip(*(tests for _, tests in rounds), strict=True)]
        results: dict[Any, Any] = {}
        for name, system in systems.items():
            folds: list[Any] = [next(outcomes) for _ in rounds]
            results[name] = first_reason(folds) or [
                self._result(name, system, rows, scores, enrolled) for rows, *scores in zip(tested, *folds, strict=True)
            ]
        return results

    def run_one(self, system: Any, rounds: Sequence[Round], name: str = "", **options: Any) -> list[Result]:
        """:meth:`run` for one system, which must be able to learn."""
        if isinstance(results := self.run({name: system}, rounds, **options)[name], NotTestable):
            raise results
        return results

    def _result(self, name: Any, system: Any, tested: pd.DataFrame, folds: list[Scores], enrolled: list) -> Result:
        """Columns go by name, so that a speaker who is absent from a fold shifts nothing."""
        everyone = pd.Index(self.speakers)

        def table(blocks: list[np.ndarray]) -> pd.DataFrame:
            values = np.full((len(tested), len(everyone)), np.nan, blocks[0].dtype)
            parts = np.split(values, np.cumsum([len(block) for block in blocks])[:-1])
            for part, block, speakers in zip(parts, blocks, enrolled, strict=True):
                part[:, everyone.get_indexer(speakers)] = block
            return pd.DataFrame(values, tested.index, everyone)

        return Result(
            ", ".join(map(str, name)) if isinstance(name, tuple) else str(name),
            self.name,
            tested,
            table([fold.values for fold in folds]),
            fit_seconds=tuple(fold.fit_seconds for fold in folds),
            modality=modality(system),
            description=describe(system),
            networks=networks(system),
            evidence={stream: table([fold.evidence[stream] for fold in folds]) for stream in folds[0].evidence},
            corpus=self.corpus,
        )


class Predefined:
    """A splitter that gives these folds."""

    def __init__(self, folds: Sequence[Fold]) -> None:
        self.folds = folds

    def split(self, X: pd.DataFrame, y: Any = None) -> Sequence[Fold]:
        return self.folds


def _tested(tables: Sequence[pd.DataFrame], enrolled: list[np.ndarray]) -> pd.DataFrame:
    return pd.concat(
        rows.assign(fold=fold, enrolled=rows["speaker"].isin(speakers))
        for fold, (rows, speakers) in enumerate(zip(tables, enrolled, strict=True))
    )
