"""Recognition rates, always with their 95 % intervals and the chance level."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from avlab.errors import NotTestable
from avlab.evaluation.comparison import Comparison
from avlab.evaluation.metrics import accuracy_interval
from avlab.evaluation.result import Result
from avlab.plots.style import COLOURS, GREY, axes, legend, looks, plain

RATE = "recognition rate (%)"
MAX_LABELS = 40


def rates(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Each system's rate under the first condition, one above the other."""
    comparison.require()
    ax, results = axes(ax), [comparison[name] for name in comparison.systems]
    for place, result in enumerate(results):
        colour = GREY if result.system.startswith("brightness") else COLOURS[result.modality]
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
    """Each system's rate for each text, speaker or value of another column."""
    comparison.require()
    ax, results = axes(ax), [comparison[name] for name in comparison.systems]
    if results[0].rows[column].nunique() < 2:
        raise NotTestable(f"The test rows do not differ in their {column}.")
    for number, (result, look) in enumerate(zip(results, looks(results), strict=True)):
        table = 100 * result.by(column)
        places = np.arange(len(table)) + 0.7 * ((number + 0.5) / len(results) - 0.5)
        errors = np.maximum([table["accuracy"] - table["low"], table["high"] - table["accuracy"]], 0)
        look |= {"linestyle": "none", "markersize": 4, "elinewidth": 0.6, "label": plain(result.system)}
        ax.errorbar(places, table["accuracy"], errors, **look)
    _ticks(ax.xaxis, table.index)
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
    """Rates along a setting: each line maps the setting's values to results. ``band`` shades the paper's best range."""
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
        _ticks(ax.xaxis, settings)
    elif all(isinstance(setting, int) for setting in settings):
        ax.locator_params("x", integer=True)
    if baseline:
        ax.axhline(100 * baseline.accuracy, color=GREY, linestyle="--", linewidth=1, label="brightness alone")
    if band:
        ax.axvspan(*band, color="0.9", label="the paper's best")
    return _finish(ax, firsts[0].chance, label)


def conditions(comparison: Comparison, label: str = "condition of the test rows", *, ax: Axes | None = None) -> Axes:
    """Each system's rate under each condition."""
    comparison.require()
    short = {name: name.rpartition(" noise at ")[2] for name in comparison.conditions}
    short = short if len(set(short.values())) == len(short) else {name: name for name in short}
    lines = {
        comparison[name].system: {short[each]: comparison[name, each] for each in short} for name in comparison.systems
    }
    joined = all(name.endswith((" dB", " ms")) or name == "clean" for name in short.values())  # steps of one thing
    return curves(lines, label, joined=joined, ax=ax)


def sweep(swept: Any, label: str, *, ax: Axes | None = None, **options: Any) -> Axes:
    """A sweep's rates along its first setting, with one line for each value of its second."""
    swept.require()
    lines: dict[str, dict[Any, Result]] = {}
    for setting in swept.systems:
        first, *rest = setting if len(swept.names) > 1 else [setting]
        name = ", ".join(f"{key} {value}" for key, value in zip(swept.names[1:], rest, strict=True))
        lines.setdefault(name or swept[setting].system.partition(" (")[0], {})[first] = swept[setting]
    return curves(lines, label, ax=ax, **options)


def outcomes(sides: Mapping[str, tuple[np.ndarray, np.ndarray]], *, ax: Axes | None = None) -> Axes:
    """A bar for each pair of predicted and true speakers."""
    ax = axes(ax)
    for name, (predicted, speakers) in sides.items():
        correct = predicted == speakers
        rate, (low, high) = 100 * correct.mean(), 100 * np.array(accuracy_interval(correct, speakers))
        ax.bar(
            f"{name}: {correct.sum()} of {len(correct)}",
            rate,
            0.5,
            yerr=[[rate - low], [high - rate]],
            color=COLOURS["voice"],
        )
    ax.axhline(100 / len(set(speakers)), color="0.75", linestyle=":")
    ax.set(ylim=(0, 103), ylabel=RATE, title="dotted: chance")
    return ax


def counts(table: pd.DataFrame, label: str, *, ax: Axes | None = None) -> Axes:
    """A table of counts as a grid of shades, with zero left white."""
    ax = axes(ax)
    image = ax.imshow(table.where(table > 0), cmap="Blues", vmin=-0.15 * table.max(axis=None), aspect="auto")
    if max(table.shape) <= 30:
        for (row, column), count in np.ndenumerate(table.to_numpy()):
            colour = "white" if count > 0.55 * table.max(axis=None) else "black" if count else "0.7"
            ax.text(column, row, f"{count}", ha="center", va="center", fontsize=7, color=colour, in_layout=False)
    else:
        ax.figure.colorbar(image, ax=ax, label=label)
    _ticks(ax.xaxis, table.columns)
    _ticks(ax.yaxis, table.index)
    ax.set(xlabel=plain(table.columns.name), ylabel=plain(table.index.name), title=label)
    return ax


def confusion(result: Result, *, ax: Axes | None = None) -> Axes:
    """Who was taken for whom."""
    return counts(result.confusion, f"test rows, {plain(result.system)}", ax=ax)


def _percent(results: Sequence[Result]) -> tuple[np.ndarray, np.ndarray]:
    rate = 100 * np.array([result.accuracy for result in results])
    return rate, np.abs(100 * np.array([result.interval for result in results]).T - rate)


def _ticks(axis: Any, names: Any) -> None:
    step = -(-len(names) // MAX_LABELS)
    labels = [plain(name if len(str(name)) <= 30 else f"{str(name)[:29]}…") for name in list(names)[::step]]
    if axis.axis_name == "x" and len(labels) <= 6:
        labels = [textwrap.fill(label, 12, break_long_words=False) for label in labels]
    longest = max(len(line) for label in labels for line in label.split("\n"))
    crowded = axis.axis_name == "x" and longest > 3 and longest * len(labels) > 66
    tilt = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(range(0, len(names), step), labels, **tilt)


def _finish(ax: Axes, chance: float, label: str) -> Axes:
    ax.axhline(100 * chance, color=GREY, linestyle=":", linewidth=1, label="chance")
    ax.set(ylim=(0, 103), xlabel=plain(label), ylabel=RATE)
    ax.grid(axis="y", alpha=0.25)
    legend(ax)
    return ax
