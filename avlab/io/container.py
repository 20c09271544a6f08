"""Packets from the files that FFmpeg reads, on one clock for sound and picture."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

from avlab.errors import MissingStream
from avlab.io.files import File, check_length, check_span, cut_short, falls_short, short_name

# Playlists and scripts (hls, concat, ...) are left out, as they would make FFmpeg open other files or addresses.
FORMATS = "mov,matroska,avi,mpeg,mpegts,flv,dv,asf,mxf,ogg,gif,yuv4mpegpipe,wav,w64,flac,mp3,aac,amr,gsm,aiff,au,caf"
LOCAL = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
DEFAULT, COVER_PICTURE = 0x1, 0x400  # FFmpeg's AV_DISPOSITION_DEFAULT and AV_DISPOSITION_ATTACHED_PIC
UNSTATED = ("mpeg", "aac", "amr", "wav")  # formats that state no length in seconds
WORTH_SEEKING = 1.0  # seconds
REORDERING = 1.0  # seconds by which a packet may be stored ahead of one that is shown before it
SHORTFALL = 0.15  # seconds by which a whole file may end before its header says


@contextmanager
def opened(path: File) -> Iterator[Any]:
    import av

    # Before PyAV 19, a title that is not UTF-8 made the file unreadable.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
    with av.open(str(Path(path).absolute()), container_options=LOCAL, **lenient) as container:
        yield container


def find_stream(container: Any, medium: str) -> Any:
    """The ``audio`` or ``video`` stream that a player would choose, or None. A cover picture is not video."""
    streams = (stream for stream in getattr(container.streams, medium) if not stream.disposition.value & COVER_PICTURE)
    return max(streams, key=lambda stream: stream.disposition.value & DEFAULT, default=None)


def origin(container: Any) -> float:
    """The timestamp, in seconds, of whichever of sound and picture starts first."""
    streams = (find_stream(container, medium) for medium in ("audio", "video"))
    return min((float(s.start_time * s.time_base) for s in streams if s and s.start_time is not None), default=0.0)


def stated_duration(container: Any) -> float | None:
    """The length in the header. Where there is none, FFmpeg guesses one that can be far out."""
    name, video = container.format.name, find_stream(container, "video")
    if name == "avi" and video and video.frames:  # FFmpeg would scale the length down to fit a cut file
        return max(float(video.frames * video.time_base), (container.duration or 0) / 1e6)
    if name.startswith("mov"):  # a trimmed file can keep its longer track of chapters
        streams = filter(None, (video, find_stream(container, "audio")))
        ends = [float(((s.start_time or 0) + s.duration) * s.time_base) for s in streams if s.duration]
        return max(ends) - origin(container) if ends else None
    guessed = name in UNSTATED or name == "mp3" and "encoder" not in container.streams.audio[0].metadata
    return None if guessed or not container.duration else container.duration / 1e6


@contextmanager
def span_packets(path: File, medium: str, start: float, end: float) -> Iterator[tuple[Any, float, Iterator[Any]]]:
    """The stream, the file's origin, and the packets from the last key frame before ``start`` until past ``end``."""
    # MPEG files have no index, so a seek can land after the key frame that is needed: then try further back.
    for margin in (0.0, 2.0, 20.0, math.inf):
        with opened(path) as container:
            stream = find_stream(container, medium)
            if stream is None and medium == "audio":
                raise MissingStream(
                    f"{short_name(path)} has no sound track. Fill in the audio column, or use a visual system."
                )
            if stream is None:
                raise no_pictures(path)
            if stream.codec_context is None:
                raise ValueError(f"no decoder for its {medium}")
            stream.codec_context.thread_count = 1  # the cores are shared out by recording
            zero, duration = origin(container), stated_duration(container)
            if duration:
                check_span(path, start, end, duration)
            elif container.format.name == "mpeg" and container.duration:  # a guess, but good to a few seconds
                check_span(path, start, end, container.duration / 1e6, slack=10.0)
            lead = start - (0.5 if medium == "audio" else 0.0)  # a sound packet depends on those just before it
            packets = _packets(path, container, stream, zero, duration or 0.0, start, end)
            if lead - margin >= WORTH_SEEKING and container.format.name != "wav":  # whose byte rate is often wrong
                container.seek(round((zero + lead - margin) * 1e6))
                packets = dropwhile(lambda packet: not packet.is_keyframe or packet.pts is None, packets)
                first = next(packets, None)
                if first is None or first.pts * first.time_base - zero > lead + 1e-6:
                    continue
                packets = chain([first], packets)
            yield stream, zero, packets
            return


def no_pictures(path: File) -> MissingStream:
    return MissingStream(
        f"{short_name(path)} has no pictures. Put a video in the visual column, or use a voice system."
    )


def _packets(
    path: File, container: Any, stream: Any, zero: float, stated: float, start: float, end: float
) -> Iterator[Any]:
    reached, damaged = 0.0, False
    ticks = [float(each.time_base or 0) for each in container.streams]
    untimed = lacks_times(stream)
    for packet in container.demux():
        if not packet.size:
            continue
        if untimed:
            packet.pts = packet.dts
        damaged = packet.is_corrupt and container.format.name != "wav"  # whose last packet is always short
        if packet.pts is not None:
            reached = max(reached, (packet.pts + (packet.duration or 0)) * ticks[packet.stream_index] - zero)
        if packet.stream_index == stream.index:
            time = start if packet.pts is None else packet.pts * ticks[stream.index] - zero
            if time > end + REORDERING:
                return
            check_length(path, min(time, end) - start)
            yield packet
    # Some formats count their length from timestamp 0, and others from the first timestamp.
    short = reached + abs(zero) + SHORTFALL < stated
    if end > reached - SHORTFALL and (damaged or short or _lacks_bytes(path, container.format.name)):
        raise cut_short(path)
    check_span(path, start, end, reached)


def lacks_times(stream: Any) -> bool:
    """AVI stores no presentation times, and for these codecs FFmpeg cannot work them out."""
    return stream.container.format.name == "avi" and stream.codec_context.name in ("h264", "hevc")


def _lacks_bytes(path: File, container_format: str) -> bool:
    """The only sign of a cut where no seconds are stated: a WAV file is too small, or MPEG ends inside a packet."""
    size = Path(path).stat().st_size
    if container_format not in ("wav", "mpeg"):
        return container_format == "mpegts" and all(size % packet for packet in (188, 192, 204))
    with Path(path).open("rb") as file:
        if container_format == "wav":
            return falls_short(size, int.from_bytes(file.read(8)[4:], "little"))
        file.seek(max(size - (1 << 17), 0))
        _, _, pack = file.read().rpartition(b"\0\0\1\xba")
    position = 0
    while header := re.search(rb"\0\0\x01[\xbb-\xef](..)", pack[position:], re.DOTALL):
        position += header.end() + int.from_bytes(header[1])
    return position > len(pack)
