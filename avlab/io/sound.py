"""Read a span of sound as mono samples, from a sound file or a video's sound track."""

import mmap
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from avlab.dsp.channel import STEP, digital_silence
from avlab.dsp.spectrum import all_finite
from avlab.errors import MissingStream, UnusableMedia
from avlab.io import container
from avlab.io.files import SLACK, File, check_span, cut_short, falls_short, kind, reading, short_name, span

PLAIN = (".wav", ".wave", ".flac", ".ogg", ".aif", ".aiff", ".au", ".sph", ".w64")  # libsndfile opens these faster
RATES = range(4000, 384_001)
GAP = 0.05  # seconds; a smaller jump in the timestamps is jitter, and a larger one is lost sound
PAUSE_BYTES = 8  # a telephone codec's packet of this size or less stands for a pause
WAVE = struct.Struct("<8x8s4xHHI6xH4sI")  # names, coding, channels, rate, bits, name, bytes of sound
CHUNK_OR_TAG = re.compile(rb"\0?([\w ]{4}...\0|ID3|TAG|APETAG)", re.DOTALL)


@dataclass(frozen=True)
class Sound:
    """Mono sound without its digital silence. It unpacks as ``samples, rate, offset``.

    Attributes
    ----------
    samples : ndarray of float32, shape (n,)
        Full scale is -1 to 1, and the mean is zero.
    rate : int
        Samples a second.
    offset : float
        Seconds from the span's start to the first sample.
    gaps : tuple of (float, float)
        For each silence that was cut from the inside: where in the samples, and how long it was, in seconds.
    recorded : float
        The length in seconds before any silence was cut.

    Examples
    --------
    >>> Sound(np.ones(8000), 8000, 0.25, gaps=((0.5, 2.0),)).clock(np.array([0.25, 0.75])).tolist()
    [0.5, 3.0]
    """

    samples: np.ndarray
    rate: int
    offset: float
    gaps: tuple[tuple[float, float], ...] = ()
    recorded: float = 0.0

    def __iter__(self) -> Iterator[Any]:
        return iter((self.samples, self.rate, self.offset))

    def copy(self) -> "Sound":
        """The same sound, with samples of its own."""
        return Sound(self.samples.copy(), self.rate, self.offset, self.gaps, self.recorded)

    def clock(self, seconds: Any) -> Any:
        """Times in the samples as seconds from the span's start, on the clock that the pictures share."""
        if not self.gaps:
            return self.offset + seconds
        places, lengths = np.reshape(self.gaps, (-1, 2)).T
        return self.offset + seconds + np.append(0, lengths.cumsum())[places.searchsorted(seconds, "right")]

    def with_silence(self) -> np.ndarray:
        """The samples from the span's start, with zeros in the gaps, for playing beside the pictures."""
        places, lengths = np.rint(np.array([(0, max(self.offset, 0)), *self.gaps]) * self.rate).astype(int).T
        return np.insert(self.samples, places.clip(max=len(self.samples)).repeat(lengths), 0)


def read_sound(path: File, *, start: float | None = None, end: float | None = None, rate: int | None = None) -> Sound:
    """The sound from ``start`` to ``end`` (seconds), resampled to ``rate`` (Hz) if that is given.

    Digital silence and a constant offset are removed. They come from the editor and the sound card, and a system
    that saw them could tell speakers apart by their equipment.
    """
    channels, native, offset = read_channels(path, *span(start, end))
    if not len(channels):
        raise UnusableMedia(f"{short_name(path)} has no sound in this span. Check the file, and start and end.")
    samples = mono(channels)
    if not all_finite(samples):
        raise UnusableMedia(f"{short_name(path)} holds samples that are NaN or infinite. Export it again.")
    edges = [0, *digital_silence(samples, native).ravel().tolist(), len(samples)]
    kept = [(first, last) for first, last in zip(edges[::2], edges[1::2], strict=True) if first < last]
    if not kept:
        raise UnusableMedia(f"{short_name(path)} is digital silence. Record it again, or remove the row.")
    samples = np.concatenate([samples[first:last] for first, last in kept]) if len(edges) > 2 else samples
    samples = samples - samples.sum() / len(samples)
    places = accumulate((last - first) / native for first, last in kept)
    gaps = tuple(zip(places, ((after[0] - before[1]) / native for before, after in pairwise(kept)), strict=False))
    if rate and rate != native:
        import soxr

        samples = soxr.resample(samples, native, rate)
    return Sound(samples, int(rate or native), offset + kept[0][0] / native, gaps, len(channels) / native)


def read_channels(path: File, start: float, end: float) -> tuple[np.ndarray, int, float]:
    """Samples × channels as stored, their rate and their offset. They may be silent, or none."""
    with reading(path):
        if kind(path) not in ("sound", "video"):
            raise MissingStream(
                f"{short_name(path)} holds no waveform. Put a sound file in the audio column, or use another system."
            )
        if usual := _usual_wave(path, start, end):
            return usual
        plain = open_plain(path)
        return _plain(path, plain, start, end) if plain else _coded(path, start, end)


def sound_rate(path: File) -> int | None:
    """The sampling rate in a file's header, or None if it has no sound track."""
    with reading(path):
        if usual := _usual_wave(path, 0.0, 0.0):
            return usual[1]
        if plain := open_plain(path):
            with plain:
                return _checked_rate(path, plain.samplerate)
        with container.opened(path) as file:
            stream = container.find_stream(file, "audio")
            return stream and _checked_rate(path, stream.codec_context.rate)


def _usual_wave(path: File, start: float, end: float) -> tuple[np.ndarray, int, float] | None:
    """Read a faultless 16-bit WAV file with the plain 44-byte header. Most corpora are thousands of these."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - quicker than Path
        names, coding, width, rate, bits, name, size = WAVE.unpack(file.read(WAVE.size).ljust(WAVE.size))
        usual = (names, coding, bits, name) == (b"WAVEfmt ", 1, 16, b"data") and width and rate in RATES
        if not usual or WAVE.size + size != os.fstat(file.fileno()).st_size:
            return None
        check_span(path, start, end, (frames := size // (2 * width)) / rate)
        first, last = round(start * rate), round(min(end * rate, frames))
        file.seek(2 * width * first, os.SEEK_CUR)
        steps = np.frombuffer(file.read(2 * width * max(last - first, 0)), "<i2").reshape(-1, width)
    channels = steps.astype(np.float32)
    channels *= STEP
    return channels, rate, 0.0


def open_plain(path: File) -> Any:
    """The file opened by libsndfile, or None if it is for FFmpeg.

    That takes what is coded, has no known length, or is misnamed, as is the WebM that browsers save as ``.wav``.
    """
    import soundfile

    if not str(path).lower().endswith(PLAIN):
        return None
    try:
        file = soundfile.SoundFile(path)
    except soundfile.LibsndfileError:
        return None
    if not file.seekable() or file.frames > 2**62 or file.subtype.startswith("MPEG"):
        return file.close()
    stated = re.search(r"^data : (\d+)$", file.extra_info, re.MULTILINE)
    if stated and int(stated[1]) + SLACK < os.path.getsize(path) and (whole := _mended(path, int(stated[1]))):  # noqa: PTH202
        file.close()
        return soundfile.SoundFile(whole)
    return file


def _mended(path: File, stated: int) -> mmap.mmap | None:
    """A WAV file with its true length, in memory only, if its recorder stopped before it could write that."""
    with Path(path).open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    first = content.find(b"data" + (stated % 2**32).to_bytes(4, "little"), 0, 1 << 16) + 8
    if first < 8 or len(content) < first + stated + SLACK or CHUNK_OR_TAG.match(content, first + stated):
        return None
    content[first - 4 : first] = (min(len(content) - first, 2**32 - 1) & ~1).to_bytes(4, "little")
    return content


def _blocks(path: File, start: float, end: float) -> Iterator[tuple[float, int, np.ndarray]]:
    """Decode with FFmpeg: the time, rate and samples × channels of each block that is in or near the span."""
    import av

    with container.span_packets(path, "audio", start, end) as (stream, zero, packets):
        to_float = av.AudioResampler("fltp")
        for packet in chain(packets, [None]):
            try:
                frames = stream.codec_context.decode(packet)
            except av.FFmpegError:
                early = packet is not None and packet.pts is not None and packet.pts * stream.time_base - zero < start
                if early or packet is not None and packet.size <= PAUSE_BYTES:
                    continue  # a seek can land in the middle of a packet
                raise
            for frame in chain.from_iterable(map(to_float.resample, frames)):
                time = np.nan if frame.pts is None else float(frame.pts * (frame.time_base or stream.time_base)) - zero
                yield time, _checked_rate(path, frame.rate), frame.to_ndarray().T


def _plain(path: File, file: Any, start: float, end: float) -> tuple[np.ndarray, int, float]:
    with file:
        rate = _checked_rate(path, file.samplerate)
        log = file.extra_info  # libsndfile reads a cut file without complaint, and only logs it
        sizes = re.search(r"(?:data|SSND|Data Size|Riff size|riff) +: (\d+) \(should be (\d+)\)", log)
        cut = falls_short(int(sizes[2]), int(sizes[1])) if sizes else "lacks an end" in log and "Junk" in log
        if cut and end * rate > file.frames:
            raise cut_short(path)
        check_span(path, start, end, file.frames / rate)
        first, last = round(start * rate), round(min(end * rate, file.frames))
        if first:
            file.seek(first)
        channels = file.read(max(last - first, 0), "float32", always_2d=True)
        if len(channels) < last - first:
            raise cut_short(path)
        return channels, rate, 0.0


def _coded(path: File, start: float, end: float) -> tuple[np.ndarray, int, float]:
    kept: list[np.ndarray] = []
    rate = first = position = 0
    for time, rate, block in _blocks(path, start, end):
        if not kept:
            first = position = round(np.nan_to_num(time) * rate)
            if position + len(block) <= start * rate:
                continue
        elif (lost := min(time, end) * rate - position) > GAP * rate:
            block = np.pad(block, ((round(lost), 0), (0, 0)))
        kept.append(block)
        position += len(block)
        if position >= end * rate:
            break
    if not kept:
        return np.empty((0, 1), np.float32), rate, 0.0
    low, high = max(round(start * rate), first), round(min(end * rate, position))
    return np.concatenate(kept)[low - first : max(high - first, 0)], rate, (low - round(start * rate)) / rate


def mono(channels: np.ndarray) -> np.ndarray:
    """The mean of the channels, or the loudest alone if the others are dead or cancel it."""
    if channels.shape[1] == 1:
        return channels[:, 0]
    with np.errstate(invalid="ignore", over="ignore"):
        rows = np.ascontiguousarray(channels.T)
        mean, powers = rows.mean(axis=0), rows.var(axis=1)
        # Of two channels, one dead leaves a quarter of the power in the mean, and two unrelated ones leave half.
        return rows[powers.argmax()] if mean.var() < 0.35 * powers.max() else mean


def _checked_rate(path: File, rate: int) -> int:
    if rate not in RATES:
        raise UnusableMedia(f"{short_name(path)} is sampled at {rate} Hz, outside 4 to 384 kHz. Export it again.")
    return rate
