"""Choose a recording, and hear and see it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from avlab import plots
from avlab.corpus.clip import Clip, clips
from avlab.errors import AvlabError, MissingStream
from avlab.widgets.explorer import DOTS, WIDTH, Explorer, labelled, message


class Picker:
    """Two lists, speaker and clip, that call ``show`` with the chosen row's position; errors go to ``news``."""

    def __init__(self, corpus: pd.DataFrame, show: Callable[[int], None]) -> None:
        import ipywidgets

        self.corpus, self.show, self.news = corpus, show, ipywidgets.HTML()
        self.speaker = ipywidgets.Dropdown(options=corpus["speaker"].unique().tolist(), **labelled("speaker"))
        self.clip = ipywidgets.Dropdown(options=self._clips(), **labelled("clip"))
        self.speaker.observe(self._list_clips, "value")
        self.clip.observe(self.update, "value")
        self.row = ipywidgets.HBox([self.speaker, self.clip], layout={"max_width": f"{WIDTH * DOTS}px"})

    def update(self, _: Any = None) -> None:
        """Show the chosen clip."""
        self.news.value = ""
        if self.clip.value is not None:
            self.attempt(lambda: self.show(self.clip.value))

    def attempt(self, action: Callable[[], None]) -> None:
        """Run a callback, whose errors JupyterLab would otherwise hide."""
        try:
            action()
        except (AvlabError, OSError) as error:
            self.news.value = message(error, error=True)

    def _clips(self) -> list[tuple[str, int]]:
        places = np.flatnonzero(self.corpus["speaker"] == self.speaker.value)
        rows = self.corpus.iloc[places]
        names = (
            f"line {line}: take {take} {text}"
            for line, text, take in zip(rows.index, rows["text"], rows["take"], strict=True)
        )
        return list(zip(names, places.tolist(), strict=True))

    def _list_clips(self, _: Any) -> None:
        self.clip.options = self._clips()
        self.clip.index = 0


def draw_clip(left: Axes, middle: Axes, right: Axes, *, clip: Clip) -> None:
    """A clip's waveform and spectrogram (or its precomputed features), and up to six of its mouth pictures."""
    for ax in (left, middle, right):
        ax.set_axis_off()
    with suppress(MissingStream):
        if (precomputed := clip.precomputed("sound")) is not None:
            plots.features(precomputed, "precomputed audio features", ax=left).set_axis_on()
        else:
            sound = clip.sound()
            plots.waveform(sound, ax=left).set_axis_on()
            plots.spectrogram(sound, ax=middle).set_axis_on()
    with suppress(MissingStream):
        times, images = clip.pictures(frames=6)
        plots.gallery(list(images), [f"{time:.2f} s" for time in times], columns=2, ax=right)


def audio(clip: Clip) -> Any:
    """A player for the clip's sound."""
    from IPython.display import Audio

    sound = clip.sound()
    return Audio(sound.samples, rate=sound.rate)


def player(corpus: pd.DataFrame) -> Any:
    """A widget that plays and draws any recording of the corpus."""
    import ipywidgets

    explorer = Explorer(draw_clip, {}, panels=3)
    sound, image = ipywidgets.HTML(), ipywidgets.Image(width=round(WIDTH * DOTS), layout={"max_width": "100%"})

    def show(place: int) -> None:
        (clip,) = clips(corpus.iloc[[place]])
        sound.value = ""
        image.value = explorer.picture({"clip": clip})
        with suppress(MissingStream):
            sound.value = audio(clip)._repr_html_()

    picker = Picker(corpus, show)
    picker.update()
    return ipywidgets.VBox([picker.row, picker.news, image, sound]).add_class("avlab-player")
