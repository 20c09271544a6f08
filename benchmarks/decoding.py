"""Reading media and manifests: a short span of a long recording, and a manifest of many files."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from multiprocessing import get_context
from pathlib import Path

import av
import cv2
import numpy as np
import psutil

from avlab.corpus.manifest import load_corpus
from avlab.io.media import read_frames, read_sound
from benchmarks.timing import Row, best_time

DATA = Path(os.environ.get("AVLAB_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
PERIOD = 2  # seconds from one key frame to the next


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield long_recording(Path(folder))
        yield large_manifest(Path(folder))


def long_recording(folder: Path) -> Row:
    """The same second, from a two-second file and from the middle of an hour made by repeating that file."""
    short, long = encode(folder / "short.mp4", 1080, 1920, seconds=PERIOD), folder / "hour.mp4"
    with av.open(short) as source, av.open(long, "w") as file:
        streams = [file.add_stream_from_template(stream) for stream in source.streams]
        packets = [packet for packet in source.demux() if packet.size]
        packets = [packet for packet in packets if 0 <= packet.pts * packet.time_base < PERIOD]
        for repeat in range(3600 // PERIOD):
            for packet in packets:
                copy, shift = av.Packet(bytes(packet)), int(repeat * PERIOD / packet.time_base)
                copy.pts, copy.dts, copy.duration = packet.pts + shift, packet.dts + shift, packet.duration
                copy.stream, copy.time_base = streams[packet.stream_index], packet.time_base
                copy.is_keyframe = packet.is_keyframe
                file.mux(copy)
    assert read_span(long, 1800.6) == read_span(short, 0.6)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        memory = list(pool.map(span_megabytes, (long, short), (1800.6, 0.6)))
    return Row(
        "Read 1 s of sound and pictures from the middle of a one-hour 1080p MP4",
        best_time(lambda: read_span(long, 1800.6), 5),
        "the same span of a 2 s file",
        best_time(lambda: read_span(short, 0.6), 5),
        None,
        *memory,
        note="Memory is the growth of a fresh process, FFmpeg included.",
    )


def read_span(path: Path, start: float) -> tuple[int, list[int]]:
    samples = read_sound(path, start=start, end=start + 1).samples
    return len(samples), [int(image[::9, ::9].sum()) for _, image in read_frames(path, start=start, end=start + 1)]


def span_megabytes(path: Path, start: float) -> float:
    process = psutil.Process()
    before = process.memory_info().rss
    return (max(process.memory_info().rss for _ in read_frames(path, start=start, end=start + 1)) - before) / 1e6


def large_manifest(folder: Path) -> Row:
    """Every row has a file of its own, which must be looked at to see whether it has changed."""
    wave = next((DATA / "arabic-commands").rglob("*.wav")).read_bytes()[:1000]
    for number in range(56_000):
        (folder / f"{number}.wav").write_bytes(wave)
    lines = [f"s{number % 100},t{number // 100 % 28},{number // 2800},{number}.wav" for number in range(56_000)]
    (folder / "large.csv").write_text("\n".join(["speaker,text,take,audio", *lines]))
    first = best_time(lambda: load_corpus(folder / "large.csv"), 1)
    assert load_corpus(folder / "large.csv")["analysis_rate"].tolist() == [16000] * 56_000
    again = best_time(lambda: load_corpus(folder / "large.csv"), 3)
    return Row("Load a manifest of 56,000 files again", again, target=1.0, note=f"The first time takes {first:.1f} s.")


def encode(path: Path, height: int, width: int, *, seconds: int) -> Path:
    """A drifting texture with a tone."""
    texture = np.random.default_rng(0).integers(0, 255, (12, 16), np.uint8)
    texture = cv2.resize(texture, (width + 100, height), interpolation=cv2.INTER_CUBIC)
    with av.open(path, "w") as file:
        video = file.add_stream("libx264", 25, {"preset": "veryfast", "crf": "35"}, height=height, width=width)
        audio = file.add_stream("aac", 32000, layout="mono")
        for number in range(25 * seconds):
            frame = av.VideoFrame.from_ndarray(texture[:, number : number + width].copy(), "gray")
            file.mux(video.encode(frame))
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(32000 * seconds, dtype="f4") / 9)[None] / 2, "fltp", "mono")
        tone.rate, tone.pts, tone.time_base = 32000, 0, Fraction(1, 32000)
        file.mux(audio.encode(tone) + audio.encode() + video.encode())
    return path
