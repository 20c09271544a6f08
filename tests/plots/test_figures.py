"""Figures stay legible in one column of a journal, and take nothing from a label."""

import os
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import avlab
from avlab import plots
from avlab.evaluation.comparison import Comparison
from avlab.evaluation.result import Result


@pytest.fixture
def ax(request):
    with matplotlib.rc_context():
        plots.use_style()
        figure = Figure((3.5, 3.2), 150)
        FigureCanvasAgg(figure)
        yield figure.subplots()
        if folder := os.environ.get("AVLAB_SCREENSHOTS"):
            figure.savefig(Path(folder, f"figure-{request.node.name[-40:]}.png"))


def made_up(speakers, name="voice", **details):
    rng, names = np.random.default_rng(0), [f"id{10000 + number}" for number in range(speakers)]
    tested = pd.DataFrame({"speaker": np.repeat(names, 8), "fold": 0, "enrolled": True})
    scores = rng.normal(size=(len(tested), speakers)) + 3 * np.eye(speakers).repeat(8, axis=0)
    return Result(name, "half", tested, pd.DataFrame(scores, columns=names), **{"modality": "voice"} | details)


def points(result):
    centres = np.random.default_rng(0).normal(size=(result.scores.shape[1], 2)).repeat(8, axis=0)
    x, y = (centres + np.random.default_rng(1).normal(0, 0.05, centres.shape)).T
    return result.tested.assign(x=x, y=y)


def turns(result):
    speakers = ["unknown", *result.scores.columns] * 2
    return pd.DataFrame(
        {"start": np.arange(len(speakers)) * 3, "end": np.arange(len(speakers)) * 3 + 2.5, "speaker": speakers}
    )


def extents(words):
    return [word.get_window_extent() for word in words]


FIGURES = {
    "confusion": plots.confusion,
    "rates_by": lambda result, ax: plots.rates_by(Comparison({("voice", "clean"): result}, {}), "speaker", ax=ax),
    "detection_by": lambda result, ax: plots.detection_by(result.detection_by("speaker"), ax=ax),
    "cmc": lambda result, ax: plots.cmc([result], ax=ax),
    "speaker_map": lambda result, ax: plots.speaker_map(points(result), ax=ax),
    "timeline": lambda result, ax: plots.timeline(turns(result), ax=ax),
}


@pytest.mark.parametrize("speakers", [10, 31, 100])
@pytest.mark.parametrize("name", FIGURES)
def test_no_words_overlap_in_one_column(ax, name, speakers):
    FIGURES[name](made_up(speakers), ax=ax).figure.canvas.draw()
    for words in (ax.get_xticklabels(), ax.get_yticklabels(), ax.texts):
        assert not any(one.overlaps(other) for one, other in combinations(extents(words), 2))
        assert all(word.get_fontsize() >= 7 for word in words)
    assert ax.bbox.width > 0.5 * ax.figure.bbox.width and ax.bbox.height > 0.5 * ax.figure.bbox.height
    assert min(ax.get_tightbbox().p0) >= 0 and ax.get_tightbbox().x1 <= ax.figure.bbox.x1


def test_a_small_confusion_matrix_names_everybody_and_a_large_one_has_a_colour_bar_from_zero(ax):
    plots.confusion(made_up(10), ax=ax).figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == list(made_up(10).scores.columns)
    assert len(ax.texts) == 100
    ax.clear()
    assert plots.confusion(made_up(31), ax=ax).images[0].colorbar.ax.get_ylim() == (0, 8)


@pytest.mark.parametrize("width", [3.5, 5, 8])
def test_every_condition_is_named(ax, width):
    ax.figure.set_figwidth(width)
    conditions = avlab.condition() | avlab.condition(5) | avlab.condition(blur=0.03) | avlab.condition(grain=20)
    results = {
        (0, name): made_up(5, "without copies or weights", degradation=each) for name, each in conditions.items()
    }
    plots.conditions(Comparison(results, {}), ax=ax).figure.canvas.draw()
    assert [label.get_text().replace("\n", " ") for label in ax.get_xticklabels()] == list(conditions)
    assert not any(one.overlaps(other) for one, other in combinations(extents(ax.get_xticklabels()), 2))
    assert ax.get_tightbbox().y0 >= 0


def test_arabic_is_joined_and_runs_from_right_to_left(ax):
    """The word must look like its letters' joined forms, forced to run from left to right in reversed order."""

    def pixels(name):
        ax.clear()
        plots.picture(np.zeros((2, 2)), name, ax=ax).figure.canvas.draw()
        return np.array(ax.figure.canvas.buffer_rgba())

    pixels("لا")
    ax.figure.set_layout_engine("none")
    assert np.array_equal(pixels("سبعة"), pixels("\u202d\ufe94\ufecc\ufe92\ufeb3\u202c"))
    assert not np.array_equal(pixels("سبعة"), pixels("ةعبس"))


def test_colours_and_steps_come_from_the_results_and_not_from_their_names(ax):
    def drawn(conditions):
        ax.clear()
        results = {(0, name): made_up(5, "brightness of voice", degradation=each) for name, each in conditions.items()}
        plots.conditions(Comparison(results, {}), ax=ax).figure.canvas.draw()
        line = ax.containers[0].lines[0]
        assert to_hex(line.get_color()).upper() == plots.VOICE
        return [label.get_text() for label in ax.get_xticklabels()], line.get_linestyle()

    noises = {"quiet": {}, "a": {"snr": 10, "noise": "white"}, "b": {"snr": 0, "noise": "white"}}
    assert drawn(noises) == (["quiet", "10 dB", "0 dB"], "-")
    assert drawn({"1 dB": {"blur": 0.1}, "2 dB": {"light": 0.5}}) == (["1 dB", "2 dB"], "None")


def test_a_det_curve_takes_a_trial_list_and_crosses_the_diagonal_at_its_equal_error_rate(ax):
    genuine, impostor = np.random.default_rng(0).normal(size=(2, 300_000)) + [[4], [0]]
    trials = SimpleNamespace(genuine=genuine, impostor=lambda: impostor, system="pairs", modality="voice")
    x, y = plots.det([trials], ax=ax).lines[0].get_data()
    assert x[np.abs(x - y).argmin()] == pytest.approx(-2, abs=0.02)


def test_a_timeline_has_a_bar_for_each_turn_and_unknown_last(ax):
    table = pd.DataFrame({"start": [0, 2, 5], "end": [2, 4, 6], "speaker": ["unknown", "$Ann$", "$Ann$"]})
    plots.timeline(table, ax=ax).figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == [r"\$Ann\$", "unknown"]
    assert [tuple(path.get_extents().intervalx) for path in ax.collections[0].get_paths()] == [(2, 4), (5, 6)]
    assert avlab.plots.timeline(table.head(0), ax=ax) is ax
