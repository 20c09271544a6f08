"""Find the rows that share content, whatever their files' names and formats. It serves ``check`` and evaluation.

Copies are found in two steps. Every recording gets a quick mark: its first picture, or the samples at its loudest
moment. Only those with equal marks are then compared in full.
"""

import hashlib
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.manifest import BOX, sound_files
from avlab.dsp.channel import STEP
from avlab.errors import UnusableMedia
from avlab.io import media
from avlab.io.files import reading, span
from avlab.io.sound import mono, read_channels
from avlab.parallel import map_all

TOUCHING = 1e-3  # seconds; spans that overlap by less only meet
WHOLE, OPENING = (0.0, math.inf), (0.0, 120.0)  # the opening stands for a longer file that rows are cut from
MARK = 32  # samples
HOLDERS = {"sound": ("sound", "video", "precomputed"), "picture": ("video", "still", "frames", "mat", "precomputed")}

Piece = tuple[str, float, float]  # a file, and a span of it


class Mark(NamedTuple):
    """A ``digest`` of "" matches nothing. The rest places a sound: the ``time`` of its loudest moment, its ``end``,
    and its ``extent``, which is the number of samples before and after that moment."""

    digest: str = ""
    time: float = 0.0
    end: float = math.inf
    extent: tuple[int, int] = (0, 0)


class Overlap(NamedTuple):
    """``rows`` are positions in the corpus. Each shares some of its "sound" or "picture" with each of the others."""

    stream: str
    rows: tuple[int, ...]

    def describe(self, corpus: pd.DataFrame, one: int, other: int) -> str:
        """What two of the rows use, for a message."""
        first, second = _files(corpus.iloc[[one, other]], self.stream)
        if first == second:
            return f"the same part of {media.short_name(first)}"
        return f"copies of one recording, {media.short_name(first)} and {media.short_name(second)}"


def overlaps(corpus: pd.DataFrame, streams: Sequence[str] = ("sound", "picture")) -> list[Overlap]:
    """The groups of rows that use the same part of one recording, in one file or in lossless copies.

    Parameters
    ----------
    corpus : DataFrame
        Rows of a corpus.
    streams : sequence of "sound" and "picture"
        What to compare. A copy may be renamed, remuxed or converted; one of sound may also be padded or trimmed.

    Examples
    --------
    >>> overlaps(corpus.iloc[[0, 1, 0]], ["sound"])
    [Overlap(stream='sound', rows=(0, 2))]
    """
    groups = (Overlap(stream, rows) for stream in streams for rows in _groups(_places(corpus, stream)))
    return list(dict.fromkeys(groups))


def recordings(corpus: pd.DataFrame, stream: str) -> np.ndarray:
    """A number for each row, which is the same for rows from one recording, and -1 for a row with no file."""
    numbers = np.full(len(corpus), -1)
    for recording, _, _, row in reversed(_places(corpus, stream)):  # a row's first place is in its whole file
        numbers[row] = recording
    return numbers


def two_speakers(corpus: pd.DataFrame, found: Iterable[Overlap]) -> list[tuple[Any, str]]:
    """The line and a message for each row whose recording an earlier row gives to another speaker.

    Two people may share a picture, if each has a mouth box of their own.
    """
    speakers, boxes, messages = corpus["speaker"].tolist(), corpus[BOX].to_numpy(), {}
    for overlap in found:
        first, *others = overlap.rows
        for row in others:
            apart = overlap.stream == "picture" and (abs(boxes[row] - boxes[first]) > 0).any()
            if speakers[row] != speakers[first] and not apart:
                messages[corpus.index[row]] = (
                    f"this row and line {corpus.index[first]}, under speaker {speakers[first]}, use "
                    f"{overlap.describe(corpus, row, first)}. Correct one of the rows."
                )
    return list(messages.items())


def content_digests(paths: Sequence[str]) -> list[str]:
    """The SHA-256 sum of each file, or "" where there is no file to read."""

    def digest(path: str) -> str:
        with suppress(UnusableMedia):
            return path and media.digest(path)
        return ""

    keys = [cache.key("content", path, path and media.stamp(path)) for path in paths]
    return cache.remember(keys, lambda missing: [digest(paths[index]) for index in missing])


def _files(corpus: pd.DataFrame, stream: str) -> list[str]:
    return (sound_files(corpus) if stream == "sound" else corpus["visual"]).tolist()


def _places(corpus: pd.DataFrame, stream: str) -> list[tuple[int, float, float, int]]:
    """Where the rows lie, as (recording, start, end, row), on a clock that a recording's copies share."""
    paths, starts, ends = _files(corpus, stream), corpus["start"].tolist(), corpus["end"].tolist()

    def find(missing: list[int]) -> list[list]:
        rows = {
            row: (path, *(WHOLE if kind == "still" else span(start, end)))
            for row, (path, start, end) in enumerate(zip(paths, starts, ends, strict=True))
            if path and (kind := media.kind(path)) in HOLDERS[stream]
        }
        cut = {row: piece for row, piece in rows.items() if piece[1:] != WHOLE}
        long = {path: OPENING for path, _, _ in cut.values()}
        wanted = [(row, (piece[0], *long.get(piece[0], WHOLE))) for row, piece in rows.items()]
        wanted += cut.items() if stream == "sound" else []  # a span may also have been saved as a file of its own
        copies, places = _copies([*dict.fromkeys(piece for _, piece in wanted)], stream), []
        for row, piece in wanted:
            (recording, mark), (_, start, end) = copies[piece], rows[row]
            places.append((recording, start - mark.time, min(end, mark.end) - mark.time, row))
        return [places]

    with cache.session():
        version, stamps = cache.code_version("io", "corpus"), [path and media.stamp(path) for path in paths]
        return cache.remember([cache.key("places", version, stream, paths, stamps, starts, ends)], find)[0]


def _groups(places: list[tuple[int, float, float, int]]) -> Iterator[tuple[int, ...]]:
    """Sweep along each recording, and give the rows under way whenever one of them is about to end."""
    running: dict[int, tuple[int, float]] = {}
    for recording, start, end, row in [*sorted(places), (len(places), 0.0, 0.0, -1)]:
        if any(reach <= (recording, start + TOUCHING) for reach in running.values()):
            if len(running) > 1:
                yield tuple(sorted(running))
            running = {other: reach for other, reach in running.items() if reach > (recording, start + TOUCHING)}
        running[row] = recording, end


def _copies(pieces: list[Piece], stream: str) -> dict[Piece, tuple[int, Mark]]:
    """For each piece, a number that its copies share, and its mark."""

    def read(extents: dict[Piece, Any]) -> dict[Piece, Mark]:
        tasks, version = list(extents.items()), cache.code_version("io", "corpus")
        keys = [cache.key("mark", version, stream, task, media.stamp(task[0][0])) for task in tasks]
        marks = cache.remember(keys, lambda missing: map_all(work, [tasks[n] for n in missing], "Looking for copies"))
        return dict(zip(extents, marks, strict=True))

    # Uncompressed pictures of one format and size lay their pixels out alike, so a mark needs no decoding.
    layouts = {(path[-4:].lower(), media.stamp(path)[:1]) for path, _, _ in pieces}
    uniform = len(layouts) == 1 and pieces[0][0].lower().endswith((".bmp", ".pgm", ".ppm"))
    work, alike = partial(_mark, stream), defaultdict(list)
    extents: dict[Piece, list[int]] = {}
    marks = {piece: _last_bytes(piece[0]) for piece in pieces} if uniform else read(dict.fromkeys(pieces))
    for piece, mark in marks.items():
        alike[mark.digest or piece].append(piece)
    for group in (group for group in alike.values() if len(group) > 1):
        extents |= dict.fromkeys(group, np.min([marks[piece].extent for piece in group], axis=0).tolist())
    contents = {piece: mark.digest for piece, mark in read(extents).items()}
    numbers: dict[Any, int] = {}
    return {piece: (numbers.setdefault(contents.get(piece) or piece, len(numbers)), marks[piece]) for piece in pieces}


def _mark(stream: str, task: tuple[Piece, list[int] | None]) -> Mark:
    """Digest a piece's mark or, given the extent that it has in common with others, all of that."""
    (path, start, end), extent = task
    try:
        if media.kind(path) == "precomputed":
            return Mark(_digest([media.read_precomputed(path, start=start, end=end)]))
        if stream == "picture":
            frames = islice(media.read_frames(path, start=start, end=end), None if extent else 1)
            return Mark(_digest(image for _, image in frames))
        channels, rate, offset = read_channels(path, start, end)
    except UnusableMedia:  # which is reported when the row is read
        return _mark(stream, ((path, *WHOLE), extent)) if (start, end) == OPENING else Mark()
    steps = np.rint(mono(channels) * (1 / STEP)).clip(-32768, 32767)
    if not (count := np.count_nonzero(sounding := steps != 0)):
        return Mark()
    peak, (back, forth) = int(steps.argmax()), extent or (0, MARK)
    before = np.count_nonzero(sounding[:peak])  # padding does not count
    kept = steps[peak : peak + forth]
    if back or np.count_nonzero(kept) < forth:
        kept = steps[sounding][before - back : before + forth]
    time, last = start + offset + peak / rate, start + offset + len(steps) / rate if end == math.inf else math.inf
    return Mark(_digest([kept]), time, last, (int(before), int(count - before)))


def _last_bytes(path: str) -> Mark:
    with suppress(UnusableMedia), reading(path), open(path, "rb", buffering=0) as file:  # noqa: PTH123 - speed
        file.seek(-min(media.stamp(path)[0] // 4, 4096), os.SEEK_END)
        return Mark(hashlib.sha256(file.read()).hexdigest())
    return Mark()


def _digest(arrays: Iterable[np.ndarray]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return digest.hexdigest()
