"""What a media path holds, whether it has changed, and the limits that every reader keeps to."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_ISDIR, S_ISREG
from typing import TypeAlias

from avlab import cache
from avlab.errors import UnusableMedia

File: TypeAlias = str | os.PathLike[str]

MAX_PIXELS = 120_000_000  # a 108-megapixel phone photograph fits, and 8K video with room to spare
MAX_SECONDS = 600.0  # of one utterance; the recording that it is cut from may have any length
OVERRUN = 0.5  # seconds by which a span may pass the end of its recording
SLACK = 1024  # bytes by which careless writers misstate a length
LARGE = 1 << 20  # bytes from which a look in the cache is quicker than hashing
EARLY = 1e-4  # seconds; keeps a frame that lies exactly on a span's edge on one side, whatever the rounding
MISSING = ("missing",)  # the stamp of what is neither a file nor a folder

SUFFIXES = {
    "sound": "wav wave flac mp3 ogg oga opus m4a aac wma amr awb 3ga gsm spx weba aif aiff aifc au caf sph w64 mka",
    "video": "mp4 m4v mov avi mpg mpeg flv mkv webm dv mts m2ts ts vob wmv 3gp ogv mxf",
    "still": "png jpg jpeg jpe jfif bmp pgm ppm pnm tif tiff webp heic heif hif avif",
    "mat": "mat",
    "precomputed": "npy htk mfc mfcc plp fbank",
}
KINDS = {suffix: kind for kind, suffixes in SUFFIXES.items() for suffix in suffixes.split()}


def kind(path: File) -> str:
    """``sound``, ``video``, ``still``, ``frames`` (a folder), ``mat`` or ``precomputed``. An unknown suffix is video.

    >>> kind("s1/take.WAV"), kind("A1_Anya.mfcc")
    ('sound', 'precomputed')
    """
    return KINDS.get(os.fspath(path).rpartition(".")[2].lower()) or ("frames" if Path(path).is_dir() else "video")


def short_name(path: File) -> str:
    """A file as messages name it. They reach reports, and a folder's name can tell who or where the user is."""
    return Path(path).name


def named(error: UnusableMedia, path: File) -> UnusableMedia:
    """The error, with the file's name in front if its message lacks it."""
    return error if Path(path).name in str(error) else type(error)(f"{short_name(path)}: {error}")


def frame_files(folder: File) -> list[Path]:
    """The pictures in a folder, in natural order. VidTIMIT's have a number and no suffix."""
    from natsort import natsorted

    names = (entry.name for entry in os.scandir(folder) if entry.is_file() and not entry.name.startswith("."))
    frames = [name for name in names if name.isdecimal() or KINDS.get(name.rpartition(".")[2].lower()) == "still"]
    return [Path(folder, name) for name in natsorted(frames)]


@cache.once_a_session
def stamp(path: File) -> tuple:
    """A cheap identity that changes whenever the file, or any frame in the folder, does."""
    try:
        status = os.stat(path)  # noqa: PTH116 - a Path would treble the cost of loading a large corpus
        if S_ISDIR(status.st_mode):
            return tuple((frame.name, *stamp(frame)) for frame in frame_files(path))
    except (OSError, ValueError):
        return MISSING
    return (
        (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino) if S_ISREG(status.st_mode) else MISSING
    )


@cache.once_a_session
def digest(path: File) -> str:
    """The SHA-256 sum of a file's bytes, or of a folder's frames."""

    def hashed(_: object = None) -> list[str]:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - quicker than Path
            return [hashlib.file_digest(file, "sha256").hexdigest()]

    with reading(path):
        if kind(path) == "frames":
            return hashlib.sha256("".join(map(digest, frame_files(path))).encode()).hexdigest()
        state = stamp(path)
        return (cache.remember([cache.key("digest", path, state)], hashed) if state[0] > LARGE else hashed())[0]


@contextmanager
def reading(path: File) -> Iterator[None]:
    """Refuse what is not a local file, and report whatever a decoder raises as that file's fault."""
    try:
        if stamp(path) == MISSING:
            raise UnusableMedia(f"{short_name(path)} was not found. Paths are relative to the manifest's folder.")
        yield
    except (UnusableMedia, ImportError):
        raise
    except Exception as error:  # the decoders raise a dozen unrelated classes for a damaged file
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        cause = type(error).__name__ if os.sep in cause else cause  # their words may hold the whole path
        raise UnusableMedia(
            f"{short_name(path)} cannot be read ({cause}). It is damaged, cut short or in an unknown format: "
            "copy or export it again."
        ) from error


def falls_short(size: int, stated: int) -> bool:
    """Whether there are fewer bytes than a header states. Sizes from near 2³¹ to 2³², and huge ones, mean "unknown"."""
    return size + SLACK < stated < 2**62 and not 0x7F000000 <= stated <= 2**32


def cut_short(path: File) -> UnusableMedia:
    return UnusableMedia(f"{short_name(path)} is cut short: it ends before its header says. Copy or export it again.")


def span(start: float | None, end: float | None) -> tuple[float, float]:
    """A span with its open ends filled in. NaN, as in a corpus, is an open end too."""
    return 0.0 if start is None or math.isnan(start) else start, math.inf if end is None or math.isnan(end) else end


def check_span(path: File, start: float, end: float, duration: float, *, slack: float = 0.0) -> None:
    """Refuse a span that is not inside the recording, or is too long for one utterance."""
    if start and start >= duration + slack or duration + slack + OVERRUN < end < math.inf:
        raise UnusableMedia(
            f"{short_name(path)} lasts {duration:.2f} s, so the span lies past its end. Give start and end in seconds."
        )
    check_length(path, min(end, duration) - start)


def check_length(path: File, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise UnusableMedia(
            f"{short_name(path)} runs past the limit of {MAX_SECONDS:.0f} s for one utterance. "
            "Give start and end, or use `avlab scan --split-on-silence`."
        )


def check_size(path: File, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise UnusableMedia(
            f"{short_name(path)} is {width} × {height} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels. "
            "Scale it down."
        )
