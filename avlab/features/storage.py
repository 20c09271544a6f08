"""Compute features through the cache and on all cores, a recording at a time, so that features share its reading.

Features of degraded rows are many, and most are quick to make, so they go into the cache's scratch file. Those of
pretrained networks and the pictures of training copies are slow, and are kept.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.clip import Clip, clips
from avlab.errors import AvlabError
from avlab.fingerprint import fingerprint
from avlab.parallel import map_all

if TYPE_CHECKING:
    from avlab.features.extraction import Feature

LAYERS = ("dsp", "io", "lips", "datasets", "corpus", "features")
CHUNK = 128  # about the most values in one task, and in one write to the cache
HELD_BYTES = 120e6  # of features that a session keeps in memory

Requests = dict[str, tuple["Feature", Clip]]  # by their keys in the cache


@cache.session()
def values(feature: "Feature", rows: list[Clip]) -> list[Any]:
    """The feature's outcome for each clip."""
    keys, held = _keys(feature, rows), _held()
    found = _hold(cache.lookup(name for name in keys if name not in held))
    missing = {
        name: (feature, clip) for name, clip in zip(keys, rows, strict=True) if not (name in held or name in found)
    }
    for fresh in map_all(_computed, _chunks(missing), type(feature).__name__):
        found |= _hold(fresh)
    return [found[name] if name in found else held[name] for name in keys]


@cache.session()
def compute_together(features: Iterable["Feature"], tables: Sequence[pd.DataFrame]) -> None:
    """Put all these features of all these tables into the cache. That is quicker than asking for one after another."""
    requests: Requests = {}
    features = list({fingerprint(feature): feature for feature in features}.values())
    for table in tables if features else ():
        own = clips(table)
        for feature in features:
            rows = own if (other := feature.sources(table)) is table else clips(other)
            requests |= {name: (feature, clip) for name, clip in zip(_keys(feature, rows), rows, strict=True)}
    held = _held()
    stored = cache.stored(name for name in requests if name not in held)
    missing = {name: request for name, request in requests.items() if not (name in held or name in stored)}
    map_all(partial(_computed, wanted=False), _chunks(missing), "Features")


def _keys(feature: "Feature", rows: list[Clip]) -> list[str]:
    networks, streams = feature.networks(), tuple(feature.streams)
    if set(streams) - {"sound", "picture"}:
        raise AvlabError(f'{type(feature).__name__}.streams is a tuple of "sound" and "picture", such as ("sound",).')
    recipe = cache.key(type(feature).__name__, cache.code_version(*LAYERS), fingerprint(feature), networks)
    with cache.session() as session:
        known = session.setdefault(("clips", streams), {})
    found = [known.get(clip) or known.setdefault(clip, _digest(clip, streams)) for clip in rows]
    return [cache.SCRATCH * (feature.bulky or passing and not networks) + recipe + digest for digest, passing in found]


def _digest(clip: Clip, streams: tuple[str, ...]) -> tuple[str, bool]:
    """A digest of these streams of a clip, and whether they are degraded in a way that is not worth keeping."""
    identities, training = list(map(clip.identity, streams)), streams == ("picture",) and clip.degradation.clean_track
    return cache.key("", identities)[-20:], any(identity[-1] for identity in identities) and not training


def _chunks(requests: Requests) -> list[Requests]:
    """Tasks in which all the requests for one recording's sound, or for its pictures, follow each other."""
    by_recording: dict[tuple, Requests] = defaultdict(dict)
    for name, (feature, clip) in requests.items():
        by_recording[tuple(feature.streams), clip.audio, clip.visual, clip.span][name] = feature, clip
    chunks: list[Requests] = []
    for group in by_recording.values():
        if not chunks or len(chunks[-1]) >= min(CHUNK, len(requests) / 16):
            chunks.append({})
        chunks[-1] |= group
    random.Random().shuffle(chunks)  # two runs that need the same features then seldom work on the same ones at once
    return chunks


def _computed(requests: Requests, wanted: bool = True) -> dict[str, Any]:
    """It looks in the cache again, since another run may have got there first."""

    def compute(missing: list[int]) -> list[Any]:
        pairs = list(requests.values())
        return [feature._outcome(clip) for feature, clip in (pairs[place] for place in missing)]

    outcomes = cache.remember(list(requests), compute)
    fresh = dict(zip(requests, outcomes, strict=True))
    if not wanted:  # all of them together might not fit in memory
        _hold(fresh)
    return fresh if wanted else {}


def _held() -> dict[str, Any]:
    with cache.session() as session:
        return session.setdefault("features", {})


def _hold(fresh: dict[str, Any]) -> dict[str, Any]:
    """A session keeps its first values in memory. Arrays are made read-only, as several systems may share them."""
    arrays = [value for value in fresh.values() if isinstance(value, np.ndarray)]
    for array in arrays:
        array.setflags(write=False)
    with cache.session() as session:
        if (size := session.get("bytes", 0) + sum(array.nbytes for array in arrays)) < HELD_BYTES:
            session["bytes"] = size
            _held().update(fresh)
    return fresh
