"""Figures for verification."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import expit, ndtri

from avlab.errors import NotTestable
from avlab.evaluation.detection import det_curve
from avlab.evaluation.metrics import cmc_curve
from avlab.evaluation.result import Result
from avlab.plots.labels import legend, name_ticks, plain
from avlab.plots.style import COLOURS, GREY, axes, looks

DET_TICKS = np.array([0.1, 1, 5, 20, 50])


def deviate(rate: np.ndarray | float) -> np.ndarray:
    """Find a rate's place on the axes of a DET plot, which make two normal distributions a straight line.

    Parameters
    ----------
    rate : float or array
        Fractions from 0 to 1. One under 0.0005 is put at the edge of the plot.

    Examples
    --------
    >>> float(avlab.plots.deviate(0.5))
    0.0
    """
    return ndtri(np.clip(rate, 5e-4, 0.9999))


def det(results: Sequence[Any], *, ax: Axes | None = None) -> Axes:
    """Draw the detection error trade-off of each system. Curves nearer the lower left are better.

    Parameters
    ----------
    results : sequence
        Results of evaluations or of trial lists: anything with ``genuine``, ``impostor()``, ``system`` and
        ``modality``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.det([avlab.evaluate("mfcc-rbf", corpus)])
    """
    ax = axes(ax)
    for result, look in _styled(results):
        false_accepts, false_rejects, _ = det_curve(result.genuine, result.impostor())
        look["marker"] = ""
        ax.plot(deviate(false_accepts), deviate(false_rejects), **look)
    limits = deviate(np.array([4e-4, 0.7])) - 0.05
    ax.plot(limits, limits, color="0.8", linewidth=0.8, zorder=0)
    ax.plot(limits, -limits, color=GREY, linestyle=":", linewidth=1, label="chance")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(deviate(DET_TICKS / 100), [f"{tick:g}" for tick in DET_TICKS])
    ax.set(xlim=limits, ylim=limits, xlabel="false accepts (%)", ylabel="false rejects (%)")
    if len(results) > 1:
        legend(ax)
    return ax


def cmc(results: Sequence[Result], *, ax: Axes | None = None) -> Axes:
    """Draw the cumulative match curve: how often the true speaker is among the best so many.

    Parameters
    ----------
    results : sequence of Result
        One for each system.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.cmc([avlab.evaluate("mfcc-rbf", corpus)])
    """
    ax = axes(ax)
    for result, look in _styled(results):
        enrolled = result.truth >= 0
        curve = 100 * cmc_curve(result.scores.to_numpy()[enrolled], result.truth[enrolled])
        ranks = np.arange(1, len(curve) + 1)
        ax.plot(ranks, curve, markersize=3, markevery=len(ranks) // 20 + 1, **look)
        ax.plot([1, 1], 100 * np.array(result.interval), color=look["color"], linewidth=0.7)
    ax.plot(ranks, 100 * ranks / len(ranks), color=GREY, linestyle=":", linewidth=1, label="chance")
    ax.set(ylim=(0, 103), xlabel="rank", ylabel="true speaker within that rank (%)")
    ax.locator_params("x", integer=True)
    legend(ax)
    return ax


def score_histogram(result: Result, *, ax: Axes | None = None) -> Axes:
    """Draw the scores of true claims, of enrolled impostors and of speakers who were never enrolled.

    Parameters
    ----------
    result : Result
        The ``result`` of :func:`avlab.verify`, whose scores are log-likelihood ratios.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.score_histogram(avlab.verify("mfcc-rbf", corpus).result)
    """
    ax = axes(ax)
    kinds = {
        "true claims": (result.genuine[np.isfinite(result.genuine)], COLOURS[result.modality]),
        "enrolled impostors": (result.impostor(enrolled=True), GREY),
        "never enrolled": (result.impostor(enrolled=False), "#CC79A7"),
    }
    edges = np.histogram_bin_edges(np.concatenate([scores for scores, _ in kinds.values()]), 40)
    for name, (scores, colour) in kinds.items():
        if len(scores):
            ax.stairs(
                100 * np.histogram(scores, edges)[0] / len(scores), edges, color=colour, linewidth=1.5, label=name
            )
    ax.set(xlabel="log-likelihood ratio", ylabel="share of trials (%)", ymargin=0.35)
    ax.legend(loc="upper right")
    return ax


def calibration(results: Sequence[Result], *, ax: Axes | None = None) -> Axes:
    """Draw the share of claims that are true against the share that their scores promise, at even priors.

    Parameters
    ----------
    results : sequence of Result
        The ``result`` of :func:`avlab.verify` for each system. A bin with fewer than ten claims is left out.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.calibration([avlab.verify("mfcc-rbf", corpus).result])
    """
    ax, edges = axes(ax), np.linspace(0, 1, 9)
    for result, look in _styled(results):
        sides = expit(result.genuine), expit(result.impostor())
        counts = np.array([np.histogram(side, edges)[0] for side in sides])
        weights = counts / counts.sum(axis=1, keepdims=True)
        promised = sum(np.histogram(side, edges, weights=side)[0] / len(side) for side in sides)
        kept = counts.sum(axis=0) >= 10
        total = weights.sum(axis=0)[kept]
        ax.plot(100 * np.asarray(promised)[kept] / total, 100 * weights[0, kept] / total, markersize=4, **look)
    ax.plot([0, 100], [0, 100], color=GREY, linestyle=":", linewidth=1, label="perfect")
    ax.set(xlabel="promised chance that the claim is true (%)", ylabel="claims that are true (%)")
    legend(ax)
    return ax


def acceptance(tables: Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Axes:
    """Draw how often each system accepts true claims and each kind of forgery.

    Parameters
    ----------
    tables : mapping
        For each system's name, a table with a row for each kind of claim, and the fractions ``accepted``, ``low`` and
        ``high``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> table = pd.DataFrame({"accepted": [0.9], "low": [0.8], "high": [0.95]}, ["true claim"])
    >>> ax = avlab.plots.acceptance({"robust": table})
    """
    if not tables:
        raise NotTestable("No system could be tried with forgeries.")
    ax, claims = axes(ax), next(iter(tables.values())).index
    for number, (claim, colour) in enumerate(zip(claims, (GREY, "#CC79A7", "#E69F00", "#56B4E9"), strict=False)):
        rates = 100 * pd.DataFrame([table.loc[claim] for table in tables.values()])
        errors = np.maximum([rates["accepted"] - rates["low"], rates["high"] - rates["accepted"]], 0)
        places = np.arange(len(tables)) + 0.2 * (number - 1.5)
        ax.bar(places, rates["accepted"], 0.19, yerr=errors, color=colour, label=claim, error_kw={"linewidth": 0.7})
    name_ticks(ax.xaxis, tables)
    ax.set(ylim=(0, 103), ylabel="accepted (%)")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return ax


def _styled(results: Sequence[Result]) -> list[tuple[Result, dict]]:
    if not results:
        raise NotTestable("No system could be verified on this corpus.")
    return [
        (result, look | {"label": plain(result.system)}) for result, look in zip(results, looks(results), strict=True)
    ]
