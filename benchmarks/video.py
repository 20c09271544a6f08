"""Face video as a class would record it, against PyAV merely decoding it; and the memory that a long clip takes.

The pictures are GRID's, scaled up, moved about and joined. Each clip has its own sound, joined from spoken digits,
so that none is a copy of another. The accuracies mean nothing. Times are CPU times of the whole command, on one
thread and with an empty cache.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import NamedTuple

import av
import cv2
import numpy as np
import psutil
import soundfile

from avlab.io.media import read_frames
from benchmarks.processes import DATA, ONE_THREAD, SCRATCH
from benchmarks.timing import Row, best_time

FEATURES = "DCT() DWT() Brightness() LipShape() LipModulation() LipKinetics() Texture() Motion() PictureQuality()"
LONG_SECONDS = 590


class Camera(NamedTuple):
    """A ``portrait`` picture is stored on its side, as a phone stores it."""

    width: int
    height: int
    codec: str = "libx264"
    portrait: bool = False

    def __str__(self) -> str:
        codec = "HEVC" if self.codec == "libx265" else "H.264"
        return f"{self.width} × {self.height} {codec}{', portrait' * self.portrait}"


def rows(scales: tuple[int, ...] = (1, 10)) -> Iterator[Row]:
    for scale in scales:
        for camera in (Camera(1920, 1080), Camera(1920, 1080, "libx265", portrait=True)):
            manifest = corpus(camera, speakers=min(3 * scale, 10), clips=12 * scale, seconds=3)
            work = f"evaluate --system robust, {12 * scale} clips of 3 s, {camera}"
            yield against_decoding(work, manifest, ["evaluate", manifest, "--system", "robust"], most=4)
        manifest = corpus(Camera(512, 384), speakers=10, clips=60 * scale, seconds=4)
        with TemporaryDirectory() as folder:
            only = [f"{number:02}" for number in range(1, 11)]
            command = ["report", "--manifest", manifest, "--out", Path(folder, "report"), "--only", *only]
            work = f"notebooks 01 to 10, {60 * scale} clips of 4 s, {Camera(512, 384)}"
            yield against_decoding(work, manifest, command, most=35)
    yield long_clip()


def against_decoding(work: str, manifest: Path, command: list, *, most: float) -> Row:
    def decode() -> None:
        for path in manifest.parent.glob("*.mp4"):
            with av.open(path) as file:
                file.streams.video[0].codec_context.thread_count = 1
                sum(1 for _ in file.decode(video=0))

    decoding = best_time(decode, 2)
    seconds, megabytes = cpu_seconds("-m", "avlab", *command)
    note = f"{seconds / decoding:.1f} × decoding ({decoding:.1f} s); the target is {most} ×"
    return Row(work, seconds, target=round(most * decoding, 1), megabytes=megabytes, note=note)


def long_clip() -> Row:
    manifest = corpus(Camera(360, 288), speakers=1, clips=1, seconds=LONG_SECONDS)
    script = f"""
import sys, avlab
rows = avlab.load_corpus(sys.argv[1])
for feature in {", ".join(f"avlab.{name}" for name in FEATURES.split())}, avlab.Texture("face"):
    feature.transform(rows)
avlab.Motion().transform(avlab.degrade(rows, blur=0.015, grain=6, clean_track=True))
"""
    seconds, megabytes = cpu_seconds("-c", script, manifest)
    work = f"every picture feature of one {LONG_SECONDS} s clip, {Camera(360, 288)}"
    return Row(work, seconds, megabytes=megabytes, note="the target is 500 MB")


def cpu_seconds(*arguments: object) -> tuple[float, float]:
    """The CPU time of Python with these arguments and of all that it starts, and the most megabytes that one took."""
    seconds, peak = {}, 0
    with TemporaryDirectory() as cache, TemporaryFile("w+") as output:
        settings = os.environ | ONE_THREAD | {"AVLAB_CACHE": cache}
        process = psutil.Popen([sys.executable, *map(str, arguments)], env=settings, stdout=output, stderr=output)
        while process.poll() is None:  # a notebook's kernel ends without passing its time to its parent
            with suppress(psutil.Error):
                for each in (process, *process.children(recursive=True)):
                    seconds[each.pid], peak = sum(each.cpu_times()[:2]), max(peak, each.memory_info().rss)
            time.sleep(0.05)
        output.seek(0)
        assert process.returncode == 0, output.read()[-2000:]
    return sum(seconds.values()), peak / 1e6


def corpus(camera: Camera, *, speakers: int, clips: int, seconds: int) -> Path:
    """The manifest of such a corpus, which is filmed on first use."""
    folder = SCRATCH / f"video {camera.width} {camera.codec} {clips} {seconds}"
    if not (manifest := folder / "corpus.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        lines = ["speaker,take,visual"]
        for number in range(clips):
            take, speaker = divmod(number, speakers)
            film(folder / f"{number}.mp4", camera, speaker, seconds, np.random.default_rng(number))
            lines.append(f"talker {speaker},{take + 1},{number}.mp4")
        manifest.write_text("\n".join(lines))
    return manifest


def film(path: Path, camera: Camera, speaker: int, seconds: int, random: np.random.Generator) -> None:
    pictures = talker(speaker)
    size = (camera.height, camera.width) if camera.portrait else (camera.width, camera.height)
    zoom = min(size) / 288 * random.uniform(0.9, 1.1)
    placing = cv2.getRotationMatrix2D((180, 144), random.uniform(-4, 4), zoom)
    placing[:, 2] += np.divide(size, 2) - (180, 144) + zoom * random.uniform(-10, 10, 2)
    settings = {"preset": "veryfast", "crf": "20", "x265-params": "log-level=none"}
    with av.open(path, "w") as file:
        video = file.add_stream(camera.codec, 25, settings, width=camera.width, height=camera.height)
        audio = file.add_stream("aac", 16000, layout="mono")
        if camera.portrait:
            video.set_display_rotation(-90)
        for number in np.arange(25 * seconds) + random.integers(len(pictures)):
            image = cv2.warpAffine(pictures[number % len(pictures)], placing, size, borderMode=cv2.BORDER_REPLICATE)
            image = cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE) if camera.portrait else image
            file.mux(video.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        sound = av.AudioFrame.from_ndarray(speech(speaker, seconds, random)[None], "fltp", "mono")
        sound.rate, sound.pts, sound.time_base = 16000, 0, Fraction(1, 16000)
        file.mux(audio.encode(sound) + audio.encode() + video.encode())


@cache
def talker(speaker: int) -> list[np.ndarray]:
    """A GRID clip forwards and then backwards, so that it repeats without a jump."""
    pictures = [image for _, image in read_frames(sorted((DATA / "grid").glob("*.mpg"))[speaker], colour=True)]
    return pictures + pictures[-2:0:-1]


def speech(speaker: int, seconds: int, random: np.random.Generator) -> np.ndarray:
    """One person's digits in a random order, a little faster or slower than they were spoken."""
    digits = sorted((DATA / "arabic-commands").glob("*/*.wav"))
    name = sorted({path.name.split("_")[0] for path in digits})[speaker]
    own = [path for path in digits if path.name.startswith(name)]
    samples = np.concatenate([soundfile.read(own[index])[0] for index in random.integers(len(own), size=2 * seconds)])
    places = np.arange(16000 * seconds) * random.uniform(0.95, 1.05)
    return 0.7 * np.interp(places, np.arange(len(samples)), samples).astype(np.float32)
