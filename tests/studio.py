"""Small generated recordings whose true content is known."""

import os
import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile


class Studio:
    """Writes recordings into one folder."""

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def picture(number, height=48, width=64):
        """Grey, unlike itself when turned or mirrored, and with a band whose level is the frame's number."""
        image = np.add.outer(np.linspace(20, 120, height), np.linspace(0, 60, width)).astype(np.uint8)
        image[: height // 3, : width // 4] = 230
        image[-height // 3 :] = 20 + number % 25 * 8
        return image

    @staticmethod
    def number(image):
        return round((float(image[-len(image) // 6 :].mean()) - 20) / 8)

    @staticmethod
    def chirp(seconds, rate, start=0.0):
        """A rising tone, in which any shift in time shows."""
        time = start + np.arange(round(seconds * rate)) / rate
        return (0.5 * np.sin(2 * np.pi * (100 * time + 20 * time**2))).astype(np.float32)

    def path(self, name):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name

    def sound(self, name, samples=None, rate=16000, **options):
        soundfile.write(self.path(name), self.chirp(1, rate) if samples is None else samples, rate, **options)
        return self.path(name)

    def text(self, name, text):
        self.path(name).write_bytes(text.encode())
        return self.path(name)

    def convert(self, name, command):
        """Run ffmpeg or sox in the folder. The command writes ``name``, or a pipe that is saved as that."""
        program, *options = command.split()
        if not shutil.which(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed.")
        run = subprocess.run([program, *options], cwd=self.folder, input=b"", capture_output=True, check=True)
        if run.stdout:
            self.path(name).write_bytes(run.stdout)
        return self.path(name)

    def video(self, name, codec="libx264", sound="aac", *, frames=25, late=0.0, images=None, prepare=None, **options):
        """``frames`` is a count, or the numbers of the frames to keep. The sound starts ``late`` seconds in."""
        numbers = range(frames) if isinstance(frames, int) else frames
        images = [self.picture(number) for number in numbers] if images is None else images
        with av.open(self.path(name), "w", **options) as file:
            packets = []
            if codec:
                video = file.add_stream(codec, rate=25, height=images[0].shape[0], width=images[0].shape[1])
                video.codec_context.gop_size, video.codec_context.bit_rate = 12, 400_000
                if prepare:
                    prepare(video)
            if sound:
                rate = 44100 if name.endswith(".flv") else 48000
                audio = file.add_stream(sound, rate=rate, layout="stereo")
                samples = self.chirp((numbers[-1] + 1) / 25 - late, rate, late)
                block = av.AudioFrame.from_ndarray(np.stack([samples] * 2), "fltp", "stereo")
                block.rate, block.pts, block.time_base = rate, round(late * rate), Fraction(1, rate)
                packets += audio.encode(block) + audio.encode()
            if codec:
                for number, image in zip(numbers, images, strict=True):
                    frame = av.VideoFrame.from_ndarray(np.dstack([image] * 3), "rgb24")
                    frame.pts, frame.time_base = number, Fraction(1, 25)
                    packets += video.encode(frame)
                packets += video.encode()
            file.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
        return self.path(name)
