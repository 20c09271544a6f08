"""Refuse a split that tests on what it trained on, and say when a split flatters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from avlab.corpus.duplicates import overlaps, recordings, two_speakers
from avlab.corpus.manifest import where
from avlab.corpus.splits import Fold
from avlab.errors import BadRows, Leak


def check_folds(corpus: pd.DataFrame, folds: Sequence[Fold], streams: Sequence[str]) -> list[str]:
    """Notes on what the two sides share. Raises if a test row overlaps a training row, in a file or in a copy of it.

    Only the ``streams`` ("sound", "picture") that the system reads are compared.
    """
    repeats, sources = overlaps(corpus, streams), [recordings(corpus, stream) for stream in streams]
    sessions = pd.MultiIndex.from_frame(corpus[["speaker", "session"]]).factorize()[0]
    shared_recording, shared_session = np.zeros((2, len(corpus)), dtype=bool)
    for train, test in folds:
        trained, tested = set(train.tolist()), set(test.tolist())
        if both := trained & tested:
            raise Leak(f"{where(corpus, corpus.index[min(both)])} is on both sides of the split.")
        for repeat in repeats:
            if trained.intersection(repeat.rows) and tested.intersection(repeat.rows):
                one, other = (min(side.intersection(repeat.rows)) for side in (trained, tested))
                raise Leak(
                    f"{where(corpus, corpus.index[one])} (training) and line {corpus.index[other]} (test) use "
                    f"{repeat.describe(corpus, one, other)}, so the test would leak. "
                    "Remove one, or choose a split that keeps them on one side."
                )
        shared_session[test] |= np.isin(sessions[test], sessions[train])
        for source in sources:
            shared_recording[test] |= np.isin(source[test], source[train]) & (source[test] >= 0)
    notes = [f"{where(corpus, line)}: {message}" for line, message in two_speakers(corpus, repeats)]
    if notes and "_keep_going" not in corpus:
        raise BadRows(notes)
    notes = [f"{len(notes)} rows give one recording to a second speaker."] * bool(notes)
    if shared_recording.any():
        notes.append(
            f"{shared_recording.sum()} test rows share a recording with training rows, which flatters the rate."
        )
    if (corpus["session"] == "").all():
        notes.append("No sessions are named, so training and test may share one, which flatters the rate.")
    elif shared_session.any():
        notes.append(f"{shared_session.sum()} test rows share a session with training rows, which flatters the rate.")
    return notes
