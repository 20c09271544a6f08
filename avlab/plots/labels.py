"""Names along an axis, and legends, that stay legible at any size of figure."""

import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, Locator

LETTER, LINE = 0.62, 1.2  # a letter's usual width and a line's height, in font sizes
LONGEST = 24  # letters of a name
NARROW = 5  # inches: a figure for one column of a journal


def plain(text: Any) -> str:
    """Make a name safe to draw: matplotlib would take what stands between dollar signs for mathematics.

    Parameters
    ----------
    text : object
        A speaker's name, a text or a number.

    Examples
    --------
    >>> print(avlab.plots.plain("$x$"))
    \\$x\\$
    """
    return str(text).replace("$", r"\$")


def name_ticks(axis: Any, names: Iterable[Any]) -> None:
    """Write names at 0, 1, 2 and so on. Crowded ones get smaller and turn upright; then only every nth is shown."""
    labels = [name if len(name) <= LONGEST else f"{name[: LONGEST - 1]}…" for name in map(str, names)]
    room, size = length(axis) / len(labels), axis.get_major_ticks(1)[0].label1.get_fontsize()
    size, needed = size if room > 2 * LINE * size else 7, LINE
    if axis.axis_name == "x":
        wrapped = [
            textwrap.fill(label, max(int(room / LETTER / size) - 1, 1), break_long_words=False) for label in labels
        ]
        width = LETTER * (1 + max(len(line) for label in wrapped for line in label.split("\n")))
        if width * size <= room:
            labels, needed = wrapped, width
        else:
            axis.set_tick_params(labelrotation=90)
    axis.set_tick_params(labelsize=size)
    axis.set_major_locator(_AsManyAsFit(len(labels), needed * size))
    axis.set_major_formatter(FuncFormatter(lambda place, _: plain(labels[min(max(round(place), 0), len(labels) - 1)])))


def length(axis: Any) -> float:
    """An axis's length in points."""
    box = axis.axes.bbox
    return (box.width if axis.axis_name == "x" else box.height) * 72 / axis.figure.dpi


def legend(ax: Axes) -> None:
    """A legend where it hides nothing: beside the axes or, in a narrow figure, above them."""
    if ax.figure.bbox.width / ax.figure.dpi < NARROW:
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, columnspacing=1, borderaxespad=0)
    else:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))


class _AsManyAsFit(Locator):
    """Ticks at least ``gap`` points apart. It is asked at each drawing, when the axes have their final size."""

    def __init__(self, count: int, gap: float) -> None:
        self.count, self.gap = count, gap

    def __call__(self) -> list[int]:
        return list(range(0, self.count, int(self.count * self.gap / length(self.axis)) + 1))
