"""The ROI cropper: correct the mouth box by dragging or typing, and save it to the manifest."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.widgets import RectangleSelector

from avlab import plots
from avlab.corpus.clip import Clip, clips
from avlab.corpus.manifest import BOX
from avlab.errors import AvlabError
from avlab.lips.tracking import Box, crop_box
from avlab.widgets.explorer import labelled, message, png
from avlab.widgets.recordings import Picker

SCOPES = ("this clip", "this speaker", "all clips")


def draw_mouth(ax: Axes, clip: Clip) -> tuple[np.ndarray, Box]:
    """Draw the clip's middle frame with its lip contours, and return the frame and its present mouth box.

    It works where no face is found and without the face models, since that is when a box is most needed.
    """
    time, image = next(clip.frames(colour=True, only_middle=True))
    height, width = image.shape[:2]
    whole = clip.view == "mouth"
    box = clip.box or ((0, 0, width, height) if whole else (width // 3, height * 3 // 5, width // 3, height // 4))
    try:
        track = clip.track()
        index = int(np.abs(track.times - time).argmin())
        box = box if clip.box or whole else track.box(index)
        plots.lips(image, track, index, ax=ax)
    except AvlabError:
        plots.lips(image, None, 0, ax=ax).set_title("No lips were found. Draw the box.")
    return image, box


class Cropper:
    """``save`` is given the rows with their new boxes, stores them, and returns a sentence that says where."""

    def __init__(self, corpus: pd.DataFrame, save: Callable[[pd.DataFrame], str]) -> None:
        import ipywidgets
        from ipympl.backend_nbagg import Canvas, FigureManager

        self.corpus, self.save = corpus, save
        self.image: np.ndarray | None = None
        self.selector: Any = None
        self._quiet = False
        figure = Figure((4.4, 3.3), 90)
        self.ax = figure.add_axes((0, 0, 1, 0.92))
        self.canvas = Canvas(figure)
        FigureManager(self.canvas, 0)
        for part in ("toolbar_visible", "header_visible", "footer_visible", "resizable"):
            setattr(self.canvas, part, False)
        self.numbers = [ipywidgets.IntText(**labelled(name, "130px")) for name in ("x", "y", "width", "height")]
        self.crop = ipywidgets.Image(width=160, height=120, layout={"width": "160px"})
        self.scope = ipywidgets.Dropdown(options=SCOPES, **labelled("apply to", "264px"))
        keep, drop = ipywidgets.Button(description="Save box"), ipywidgets.Button(description="Remove box")
        self.picker = Picker(corpus, self._load)
        for number in self.numbers:
            number.observe(lambda _: None if self._quiet else self.picker.attempt(self._typed), "value")
        keep.on_click(lambda _: self.picker.attempt(lambda: self._store(self.box)))
        drop.on_click(lambda _: self.picker.attempt(lambda: self._store(None)))
        rows = (ipywidgets.HBox(pair) for pair in (self.numbers[:2], self.numbers[2:], [keep, drop]))
        side = ipywidgets.VBox([self.crop, next(rows), next(rows), self.scope, next(rows)], layout={"width": "290px"})
        both = ipywidgets.HBox([self.canvas, side], layout={"flex_flow": "row wrap"})
        self.widget = ipywidgets.VBox([self.picker.row, both, self.picker.news]).add_class("avlab-cropper")
        self.picker.update()

    @property
    def box(self) -> Box:
        x, y, width, height = (number.value for number in self.numbers)
        return x, y, width, height

    def _load(self, place: int) -> None:
        if self.selector:
            self.selector.disconnect_events()
        self.ax.clear()
        self.image, self.selector, self.crop.value = None, None, b""
        self.canvas.draw_idle()
        self.image, (x, y, width, height) = draw_mouth(self.ax, clips(self.corpus.iloc[[place]])[0])
        look = {"fill": False, "edgecolor": plots.BOTH, "linewidth": 2}
        self.selector = RectangleSelector(
            self.ax, self._dragged, interactive=True, drag_from_anywhere=True, props=look, minspanx=2, minspany=2
        )
        self.selector.connect_event("motion_notify_event", lambda event: self._dragged() if event.buttons else None)
        self._set(x, x + width, y, y + height)
        self._typed()

    def _dragged(self, *_: Any) -> None:
        with suppress(AvlabError):  # a drag starts with an empty box
            self._set(*self.selector.extents)
            self._preview()

    def _set(self, left: float, right: float, top: float, bottom: float) -> None:
        assert self.image is not None
        height, width = self.image.shape[:2]
        left, right, top, bottom = np.clip(np.round([left, right, top, bottom]), 0, [width, width, height, height])
        self._quiet = True
        for number, value in zip(self.numbers, (left, top, right - left, bottom - top), strict=True):
            number.value = int(value)
        self._quiet = False

    def _typed(self) -> None:
        self._preview()
        x, y, width, height = self.box
        self.selector.extents = x, x + width, y, y + height

    def _preview(self) -> None:
        if self.image is None or min(self.box[2:]) < 2:
            raise AvlabError("Choose a clip with a picture, and a box at least 2 pixels wide and high.")
        self.crop.value, self.picker.news.value = png(crop_box(self.image, self.box)), ""

    def _store(self, box: Box | None) -> None:
        if box:
            self._preview()  # refuses a box outside the picture
        chosen = {
            "this clip": np.arange(len(self.corpus)) == self.picker.clip.value,
            "this speaker": self.corpus["speaker"] == self.picker.speaker.value,
            "all clips": True,
        }[self.scope.value] & (self.corpus["visual"] != "")
        values = dict(zip(BOX, map(float, box or [np.nan] * 4), strict=True))
        saved = self.save(self.corpus[chosen].assign(**values))
        self.corpus.loc[chosen, BOX] = list(values.values())
        self.picker.update()
        self.picker.news.value = message(saved)
