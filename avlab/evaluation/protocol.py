"""A corpus with its folds, and the checks that come before any system is fitted on it."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab.corpus.clip import clips
from avlab.corpus.manifest import complete, where
from avlab.corpus.splits import Fold, inner_folds, protocol_column, splitter
from avlab.errors import AvlabError, MissingStream, NotTestable
from avlab.evaluation.leaks import check_folds
from avlab.evaluation.result import Result
from avlab.models.enrolment import Enrolment
from avlab.models.scoring import stateless, streams_read, usable


class Protocol:
    """The folds of a split. ``impostors`` are speakers who are tested, and withheld from all fitting."""

    def __init__(self, corpus: pd.DataFrame, split: Any = None, *, impostors: Sequence[str] = ()) -> None:
        if not isinstance(corpus, pd.DataFrame) or "speaker" not in corpus:
            raise AvlabError("The corpus is a DataFrame with a speaker column. Get one from avlab.load_corpus.")
        self.corpus = complete(corpus).astype({"speaker": str})
        self.labels = self.corpus["speaker"].to_numpy(dtype=object)
        if unknown := set(impostors) - set(self.labels):
            raise AvlabError(f"The corpus has no speaker {', '.join(map(str, unknown))}.")
        self.withheld = self.corpus["speaker"].isin(impostors).to_numpy()
        divide = splitter(split, self.corpus)
        self.name = getattr(divide, "name", type(divide).__name__)
        sides = divide.split(self.corpus, self.labels, **self._groups(divide))
        self.folds: list[Fold] = [(train[~self.withheld[train]], test) for train, test in sides]
        if not self.folds or any(len(set(self.labels[train])) < 2 for train, _ in self.folds):
            raise NotTestable(f"The {self.name} split must leave at least two speakers to train on. Add recordings.")
        if not any(set(self.labels[test]) & set(self.labels[train]) for train, test in self.folds):
            raise NotTestable(f"The {self.name} split tests no speaker whom it trains on. Choose another split.")
        self.speakers = natsorted({speaker for train, _ in self.folds for speaker in self.labels[train]})
        self._notes: dict[tuple[str, ...], list[str]] = {}

    def _groups(self, divide: Any) -> dict[str, Any]:
        """A scikit-learn splitter that needs groups gets the sessions, or else the takes."""
        if "Group" not in type(divide).__name__ or "groups" not in inspect.signature(divide.split).parameters:
            return {}
        return {"groups": self.corpus["session" if self.corpus["session"].nunique() > 1 else "take"].to_numpy()}

    def check(self, system: Any, tests: Sequence[pd.DataFrame] = ()) -> list[str]:
        """Notes for the system's results. Raises for bad rows, a missing modality or a leak.

        This also computes the features of the corpus, and of its degraded ``tests``, on all cores.
        """
        good = usable(system, self.corpus)
        streams = streams_read(system)
        for rows in tests:
            _check_degradable(rows, streams)
            usable(system, rows)
        if streams not in self._notes:
            self._notes[streams] = check_folds(self.corpus, self.folds, streams)
        notes = list(self._notes[streams])
        faces = self.corpus[(self.corpus["view"] == "face") & (self.corpus["visual"] != "")]
        if "picture" in streams and faces["roi_x"].isna().groupby(faces["speaker"]).mean().round().nunique() > 1:
            notes.append("Some speakers' mouths have drawn boxes and others' are found by the mesh, which is a clue.")
        tested = {name for train, test in self.folds for name in set(self.labels[test]) & set(self.labels[train])}
        if untested := [name for name in self.speakers if name not in tested]:
            notes.append(f"The rates leave out {', '.join(untested)}: no fold both trains on them and tests them.")
        if not good.all():
            notes.append(f"{(~good).sum()} of {len(good)} rows are unusable: they train nothing, and fail in a test.")
        if hasattr(system, "stream_scores"):
            for name, stream in system.streams:
                lacking = (~usable(stream, self.corpus, optional=True)).sum()
                if lacking == len(good) and not system.adaptive:
                    usable(stream, self.corpus)  # raises, naming what the corpus lacks
                if 0 < lacking < len(good):
                    notes.append(f"{lacking} of {len(good)} rows lack the {name} stream.")
        return notes

    def arrays(self, features: Any, *, fold: int = 0, text: str | None = None, test: bool = True) -> list[np.ndarray]:
        """Features and speakers of the training rows, then of the ``test`` rows, for one fold and perhaps one text.

        ``features`` must be stateless. For a text that some speaker has not said in training, all texts train.
        """
        if not stateless(features):
            raise AvlabError("These features learn from their rows, so they belong inside the system's pipeline.")
        if streams_read(features) not in self._notes:
            self.check(features)
        sides = [self.corpus.iloc[side] for side in self.folds[fold][: 1 + test]]
        if text is not None:
            said = [rows[rows["text"] == text] for rows in sides]
            sides = [said[0] if said[0]["speaker"].nunique() == sides[0]["speaker"].nunique() else sides[0], *said[1:]]
        sides = [rows[usable(features, rows)] if "_keep_going" in rows and len(rows) else rows for rows in sides]
        if sides[-1].empty:
            raise NotTestable(f"Fold {fold + 1} does not test {text}. Choose another text or fold.")
        return [array for rows in sides for array in (features.transform(rows), rows["speaker"].to_numpy())]

    def enrol(self, system: Any, train: np.ndarray) -> Enrolment:
        """The system with the training rows at these positions."""
        return Enrolment(system, self.corpus.iloc[train], self.labels[train])

    def development_folds(self, train: np.ndarray, *, most: int = 3) -> list[Fold]:
        """Folds for choosing settings and thresholds with no test row: the dev rows, or folds of the training rows."""
        if self.name.startswith("column:"):
            dev = np.flatnonzero((protocol_column(self.corpus, self.name[7:]) == "dev") & ~self.withheld)
            if len(dev):
                return [(train, dev)]
        folds = inner_folds(self.corpus.iloc[train], self.labels[train], most=most)
        if not folds:
            raise NotTestable("Choosing a setting or a threshold needs more training takes, to hold some out.")
        return [(train[inside], train[outside]) for inside, outside in folds]

    def result(self, scores: Sequence[np.ndarray], folds: Sequence[Fold] | None = None, **details: Any) -> Result:
        """Gather the scores of each fold's test rows."""
        folds = folds or self.folds
        tested = self.corpus.iloc[np.concatenate([test for _, test in folds])].assign(
            fold=np.repeat(np.arange(len(folds)), [len(test) for _, test in folds]),
            enrolled=np.concatenate(
                [pd.Index(self.labels[test]).isin(set(self.labels[train])) for train, test in folds]
            ),
        )
        table = pd.DataFrame(np.vstack(scores), tested.index, self.speakers)
        return Result(split=self.name, tested=tested, scores=table, **details)


def _check_degradable(rows: pd.DataFrame, streams: tuple[str, ...]) -> None:
    """Precomputed features cannot be degraded. A fusion would take that for a missing stream, and mislead."""
    for line, clip in zip(rows.index, clips(rows), strict=True):
        degraded = {"sound": clip.degradation.snr is not None, "picture": clip.degradation.of_picture()}
        try:
            for stream in filter(degraded.get, streams):
                clip.precomputed(stream)
        except MissingStream as error:
            raise NotTestable(f"{where(rows, line)}: {error}") from None


def modality(system: Any) -> str:
    """One of "voice", "lips" or "both"."""
    return {"sound": "voice", "picture": "lips"}.get(" ".join(streams_read(system)), "both")
