"""Protocols that divide a corpus into training and test rows. They read columns, so they also work when nested."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab.corpus.manifest import complete
from avlab.errors import AvlabError, NotTestable

Fold = tuple[np.ndarray, np.ndarray]
FEWEST_ROWS = 5  # a scaler fitted on fewer throws new rows so far out that a network's scores lose their scale
NAMES = "half, first:N, take, session, text or column:NAME"


class Split:
    """A scikit-learn splitter for a named protocol. It reads the manifest's columns, and never the order of its rows.

    Parameters
    ----------
    name : str
        ``half`` or ``first:N`` trains on each speaker's earlier takes of each text. ``take`` and ``session`` leave
        each out in turn. ``text`` makes three folds of unseen texts. ``column:NAME`` reads train, dev and test from
        a column.
    max_takes : int, optional
        Train on only the first so many takes of each text. The test rows stay as they are.
    max_clips : int, optional
        Train on only so many clips of each speaker, earlier sessions and takes first.

    Examples
    --------
    >>> rows = pd.DataFrame({"speaker": "A", "take": [10, 2, 1]})
    >>> [(train.tolist(), test.tolist()) for train, test in Split("half").split(rows)]
    [([1, 2], [0])]
    """

    def __init__(self, name: str, *, max_takes: int | None = None, max_clips: int | None = None) -> None:
        kind, _, argument = name.partition(":")
        counted = kind == "first" and argument.isdecimal() and int(argument) > 0
        if not (counted or (kind == "column" and argument) or name in ("half", "take", "session", "text")):
            raise AvlabError(f"There is no split {name!r}. Use {NAMES}.")
        self.name = name
        self.max_takes = max_takes
        self.max_clips = max_clips

    def __repr__(self) -> str:
        return f"Split({self.name!r})"

    def split(self, X: pd.DataFrame, y: Any = None, groups: Any = None) -> Iterator[Fold]:
        """The positions of the training and the test rows of each fold."""
        rows = complete(X if y is None else X.assign(speaker=np.asarray(y)))
        kind, _, argument = self.name.partition(":")
        if kind == "column":
            part = protocol_column(rows, argument)
            sides = [(part == "train", part == "test")]
        elif kind in ("half", "first"):
            order, takes = take_order(_with_takes(rows))
            train = order < (int(argument) if argument else np.ceil(takes / 2))
            sides = [(train, ~train)]
        else:
            labels = self._labels(rows)
            sides = [(labels != label, labels == label) for label in np.unique(labels)]
        for train, test in sides:
            if not train.any() or not test.any():
                raise NotTestable(
                    f"The {self.name} split leaves no {'test' if train.any() else 'training'} rows: the corpus has too "
                    f"few {kind if kind in ('session', 'text') else 'take'}s of each speaker. "
                    "Add some, or change it."
                )
            yield fewer(rows, np.flatnonzero(train), self.max_takes, self.max_clips), np.flatnonzero(test)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(list(self.split(X, y)))

    def _labels(self, rows: pd.DataFrame) -> np.ndarray:
        """The fold that tests each row."""
        if self.name == "text":
            return _deal_texts(rows)
        if self.name == "session":
            return _own_ranks(rows, _ranks(rows["session"]), ["speaker"])
        if (rows["take"] == "").any():
            return take_order(_with_takes(rows))[0]
        return _own_ranks(rows, _ranks(rows["take"]), ["speaker"])


def _ranks(values: pd.Series) -> np.ndarray:
    """Each value's place in natural order, in which take 2 comes before take 10."""
    place = {value: rank for rank, value in enumerate(natsorted(values.unique().tolist()))}
    return np.array([place[value] for value in values.tolist()], dtype=int)


def _own_ranks(rows: pd.DataFrame, ranks: np.ndarray, within: list[str]) -> np.ndarray:
    """Ranks counted from 0 inside each group, since one speaker's dates or take numbers need not be another's."""
    grouped = pd.Series(ranks).groupby([rows[name].to_numpy() for name in within])
    return grouped.rank(method="dense").to_numpy().astype(int) - 1


def _deal_texts(rows: pd.DataFrame, folds: int = 3) -> np.ndarray:
    """Give each text to the fold that has least of its speakers so far, so that free texts also part each speaker."""
    texts, speakers = _ranks(rows["text"]), _ranks(rows["speaker"])
    dealt, fold_of = np.zeros((speakers.max() + 1, folds), dtype=int), np.zeros(texts.max() + 1, dtype=int)
    sayers = {text: np.unique(speakers[said]) for text, said in pd.Series(texts).groupby(texts).indices.items()}
    for text in sorted(sayers, key=lambda text: -len(sayers[text])):
        fold_of[text] = dealt[sayers[text]].sum(axis=0).argmin()
        dealt[sayers[text], fold_of[text]] += 1
    return fold_of[texts]


def _with_takes(rows: pd.DataFrame) -> pd.DataFrame:
    """Where most texts are said only once, each utterance counts as a take."""
    return rows if _repeats_texts(rows) else rows.assign(text="")


def _repeats_texts(rows: pd.DataFrame) -> bool:
    return rows.duplicated(["speaker", "text"], keep=False).mean() >= 0.5


def standard_order(rows: pd.DataFrame) -> np.ndarray:
    """The rows' positions, sorted by what they hold. Training in this order makes a manifest's own order irrelevant."""
    labels = [_ranks(rows[name]) for name in ("speaker", "session", "take", "text")]
    files = [rows[name].factorize(sort=True)[0] for name in ("audio", "visual", "start", "end")]
    return np.lexsort([*labels, *files][::-1])


def take_order(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among its speaker's takes of its text (by session, then take), and the number of those takes.

    Takes without a number go by their files' names, and then by their starts.
    """
    takes = _ranks(rows["take"])
    if (unnumbered := (rows["take"] == "").to_numpy()).any():
        by_file = np.lexsort([rows["start"].fillna(0), _ranks(rows["visual"]), _ranks(rows["audio"])])
        takes = np.where(unnumbered, len(rows) + by_file.argsort(), takes)
    order = _own_ranks(rows, _ranks(rows["session"]) * 2 * len(rows) + takes, ["speaker", "text"])
    last = pd.Series(order).groupby([rows["speaker"].to_numpy(), rows["text"].to_numpy()]).transform("max")
    return order, last.to_numpy() + 1


def fewer(rows: pd.DataFrame, train: np.ndarray, max_takes: int | None, max_clips: int | None) -> np.ndarray:
    """The training positions, cut to the first takes of each text and to the first clips of each speaker."""
    for name, limit in (("takes", max_takes), ("clips", max_clips)):
        if limit is not None and not (isinstance(limit, int | np.integer) and limit > 0):
            raise AvlabError(f"The number of training {name} is a whole number, 1 or more, not {limit!r}.")
    if max_takes:
        train = train[take_order(rows.iloc[train])[0] < max_takes]
    if max_clips:
        train = train[_own_ranks(rows.iloc[train], standard_order(rows.iloc[train]).argsort(), ["speaker"]) < max_clips]
    return train


def protocol_column(rows: pd.DataFrame, name: str) -> np.ndarray:
    """The part, train, dev or test, to which a column assigns each row."""
    found = [column for column in rows if str(column).casefold() == name.strip().casefold()]
    if not found:
        raise AvlabError(f"The split needs a column {name!r} holding train, dev and test, which the manifest lacks.")
    part = rows[found[0]].astype(str).str.strip().str.lower()
    if len(wrong := part[~part.isin(["train", "dev", "test"])]):
        raise AvlabError(f"Line {wrong.index[0]}: column {name!r} holds {wrong.iloc[0]!r}, not train, dev or test.")
    return part.to_numpy()


def default_split(rows: pd.DataFrame) -> str:
    """session when most speakers have several, else take when they have under four takes, else half.

    Where no text is repeated, there are no takes to hold out, and the split is text.
    """
    rows = complete(rows)
    if (rows.groupby("speaker")["session"].nunique() > 1).mean() > 0.5:
        return "session"
    if not _repeats_texts(rows) and rows["text"].nunique() > 1:
        return "text"
    return "half" if np.median(take_order(rows)[1]) >= 4 else "take"


def splitter(split: Any, rows: pd.DataFrame) -> Any:
    """The splitter for a name, for None or "" (the corpus's default), or any scikit-learn splitter itself."""
    return Split(split or default_split(rows)) if split is None or isinstance(split, str) else split


def inner_folds(rows: pd.DataFrame, speakers: Any, *, most: int = 3) -> list[Fold]:
    """Folds of training rows, for fitting what needs honest scores. They hold out sessions, else takes, else texts."""
    rows = complete(rows.assign(speaker=np.asarray(speakers)))
    name = default_split(rows)
    labels = Split("take" if name == "half" else name)._labels(rows)
    count = pd.Series(labels).groupby(rows["speaker"].to_numpy()).transform("max").to_numpy() + 1
    labels = labels * np.minimum(most, count) // count  # neighbouring takes are the most alike, so they stay together
    folds = [(np.flatnonzero(labels != k), np.flatnonzero(labels == k)) for k in np.unique(labels)]
    return [(train, test) for train, test in folds if len(train) >= FEWEST_ROWS]
