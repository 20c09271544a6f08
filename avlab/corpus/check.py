"""Find everything that is wrong with a corpus, in one pass."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from avlab.corpus.clip import clips
from avlab.corpus.manifest import BOX, analysis_rate, read_manifest, sound_rates
from avlab.datasets.demo import ensure_demo
from avlab.errors import AvlabError, MissingStream, UnusableMedia
from avlab.io import media
from avlab.io.files import File, named, short_name, span
from avlab.io.pictures import FPS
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
    digests: dict[str, str]


def check(manifest: File) -> list[Finding]:
    """Read every row's media and return all findings, by line. Only a file that is no manifest at all raises."""
    corpus, mistakes = read_manifest(manifest)
    findings = [Finding(line, "problem", message) for line, message in mistakes]
    corpus = corpus.drop(index=[line for line, _ in mistakes])
    ensure_demo(Path(corpus.attrs["manifest"]), corpus)
    rows = corpus.rename_axis("_line").reset_index().to_dict("records")
    no_models = list(_missing_models(corpus))
    seen = map_all(partial(_read_row, find_faces=not no_models), rows, "Checking")
    findings += [finding for each in seen for finding in each.findings]
    # A corpus may be all sound or all pictures. A row that lacks what others have stops the systems that need it.
    wanted = {stream for each in seen for stream in each.streams}
    for line, each in zip(corpus.index.tolist(), seen, strict=True):
        findings += [Finding(line, "problem", message) for stream, message in each.lacks.items() if stream in wanted]
    findings += [*no_models, *_repeats(rows, seen), *_few_takes(corpus), *_narrowest(corpus)]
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


def _read_row(row: dict[str, Any], find_faces: bool) -> Seen:
    seen, line = Seen([], {}, {}, {}), row["_line"]
    for stream, column in (("sound", "audio"), ("picture", "visual")):
        try:
            seen.streams[stream], note = _sound(row) if stream == "sound" else _picture(row, find_faces)
            seen.findings.extend([Finding(line, "note", note)] if note else [])
        except AvlabError as error:
            if isinstance(error, MissingStream) and not row[column]:
                seen.lacks[stream] = str(error)
            else:
                seen.findings.append(Finding(line, "problem", str(error)))
        with suppress(UnusableMedia):
            if row[column]:
                seen.digests[column] = media.digest(row[column])
    sound, picture = seen.streams.get("sound", 0), seen.streams.get("picture", 0)
    if sound and picture and abs(sound - picture) > UNEQUAL:
        message = f"the sound lasts {sound:.2f} s and the picture {picture:.2f} s. Check that they belong together."
        seen.findings.append(Finding(line, "note", message))
    return seen


def _sound(row: dict[str, Any]) -> tuple[float, str]:
    """The sound's length, and a note or ""."""
    path, (start, end) = row["audio"] or row["visual"], span(row["start"], row["end"])
    if row["audio"] and media.kind(path) == "precomputed":
        return _length(media.read_precomputed(path, start=start, end=end).times), ""
    sound = media.read_sound(path, start=start, end=end)
    seconds = len(sound.samples) / sound.rate
    if seconds < SHORTEST_SOUND:
        return seconds, f"{short_name(path)} lasts {seconds * 1000:.0f} ms, under one frame. Record it again."
    # A peak near full scale is no fault: only three or more equal samples in a row at the extreme are.
    samples = sound.samples
    top = (samples >= samples.max() * 0.9999) | (samples <= samples.min() * 0.9999)
    flat = np.count_nonzero(top[:-2] & top[1:-1] & top[2:])
    clipped = flat > CLIPPED * len(samples) and len(np.unique(samples[~top])) > 64  # coarse steps are flat anyway
    return seconds, f"{short_name(path)} is clipped: its peaks are flat. Record at a lower level." if clipped else ""


def _picture(row: dict[str, Any], find_faces: bool) -> tuple[float, str]:
    """The pictures' length (0 for a still), and a note or ""."""
    from avlab.lips.tracking import crop_box

    path, (start, end) = row["visual"], span(row["start"], row["end"])
    box = None if np.isnan(row["roi_x"]) else tuple(row[name] for name in BOX)
    if not path:
        raise MissingStream("the row has no picture. Fill in the visual column, or use a voice system.")
    if media.kind(path) == "precomputed":
        return _length(media.read_precomputed(path, start=start, end=end, period=1 / FPS).times), ""
    try:
        if box or row["view"] == "mouth" or not find_faces:
            times: list[float] = []
            for time, image in media.read_frames(path, start=start, end=end):
                if not times:
                    crop_box(image, box)  # refuses a box outside the picture
                times.append(time)
            return _length(np.array(times)), ""
        track = clips(pd.DataFrame([row]).assign(analysis_rate=0))[0].track()  # kept in the cache for the features
    except UnusableMedia as error:
        raise named(error, path) from None
    note = f"{short_name(path)} shows a face in only {track.seen.mean():.0%} of its frames. Only those are used."
    return _length(track.times), note if track.seen.mean() < 0.9 else ""


def _length(times: np.ndarray) -> float:
    return float(np.ptp(times)) * len(times) / max(len(times) - 1, 1)


def _repeats(rows: list[dict[str, Any]], seen: list[Seen]) -> Iterator[Finding]:
    """Rows that share content, under any file name. Spans that do not overlap are different utterances."""
    uses = defaultdict(list)
    for row, each in zip(rows, seen, strict=True):
        for column, digest in each.digests.items():
            start, end = span(None, None) if media.kind(row[column]) == "still" else span(row["start"], row["end"])
            uses[digest].append((start, row["_line"], end, row["speaker"], row[column]))
    for group in uses.values():
        open_spans: dict[str, tuple[float, int]] = {}  # each speaker's latest end so far, and its line
        for start, line, end, speaker, path in sorted(set(group)):
            for other, (other_end, other_line) in open_spans.items():
                if other_end > start and other_line != line and other != speaker:
                    message = f"is also line {other_line}'s recording, under speaker {other}. Correct one of the rows."
                    yield Finding(line, "problem", f"{short_name(path)} {message}")
                    break
            own_end, own_line = open_spans.get(speaker, (0.0, line))
            if own_end > start and own_line != line:
                message = f"is used twice: also at line {own_line}. Remove one row, unless that is meant."
                yield Finding(line, "note", f"{short_name(path)} {message}")
            if end > own_end:
                open_spans[speaker] = end, line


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
        message = f"rates are mixed and this row's {lowest} Hz is the lowest, so all sound is analysed at {rate} Hz."
        yield Finding(int(corpus.index[rates.index(lowest)]), "note", message)
