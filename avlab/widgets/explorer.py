"""A figure that follows its controls. One image of a fixed size is updated in place, so nothing flickers."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from avlab.errors import AvlabError
from avlab.plots.style import SETTINGS
from avlab.tables import NO_MATHEMATICS

WIDTH, DOTS = 8.0, 90  # inches, and dots to the inch: 720 pixels fit beside the file browser on a laptop


@dataclass
class Slider:
    """A number from ``low`` to ``high``. With ``refit``, the figure waits until the handle is released."""

    low: float
    high: float
    value: float
    step: float = 1
    refit: bool = False

    def widget(self, name: str) -> Any:
        import ipywidgets

        whole = all(isinstance(number, int) for number in (self.low, self.high, self.step))
        low, high = min(self.low, self.value), max(self.high, self.value)
        return (ipywidgets.IntSlider if whole else ipywidgets.FloatSlider)(
            self.value, min=low, max=high, step=self.step, continuous_update=not self.refit, **labelled(name)
        )


@dataclass
class Choice:
    """One of some options, at first the first."""

    options: Sequence[Any]

    @property
    def value(self) -> Any:
        return self.options[0]

    def widget(self, name: str) -> Any:
        import ipywidgets

        return ipywidgets.Dropdown(options=[(str(option), option) for option in self.options], **labelled(name))


def labelled(name: str, width: str = "auto") -> dict[str, Any]:
    """Options that give a control a label that is never cut short."""
    layout = {"width": width, "min_width": "130px", "flex": "1 1 auto" if width == "auto" else "none"}
    return {"description": name.replace("_", " "), "style": {"description_width": "initial"}, "layout": layout}


def message(text: object = "", *, error: bool = False) -> str:
    """Text for a widget's line of news."""
    colour = "var(--jp-error-color1)" if error else "inherit"
    return f"<span class='{NO_MATHEMATICS}' style='color:{colour};white-space:pre-line'>{escape(str(text))}</span>"


def png(image: Any) -> bytes:
    """An array of pixels as a PNG file, packed for speed."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, "png", compress_level=1)
    return file.getvalue()


class Explorer:
    """Calls ``draw(*axes, **values)`` with ``panels`` cleared axes whenever a control moves.

    If ``draw`` returns a sentence, that is shown above the picture.
    """

    def __init__(
        self, draw: Callable[..., Any], controls: Mapping[str, Slider | Choice], *, panels: int = 2, height: float = 2.9
    ) -> None:
        self.draw, self.controls, self.sentence = draw, controls, ""
        with matplotlib.rc_context(SETTINGS):
            self.figure = Figure((WIDTH, height), DOTS)
            self.canvas = FigureCanvasAgg(self.figure)
            margins = {"left": 0.08, "right": 0.97, "bottom": 0.5 / height, "top": 1 - 0.3 / height, "wspace": 0.3}
            self.axes = self.figure.subplots(1, panels, squeeze=False, gridspec_kw=margins)[0]

    def paint(self, **values: Any) -> Figure:
        """The figure for these values, or for the controls' first ones."""
        with matplotlib.rc_context(SETTINGS):
            for ax in self.axes:
                ax.clear()
            said = self.draw(*self.axes, **{name: control.value for name, control in self.controls.items()} | values)
        self.sentence = said if isinstance(said, str) else ""
        return self.figure

    def widget(self) -> Any:
        """The controls above the picture. An error appears between them, and the last good picture stays."""
        import ipywidgets

        inputs = {name: control.widget(name) for name, control in self.controls.items()}
        image = ipywidgets.Image(value=self.picture({}), width=round(WIDTH * DOTS), layout={"max_width": "100%"})
        news = ipywidgets.HTML(message(self.sentence))

        def update(_: Any) -> None:
            try:
                image.value = self.picture({name: each.value for name, each in inputs.items()})
                news.value = message(self.sentence)
            except Exception as error:  # a student's own `draw` may fail in any way, and JupyterLab would hide it
                news.value = message(error if isinstance(error, AvlabError) else repr(error), error=True)

        for each in inputs.values():
            each.observe(update, "value")
        row = ipywidgets.HBox([*inputs.values()], layout={"max_width": f"{WIDTH * DOTS}px", "flex_flow": "row wrap"})
        return ipywidgets.VBox([row, news, image]).add_class("avlab-explorer")

    def picture(self, values: dict[str, Any]) -> bytes:
        """The figure for these values, as a PNG file."""
        self.paint(**values)
        with matplotlib.rc_context(SETTINGS):
            self.canvas.draw()
        return png(np.asarray(self.canvas.buffer_rgba())[..., :3])
