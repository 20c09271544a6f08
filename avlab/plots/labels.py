"""Names along an axis, and legends, that stay legible at any size of figure."""

import textwrap
from collections.abc import Iterable
from typing import Any

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.ticker import Locator

LETTER, LINE = 0.62, 1.2  # a letter's usual width and a line's height, in font sizes
LONGEST = 24  # letters of a name
SMALLEST = 7  # points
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
    locator = _AsManyAsFit([name if len(name) <= LONGEST else f"{name[: LONGEST - 1]}…" for name in map(str, names)])
    axis.set_major_locator(locator)
    axis.set_major_formatter(lambda place, _: plain(locator.labels.get(round(place), "")))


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
    """It is asked for its ticks at each drawing, when the axes have their final size, and fits ``labels`` to that."""

    axis: Any

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.labels = dict(enumerate(names))

    def __call__(self) -> list[int]:
        room, size = length(self.axis) / len(self.names), rcParams["font.size"]
        size = size if room > 2 * LINE * size else SMALLEST
        letters = max(int(room / (LETTER * size)) - 1, 1)
        wrapped = [textwrap.wrap(name, letters, break_long_words=False) for name in self.names]
        across = self.axis.axis_name == "x"
        level = across and all(len(lines) <= 3 and all(len(line) <= letters for line in lines) for lines in wrapped)
        self.labels = dict(enumerate(map("\n".join, wrapped) if level else self.names))
        self.axis.set_tick_params(labelsize=size, labelrotation=90 if across and not level else 0)
        return list(range(0, len(self.names), int(LINE * size / room) + 1))
