"""Every kind of video gives the pictures, the sound and the clock that went into it."""

from fractions import Fraction

import numpy as np
import pytest

from avlab.errors import MissingStream, UnusableMedia
from avlab.io import files
from avlab.io.media import probe, read_frames, read_sound

FORMATS = [
    ("a.mp4", "libx264", "aac"),
    ("a.mov", "mpeg4", "pcm_s16le"),
    ("a.avi", "mpeg4", "pcm_s16le"),
    ("h264.avi", "libx264", "pcm_s16le"),
    ("a.mpg", "mpeg2video", "mp2"),
    ("a.mts", "libx264", "ac3"),
    ("a.flv", "flv", "libmp3lame"),
    ("a.mkv", "libx264", "flac"),
    ("a.webm", "libvpx", "libopus"),
]
each_format = pytest.mark.parametrize(("name", "codec", "sound"), FORMATS)


def lag(studio, sound, expected_start):
    """By how many seconds the sound is later than the chirp that starts at ``expected_start``."""
    wanted = studio.chirp(len(sound.samples) / sound.rate, sound.rate, expected_start)
    return (np.correlate(sound.samples, wanted, "full").argmax() - len(wanted) + 1) / sound.rate


@each_format
def test_pictures_and_sound_come_back_in_step(studio, name, codec, sound):
    path = studio.video(name, codec, sound)
    times, images = zip(*read_frames(path), strict=True)
    assert [studio.number(image) for image in images] == list(range(25))
    assert np.abs(images[7].astype(int) - studio.picture(7)).mean() < 3
    assert np.diff(times) == pytest.approx(0.04, abs=0.001)
    track = read_sound(path, rate=8000)
    assert abs(lag(studio, track, track.offset - times[0])) < 0.003
    found = probe(path)
    assert (found.width, found.height) == (64, 48)
    assert found.sound_duration == pytest.approx(1, abs=0.15)


@each_format
def test_a_span_is_that_part_of_the_whole(studio, name, codec, sound):
    path = studio.video(name, codec, sound, frames=150)
    whole, track = list(read_frames(path)), read_sound(path)
    for start, end in [(0.2, 0.6), (1.6, 2.0), (3.37, 3.9), (4.33, 4.7), (5.5, None)]:
        wanted = [(time - start, image) for time, image in whole if start - 1e-4 <= time < (end or 9) - 1e-4]
        times, images = zip(*read_frames(path, start=start, end=end), strict=True)
        assert times == pytest.approx([time for time, _ in wanted], abs=1e-4)
        assert np.array_equal(images, [image for _, image in wanted])
        [(time, image)] = read_frames(path, start=start, end=end, only_middle=True)
        assert time == pytest.approx(times[len(times) // 2])
        assert np.array_equal(image, images[len(times) // 2])
        part, first = read_sound(path, start=start, end=end), round((start - track.offset) * track.rate)
        assert part.offset == 0
        assert len(part.samples) / part.rate == pytest.approx((end or 6) - start, abs=1e-4 if end else 0.1)
        # Some formats keep time in whole milliseconds.
        shifts = (track.samples[first + shift :][:9000] for shift in range(-60, 61))
        assert min(np.abs(shifted - part.samples[:9000]).max() for shifted in shifts) < 0.02


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_rotation_flag(studio, turns, mirrored):
    upright = studio.picture(3)
    stored = np.rot90(upright[:, ::-1] if mirrored else upright, -turns)

    def flag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = studio.video("a.mp4", sound=None, frames=2, images=[stored] * 2, prepare=flag)
    assert np.abs(next(read_frames(path))[1].astype(int) - upright).mean() < 3
    assert next(read_frames(path, colour=True))[1].shape == (48, 64, 3)
    assert (probe(path).width, probe(path).height) == (64, 48)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_variable_frame_rate_keeps_true_times(studio, name):
    kept = [0, 1, 2, 6, 7, 15, 16, 17, 24]
    frames = list(read_frames(studio.video(name, frames=kept, sound=None)))
    assert [(round(time * 25, 3), studio.number(image)) for time, image in frames] == [(n, n) for n in kept]


@pytest.mark.parametrize("name", ["a.dv", "a.avi"])
def test_interlaced_dv_with_narrow_pixels(studio, name):
    woven = studio.picture(3, 576, 720)
    woven[1::2] = studio.picture(20, 576, 720)[1::2]

    def camcorder(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(16, 15)

    _, image = next(read_frames(studio.video(name, "dvvideo", None, frames=3, images=[woven] * 3, prepare=camcorder)))
    assert image.shape == (576, 768)
    assert np.abs(image.astype(int) - studio.picture(3, 576, 768)).mean() < 3


def test_a_phones_ten_bit_hdr(studio):
    def hdr(stream):
        stream.pix_fmt, stream.options = "yuv420p10le", {"x265-params": "log-level=none:pools=none"}
        codec = stream.codec_context
        codec.color_primaries, codec.color_trc, codec.colorspace = 9, 18, 9  # BT.2020 with hybrid log-gamma

    path = studio.video("a.mov", "libx265", None, frames=3, prepare=hdr)
    for colour in (False, True):
        [(_, image)] = read_frames(path, colour=colour, only_middle=True)
        assert np.abs(np.atleast_3d(image)[..., 0].astype(int) - studio.picture(1)).mean() < 3


@pytest.mark.parametrize(
    ("name", "codec", "sound", "options"),
    [
        ("a.webm", "libvpx", "libopus", {"live": "1"}),
        ("a.mp4", "libx264", "aac", {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_a_browsers_recording_with_no_length_or_index(studio, name, codec, sound, options):
    path = studio.video(name, codec, sound, frames=100, container_options=options)
    assert len(list(read_frames(path, start=3, end=3.4))) == 10
    assert len(read_sound(path, start=3, end=3.4).samples) == 0.4 * 48000
    assert probe(path).sound_duration == pytest.approx(4, abs=0.1)
    with pytest.raises(UnusableMedia, match="past its end"):
        read_sound(path, start=3, end=30)


@pytest.mark.parametrize(("name", "sound"), [("a.mp4", "aac"), ("a.mkv", "flac")])
def test_sound_that_starts_late(studio, name, sound):
    path = studio.video(name, sound=sound, late=0.4)
    for start in (0, 0.2):
        track = read_sound(path, start=start, rate=8000)
        assert track.offset == pytest.approx(0.4 - start, abs=0.03)
        assert abs(lag(studio, track, start + track.offset)) < 0.002
    with pytest.raises(UnusableMedia, match="no sound in this span"):
        read_sound(path, end=0.2)


def test_absent_streams(studio):
    with pytest.raises(MissingStream, match="^a.mp4 has no sound track"):
        read_sound(studio.video("clips/a.mp4", sound=None))
    for path in (studio.video("b.mp4", codec=None), studio.sound("c.wav")):
        with pytest.raises(MissingStream, match="has no pictures"):
            next(read_frames(path))


@pytest.mark.parametrize("share", [0.0, 0.5, 0.8])
@pytest.mark.parametrize(("name", "codec", "sound"), [*FORMATS, ("fast.mp4", "libx264", "aac")])
def test_a_cut_file_is_refused(studio, name, codec, sound, share):
    options = {"movflags": "faststart"} if name == "fast.mp4" else {}
    path = studio.video(name, codec, sound, frames=75, container_options=options)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) | 101 if share else 0])
    for read in (read_sound, lambda path: list(read_frames(path)), lambda path: [*read_frames(path, only_middle=True)]):
        with pytest.raises(UnusableMedia, match="cut short") as caught:
            read(path)
        assert str(studio.folder) not in str(caught.value)


def test_the_whole_part_of_a_cut_file_can_be_used(studio):
    path = studio.video("a.mkv", sound="flac", frames=150)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert len(list(read_frames(path, start=1, end=2))) == 25


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.ffconcat"])
@pytest.mark.parametrize(
    "text",
    ["ffconcat version 1.0\nfile a.ts\n", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n"],
)
def test_playlists_do_not_open_other_files(studio, name, text):
    studio.video("a.ts")
    with pytest.raises(UnusableMedia, match="cannot be read"):
        next(read_frames(studio.text(name, text)))


def test_limits(studio, monkeypatch):
    path = studio.video("a.mp4", frames=50)
    for span in ({"start": 800, "end": 1100}, {"end": 1100}):
        with pytest.raises(UnusableMedia, match="lasts 2.00 s.*in seconds"):
            next(read_frames(path, **span))
    monkeypatch.setattr(files, "MAX_SECONDS", 1)
    with pytest.raises(UnusableMedia, match="limit of 1 s"):
        read_sound(path)
    assert len(list(read_frames(path, start=1.2))) == 20
    assert probe(path).width == 64
    monkeypatch.setattr(files, "MAX_PIXELS", 1000)
    with pytest.raises(UnusableMedia, match="64 × 48 pixels"):
        next(read_frames(path, end=0.5))


def test_real_clips(data, tmp_path):
    for size in range(150_001, 300_000, 31_000):
        (tmp_path / "cut.mpg").write_bytes((data / "grid/sbia1a.mpg").read_bytes()[:size])
        with pytest.raises(UnusableMedia, match="cut short"):
            read_sound(tmp_path / "cut.mpg")
    assert len(list(read_frames(data / "grid/bbaf2n.mpg"))) == 75
    crema = data / "crema-d/1001_DFA_ANG_XX.flv"
    assert next(read_frames(crema))[0] == pytest.approx(0.027)
    assert read_sound(crema).rate == 44100
