"""The band that a corpus's recordings really hold. A narrow one would give its speakers away."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zlib import crc32

import numpy as np

from avlab import cache
from avlab.dsp.channel import held_rate, spectrum_levels
from avlab.errors import UnusableMedia
from avlab.io.files import kind, span, stamp
from avlab.io.sound import read_sound, sound_rate
from avlab.parallel import map_all

SAMPLE = 12  # utterances that are read of each speaker in each format


def held_rates(speakers: Sequence[str], paths: Sequence[str], starts: list[float], ends: list[float]) -> list[int]:
    """For each utterance, the rate in its file's header or, if its band was cut, the lower rate that it fills.

    Reading every file would make loading slow, so a sample stands for a speaker's files of one format and rate.
    """
    files = [path for path in dict.fromkeys(paths) if path and kind(path) in ("sound", "video")]

    def measure(_: list[int]) -> list[list[int]]:
        stated = defaultdict(int, zip(files, stated_rates(files), strict=True))
        groups = [(who, path.rpartition(".")[2], stated[path]) for who, path in zip(speakers, paths, strict=True)]
        members = defaultdict(set)
        for group, path, start, end in zip(groups, paths, starts, ends, strict=True):
            members[group].add((path, *span(start, end)))
        held = dict(zip(members, map_all(_held, list(members.items()), "Measuring bands"), strict=True))
        return [[held[group] for group in groups]]

    state = cache.code_version("dsp", "io", "corpus"), [stamp(path) for path in files]
    return cache.remember([cache.key("rates", state, speakers, paths, starts, ends)], measure)[0]


def stated_rates(files: list[str]) -> list[int]:
    """The sampling rate in each file's header, and 0 where it has no waveform that can be read."""
    return map_all(_stated, files, "Reading headers")


def _stated(path: str) -> int:
    with suppress(UnusableMedia):  # which is reported when the row is read
        if kind(path) in ("sound", "video"):
            return sound_rate(path) or 0
    return 0


def _held(group: tuple[tuple, set[tuple[str, float, float]]]) -> int:
    """The sample is drawn by name, so that neither the rows' order nor the corpus's place changes it."""
    ((_, _, rate), utterances), levels = group, []
    drawn = sorted(utterances, key=lambda each: (crc32(ascii((Path(each[0]).name, each[1])).encode()), each))
    for path, start, end in drawn[:SAMPLE] if rate else ():
        with suppress(UnusableMedia):
            levels.append(spectrum_levels(read_sound(path, start=start, end=end, rate=rate).samples, rate))
    return held_rate(np.array(levels), rate) if levels else rate
