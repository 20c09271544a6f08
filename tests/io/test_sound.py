import numpy as np
import pytest

from avlab.errors import MissingStream, UnusableMedia
from avlab.io.media import read_sound


@pytest.mark.parametrize(
    ("name", "subtype", "error"),
    [
        ("a.wav", "PCM_U8", 0.01),
        ("a.wav", "PCM_16", 1e-4),
        ("a.WAV", "PCM_24", 1e-6),
        ("a.wav", "FLOAT", 1e-9),
        ("a.flac", "PCM_16", 1e-4),
        ("a.aiff", "PCM_16", 1e-4),
        ("a.ogg", "VORBIS", 0.02),
        ("a.mp3", "MPEG_LAYER_III", 0.02),
        ("a.m4a", None, 0.02),
    ],
)
def test_formats_give_the_same_samples(studio, name, subtype, error):
    clean = studio.chirp(4, 48000)
    path = studio.sound(name, clean, 48000, subtype=subtype) if subtype else studio.video(name, None, frames=100)
    samples, rate, offset = read_sound(path)
    assert (samples.dtype, rate, offset) == (np.float32, 48000, 0)
    assert np.abs(samples[: len(clean)] - clean).mean() < error
    assert np.abs(read_sound(path, start=2.5, end=3).samples - clean[120_000:144_000]).mean() < error
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(UnusableMedia, match="cut short"):
        read_sound(path)


def test_a_browsers_webm_named_wav(studio):
    path = studio.video("a.wav", None, "libopus", format="webm")
    assert len(read_sound(path, rate=8000).samples) == pytest.approx(8000, abs=100)


def test_an_mp3_with_a_tag_at_its_end(studio):
    path = studio.sound("a.mp3")
    path.write_bytes(path.read_bytes() + b"TAG" + b"title".ljust(125, b"\0"))
    assert len(read_sound(path).samples) == 16000


def test_a_streamed_wav_with_no_length_in_its_header(studio):
    path = studio.sound("a.wav")
    path.write_bytes(path.read_bytes()[:40] + b"\xff" * 4 + path.read_bytes()[44:])
    assert len(read_sound(path).samples) == 16000


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0)])
def test_dead_or_inverted_channels_lose_nothing(studio, gains):
    clean = studio.chirp(1, 16000)
    path = studio.sound("a.wav", np.outer(clean, gains), subtype="FLOAT")
    assert np.array_equal(read_sound(path).samples, clean)


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_resampling_keeps_the_signal_and_its_time(studio, rate):
    sound = read_sound(studio.sound("a.wav", rate=rate), rate=7200)
    assert np.abs(sound.samples - studio.chirp(1, 7200))[100:-100].max() < 1e-3


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(800), "digital silence"),
        (np.full((800, 2), 0.1), "digital silence"),
        (np.zeros(0), "no sound"),
        (np.array([0.1, np.nan, 0.2]), "NaN"),
        (np.array([[0.1, 0], [np.inf, 0.3]]), "infinite"),
        (np.full(9, np.inf), "infinite"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_unusable_samples(studio, samples, cause):
    with pytest.raises(UnusableMedia, match=f"s1/a.wav .*{cause}"):
        read_sound(studio.sound("s1/a.wav", samples, subtype="FLOAT"))


def test_bad_files_and_spans(studio):
    with pytest.raises(UnusableMedia, match="gone.wav was not found"):
        read_sound(studio.path("gone.wav"))
    with pytest.raises(UnusableMedia, match="words.wav cannot be read"):
        read_sound(studio.text("words.wav", "not a sound"))
    with pytest.raises(MissingStream, match="no waveform"):
        read_sound(studio.text("a.png", ""))
    with pytest.raises(UnusableMedia, match="past its end"):
        read_sound(studio.sound("a.wav"), start=1.2)
    with pytest.raises(UnusableMedia, match="100 Hz"):
        read_sound(studio.sound("slow.wav", rate=100))
    assert len(read_sound(studio.path("a.wav"), start=0.5, end=1.1).samples) == 8000
