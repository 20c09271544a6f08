"""Everything that reads a recording, under one name.

Times are seconds from the span's start, on one clock for sound and picture. A file that cannot be used raises
``UnusableMedia``, and a good file without the stream that was asked for raises ``MissingStream``.
"""

from dataclasses import dataclass
from typing import Any

from avlab.io import container
from avlab.io.files import File, digest, kind, reading, short_name, stamp
from avlab.io.pictures import read_frames
from avlab.io.precomputed import read_precomputed, stored_frames
from avlab.io.sound import Sound, open_plain, read_sound

__all__ = [
    "Probe",
    "Sound",
    "digest",
    "kind",
    "probe",
    "read_frames",
    "read_precomputed",
    "read_sound",
    "short_name",
    "stamp",
]


@dataclass
class Probe:
    """What a file holds: None where it has no such thing. Durations are seconds; sizes are of the upright picture."""

    rate: int | None = None
    sound_duration: float | None = None
    width: int | None = None
    height: int | None = None


def probe(path: File) -> Probe:
    """Describe a file from its header and first picture. Precomputed features have only a ``sound_duration``."""
    found, form, first = Probe(), kind(path), 0.0
    with reading(path):
        if plain := open_plain(path):
            with plain:
                return Probe(plain.samplerate, plain.frames / plain.samplerate)
        if form == "precomputed":
            values, period = stored_frames(path)
            return Probe(sound_duration=len(values) * period if values.ndim == 2 else None)
        if form in ("sound", "video"):
            with container.opened(path) as file:
                if sound := container.find_stream(file, "audio"):
                    found.rate, found.sound_duration = sound.codec_context.rate, _duration(path, sound)
                if form == "sound" or not (video := container.find_stream(file, "video")):
                    return found
                first = float((video.start_time or 0) * video.time_base) - container.origin(file)
    # Only a decoded frame tells its rotation. An end keeps a long recording inside the limit for one utterance.
    _, image = next(read_frames(path, end=max(first, 0.0) + 0.4))
    found.height, found.width = image.shape
    return found


def _duration(path: File, stream: Any) -> float:
    if stream.duration and stream.container.format.name not in (*container.UNSTATED, "mp3", "avi", "matroska,webm"):
        return float(stream.duration * stream.time_base)
    with container.opened(path) as file:  # the header does not tell, so go through the packets
        first, last = float("inf"), float("-inf")
        for packet in file.demux(file.streams[stream.index]):
            if packet.pts is not None:
                first, last = min(first, packet.pts), max(last, packet.pts + (packet.duration or 0))
    return max(float((last - first) * stream.time_base), 0.0)
