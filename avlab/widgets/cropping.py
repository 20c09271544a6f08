"""The ROI cropper: correct the mouth box by dragging or typing, and save it to the manifest."""

from collections.abc import Callable
from functools import cache
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
import traitlets
from anywidget import AnyWidget

from avlab import plots
from avlab.corpus.boxes import save_boxes, working_copy
from avlab.corpus.clip import Clip, clips
from avlab.corpus.manifest import BOX
from avlab.errors import AvlabError, UnusableMedia
from avlab.io.media import probe
from avlab.lips.faces import every_face
from avlab.lips.tracking import LipTrack, crop_box, follow
from avlab.notebook import outputs
from avlab.parallel import headless
from avlab.plots.signals import RINGS
from avlab.widgets.controls import new_figure, picture
from avlab.widgets.players import clip_lists
from avlab.widgets.showing import FOLDER, data_url, encode, message, present

STATES = {
    "saved": "Solid green: the saved box.",
    "automatic": "Dashed white: automatic, as no box is saved.",
    "unsaved": "Dotted orange: not saved yet.",
}


def cropper(corpus: pd.DataFrame, *, caption: str = "The mouth box and the lip contours in the middle frame.") -> None:
    """Show a clip's mouth box, to be corrected by dragging or typing and saved to the manifest.

    A box is saved for one clip, one speaker or all clips, but only where the picture has the same size. Saving and
    removing can be undone. The demo's boxes go to its working copy, ``data_manifest.local.csv``.

    Parameters
    ----------
    corpus : DataFrame
        Rows from :func:`avlab.load_corpus`. Their ``roi_*`` columns change too, so later cells use the new boxes.
    caption : str
        The words under the widget.

    Examples
    --------
    >>> avlab.widgets.cropper(corpus)  # doctest: +SKIP
    """
    rows = corpus[corpus["visual"] != ""]
    if rows.empty:
        outputs.say("skipped", "Skipped: the ROI cropper. No row has a picture.")
        return
    figure = new_figure(3)
    try:
        image, track, index, box = _middle_frame(clips(rows.head(1))[0])
        plots.lips(image, track, index, box=box, ax=figure.subplots())
    except AvlabError as error:  # another clip may still need its box
        figure.text(0.5, 0.5, plots.plain(error), ha="center", wrap=True)
    if headless():
        outputs.show(figure, f"{caption} In JupyterLab you can drag the box and save it.")
    else:
        present(Cropper(corpus, rows).widget, caption, "", picture(figure))


class Frame(AnyWidget):
    """A picture on which the mouse draws, moves and resizes a ``box`` (x, y, width, height, in its pixels)."""

    _esm = FOLDER / "cropping.js"
    scene = traitlets.Unicode().tag(sync=True)  # the picture and its lips, as SVG
    box: Any = traitlets.List([0, 0, 0, 0]).tag(sync=True)
    look = traitlets.Unicode().tag(sync=True)  # a key of STATES


class Cropper:
    """The controls that edit the boxes of ``rows``, which are the rows of ``corpus`` that have a picture."""

    def __init__(self, corpus: pd.DataFrame, rows: pd.DataFrame) -> None:
        self.corpus, self.lines = corpus, rows.index
        self.history: list[pd.DataFrame] = []  # the rows as they were before each change
        self.image: np.ndarray | None = None
        self.following = False  # true while the numbers are being set from the box
        self.size_of = cache(_size)
        self.speaker, self.clip = clip_lists(rows)
        self.frame, self.state, self.news = Frame(), ipywidgets.HTML(), ipywidgets.HTML()
        self.crop = ipywidgets.Image(layout={"width": "160px", "height": "120px"})
        names = ("left", "top", "width", "height")
        self.numbers = [ipywidgets.IntText(description=f"{name} (px)", layout={"width": "146px"}) for name in names]
        self.scope = ipywidgets.Dropdown(options=["this clip", "this speaker", "all clips"], description="apply to")
        self.buttons = [
            ipywidgets.Button(description=name, layout={"width": "auto"}) for name in ("Save box", "", "Undo")
        ]
        for button, action in zip(self.buttons, (self.save, self.remove, self.undo), strict=True):
            button.on_click(self._reporting(action))
        for number in self.numbers:
            number.observe(self._typed, "value")
        self.clip.observe(self._reporting(self.load), "value")
        self.scope.observe(self._reporting(lambda: None), "value")
        self.frame.observe(self._reporting(self.preview), "box")
        side = [self.crop, self.state, ipywidgets.HBox(self.numbers), self.scope, ipywidgets.HBox(self.buttons)]
        lists = ipywidgets.HBox([self.speaker, self.clip]).add_class("avlab-controls")
        both = ipywidgets.HBox([self.frame, ipywidgets.VBox(side, layout={"width": "310px"})])
        self.widget = ipywidgets.VBox([lists, both, self.news]).add_class("avlab-cropper")
        self._reporting(self.load)(None)

    @property
    def row(self) -> pd.DataFrame:
        """The clip on show, as a corpus of one row."""
        return self.corpus.loc[[self.lines[self.clip.value]]]

    @property
    def chosen(self) -> pd.DataFrame:
        """The rows that the buttons apply to."""
        rows = self.corpus.loc[self.lines]
        return (self.row, rows[rows["speaker"] == self.speaker.value], rows)[self.scope.index]

    def load(self) -> None:
        """Show the chosen clip with its saved or automatic box."""
        try:
            self.image, track, index, self.first_box = _middle_frame(clips(self.row)[0])
        except Exception:
            self.image, self.frame.scene, self.state.value, self.crop.layout.visibility = None, "", "", "hidden"
            raise
        self.frame.scene, self.frame.box = _scene(self.image, track, index), self.first_box
        self.preview()
        if track is None:
            raise AvlabError("No lips were found. Draw a box around the mouth, and save it.")

    def preview(self) -> None:
        """Show what the box cuts out, and whether it is saved. A box outside the picture is an error."""
        self.following = True
        for number, value in zip(self.numbers, self.frame.box, strict=True):
            number.value = value
        self.following = False
        unchanged = "saved" if self.row[BOX].notna().all(axis=None) else "automatic"
        self.frame.look = unchanged if self.image is not None and self.frame.box == self.first_box else "unsaved"
        self.state.value = message(STATES[self.frame.look])
        try:
            if self.image is None or min(self.frame.box[2:]) < 2:
                raise AvlabError("Choose a clip with a picture, and a box at least 2 pixels wide and high.")
            self.crop.value = encode(crop_box(self.image, tuple(self.frame.box)))
            self.crop.layout.visibility = "visible"
        except AvlabError:
            self.crop.layout.visibility = "hidden"
            raise

    def save(self) -> None:
        """Give the box to the chosen rows whose picture has the size of this one."""
        self.preview()
        self.news.value = message("Saving…")
        chosen, size = self.chosen, self.size_of(self.row["visual"].item())
        rows = chosen[[self.size_of(file) == size for file in chosen["visual"]]]
        left = f" Left out {_count(len(chosen) - len(rows))} whose picture is unreadable or of another size."
        boxed = rows.assign(**dict(zip(BOX, map(float, self.frame.box), strict=True)))
        self._store(boxed, "Saved the box for", left * (len(rows) < len(chosen)))

    def remove(self) -> None:
        """Clear the saved boxes of the chosen rows."""
        self._store(self.chosen.dropna(subset=BOX).assign(**dict.fromkeys(BOX, np.nan)), "Removed the box of")

    def undo(self) -> None:
        """Take back the last change."""
        self._store(self.history[-1], "Undid the change to")
        del self.history[-2:]  # that change, and the undoing of it

    def _store(self, rows: pd.DataFrame, done: str, remark: str = "") -> None:
        if "manifest" not in self.corpus.attrs:
            raise AvlabError("These rows come from no manifest. Save them with write_manifest, and load that.")
        path = save_boxes(self.corpus.attrs["manifest"], rows, target=working_copy(self.corpus))
        self.history.append(self.corpus.loc[rows.index])
        self.corpus.loc[rows.index, BOX] = rows[BOX]
        self._reporting(self.load)(None)
        self.news.value = message(f"{done} {_count(len(rows))} in {path.name}.{remark}")

    def _typed(self, _: Any) -> None:
        if not self.following:
            self.frame.box = [number.value for number in self.numbers]

    def _reporting(self, action: Callable[[], None]) -> Callable[[Any], None]:
        """A callback that shows its error, which JupyterLab would hide, and then brings the buttons up to date."""

        def callback(_: Any) -> None:
            self.news.value = ""
            try:
                action()
            except Exception as error:
                self.news.value = message(error)
            _, remove, undo = self.buttons
            boxes = len(self.chosen.dropna(subset=BOX))
            remove.description = "Remove box" if boxes < 2 else f"Remove {boxes} boxes"
            remove.disabled, undo.disabled = not boxes, not self.history

        return callback


def _middle_frame(clip: Clip) -> tuple[np.ndarray, LipTrack | None, int, list[int]]:
    """The frame, a track, the frame's place in it, and its box: a guess where no face is found."""
    time, image = next(clip.frames(colour=True, only_middle=True))
    height, width = image.shape[:2]
    given = clip.box or ((0, 0, width, height) if clip.view == "mouth" else None)
    try:
        # One frame is quick and enough, unless the whole clip must tell which of several faces speaks.
        several = not given and len(every_face([(time, image)])) > 1
        track = clip.track() if several else follow([(time, image)], view=clip.view, box=clip.box)
        index = int(np.abs(track.times - time).argmin())
        box = given or track.box(index)
    except AvlabError:
        track, index, box = None, 0, given or (width / 3, height * 0.6, width / 3, height / 4)
    return image, track, index, [round(value) for value in box]


def _scene(image: np.ndarray, track: LipTrack | None, index: int) -> str:
    height, width = image.shape[:2]
    step = -(-max(width, height) // 1000)  # a screen shows no more
    parts = [
        f"<image width='{width}' height='{height}' href='{data_url(encode(image[::step, ::step], 'jpeg'), 'jpeg')}'/>"
    ]
    for ring, colour in zip((track.outer[index], track.inner[index]), RINGS, strict=True) if track else ():
        parts.append(f"<polygon stroke='{colour}' points='{' '.join(map(str, ring.round(1).ravel()))}'/>")
    return f"<svg viewBox='0 0 {width} {height}'>{''.join(parts)}<rect/></svg>"


def _size(file: str) -> tuple[int | None, int | None] | None:
    try:
        found = probe(file)
    except UnusableMedia:
        return None
    return found.width, found.height


def _count(rows: int) -> str:
    return f"{rows} {'row' if rows == 1 else 'rows'}"
