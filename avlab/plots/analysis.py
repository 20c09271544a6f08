"""Figures for error analysis, and for who speaks when."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.transforms import Bbox

from avlab.plots.labels import legend, name_ticks, plain
from avlab.plots.style import GREY, MARKERS, VOICE, axes


def detection_by(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each group's equal error rate with its 95 % interval, and its errors at the shared threshold.

    Parameters
    ----------
    table : DataFrame
        From ``result.detection_by(column)``: a row for each group, with rates as fractions.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> table = avlab.evaluate("mfcc-rbf", corpus).detection_by("speaker")
    >>> ax = avlab.plots.detection_by(table)
    """
    ax, places = axes(ax), np.arange(len(table))
    eer, low, high = 100 * table[["eer", "eer_low", "eer_high"]].to_numpy(float).T
    size = 5 if len(table) <= 20 else 2
    look: dict[str, Any] = {"linestyle": "none", "markersize": size, "clip_on": False}
    errors = np.maximum([eer - low, high - eer], 0)
    ax.errorbar(places, eer, errors, marker="o", color="black", elinewidth=size / 6, label="equal error rate", **look)
    ax.plot(places - 0.2, 100 * table["false_accept_rate"], "^", color="#CC79A7", label="false accepts", **look)
    ax.plot(places + 0.2, 100 * table["false_reject_rate"], "v", color="#E69F00", label="false rejects", **look)
    name_ticks(ax.xaxis, table.index)
    ax.set(xlim=(-0.5, len(table) - 0.5), ylim=(0, None), xlabel=plain(table.index.name), ylabel="error rate (%)")
    ax.grid(axis="y", alpha=0.25)
    legend(ax)
    return ax


def speaker_map(points: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each clip as a point in its speaker's colour. A speaker is named where the name covers no other.

    Parameters
    ----------
    points : DataFrame
        From :func:`avlab.speaker_map`: a row for each clip, with ``speaker``, ``x`` and ``y``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> points = pd.DataFrame({"speaker": ["Ann", "Ann", "Bo"], "x": [0, 1, 5], "y": [0, 1, 3]})
    >>> ax = avlab.plots.speaker_map(points)
    """
    ax, speakers = axes(ax), points.dropna(subset=["x", "y"]).groupby("speaker", sort=False)
    colours = dict(zip(speakers.groups, cycle(TABLEAU_COLORS)))
    for number, (speaker, own) in enumerate(speakers):
        look: dict[str, Any] = {"color": colours[speaker], "marker": MARKERS[number % len(MARKERS)]}
        ax.plot(own["x"], own["y"], linestyle="none", markersize=4 if len(points) < 500 else 2.5, alpha=0.8, **look)
    ax.set(xticks=[], yticks=[], xlabel="near points are alike; the axes have no unit", xmargin=0.08, ymargin=0.08)
    ax.autoscale_view()
    look = {"fontsize": 7, "weight": "bold", "path_effects": [patheffects.withStroke(linewidth=2, foreground="white")]}
    taken: list[Bbox] = []
    for speaker, (x, y) in speakers[["x", "y"]].median().iterrows():
        name = ax.text(x, y, plain(speaker), ha="center", va="bottom", color=colours[speaker], in_layout=False, **look)
        if name.get_window_extent().padded(2).count_overlaps(taken):
            name.remove()
        else:
            taken.append(name.get_window_extent())
    return ax


def timeline(turns: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw who speaks when: a row of bars for each speaker, and a grey one for ``unknown``.

    Parameters
    ----------
    turns : DataFrame
        A row for each turn, with ``start`` and ``end`` in seconds, and ``speaker``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> turns = pd.DataFrame({"start": [0, 2.5], "end": [2, 4], "speaker": ["Ann", "unknown"]})
    >>> ax = avlab.plots.timeline(turns)
    """
    ax, speakers = axes(ax), sorted(turns["speaker"].unique(), key=lambda name: name == "unknown") or ["nobody"]
    for place, speaker in enumerate(speakers):
        own = turns[turns["speaker"] == speaker]
        spans = list(zip(own["start"], own["end"] - own["start"], strict=True))
        ax.broken_barh(spans, (place - 0.35, 0.7), color=GREY if speaker == "unknown" else VOICE, linewidth=0.3)
    name_ticks(ax.yaxis, speakers)
    ax.set(xlim=(0, None), ylim=(len(speakers) - 0.5, -0.5), xlabel="time (s)", ylabel="speaker")
    ax.grid(axis="x", alpha=0.25)
    return ax
