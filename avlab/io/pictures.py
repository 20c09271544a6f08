"""Read pictures one by one, as a viewer would see them, from a video, a still, a folder or an AVLetters file."""

import heapq
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from avlab.errors import MissingStream, UnusableMedia
from avlab.io import container
from avlab.io.files import EARLY, File, check_size, check_span, frame_files, kind, reading, short_name, span

FPS = 25.0  # of AVLetters files and folders of frames, which carry no times
STILL_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP", "AVIF", "HEIF")
STILL_BRANDS = ("heic", "heix", "mif1", "avif")  # these look like MP4 to FFmpeg, which reads only their first tile

Pictures = Iterator[tuple[float, np.ndarray]]


def read_frames(
    path: File, *, start: float | None = None, end: float | None = None, colour: bool = False, only_middle: bool = False
) -> Pictures:
    """Yield (seconds from ``start``, uint8 image) for each frame that starts in the span.

    Images are upright and deinterlaced, with square pixels: (height, width) grey, or (height, width, 3) RGB.
    A video's frames keep the size of the first, unless their shape changes, as when a phone is turned.
    Of n frames, ``only_middle`` yields frame ``n // 2`` alone. A still is one frame, whatever the span.
    """
    start, end = span(start, end)
    with reading(path):
        form, shape = kind(path), None
        if form == "sound":
            raise container.no_pictures(path)
        if form == "precomputed":
            raise MissingStream(f"{short_name(path)} holds precomputed features, not pictures. Use a dct system.")
        if form == "still":
            yield 0.0, _still(path, colour)
            return
        for time, image in (_video if form == "video" else _numbered)(path, start, end, colour, only_middle):
            if form != "video" and shape not in (None, image.shape):
                raise UnusableMedia(f"{short_name(path)} has frames of different sizes. Export them at one size.")
            shape = image.shape
            yield max(time - start, 0.0), image
        if shape is None:
            raise UnusableMedia(f"{short_name(path)} has no frame in this span. Check the file, and start and end.")


def numbered_frames(path: File) -> Any:
    """The files in a folder of frames, or the frames × rows × columns of an AVLetters file."""
    if kind(path) == "frames":
        if files := frame_files(path):
            return files
        raise UnusableMedia(f"{short_name(path)} is a folder with no pictures. Name a file, or a folder of frames.")
    from scipy.io import loadmat

    content = loadmat(path, variable_names=("vid", "siz"))
    if "vid" not in content:
        raise UnusableMedia(f"{short_name(path)} has no `vid` array as AVLetters files do. Export it as a video.")
    rows, columns = content["siz"].ravel()[:2].astype(int) if "siz" in content else (60, 80)
    video = content["vid"]
    if video.dtype != np.uint8 and not (video.min() >= 0 and 1 < video.max() <= 255):
        raise UnusableMedia(f"{short_name(path)} holds values that are not grey levels. Scale them from 0 to 255.")
    return video.astype(np.uint8, copy=False).reshape(rows, columns, video.shape[-1], order="F").transpose(2, 0, 1)


def _numbered(path: File, start: float, end: float, colour: bool, only_middle: bool) -> Pictures:
    frames = numbered_frames(path)
    check_span(path, start, end, len(frames) / FPS)
    numbers = range(math.ceil((start - EARLY) * FPS), math.ceil(min((end - EARLY) * FPS, len(frames))))
    for number in numbers[len(numbers) // 2 :][:1] if only_middle else numbers:
        frame = frames[number]
        if isinstance(frame, np.ndarray):
            yield number / FPS, np.dstack([frame] * 3) if colour else frame.copy()
        else:
            yield number / FPS, _still(frame, colour)


@cache
def _teach_pillow_heic() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False, decode_threads=1)


def _still(path: File, colour: bool) -> np.ndarray:
    if not colour and str(path).lower().endswith(".bmp") and (bitmap := _small_bitmap(path)) is not None:
        return bitmap
    from PIL import Image, ImageOps

    _teach_pillow_heic()
    with reading(path), Image.open(path, formats=STILL_FORMATS) as file:
        check_size(path, *file.size)
        ImageOps.exif_transpose(file, in_place=True)
        image: Image.Image = file
        if image.mode.startswith("I"):  # 16 bits, which Pillow would clip to 8 and not scale
            image = Image.fromarray(np.rint(np.asarray(image) / 257).clip(0, 255).astype(np.uint8))
        elif image.mode == "F":
            raise UnusableMedia(f"{short_name(path)} has floating-point pixels. Save it with 8 or 16 bits.")
        elif image.has_transparency_data:  # what lies under transparent pixels was never meant to be seen
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
        mode = "RGB" if colour else "L"
        return np.array(image if image.mode == mode else image.convert(mode))


def _small_bitmap(path: File) -> np.ndarray | None:
    """A whole, uncompressed 8-bit BMP, as the papers store mouths. Pillow takes five times as long over its palette."""
    import cv2

    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - quicker than Path
        content = file.read(1 << 18)
    plain = content[:6] == b"BM" + len(content).to_bytes(4, "little") and content[28:34] == b"\x08\0\0\0\0\0"
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE) if plain else None


def _video(path: File, start: float, end: float, colour: bool, only_middle: bool) -> Pictures:
    start = _middle(path, start, end) if only_middle else start
    with container.span_packets(path, "video", start, end) as (stream, zero, packets):
        if stream.container.metadata.get("major_brand") in STILL_BRANDS:
            raise UnusableMedia(f"{short_name(path)} is a HEIC or AVIF photograph. End its name with .heic or .avif.")
        check_size(path, stream.codec_context.width, stream.codec_context.height)
        convert = None
        for time, frame in _decode(stream, packets, zero):
            if time >= end - EARLY:
                return
            if time >= start - EARLY:
                convert = convert or _converter(stream, frame, colour)
                yield time, convert(frame)
                if only_middle:
                    return


def _middle(path: File, start: float, end: float) -> float:
    """The middle frame's time, found without decoding."""
    with container.span_packets(path, "video", start, end) as (stream, zero, packets):
        shown = (packet.pts for packet in packets if packet.pts is not None and not packet.is_discard)
        times = np.sort(list(shown)) * float(stream.time_base) - zero
    times = times[(start - EARLY <= times) & (times < end - EARLY)]
    return times[len(times) // 2] if len(times) else start


def _decode(stream: Any, packets: Iterable[Any], zero: float) -> Iterator[tuple[float, Any]]:
    tick, time = float(stream.time_base), 0.0
    waiting: list[int] = []
    renumber = container.lacks_times(stream)  # then the frames that come out take the packets' times, in order
    for packet in chain(packets, [None]):
        if renumber and packet is not None:
            heapq.heappush(waiting, packet.pts)
        for frame in stream.codec_context.decode(packet):
            pts = heapq.heappop(waiting) if renumber else frame.pts
            time = time + 1 / float(stream.guessed_rate or FPS) if pts is None else pts * tick - zero
            yield time, frame


def _converter(stream: Any, first: Any, colour: bool) -> Callable[[Any], np.ndarray]:
    """A function from decoded frames to images, with the orientation of the first."""
    # The display matrix takes (x, y) to (ax + cy, bx + dy): a phone's quarter turns, and a front camera's mirror.
    matrix = first.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(matrix, np.int32)[:5]
    turned = abs(b) > abs(a)
    across, down = (c, b) if turned else (a, d)
    reformat, stretch = _reformatter(threading.get_ident(), colour), stream.sample_aspect_ratio or 1

    def convert(frame: Any) -> np.ndarray:
        # A video call changes its resolution as it goes, and that is undone. A change of shape is the picture's own.
        like = first if math.isclose(frame.width * first.height, frame.height * first.width, rel_tol=0.03) else frame
        width, height = round(like.width * stretch), like.height
        check_size(stream.container.name, width, height)
        image = reformat(frame, width, height, "rgb24" if colour else "gray", threads=1).to_ndarray()
        if frame.interlaced_frame:  # the odd lines show another moment, so fill them in from the even ones
            image = image.copy()
            image[1:-1:2] = (image[:-2:2].astype(np.uint16) + image[2::2] + 1) // 2
            image[-1] = image[(height - 1) // 2 * 2]
        if turned or across < 0 or down < 0:
            import cv2  # eight times as fast at this as NumPy

            image = cv2.transpose(image) if turned else image
            image = cv2.flip(image, 1) if across < 0 else image
            image = cv2.flip(image, 0) if down < 0 else image
        return image

    return convert


@lru_cache(maxsize=16)
def _reformatter(thread: int, colour: bool) -> Callable[..., Any]:
    """Setting one up costs as much as converting a short clip, so it is kept; but threads must not share one."""
    from av.video.reformatter import VideoReformatter

    # Once it has freed a block this large, Linux's allocator reuses a frame's memory. Until then it gets fresh pages
    # from the system for each HD frame, which takes three times as long as the conversion.
    np.empty(30 << 20, np.uint8)
    return VideoReformatter().reformat
