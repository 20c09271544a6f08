"""Cut one long recording into takes at its pauses."""

import numpy as np

from avlab.errors import UnusableMedia
from avlab.io.files import File, short_name
from avlab.io.media import probe
from avlab.io.sound import read_channels

STEP, CHUNK = 0.01, 60.0  # seconds: of one level, and of the sound held in memory
SHORTEST_TAKE = 0.08  # seconds; anything shorter is a click
MARGIN = 0.15  # seconds kept on each side, for weak consonants and for the lips, which move before the voice
LEAST_CONTRAST, MAX_CONTRAST = 10.0, 60.0  # dB between speech and the pauses


def speech_spans(path: File, *, pause: float = 0.3) -> list[tuple[float, float]]:
    """The start and end (seconds) of each stretch of speech between pauses of at least ``pause`` seconds.

    Speech is what lies more than a third of the way, in decibels, from the background's level up to the peaks.
    """
    times, powers = _powers(path)
    audible = 10 * np.log10(powers[powers > 0])
    peak = np.percentile(audible, 99) if len(audible) else 0.0
    levels = 10 * np.log10(powers.clip(10 ** ((peak - MAX_CONTRAST) / 10)))
    # Digital silence from an editor is not the room's background, unless the pauses hold nothing else.
    floor = np.percentile(audible, 10) if len(audible) else 0.0
    if peak - floor < 2 * LEAST_CONTRAST and len(audible) < 0.9 * len(powers):
        floor = peak - MAX_CONTRAST
    floor = max(floor, peak - MAX_CONTRAST)
    loud = times[levels > floor + (peak - floor) / 3] if peak - floor >= LEAST_CONTRAST else times[:0]
    runs = [
        run for run in np.split(loud, np.flatnonzero(np.diff(loud) > pause) + 1) if len(run) * STEP >= SHORTEST_TAKE
    ]
    if not runs:
        raise UnusableMedia(f"{short_name(path)} has no speech that stands out from its background. Move it away.")
    margin = min(MARGIN, pause / 2 - STEP)
    spans = [(max(run[0] - margin, 0.0), min(run[-1] + margin, times[-1]) + STEP) for run in runs]
    return [(round(float(start), 2), round(float(end), 2)) for start, end in spans]


def _powers(path: File) -> tuple[np.ndarray, np.ndarray]:
    """The time and power of each step, read a chunk at a time."""
    starts = np.arange(0, max((probe(path).sound_duration or 0) - 1, STEP), CHUNK)
    times, powers = [], []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        channels, rate, offset = read_channels(path, float(start), float(end))
        length = max(round(STEP * rate), 1)
        steps = channels[: len(channels) // length * length].reshape(-1, length, channels.shape[1])
        powers.append(steps.var(axis=1, dtype=float).sum(axis=1))
        times.append(start + offset + np.arange(len(steps)) * length / max(rate, 1))
    return np.concatenate(times), np.concatenate(powers)
