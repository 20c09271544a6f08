"""One look for all figures: a colour for each modality (Okabe and Ito's, safe for colour-blind readers)."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

VOICE, LIPS, BOTH, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
COLOURS = {"voice": VOICE, "lips": LIPS, "both": BOTH, "baseline": GREY}
MARKERS, DASHES, SHADES = "osD^vPX", ("-", "--", ":", "-."), (0.0, 0.45, -0.5, 0.25, -0.25)
WIDTH = 8.0  # inches
SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[VOICE, LIPS, BOTH, "#CC79A7", "#E69F00", "#56B4E9"]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3),
    "font.size": 9.5,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "svg.hashsalt": "avlab",
}


def use_style() -> None:
    """Give all later figures avlab's colours, fonts, size (8 by 3 inches) and constrained layout.

    Examples
    --------
    >>> with matplotlib.rc_context():
    ...     avlab.plots.use_style()
    ...     matplotlib.rcParams["figure.figsize"]
    [8.0, 3.0]
    """
    matplotlib.rcParams.update(SETTINGS)


def axes(ax: Axes | None) -> Axes:
    """The given axes, or pyplot's current ones."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.gca()


def looks(results: Iterable[Any]) -> list[dict[str, Any]]:
    """A colour, marker and dash for each result: the modality sets the colour, and its other systems vary it."""
    seen: Counter[str] = Counter()
    styles = []
    for result in results:
        number = seen[result.modality]
        seen[result.modality] += 1
        shade = SHADES[number % len(SHADES)]
        colour = tuple(part + shade * (1 - part if shade > 0 else part) for part in to_rgb(COLOURS[result.modality]))
        styles.append({"color": colour, "marker": MARKERS[number % len(MARKERS)], "linestyle": DASHES[number % 4]})
    return styles
