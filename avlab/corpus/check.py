"""Find everything that is wrong with a corpus, in one pass."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from avlab.corpus.clip import Clip, clips
from avlab.corpus.duplicates import overlaps, two_speakers
from avlab.corpus.manifest import analysis_rate, read_manifest, sound_rates
from avlab.datasets.demo import ensure_demo
from avlab.errors import AvlabError, MissingStream
from avlab.io import media
from avlab.io.files import File
from avlab.parallel import map_all

FEW_TAKES = 3
UNEQUAL = 0.2  # seconds between the lengths of sound and picture
SHORTEST_SOUND = 0.025  # seconds: one analysis frame
CLIPPED = 0.001  # share of the samples that lie on flat tops


class Finding(NamedTuple):
    """A ``level`` of "problem" stops a run, and one of "note" stops nothing."""

    line: int
    level: str
    message: str


class Seen(NamedTuple):
    """What reading one row showed. ``streams`` maps "sound" and "picture" to their length in seconds."""

    findings: list[Finding]
    streams: dict[str, float]
    lacks: dict[str, str]


def check(manifest: File, streams: Sequence[str] = ("sound", "picture")) -> list[Finding]:
    """Read every row's media, and list all that is wrong. Only a file that is no manifest at all raises.

    Parameters
    ----------
    manifest : str or Path
        The CSV file.
    streams : sequence of "sound" and "picture"
        What to read. Mistakes in the cells are always listed.

    Returns
    -------
    list of Finding
        Each has a ``line``, a ``level`` ("problem" or "note") and a ``message``. They are sorted by line.

    Examples
    --------
    >>> check(corpus.attrs["manifest"], streams=["sound"])
    []
    """
    corpus, mistakes = read_manifest(manifest)
    findings = [Finding(line, "problem", message) for line, message in mistakes]
    corpus = corpus.drop(index=[line for line, _ in mistakes])
    ensure_demo(Path(corpus.attrs["manifest"]), corpus)
    no_models = list(_missing_models(corpus)) if "picture" in streams else []
    readers = {"sound": _sound, "picture": partial(_picture, find_faces=not no_models)}
    rows = list(zip(corpus.index.tolist(), clips(corpus.assign(analysis_rate=0)), strict=True))
    seen = map_all(partial(_read_row, readers={stream: readers[stream] for stream in streams}), rows, "Checking")
    findings += [finding for each in seen for finding in each.findings]
    # A corpus may be all sound or all pictures. A row that lacks what others have stops the systems that need it.
    held = sorted({stream for each in seen for stream in each.streams})
    for (line, _), each in zip(rows, seen, strict=True):
        findings += [Finding(line, "problem", message) for stream, message in each.lacks.items() if stream in held]
    findings += [*no_models, *_repeats(corpus, held), *_few_takes(corpus)]
    findings += _narrowest(corpus) if "sound" in held else []
    return sorted(set(findings), key=lambda finding: (finding.line, finding.level != "problem", finding.message))


def _missing_models(corpus: pd.DataFrame) -> Iterator[Finding]:
    """Tried once, so that an offline machine does not wait for the network at every row."""
    from avlab.io.face_models import face_networks

    faces = corpus["visual"][(corpus["view"] == "face") & corpus["roi_x"].isna()]
    line = next((line for line, path in faces.items() if path and media.kind(path) != "precomputed"), 0)
    try:
        if line:
            face_networks()
    except AvlabError as error:
        yield Finding(line, "problem", str(error))


def _read_row(row: tuple[int, Clip], readers: dict[str, Any]) -> Seen:
    (line, clip), seen = row, Seen([], {}, {})
    for stream, reader in readers.items():
        try:
            seen.streams[stream], notes = reader(clip)
            seen.findings.extend(Finding(line, "note", note) for note, applies in notes.items() if applies)
        except AvlabError as error:
            if isinstance(error, MissingStream) and not (clip.audio if stream == "sound" else clip.visual):
                seen.lacks[stream] = str(error)
            else:
                seen.findings.append(Finding(line, "problem", str(error)))
    sound, picture = seen.streams.get("sound", 0), seen.streams.get("picture", 0)
    if sound and picture and abs(sound - picture) > UNEQUAL:
        message = f"the sound lasts {sound:.2f} s and the picture {picture:.2f} s. Check that they belong together."
        seen.findings.append(Finding(line, "note", message))
    return seen


def _sound(clip: Clip) -> tuple[float, dict[str, Any]]:
    """The sound's length as recorded, and which notes apply."""
    if (precomputed := clip.precomputed("sound")) is not None:
        return _length(precomputed.times), {}
    samples, rate, _ = sound = clip.sound()
    name, seconds = media.short_name(clip.audio or clip.visual), len(samples) / rate
    # A peak near full scale is no fault: only three or more equal samples in a row at the extreme are.
    top = (samples >= samples.max() * 0.9999) | (samples <= samples.min() * 0.9999)
    flat = np.count_nonzero(top[:-2] & top[1:-1] & top[2:])
    clipped = flat > CLIPPED * len(samples) and len(np.unique(samples[~top])) > 64  # coarse steps are flat anyway
    return sound.recorded, {
        f"{name} lasts {seconds * 1000:.0f} ms, under one frame. Record it again.": seconds < SHORTEST_SOUND,
        f"{name} is clipped: its peaks are flat. Record at a lower level.": clipped,
    }


def _picture(clip: Clip, find_faces: bool) -> tuple[float, dict[str, Any]]:
    """The pictures' length (0 for a still), and which notes apply. The features then find them in the cache."""
    if (precomputed := clip.precomputed("picture")) is not None:
        return _length(precomputed.times), {}
    if clip.box or clip.view == "mouth":
        return _length(clip.times()), {}
    if not find_faces:
        return _length(np.array([time for time, _ in clip.frames()])), {}
    name, track = media.short_name(clip.visual), clip.track()
    chosen = "The largest is used" if clip.is_still else "The one that speaks is followed"
    share = track.seen.mean()
    return _length(track.times), {
        f"{name} shows a face in only {share:.0%} of its frames. Only those are used.": share < 0.9,
        f"{name} shows {track.faces} faces. {chosen}: check that it is the speaker's.": track.faces > 1,
    }


def _length(times: np.ndarray) -> float:
    return float(np.ptp(times)) * len(times) / max(len(times) - 1, 1)


def _repeats(corpus: pd.DataFrame, streams: list[str]) -> Iterator[Finding]:
    found, speakers, lines = overlaps(corpus, streams), corpus["speaker"].tolist(), corpus.index.tolist()
    yield from (Finding(line, "problem", message) for line, message in two_speakers(corpus, found))
    for overlap in found:
        first, *others = overlap.rows
        for row in (row for row in others if speakers[row] == speakers[first]):
            message = f"this row and line {lines[first]} use {overlap.describe(corpus, row, first)}."
            yield Finding(lines[row], "note", f"{message} Remove one, unless that is meant.")


def _few_takes(corpus: pd.DataFrame) -> Iterator[Finding]:
    repeated = corpus.duplicated(["speaker", "text"]).any()  # where no text recurs, each row counts as a take
    for speaker, rows in corpus.groupby("speaker"):
        takes = rows["text"].value_counts() if repeated else pd.Series({"": len(rows)})
        if takes.min() < FEW_TAKES:
            which = f" of {takes.idxmin()}" if takes.idxmin() else ""
            message = f"speaker {speaker} has few takes{which}: {takes.min()}. Record at least {FEW_TAKES}."
            yield Finding(int(rows.index[0]), "note", message)


def _narrowest(corpus: pd.DataFrame) -> Iterator[Finding]:
    rates = sound_rates(corpus)
    lowest = min(filter(None, rates), default=0)
    if len(set(rates) - {0}) > 1 and (rate := analysis_rate(corpus)) < lowest:
        message = f"bands differ, and this speaker's sound is the narrowest: it reaches {lowest // 2} Hz."
        yield Finding(int(corpus.index[rates.index(lowest)]), "note", f"{message} All is analysed at {rate} Hz.")
