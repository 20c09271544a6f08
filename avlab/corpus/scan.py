"""Make a corpus from the names of the files in a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd

from avlab.corpus.manifest import COLUMNS, DERIVED, LABELS, NUMBERS, PATHS, sound_files
from avlab.datasets.layouts import PRESETS
from avlab.errors import AvlabError, BadRows, UnusableMedia
from avlab.io.files import KINDS, File, frame_files, kind
from avlab.io.pauses import speech_spans
from avlab.parallel import map_all


class Scan(NamedTuple):
    """The rows for ``write_manifest``, and the files in no row, relative to the folder."""

    corpus: pd.DataFrame
    unmatched: list[str]


def scan(
    folder: File,
    pattern: str | Sequence[str],
    *,
    view: str | None = None,
    split_on_silence: bool = False,
    pause: float = 0.3,
) -> Scan:
    """Make a corpus of the recordings in a folder, with the labels in their paths.

    Sound and picture files with the same labels, or the same name, share a row.

    Parameters
    ----------
    folder : str or Path
        Where the recordings are, at any depth.
    pattern : str or sequence of str
        Each file's path inside the folder, or a name in ``PRESETS``. ``{name}`` fills that column, ``*`` is any part
        of a name, and ``**/`` is any folders. Takes are numbered if the pattern has none.
    view : {"face", "mouth"}, optional
        What the pictures show.
    split_on_silence : bool
        Make a row of each stretch of speech.
    pause : float
        The shortest silence between two such stretches, in seconds.

    Returns
    -------
    Scan
        The ``corpus``, for ``write_manifest``, and the ``unmatched`` files.

    Examples
    --------
    >>> found = scan(Path(corpus["audio"].iloc[0]).parent, "{speaker}_{text}_{take}.wav")
    >>> list(found.corpus)
    ['speaker', 'text', 'take', 'audio', 'visual']
    """
    from natsort import natsorted

    folder = Path(folder).expanduser().resolve()
    if not folder.is_dir():
        raise AvlabError(f"The folder {folder.name} was not found.")
    # Windows' cmd.exe passes single quotes on.
    given = [re.sub("^'(.*)'$", r"\1", name) for name in ([pattern] if isinstance(pattern, str) else pattern)]
    patterns = [_compile(each) for name in given for each in PRESETS.get(name.lower(), [name])]
    if len({frozenset(each.groupindex) for each in patterns}) != 1:
        raise AvlabError("Every pattern must name the same columns, so that sound and picture can be paired.")
    entries = dict(natsorted(_entries(folder, patterns), key=lambda entry: entry[0]))
    rows = list(_pair(folder, entries))
    if not rows:
        examples = f"It holds, for example, {', '.join(list(entries)[:3])}" if entries else "It is empty"
        raise AvlabError(f"No recording in {folder.name} fits {' or '.join(given)}. {examples}.")
    used = {row[column] for row in rows for column in ("audio", "visual")}
    rows = natsorted(rows, key=lambda row: [*(row.get(name, "") for name in LABELS), row["audio"] or row["visual"]])
    corpus = pd.DataFrame(rows)
    if split_on_silence:
        corpus = _split(corpus, pause)
    if split_on_silence or "take" not in corpus:
        corpus["take"] = corpus.groupby([name for name in ("speaker", "text") if name in corpus]).cumcount() + 1
    if view:
        corpus["view"] = view
    columns = dict.fromkeys([name for name in COLUMNS if name in corpus] + list(corpus))
    return Scan(corpus[list(columns)], [name for name in entries if str(folder / name) not in used])


def _compile(pattern: str) -> re.Pattern[str]:
    if "{speaker" not in pattern.lower():
        raise AvlabError(f"{pattern!r} is neither a pattern with {{speaker}} nor a preset ({', '.join(PRESETS)}).")
    body = re.sub(r"\.(\*|\{ext\})$", "", normalize("NFC", pattern)).removeprefix("./").rstrip("/")
    parts, names = [], set()
    for token in re.findall(r"\{[^{}]*\}|\*\*[/\\]|.", body):
        name, _, form = token[1:-1].partition(":") if token.startswith("{") else ("", "", "")
        name = name.lower() if name.lower() in COLUMNS else name
        if token[0] in "{}" and (not name.isidentifier() or name in [*PATHS, *NUMBERS, *DERIVED]):
            raise AvlabError(f"{token} cannot stand in a pattern. Use a label such as {{speaker}}, or * for any text.")
        if name:
            wanted = "[0-9]+" if re.fullmatch(r"\d*d", form) else form or "[^/]+?"
            parts.append(f"(?P={name})" if name in names else f"(?P<{name}>{wanted})")
            names.add(name)
        else:
            parts.append("(?:.*/)?" if len(token) > 1 else {"*": "[^/]*?", "\\": "/"}.get(token, re.escape(token)))
    if not re.search(r"\.\w+$", body):
        parts.append(rf"(?:\.(?:{'|'.join(KINDS)})|/)")  # any media file, or a folder of frames
    try:
        return re.compile("".join(parts), re.IGNORECASE)
    except re.error as error:
        raise AvlabError(f"The pattern {pattern!r} is malformed: {error.msg}.") from None


def _entries(folder: Path, patterns: list[re.Pattern[str]]) -> Iterator[tuple[str, dict[str, str] | None]]:
    """Each file or folder of frames, with the labels in its path if that fits. Hidden files are passed over."""
    seen = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        place = Path(parent).resolve()
        if any((place, above) in seen for above in Path(parent).parents):  # a link that leads back up
            folders.clear()
            continue
        seen.add((place, Path(parent)))
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in [*folders, *(name for name in files if not name.startswith("."))]:
            path, is_folder = Path(parent, name), name in folders
            relative = path.relative_to(folder).as_posix()
            composed = normalize("NFC", relative) + "/" * is_folder  # a Mac stores é as e and an accent
            match = next(filter(None, (each.fullmatch(composed) for each in patterns)), None)
            if is_folder and match and frame_files(path):
                folders.remove(name)
            elif is_folder:
                continue
            yield relative, match.groupdict() if match else None


def _pair(folder: Path, entries: dict[str, dict[str, str] | None]) -> Iterator[dict[str, str]]:
    def column(name: str) -> str:
        return "audio" if kind(folder / name) in ("sound", "precomputed") else "visual"

    def stem(name: str) -> str:
        head, _, suffix = name.rpartition(".")
        return head if suffix.lower() in KINDS else name

    # Of one recording saved in two formats, only one is used: the other would be its twin across a split.
    chosen: dict[tuple[str, str], str] = {}
    for name in sorted(entries, key=lambda name: (entries[name] is None, kind(name) in ("precomputed", "still"))):
        if entries[name] or stem(name) != name:
            chosen.setdefault((stem(name), column(name)), name)
    labelled = {stem(name): labels for name, labels in entries.items() if labels}
    groups: dict[tuple, dict[str, list[str]]] = defaultdict(lambda: {"audio": [], "visual": []})
    for (path, medium), name in chosen.items():
        if labels := entries[name] or (kind(name) in ("sound", "video") and labelled.get(path)):
            if labels.get("take", "").isdecimal():
                labels = labels | {"take": str(int(labels["take"]))}
            groups[tuple(sorted(labels.items()))][medium].append(str(folder / name))
    for key, files in groups.items():
        alone = max(map(len, files.values())) == 1
        takes: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"audio": [], "visual": []})
        for medium, paths in files.items():
            for path in paths:
                takes["" if alone else Path(stem(path)).name][medium].append(path)
        for take in takes.values():
            for audio, visual in zip_longest(take["audio"], take["visual"], fillvalue=""):
                yield dict(key) | {"audio": audio, "visual": visual}


def _split(corpus: pd.DataFrame, pause: float) -> pd.DataFrame:
    def attempt(path: str) -> list[tuple[float, float]] | str:
        try:
            return speech_spans(path, pause=pause)
        except UnusableMedia as error:
            return f"{Path(path).parent.name}/{error}"

    spans = map_all(attempt, sound_files(corpus).tolist(), "Finding pauses")
    if problems := [each for each in spans if isinstance(each, str)]:
        raise BadRows(problems)
    corpus = corpus.loc[corpus.index.repeat([len(each) for each in spans])].reset_index(drop=True)
    corpus[["start", "end"]] = np.concatenate(spans)
    return corpus
