"""A figure that follows its controls. One image of a fixed size is updated in place, so nothing flickers."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from avlab.notebook import outputs
from avlab.parallel import headless
from avlab.plots.style import WIDTH
from avlab.widgets.showing import encode, message, present

DOTS = 90  # to the inch: 720 pixels fit beside the file browser on a laptop


def explore(
    draw: Callable[..., Any],
    *beside: ipywidgets.DOMWidget,
    caption: str = "",
    panels: int = 2,
    height: float = 2.9,
    public: bool = False,
    clear: bool = True,
    **controls: Any,
) -> None:
    """Show a figure that is drawn again whenever one of its controls moves.

    A saved notebook keeps the first picture. A notebook that runs unwatched, as under papermill, shows that picture
    alone. An error in the first drawing is raised; a later one takes the picture's place.

    Parameters
    ----------
    draw : callable
        Called as ``draw(*axes, **values)``, with cleared axes and each control's value. It may return a sentence,
        an ``IPython.display.Audio`` or a list of such things, which are shown with the picture.
    *beside : ipywidgets
        Widgets that stand before the controls, and whose values ``draw`` does not get, such as a ``Play`` button.
    caption : str
        What the figure shows.
    panels : int
        The number of axes, side by side.
    height : float
        The figure's height in inches.
    public : bool
        True if the figure shows no face or voice, so that a report may hold it.
    clear : bool
        False leaves the axes as they were, for a ``draw`` that moves its own lines, which is several times quicker.
    **controls : ipywidgets
        Sliders, lists or other widgets with a ``value``. Give each a ``description`` with its unit, and a slider
        ``continuous_update=False`` if drawing is slow.

    Examples
    --------
    >>> import ipywidgets
    >>> def tone(ax, pitch):
    ...     ax.plot(np.sin(2 * np.pi * pitch * np.arange(400) / 16000))
    >>> pitch = ipywidgets.IntSlider(200, min=80, max=400, description="pitch (Hz)")
    >>> avlab.widgets.explore(tone, pitch=pitch, panels=1, caption="A tone.", public=True)  # doctest: +SKIP
    """
    figure = new_figure(height)
    axes = figure.subplots(1, panels, squeeze=False)[0]
    for name, control in controls.items():
        control.description = control.description or name.replace("_", " ")

    def paint() -> list[Any]:
        if clear:
            for added in figure.axes[panels:]:  # a colour bar or a twin of the last drawing
                added.remove()
            for ax in axes:
                ax.clear()
        said = draw(*axes, **{name: control.value for name, control in controls.items()})
        return [each for each in (said if isinstance(said, list) else [said]) if _can_be_said(each)]

    said = paint()
    values = "; ".join(f"{each.description} = {getattr(each, 'label', each.value)}" for each in controls.values())
    words = " ".join([f"Drawn with {values}."] * bool(values) + [each for each in said if isinstance(each, str)])
    if headless():
        outputs.show(figure, f"{caption} {words}".strip(), public=public)
        for sound in (each for each in said if not isinstance(each, str)):
            outputs.show(sound, "Its sound.", public=public)
        return
    image, news = ipywidgets.Image(value=picture(figure), width=round(WIDTH * DOTS)), ipywidgets.HTML(_html(said))

    def update(_: Any) -> None:
        widget.add_class("avlab-stale")
        try:
            news.value, image.value, image.layout.visibility = _html(paint()), picture(figure), "visible"
        except Exception as error:  # a student's own `draw` may fail in any way, and JupyterLab would hide it
            news.value, image.layout.visibility = message(error), "hidden"
        widget.remove_class("avlab-stale")

    for control in controls.values():
        control.observe(update, "value")
    row = ipywidgets.HBox([*beside, *controls.values()]).add_class("avlab-controls")
    widget = ipywidgets.VBox([row, news, image]).add_class("avlab-explorer")
    present(widget, caption, message(words), bytes(image.value))


def new_figure(height: float) -> Figure:
    """A figure as wide as a widget, which pyplot does not know and so never shows a second time."""
    return Figure((WIDTH, height), DOTS, layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.06))


def picture(figure: Figure) -> bytes:
    """A figure as a PNG file. Its axes then keep their places, which halves the time of the next drawing."""
    canvas = figure.canvas if isinstance(figure.canvas, FigureCanvasAgg) else FigureCanvasAgg(figure)
    canvas.draw()
    figure.set_layout_engine("none")
    return encode(np.asarray(canvas.buffer_rgba())[..., :3])


def _can_be_said(thing: Any) -> bool:
    return isinstance(thing, str) or hasattr(thing, "_repr_html_")


def _html(said: list[Any]) -> str:
    return " ".join(message(each) if isinstance(each, str) else each._repr_html_() for each in said)
