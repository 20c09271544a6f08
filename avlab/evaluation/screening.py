"""The checks that come before a system is fitted, and the notes that qualify its rates."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab import cache
from avlab.corpus.clip import clips
from avlab.corpus.manifest import where
from avlab.errors import MissingStream, NotTestable
from avlab.evaluation.leaks import check_folds
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.scores import rows_identities, system_identity
from avlab.fusion.streams import Fusion
from avlab.io import media
from avlab.models.scoring import read_together, streams_read, usable
from avlab.systems.pretrained import Pretrained


class Screened(NamedTuple):
    """``clue`` names something other than the person that may tell the speakers apart, if there is such a thing.

    ``left_out`` are the streams of a fusion that the corpus lacks, or that would be such a clue.
    """

    notes: list[str]
    clue: str
    left_out: list[str]

    def fair(self, system: Any) -> Any:
        """The system without those streams."""
        return without_streams(system, self.left_out) if self.left_out else system


def without_streams(fusion: Fusion, names: Sequence[str]) -> Fusion:
    """A copy of a fusion that lacks these streams."""
    streams = [(name, each) for name, each in fusion.streams if name not in names]
    quality = {name: each for name, each in (fusion.quality or {}).items() if name not in names}
    return clone(fusion).set_params(streams=streams, quality=quality)


@cache.session()
def screen(
    systems: Sequence[Any], protocol: Protocol, degraded: Sequence[pd.DataFrame] = ()
) -> list[Screened | NotTestable]:
    """For each system, what qualifies its rates, or why it cannot be tested. Raises for bad rows or a leak.

    It also computes the features, on all cores: first those of the clean rows, so that a fault is reported early.
    """

    def attempt(missing: list[int]) -> list[Screened | NotTestable]:
        new, verdicts = {index: systems[index] for index in missing}, {}
        read_together(new.values(), [protocol.corpus])
        for index, system in new.items():
            verdicts[index] = _or_reason(_screened, system, protocol, degraded)
        passed = {index: each.fair(new[index]) for index, each in verdicts.items() if isinstance(each, Screened)}
        read_together(passed.values(), degraded)
        for (index, system), rows in product(passed.items(), degraded):
            if isinstance(reason := _or_reason(usable, system, rows), NotTestable):
                verdicts[index] = reason
        return list(verdicts.values())

    folds = [(train.tobytes(), test.tobytes()) for train, test in protocol.folds]
    setting = cache.key("protocol", folds, protocol.labels.tolist(), protocol.corpus.attrs.get("manifest"))
    tables = [protocol.corpus, *degraded]
    keys = [cache.key("checks", system_identity(each), rows_identities(tables, each), setting) for each in systems]
    return cache.remember(keys, attempt)


def _or_reason(check: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return check(*arguments)
    except NotTestable as reason:
        return reason.with_traceback(None)


def _screened(system: Any, protocol: Protocol, degraded: Sequence[pd.DataFrame]) -> Screened:
    corpus, labels, streams = protocol.corpus, protocol.labels, streams_read(system)
    good = usable(system, corpus)
    for rows in degraded:
        _check_degradable(rows, streams)
    with cache.session() as session:
        if (protocol, streams) not in session:
            session[protocol, streams] = check_folds(corpus, protocol.folds, streams)
        notes = list(session[protocol, streams])
    tested = {name for train, test in protocol.folds for name in set(labels[test]) & set(labels[train])}
    if untested := [name for name in protocol.speakers if name not in tested]:
        notes.append(f"The rates leave out {', '.join(untested)}: no fold both trains on them and tests them.")
    if not good.all():
        notes.append(f"{(~good).sum()} of {len(good)} rows are unusable: they train nothing, and fail in a test.")
    left_out = _streams_to_leave_out(system, corpus, good, notes) if isinstance(system, Fusion) else []
    clue = _framing_clue(corpus) if "picture" in streams else ""
    return Screened(notes + [clue] * bool(clue), clue, left_out)


def _streams_to_leave_out(fusion: Fusion, corpus: pd.DataFrame, good: np.ndarray, notes: list[str]) -> list[str]:
    """Also adds notes on the streams that some rows or speakers lack."""
    left_out, shared = [], False
    even_handed = not isinstance(fusion, Pretrained)  # see fusion.streams.without_favour
    for name, stream in fusion.streams:
        present = usable(stream, corpus, optional=True)
        if not present.any() and not fusion.adaptive:
            usable(stream, corpus)  # raises, naming what the corpus lacks
        without = sorted(set(corpus["speaker"][good]) - set(corpus["speaker"][present]))
        shared |= not without
        if present.any() and not present.all():
            notes.append(f"{(~present).sum()} of {len(present)} rows lack the {name} stream.")
        if present.any() and without:
            effect = "only ranks the speakers who have it" if even_handed else "is left out"
            notes.append(f"The {name} stream {effect}, as lacking it would give away {', '.join(without)}.")
        if not present.any() or (without and not even_handed):
            left_out.append(name)
    if not shared:
        raise NotTestable("No stream is there for all speakers, so the kind of recording would tell who speaks.")
    return left_out


def _framing_clue(corpus: pd.DataFrame) -> str:
    seen = corpus[corpus["visual"] != ""]
    by_mesh = (seen["view"] == "face") & seen["roi_x"].isna()
    if by_mesh.groupby(seen["speaker"]).mean().round().nunique() < 2:
        return ""
    return "The face mesh frames some speakers' mouths, and not others', which is a clue to who speaks."


def _check_degradable(rows: pd.DataFrame, streams: tuple[str, ...]) -> None:
    """Precomputed features cannot be degraded. A fusion would take that for a missing stream, and mislead."""
    files = zip(rows["audio"].tolist(), rows["visual"].tolist(), strict=True)
    rows = rows[["precomputed" in map(media.kind, filter(None, pair)) for pair in files]]
    for line, clip in zip(rows.index, clips(rows), strict=True):
        degraded = {"sound": clip.degradation.adds_noise, "picture": clip.degradation.damages_picture}
        try:
            for stream in filter(degraded.get, streams):
                clip.precomputed(stream)
        except MissingStream as error:
            raise NotTestable(f"{where(rows, line)}: {error}") from None
