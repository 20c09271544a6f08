"""Refuse a split that tests on what it trained on, and say when a split flatters."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.manifest import sound_files, where
from avlab.corpus.splits import Fold
from avlab.errors import Leak, UnusableMedia
from avlab.io import media

TOUCHING = 1e-3  # seconds; spans that overlap by less only meet


def check_folds(corpus: pd.DataFrame, folds: Sequence[Fold], streams: Sequence[str]) -> list[str]:
    """Notes on what the two sides share. Raises if a test row overlaps a training row in a file or in its copy.

    Only the ``streams`` ("sound", "picture") that the system reads are compared.
    """
    starts, ends = corpus["start"].fillna(0).to_numpy(), corpus["end"].fillna(np.inf).to_numpy()
    shared_recording = np.zeros(len(corpus), dtype=bool)
    shared_session = np.zeros(len(corpus), dtype=bool)
    sessions = pd.MultiIndex.from_frame(corpus[["speaker", "session"]]).factorize()[0]
    sources = {"sound": sound_files(corpus), "picture": corpus["visual"]}
    repeats = [(paths, rows) for stream in streams for paths in [sources[stream].tolist()] for rows in _repeats(paths)]
    for train, test in folds:
        if len(both := np.intersect1d(train, test)):
            raise Leak(f"{where(corpus, corpus.index[both[0]])} is on both sides of the split.")
        side = np.zeros(len(corpus), dtype=int)
        side[train], side[test] = 1, 2
        shared_session[test] |= np.isin(sessions[test], sessions[train])
        for paths, rows in repeats:
            trained, tested = rows[side[rows] == 1], rows[side[rows] == 2]
            shared_recording[tested] |= len(trained) > 0
            for row in tested if len(trained) else ():
                overlap = np.minimum(ends[row], ends[trained]) - np.maximum(starts[row], starts[trained])
                if overlap.max() > TOUCHING or media.kind(paths[row]) == "still":
                    raise Leak(_leak(corpus, paths, trained[overlap.argmax()], row))
    notes = []
    if shared_recording.any():
        notes.append(
            f"{shared_recording.sum()} test rows share a recording with training rows, which flatters the rate."
        )
    if (corpus["session"] == "").all():
        notes.append("No sessions are named, so training and test may share one, which flatters the rate.")
    elif shared_session.any():
        notes.append(f"{shared_session.sum()} test rows share a session with training rows, which flatters the rate.")
    return notes


def content_digests(paths: Sequence[str]) -> list[str]:
    """A digest of each file's content, or "" where there is no file to read."""

    def digest(path: str) -> str:
        try:
            return media.digest(path) if path else ""
        except (UnusableMedia, OSError):  # reported with the row when its features are read
            return ""

    keys = [cache.key("digest", cache.code_version("io", "corpus"), path, path and media.stamp(path)) for path in paths]
    return cache.remember(keys, lambda missing: [digest(paths[index]) for index in missing])


def _repeats(paths: list[str]) -> list[np.ndarray]:
    """The rows of each content that several rows use."""
    users = defaultdict(list)
    for row, digest in enumerate(content_digests(paths)):
        users[digest].append(row)
    return [np.array(rows) for digest, rows in users.items() if digest and len(rows) > 1]


def _leak(corpus: pd.DataFrame, paths: list[str], trained: int, tested: int) -> str:
    first, second = Path(paths[trained]).name, Path(paths[tested]).name
    what = f"the same part of {first}" if paths[trained] == paths[tested] else f"identical copies, {first} and {second}"
    return (
        f"{where(corpus, corpus.index[trained])} (training) and line {corpus.index[tested]} (test) use {what}, so the "
        "test would leak. Remove one, or choose a split that keeps them on one side."
    )
