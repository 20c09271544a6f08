"""Turn the files, or the table of spans, that a user asks about into rows like a corpus's."""

from collections import defaultdict
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from avlab.corpus.manifest import PATHS, complete, contradictions, where
from avlab.errors import AvlabError, BadRows, NotTestable, UnusableMedia
from avlab.fusion.streams import Fusion
from avlab.io import media
from avlab.io.files import File
from avlab.models.scoring import streams_read, usable

Recordings: TypeAlias = File | Sequence[File] | pd.DataFrame


def as_rows(recordings: Recordings) -> pd.DataFrame:
    """A row for each clip. A sound and a picture are one clip if they share a name, or are the only files."""
    if not isinstance(recordings, pd.DataFrame):
        files = [recordings] if isinstance(recordings, str | PathLike) else recordings
        recordings = pd.DataFrame(_pairs([Path(file).expanduser().absolute() for file in files]), columns=PATHS)
    if not set(PATHS) & set(recordings):
        raise AvlabError("A table of clips needs an audio or a visual column, and may have start and end in seconds.")
    rows = complete(recordings.drop(columns="speaker", errors="ignore")).reset_index(drop=True)
    if problems := contradictions(rows.assign(speaker="", session="")):
        raise BadRows([f"{where(recordings, recordings.index[row])}: {problem}" for row, problem in problems])
    rows.attrs = {}
    return rows


def names(row: Any) -> list[str]:
    """The names of a row's files, with its span if it has one."""
    span = " ".join(f"{word} {time:g} s" for word, time in (("from", row.start), ("to", row.end)) if pd.notna(time))
    return [f"{Path(path).name} {span}".strip() for path in dict.fromkeys((row.audio, row.visual)) if path]


def require(system: Any, rows: pd.DataFrame) -> None:
    """Raise ``UnusableMedia``, with the file's name, for the first row that the system cannot use."""
    if not (fault := _fault(system, rows)):
        return
    for row in rows.itertuples():
        if cause := _fault(system, alone := rows.loc[[row.Index]]):
            if isinstance(system, Fusion) and not (row.audio or media.probe(row.visual).rate):
                # What is wrong with a picture is not that it has no sound.
                causes = (_fault(stream, alone) for _, stream in system.streams if "sound" not in streams_read(stream))
                cause = next(filter(None, causes), cause)
            title, cause = " + ".join(names(row)), cause.removeprefix(f"{where(rows, row.Index)}: ")
            raise UnusableMedia(cause if title in cause else f"{title}: {cause}")
    raise AvlabError(fault)


def _fault(system: Any, rows: pd.DataFrame) -> str:
    try:
        usable(system, rows)
    except (BadRows, NotTestable) as error:
        return str(error)
    return ""


def _pairs(paths: list[Path]) -> list[tuple[Path | None, Path | None]]:
    """The file with the sound, and the file with the picture, of each clip."""
    if absent := [path for path in paths if not path.exists()]:
        raise UnusableMedia(f"{absent[0].name} was not found. Check its name and its folder.")
    probes = {path: media.probe(path) for path in paths}
    for path, found in probes.items():
        if not (found.width or found.rate or media.kind(path) == "precomputed"):
            raise UnusableMedia(f"{path.name} holds neither sound nor pictures.")
    sounds = [path for path, found in probes.items() if not found.width]
    mute = [path for path, found in probes.items() if found.width and not found.rate]
    if len(probes) == 2 and len(sounds) == len(mute) == 1:
        return [(sounds[0], mute[0])]
    namesakes = defaultdict(list)
    for path in probes:
        namesakes[path.with_suffix("")].append(path)
    pairs: list[tuple[Path | None, Path | None]] = []
    for group in namesakes.values():
        if len(group) == 2 and (group[0] in sounds) != (group[1] in sounds):
            pairs.append((group[0], group[1]) if group[0] in sounds else (group[1], group[0]))
        else:
            pairs += [(path, None) if path in sounds else (None, path) for path in group]
    return pairs
