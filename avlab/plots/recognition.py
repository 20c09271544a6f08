"""Recognition rates, always with their 95 % intervals and the chance level."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from avlab.errors import NotTestable
from avlab.evaluation.comparison import Comparison
from avlab.evaluation.result import Result
from avlab.plots.labels import legend, length, name_ticks, plain
from avlab.plots.style import COLOURS, GREY, axes, looks

RATE = "recognition rate (%)"
STEPS = {"snr": (1, "dB"), "delay": (1000, "ms"), "duration": (1, "s")}  # settings whose values make a line
SHADES = ListedColormap(colormaps["Blues"](np.linspace(0.25, 1, 256)))  # even a count of one stands out from white


def rates(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Draw each system's rate under the first condition, one above the other.

    Parameters
    ----------
    comparison : Comparison
        From :func:`avlab.compare`.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.rates(avlab.compare(["mfcc-rbf"], corpus))
    """
    comparison.require()
    ax, results = axes(ax), [comparison[name] for name in comparison.systems]
    for place, result in enumerate(results):
        colour = COLOURS[result.modality]
        rate, errors = _percent([result])
        ax.errorbar(rate, [place], xerr=errors, fmt="o", color=colour, capsize=2, clip_on=False)
        ax.annotate(f"{rate[0]:.1f}", (101.5, place), annotation_clip=False, va="center", color=colour)
    ax.axvline(100 * results[0].chance, color=GREY, linestyle=":", linewidth=1)
    ax.text(
        100 * results[0].chance, 1, "chance", transform=ax.get_xaxis_transform(), ha="center", va="bottom", color=GREY
    )
    ax.set_yticks(range(len(results)), [plain(result.system) for result in results])
    ax.set(xlim=(0, 100), ylim=(len(results) - 0.5, -0.5), xlabel=RATE)
    ax.grid(alpha=0.25)
    return ax


def rates_by(comparison: Comparison, column: str = "text", *, ax: Axes | None = None) -> Axes:
    """Draw each system's rate for each text, speaker or value of another column.

    Parameters
    ----------
    comparison : Comparison
        From :func:`avlab.compare`.
    column : str
        Any column of the manifest.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.rates_by(avlab.compare(["mfcc-rbf"], corpus), "speaker")
    """
    comparison.require()
    ax, results = axes(ax), [comparison[name] for name in comparison.systems]
    for number, (result, look) in enumerate(zip(results, looks(results), strict=True)):
        table = 100 * result.by(column)
        places = np.arange(len(table)) + 0.7 * ((number + 0.5) / len(results) - 0.5)
        errors = np.maximum([table["accuracy"] - table["low"], table["high"] - table["accuracy"]], 0)
        size = 4 if len(table) <= 30 else 2
        look |= {"linestyle": "none", "markersize": size, "elinewidth": size / 7, "label": plain(result.system)}
        ax.errorbar(places, table["accuracy"], errors, **look)
    name_ticks(ax.xaxis, [value or "(none)" for value in table.index.astype(str)])
    ax.set_xlim(-0.5, len(table) - 0.5)
    return _finish(ax, results[0].chance, column)


def curves(
    lines: Mapping[str, Mapping[Any, Result]],
    label: str,
    *,
    band: tuple[float, float] | None = None,
    baseline: Result | None = None,
    joined: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw rates along a setting.

    Parameters
    ----------
    lines : mapping
        For each line's name, a mapping from the setting's values (numbers or names) to results.
    label : str
        The setting's name and unit.
    band : (low, high), optional
        The range of the setting that a paper found best, to be shaded.
    baseline : Result, optional
        A result to be drawn as a level line.
    joined : bool
        Whether the values are steps of one thing, and so are joined by a line.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> line = {snr: avlab.evaluate("mfcc-rbf", corpus, snr=snr) for snr in (0, 20)}
    >>> ax = avlab.plots.curves({"voice": line}, "signal-to-noise ratio (dB)")
    """
    lines = {name: line for name, line in lines.items() if line}
    if not lines:
        raise NotTestable("No system in this figure can be tested on this corpus.")
    ax, firsts = axes(ax), [next(iter(line.values())) for line in lines.values()]
    settings = list(dict.fromkeys(setting for line in lines.values() for setting in line))
    numeric = all(isinstance(setting, int | float) for setting in settings)
    for number, ((name, line), look) in enumerate(zip(lines.items(), looks(firsts), strict=True)):
        look |= {} if joined else {"linestyle": "none"}
        dodge = (0.04 if joined else 0.1) * (number - (len(lines) - 1) / 2)
        places = list(line) if numeric else [settings.index(setting) + dodge for setting in line]
        ax.errorbar(places, *_percent(list(line.values())), label=plain(name), markersize=4, elinewidth=0.7, **look)
    if not numeric:
        name_ticks(ax.xaxis, settings)
    elif all(isinstance(setting, int) for setting in settings):
        ax.locator_params("x", integer=True)
    if baseline:
        ax.axhline(100 * baseline.accuracy, color=GREY, linestyle="--", linewidth=1, label=plain(baseline.system))
    if band:
        ax.axvspan(*band, color="0.9", label="the paper's best")
    return _finish(ax, firsts[0].chance, label)


def conditions(comparison: Comparison, label: str = "condition of the test rows", *, ax: Axes | None = None) -> Axes:
    """Draw each system's rate under each condition. Steps of noise, delay or duration are joined by a line.

    Parameters
    ----------
    comparison : Comparison
        From :func:`avlab.compare`.
    label : str
        The name of the horizontal axis.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> noises = avlab.condition() | avlab.condition(snr=10)
    >>> ax = avlab.plots.conditions(avlab.compare(["mfcc-rbf"], corpus, conditions=noises))
    """
    comparison.require()
    settings = {name: comparison[comparison.systems[0], name].degradation for name in comparison.conditions}
    degraded = pd.DataFrame([each for each in settings.values() if each])
    varied = [name for name in degraded if degraded[name].nunique(dropna=False) > 1]
    varied = varied or [name for name in degraded if name != "noise"]
    ticks, joined = {name: name for name in settings}, len(varied) == 1 and varied[0] in STEPS
    if joined:
        scale, unit = STEPS[step := varied[0]]
        ticks |= {
            name: f"{scale * each[step]:g} {unit}" for name, each in settings.items() if each.get(step) is not None
        }
    lines = {
        comparison[name].system: {ticks[each]: comparison[name, each] for each in ticks} for name in comparison.systems
    }
    return curves(lines, label, joined=joined, ax=ax)


def sweep(swept: Any, label: str, *, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a sweep's rates along its first setting, with a line for each value of its others.

    Parameters
    ----------
    swept : Sweep
        From :func:`avlab.sweep`.
    label : str
        The first setting's name and unit.
    **options
        ``band`` or ``baseline``, as in :func:`curves`.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.sweep(avlab.sweep("mfcc-mlp", corpus, hidden=[5, 10]), "hidden units")
    """
    swept.require()
    lines: dict[str, dict[Any, Result]] = {}
    for setting in swept.systems:
        first, *rest = setting if len(swept.names) > 1 else [setting]
        name = ", ".join(f"{key} {value}" for key, value in zip(swept.names[1:], rest, strict=True))
        lines.setdefault(name or swept[setting].modality, {})[first] = swept[setting]
    return curves(lines, label, ax=ax, **options)


def counts(table: pd.DataFrame, label: str, *, ax: Axes | None = None) -> Axes:
    """Draw counts as a grid of shades, with zero left white. Cells too small for their numbers get a colour bar.

    Parameters
    ----------
    table : DataFrame
        Whole numbers, with a named index and named columns, as from ``pd.crosstab``.
    label : str
        What is counted.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.counts(pd.crosstab(corpus["speaker"], corpus["text"]), "takes")
    """
    ax = axes(ax)
    most = max(table.max(axis=None), 1)
    image = ax.imshow(table.where(table > 0), cmap=SHADES, vmin=0, vmax=most, aspect="auto", interpolation="none")
    if length(ax.xaxis) / table.shape[1] > 5 * len(str(most)) + 4 and length(ax.yaxis) / len(table) > 8:  # points
        for (row, column), count in np.ndenumerate(table.to_numpy()):
            colour = "white" if count > 0.45 * most else "black" if count else "0.7"
            ax.text(column, row, f"{count}", ha="center", va="center", fontsize=7, color=colour, in_layout=False)
    else:
        ax.figure.colorbar(image, ax=ax, ticks=MaxNLocator(5, integer=True), label="count")
    name_ticks(ax.xaxis, table.columns)
    name_ticks(ax.yaxis, table.index)
    ax.set(xlabel=plain(table.columns.name), ylabel=plain(table.index.name), title=plain(label))
    return ax


def confusion(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw who was taken for whom.

    Parameters
    ----------
    result : Result
        From :func:`avlab.evaluate`, or one of a comparison.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.confusion(avlab.evaluate("mfcc-rbf", corpus))
    """
    return counts(result.confusion, f"test rows, {result.system}", ax=ax)


def _percent(results: Sequence[Result]) -> tuple[np.ndarray, np.ndarray]:
    rate = 100 * np.array([result.accuracy for result in results])
    return rate, np.abs(100 * np.array([result.interval for result in results]).T - rate)


def _finish(ax: Axes, chance: float, label: str) -> Axes:
    ax.axhline(100 * chance, color=GREY, linestyle=":", linewidth=1, label="chance")
    ax.set(ylim=(0, 103), xlabel=plain(label), ylabel=RATE)
    ax.grid(axis="y", alpha=0.25)
    legend(ax)
    return ax
