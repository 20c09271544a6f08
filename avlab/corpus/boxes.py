"""Save mouth boxes into a manifest, and change nothing else in it."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from avlab import cache
from avlab.corpus.manifest import BOX, LABELS, contradictions, number_text, read_manifest
from avlab.corpus.sheet import Sheet, as_text, column_name, read_sheet, replace_file
from avlab.datasets.demo import is_demo
from avlab.errors import AvlabError
from avlab.io.files import File, stamp

RECORDING = ["audio", "visual", "start", "end"]


def working_copy(corpus: pd.DataFrame) -> Path | None:
    """Where the ROI cropper saves the demo's boxes, so that the demo's own manifest never changes.

    Parameters
    ----------
    corpus : DataFrame
        Rows from :func:`avlab.load_corpus`.

    Returns
    -------
    Path or None
        ``data_manifest.local.csv`` beside the demo's ``data_manifest.csv``; it exists once a box is saved.
        None for any other manifest, which takes its boxes itself.

    Examples
    --------
    >>> working_copy(pd.DataFrame({"speaker": ["Ann"], "audio": ["ann.wav"]})) is None
    True
    """
    manifest = Path(corpus.attrs.get("manifest", ""))
    return manifest.with_suffix(".local.csv") if manifest.name == "data_manifest.csv" and is_demo(corpus) else None


def save_boxes(manifest: File, boxes: pd.DataFrame, *, target: File | None = None) -> Path:
    """Write mouth boxes into a manifest.

    The file is read again and its rows are found by their content, so edits made since loading survive.

    Parameters
    ----------
    manifest : path
        The CSV file that the rows were loaded from.
    boxes : DataFrame
        Rows of the loaded corpus, with new ``roi_x``, ``roi_y``, ``roi_w`` and ``roi_h`` in pixels. NaN clears a box.
    target : path, optional
        A working copy in the same folder to write to. It is made from the manifest if it is absent.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> rows = corpus.head(1).assign(roi_x=20, roi_y=30, roi_w=80, roi_h=60)
    >>> save_boxes(corpus.attrs["manifest"], rows, target="boxed.csv").name
    'boxed.csv'
    """
    from filelock import FileLock

    manifest = Path(manifest).expanduser()
    path = manifest if target is None else Path(target) if Path(target).parent.name else manifest.parent / target
    if path.parent.resolve() != manifest.parent.resolve():
        raise AvlabError(f"{path.name} must be in the folder of {manifest.name}, as its paths are relative to it.")
    values = boxes[BOX].to_numpy(float)
    if contradictions(boxes) or (values < 0).any() or np.isinf(values).any():
        raise AvlabError("A box needs x and y of 0 or more, and a width and height of 2 pixels or more. Draw it again.")
    with FileLock(cache.location().with_name("manifest.lock")):
        while True:
            source = path if path.exists() else manifest
            before = stamp(source)
            sheet = read_sheet(source)
            lines = _find_lines(read_manifest(source, sheet)[0], boxes)
            content = _with_boxes(sheet, dict(zip(lines, values.tolist(), strict=True)))
            if stamp(source) == before:  # an editor takes no notice of the lock
                replace_file(path, content)
                return path


def _find_lines(corpus: pd.DataFrame, boxes: pd.DataFrame) -> list[int]:
    """Each row's line now: that of the same recording or, among several, of the one with the same labels."""

    def keys(rows: pd.DataFrame, names: list[str]) -> list[tuple]:
        return list(zip(*(map(str, rows[name].tolist()) for name in names), strict=True))

    candidates: dict[tuple, dict[int, tuple]] = defaultdict(dict)
    for line, recording, labels in zip(corpus.index, keys(corpus, RECORDING), keys(corpus, LABELS), strict=True):
        candidates[recording][line] = labels
    lines = []
    for was, recording, labels in zip(boxes.index, keys(boxes, RECORDING), keys(boxes, LABELS), strict=True):
        same = candidates[recording]
        found = [line for line in same if same[line] == labels] or list(same)
        if len(found) > 1 and same.get(was) == labels:
            found = [was]
        if len(found) != 1:
            raise AvlabError(
                f"The row that was at line {was} of {Path(corpus.attrs['manifest']).name} has been changed or removed. "
                "Nothing was saved: load the corpus again."
            )
        lines.append(found[0])
    return lines


def _with_boxes(sheet: Sheet, boxes: dict[int, list[float]]) -> bytes:
    """The file with only the boxed rows written anew or, if columns must be added, every row."""
    names, lines = list(map(column_name, sheet.header)), list(sheet.lines)
    added = [name for name in BOX if name not in names]
    places = [(names + added).index(name) for name in BOX]

    def put(start: int, end: int, cells: list[str]) -> None:
        line_end = lines[end - 1][len(lines[end - 1].rstrip("\r\n")) :]
        lines[start - 1 : end] = [as_text([cells], sheet.delimiter, line_end)] + [""] * (end - start)

    if added:
        put(*sheet.header_lines, sheet.header + added)
    for row, start, end in zip(sheet.rows, sheet.starts, sheet.ends, strict=True):
        if added or start in boxes:
            cells = row[: len(names)] + [""] * (max(len(names) - len(row), 0) + len(added)) + row[len(names) :]
            for place, value in zip(places, boxes.get(start, ()), strict=False):
                cells[place] = number_text(value).replace(".", "," if sheet.delimiter == ";" else ".")
            put(start, end, cells)
    return "".join(lines).encode(sheet.encoding)
