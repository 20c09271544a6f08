"""Sound, pictures and lip contours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Rectangle

from avlab.dsp.mfcc import decibels
from avlab.dsp.spectrum import frame, frame_sizes, frame_times, hamming, power_spectrum
from avlab.frames import Frames
from avlab.plots.labels import plain
from avlab.plots.style import BOTH, GREY, LIPS, VOICE, axes

RINGS = LIPS, "#F0E442"  # the colours of the outer and the inner contour


def waveform(sound: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a sound's samples over time.

    Parameters
    ----------
    sound : Sound
        From ``clip.sound()``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.waveform(avlab.clips(corpus)[0].sound())
    """
    ax, samples = axes(ax), sound.with_silence()
    starts = np.arange(0, len(samples), -(-len(samples) // 1500))
    low, high = np.minimum.reduceat(samples, starts), np.maximum.reduceat(samples, starts)
    ax.fill_between(min(sound.offset, 0) + starts / sound.rate, low, high, color=VOICE, linewidth=0.6)
    ax.set(xlabel="time (s)", ylabel="amplitude", xmargin=0)
    return ax


def spectrogram(sound: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a sound's power over time and frequency, darker for louder, over a range of 70 dB.

    Parameters
    ----------
    sound : Sound
        From ``clip.sound()``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.spectrogram(avlab.clips(corpus)[0].sound())
    """
    ax, samples = axes(ax), sound.with_silence()
    hop_ms = max(4, len(samples) / sound.rate)  # at most a thousand frames
    length, hop, size = frame_sizes(sound.rate, 16, hop_ms)
    levels = decibels(power_spectrum(frame(samples, length, hop), hamming(length), size), range_db=70)
    times = min(sound.offset, 0) + frame_times(len(levels) + 1, sound.rate, 16, hop_ms)
    ax.imshow(levels.T, origin="lower", aspect="auto", cmap="Blues", extent=(times[0], times[-1], 0, sound.rate / 2000))
    ax.set(xlabel="time (s)", ylabel="frequency (kHz)")
    return ax


def features(frames: Frames, label: str, *, ax: Axes | None = None) -> Axes:
    """Draw frame features over time. Each is standardised: red is above its mean, and blue below.

    Parameters
    ----------
    frames : Frames, shape (frames, features)
        One row's features, with their ``times`` in seconds.
    label : str
        The title.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.features(avlab.MFCC().transform(corpus.head(1))[0, 0], "MFCC")
    """
    ax, values = axes(ax), np.asarray(frames)
    values = (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
    extent = (frames.times[0], frames.times[-1] + 1e-3, 0.5, values.shape[1] + 0.5)
    ax.imshow(
        values.T, origin="lower", aspect="auto", cmap="RdBu_r", vmin=-3, vmax=3, extent=extent, interpolation="nearest"
    )
    ax.set(xlabel="time (s)", ylabel="feature", title=label)
    ax.locator_params("y", integer=True)
    return ax


def picture(image: np.ndarray, title: str = "", *, ax: Axes | None = None, **options: Any) -> Axes:
    """Draw a picture on the full scale of grey levels, so that light and dark compare between pictures.

    Parameters
    ----------
    image : array, shape (rows, columns) or (rows, columns, 3)
        Grey levels or RGB, from 0 to 255.
    title : str
        Words above the picture.
    **options
        For ``imshow``.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.picture(np.full((120, 160), 128), "grey")
    """
    ax = axes(ax)
    ax.imshow(image, cmap="gray", vmin=0, vmax=255, **options)
    ax.set_title(plain(title))
    ax.set_axis_off()
    return ax


def gallery(images: Sequence[np.ndarray], titles: Sequence[Any], *, columns: int = 5, ax: Axes | None = None) -> Axes:
    """Draw grey pictures of one size in a grid, each under its title.

    Parameters
    ----------
    images : sequence of arrays, shape (rows, columns)
        Grey levels from 0 to 255.
    titles : sequence
        One for each picture.
    columns : int
        Pictures in a row.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> times, mouths = avlab.clips(corpus)[0].pictures(frames=4)
    >>> ax = avlab.plots.gallery(mouths, times.round(2))
    """
    height, width = images[0].shape
    margin, columns = round(height / 4), min(columns, len(images))
    sheet = np.full((-(-len(images) // columns) * (height + margin), columns * (width + 4)), 255.0)
    ax = axes(ax)
    for number, (image, title) in enumerate(zip(images, titles, strict=True)):
        top, left = number // columns * (height + margin) + margin, number % columns * (width + 4)
        sheet[top : top + height, left : left + width] = image
        ax.text(left + width / 2, top - 3, plain(title), ha="center", va="bottom", fontsize="small")
    return picture(sheet, ax=ax)


def lips(
    image: np.ndarray,
    track: Any,
    index: int,
    *,
    area: Any = None,
    box: Any = None,
    zoom: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw a frame with its lip contours and its mouth box.

    Parameters
    ----------
    image : array, shape (rows, columns) or (rows, columns, 3)
        The frame, or a part of it.
    track : LipTrack or None
        From ``clip.track()``; None draws no contours.
    index : int
        The frame's number in the track.
    area : (x, y, width, height), optional
        The part of the frame that ``image`` shows, as ``clip.region`` gives it. By default, all.
    box : (x, y, width, height), optional
        A box to draw, in pixels.
    zoom : bool
        Whether to show the mouth alone.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> clip = avlab.clips(corpus)[0]
    >>> ax = avlab.plots.lips(clip.frame_at(0), clip.track(), 0, zoom=True)
    """
    x, y, width, height = (0, 0, *image.shape[1::-1]) if area is None else area
    step = 1 if zoom else -(-max(image.shape) // 640)  # a screen shows no more, and HD would draw slowly
    ax = picture(image[::step, ::step], extent=(x, x + width, y + height, y), ax=ax)
    if zoom:
        x, y, width, height = track.box(index)
        ax.set(xlim=(x, x + width), ylim=(y + height, y))
    for ring, colour in zip((track.outer[index], track.inner[index]), RINGS, strict=True) if track else ():
        ax.plot(*np.vstack([ring, ring[:1]]).T, color=colour, linewidth=1.2, scalex=False, scaley=False)
    if box is not None:
        ax.add_patch(Rectangle(box[:2], *box[2:], fill=False, color=BOTH, linewidth=1.5))
    return ax


def boxes(low: np.ndarray, high: np.ndarray, labels: np.ndarray, *, ax: Axes | None = None) -> Axes:
    """Draw the category boxes of a fuzzy ARTMAP with two inputs.

    Parameters
    ----------
    low, high : array, shape (boxes, 2)
        Opposite corners, from 0 to 1.
    labels : array, shape (boxes,)
        Which of two classes each box predicts.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.boxes(np.array([[0.1, 0.2]]), np.array([[0.4, 0.5]]), np.array([1]))
    """
    ax = axes(ax)
    corners = np.stack([low, np.c_[low[:, 0], high[:, 1]], high, np.c_[high[:, 0], low[:, 1]]], axis=1)
    colours = np.where(labels, BOTH, GREY)
    ax.add_collection(PolyCollection(list(corners), facecolors="none", edgecolors=colours, linewidths=0.8))
    ax.scatter((low + high)[:, 0] / 2, (low + high)[:, 1] / 2, s=3, c=colours)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="x", ylabel="y", aspect=1, title=f"{len(low)} boxes")
    return ax


def diagram(voice: Sequence[str], lips: Sequence[str], both: Sequence[str], *, ax: Axes | None = None) -> Axes:
    """Draw two chains of steps that join into one.

    Parameters
    ----------
    voice, lips, both : sequence of str
        The steps for the sound, for the picture, and after they join.
    ax : Axes, optional
        Where to draw; by default, pyplot's current axes. They are returned.

    Examples
    --------
    >>> ax = avlab.plots.diagram(["MFCC"], ["DCT"], ["join", "network"])
    """
    ax, joint = axes(ax), max(len(voice), len(lips))
    for steps, first, height, colour in ((voice, 0, 1, VOICE), (lips, 0, -1, LIPS), (both, joint, 0, BOTH)):
        for place, step in enumerate(steps, start=first):
            frame_style = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": colour, "linewidth": 1.5}
            ax.text(place, height, plain(step), ha="center", va="center", bbox=frame_style)
            if place < joint + len(both) - 1:
                target = (place + 1, height) if place + 1 < first + len(steps) else (joint, 0)
                arrow = {"arrowstyle": "->", "color": colour, "shrinkA": 0, "shrinkB": 36}
                ax.annotate("", target, (place, height), arrowprops=arrow, zorder=0)
    ax.set(xlim=(-0.5, joint + len(both) - 0.5), ylim=(-1.8, 1.8))
    ax.set_axis_off()
    return ax
