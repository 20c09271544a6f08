"""Click a clip, and hear and see it beside the clip that it is most easily taken for."""

from collections.abc import Callable
from contextlib import suppress
from html import escape
from typing import Any

import pandas as pd
import traitlets
from anywidget import AnyWidget
from IPython.display import Audio
from PIL import Image

from avlab import plots, tables
from avlab.corpus.clip import Clip, clips
from avlab.corpus.manifest import PATHS
from avlab.errors import MissingStream, UnusableMedia
from avlab.evaluation.result import Result
from avlab.notebook import outputs
from avlab.parallel import headless
from avlab.widgets.controls import new_figure, picture
from avlab.widgets.players import clip_names
from avlab.widgets.showing import FOLDER, data_url, encode, message, present


def speaker_map(points: pd.DataFrame, *, caption: str = "The map of speakers. Each point is a clip.") -> None:
    """Show a map of clips. A click on one plays it beside the nearest clip by another speaker.

    Parameters
    ----------
    points : DataFrame
        From :func:`avlab.speaker_map`: rows of a corpus with ``x``, ``y`` and ``rival``, a line of the manifest.
    caption : str
        The words under the widget.

    Examples
    --------
    >>> points = avlab.speaker_map(avlab.VoiceEmbedding(), corpus)  # doctest: +SKIP
    >>> avlab.widgets.speaker_map(points)  # doctest: +SKIP
    """
    figure, placed = new_figure(3.6), points.dropna(subset=["x", "y"])
    ax = plots.speaker_map(placed, ax=figure.subplots())
    if headless():
        outputs.show(figure, caption, public=True)
        return
    still, (width, height) = picture(figure), figure.bbox.size
    places, rivals = ax.transData.transform(placed[["x", "y"]]), placed.index.get_indexer(placed["rival"])
    circles = "".join(
        f"<circle cx='{x:.1f}' cy='{height - y:.1f}' r='5' data-rival='{rival}'><title>{escape(title)}</title></circle>"
        for (x, y), rival, title in zip(places, rivals, _titles(placed), strict=True)
    )
    svg = f"<svg viewBox='0 0 {width} {height}'><image href='{data_url(still)}'/>{circles}</svg>"
    present(Chooser(svg, "point", lambda place: _pair(placed.iloc[[place]], points)), caption, "", still)


def mistakes(result: Result, n: int = 10, *, caption: str = "The worst mistakes.") -> None:
    """List a system's worst mistakes. A click on one plays it beside a clip of the speaker it was taken for.

    Parameters
    ----------
    result : Result
        From :func:`avlab.evaluate`, or one of a comparison. A test clip is played as it was tested, noise included.
    n : int
        The most mistakes to list.
    caption : str
        The words under the widget.

    Examples
    --------
    >>> avlab.widgets.mistakes(avlab.evaluate("mfcc-rbf", corpus, snr=0))  # doctest: +SKIP
    """
    worst = result.mistakes(n)
    table = worst.drop(columns=[*PATHS, "start", "end"]).replace("", None).dropna(axis=1, how="all").reset_index()
    if worst.empty:
        outputs.say("note", f"{result.system} made no mistake, so there is none to list.")
    elif headless():
        outputs.show(table, caption, digits=2)
    else:
        rows = result.tested[~result.tested.index.duplicated()].loc[worst.index].assign(rival=worst["rival"].array)
        html = tables.to_html(table, 2)
        present(Chooser(html, "row", lambda place: _pair(rows.iloc[[place]], result.corpus)), caption, html)


class Chooser(AnyWidget):
    """An SVG's circles or a table's rows. A click on the nth shows the HTML ``answer(n)``, and plays its sounds."""

    _esm = FOLDER / "rivals.js"
    choices = traitlets.Unicode().tag(sync=True)
    hint = traitlets.Unicode().tag(sync=True)

    def __init__(self, choices: str, kind: str, answer: Callable[[int], str]) -> None:
        super().__init__(choices=choices, hint=f"Click a {kind} to play its clip beside its nearest rival.")
        self.answer = answer
        self.on_msg(self._receive)

    def _receive(self, _: Any, place: int, buffers: Any) -> None:
        try:
            html = self.answer(place)
        except Exception as error:  # JupyterLab would hide it
            html = message(error)
        self.send({"place": place, "html": html})


def _titles(rows: pd.DataFrame) -> list[str]:
    return [f"{speaker}: {name}" for speaker, name in zip(rows["speaker"], clip_names(rows), strict=True)]


def _pair(row: pd.DataFrame, corpus: pd.DataFrame) -> str:
    rival = corpus[corpus.index.isin(row["rival"].dropna())]
    return _card("", row) + (_card("Rival ", rival) if len(rival) else message("This clip has no rival."))


def _card(role: str, row: pd.DataFrame) -> str:
    (clip,), parts = clips(row), []
    for part in (_sound, _frame, _moving_mouth):
        try:
            with suppress(MissingStream):
                parts.append(part(clip))
        except UnusableMedia as error:  # which may be the very reason for a mistake
            parts.append(message(error))
    shown = "".join(dict.fromkeys(parts)) or message("It holds precomputed features, which cannot be played.")
    return f"<div><b>{message(role + _titles(row)[0])}</b><br>{shown}</div>"


def _sound(clip: Clip) -> str:
    sound = clip.sound()
    return f"{Audio(sound.with_silence(), rate=sound.rate)._repr_html_()}<br>"


def _frame(clip: Clip) -> str:
    _, image = next(clip.frames(colour=True, only_middle=True))
    step = max(len(image) // 220, 1)
    return f"<img alt='the middle frame' src='{data_url(encode(image[::step, ::step]))}'>"


def _moving_mouth(clip: Clip) -> str:
    times, images = clip.pictures(frames=100)
    later = [Image.fromarray(image) for image in images[1:]]
    film = encode(
        images[0], save_all=True, append_images=later, duration=1000 * (times[-1] - times[0]) / max(len(later), 1)
    )
    return f"<img alt='the mouth' src='{data_url(film)}'>"
