"""Choose a recording, and hear and see it."""

from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from IPython.display import Audio
from matplotlib.axes import Axes

from avlab import plots
from avlab.corpus.clip import Clip, clips
from avlab.errors import MissingStream, UnusableMedia
from avlab.lips.shape import SHAPE_NAMES, lip_shape
from avlab.widgets.controls import explore


def player(corpus: pd.DataFrame, *, caption: str = "A recording: its waveform, spectrogram and mouth.") -> None:
    """Show lists of speakers and clips, and play and draw the chosen clip.

    Parameters
    ----------
    corpus : DataFrame
        Rows from :func:`avlab.load_corpus`.
    caption : str
        The words under the widget.

    Examples
    --------
    >>> avlab.widgets.player(corpus)  # doctest: +SKIP
    """

    def draw(left: Axes, middle: Axes, right: Axes, place: int) -> list[Any]:
        (clip,) = clips(corpus.iloc[[place]])
        said: list[Any] = []
        for ax in (left, middle, right):
            ax.set_axis_off()
        for part in (lambda: _draw_sound(left, middle, clip), lambda: _draw_mouths(right, clip)):
            try:
                said.append(part())
            except MissingStream:
                continue
            except UnusableMedia as error:  # the other stream can still be shown
                said.append(str(error))
        return said

    speaker, place = clip_lists(corpus)
    explore(draw, speaker, place=place, panels=3, caption=caption)


def contour_player(clip: Clip, *, caption: str = "The lip contours in each frame, and the lips' size.") -> None:
    """Play a clip's mouth with its lip contours, beside the lips' width and height over time.

    Parameters
    ----------
    clip : Clip
        One of :func:`avlab.clips`, in which the lips can be followed.
    caption : str
        The words under the widget.

    Examples
    --------
    >>> avlab.widgets.contour_player(avlab.clips(corpus)[0])  # doctest: +SKIP
    """
    track = clip.track()
    seen = np.flatnonzero(track.seen)
    times, sizes = track.times[seen], lip_shape(track.normalised()[seen])[:, :4]

    def draw(left: Axes, right: Axes, frame: int) -> None:
        if not right.lines:
            right.set_prop_cycle(color=[plots.LIPS, "#6A2F00"] * 2, linestyle=["-", "-", "--", "--"])
            right.plot(times, sizes, marker=".", markersize=3, label=SHAPE_NAMES[:4])
            right.axvline(times[0], ymax=0.85, color=plots.GREY, linewidth=1)
            right.set(xlabel="time (s)", ylabel="size (box widths)", ymargin=0.3)
            right.legend(ncols=2, loc="upper left", borderaxespad=0)
        right.lines[-1].set_xdata([times[frame]] * 2)
        for drawn in (*left.images, *left.lines):
            drawn.remove()
        image, area = clip.region(seen[frame])
        plots.lips(image, track, seen[frame], area=area, zoom=True, ax=left).set_title(f"{times[frame]:.2f} s")

    last = len(seen) - 1
    frame = ipywidgets.IntSlider(last // 2, max=last, description="frame number")
    play = ipywidgets.Play(last // 2, max=last, interval=round(1000 * np.ptp(times) / max(last, 1)), repeat=True)
    ipywidgets.jslink((play, "value"), (frame, "value"))  # in the browser, so a slow kernel skips frames and keeps time
    explore(draw, play, frame=frame, clear=False, caption=caption)


def clip_lists(corpus: pd.DataFrame) -> tuple[ipywidgets.Dropdown, ipywidgets.Dropdown]:
    """A list of speakers, and a list of the chosen speaker's clips whose value is the row's position."""
    speaker = ipywidgets.Dropdown(options=corpus["speaker"].unique().tolist(), description="speaker")
    clip = ipywidgets.Dropdown(description="clip")

    def list_clips(_: Any = None) -> None:
        places = np.flatnonzero(corpus["speaker"] == speaker.value).tolist()
        clip.options = list(zip(clip_names(corpus.iloc[places]), places, strict=True))
        clip.index = 0

    speaker.observe(list_clips, "value")
    list_clips()
    return speaker, clip


def clip_names(rows: pd.DataFrame) -> list[str]:
    """Each row's line, take and text, as a reader would look it up in the manifest."""
    labels = rows.reindex(columns=["take", "text"], fill_value="").itertuples()
    return [
        f"line {line}" + f", take {take}" * (take != "") + f", {text}" * (text != "") for line, take, text in labels
    ]


def _draw_sound(left: Axes, right: Axes, clip: Clip) -> Audio | None:
    if (precomputed := clip.precomputed("sound")) is not None:
        plots.features(precomputed, "precomputed audio features", ax=left).set_axis_on()
        return None
    sound = clip.sound()
    plots.waveform(sound, ax=left).set_axis_on()
    plots.spectrogram(sound, ax=right).set_axis_on()
    return Audio(sound.with_silence(), rate=sound.rate)


def _draw_mouths(ax: Axes, clip: Clip) -> None:
    times, images = clip.pictures(frames=6)
    plots.gallery(list(images), [f"{time:.2f} s" for time in times], columns=2, ax=ax)
