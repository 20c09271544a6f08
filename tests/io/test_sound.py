import struct

import numpy as np
import pytest
from hypothesis import given, strategies as st

from avlab.errors import MissingStream, UnusableMedia
from avlab.io.media import probe, read_sound
from tests.studio import Studio


@pytest.mark.parametrize(
    ("name", "subtype", "error"),
    [
        ("a.wav", "PCM_U8", 0.01),
        ("a.wav", "PCM_16", 1e-4),
        ("a.WAV", "PCM_24", 1e-6),
        ("a.wav", "FLOAT", 1e-7),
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
    assert np.std(samples[: len(clean)] - clean) < error
    assert np.std(read_sound(path, start=2.5, end=3).samples - clean[120_000:144_000]) < error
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


@pytest.mark.parametrize("stated", [0, 2, 16000, 32044, 32500, 0x7FFFFFFF, 0xFFFFFFFF])
@pytest.mark.parametrize("lead", [0, 9000])
def test_a_wav_whose_header_misstates_its_length(studio, stated, lead):
    path = studio.sound("a.wav", studio.chirp(1, 16000) * (np.arange(16000) >= lead))
    whole, clean = path.read_bytes(), read_sound(path)
    path.write_bytes(b"RIFF" + struct.pack("<I32sI", min(stated + 36, 2**32 - 1), whole[8:40], stated) + whole[44:])
    before = path.read_bytes()
    assert np.array_equal(read_sound(path).samples, clean.samples)
    assert len(read_sound(path, start=0.75).samples) == 4000
    assert probe(path).sound_duration == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize("tail", [b"LIST" + struct.pack("<I", 5000), b"ID3\3", b"APETAGEX"])
def test_what_follows_a_wavs_sound_is_not_sound(studio, tail):
    path = studio.sound("a.wav")
    path.write_bytes(path.read_bytes() + tail + np.random.default_rng(0).bytes(5000))
    assert read_sound(path).recorded == 1


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("a.amr", "sox in.wav -r 8000 -t amr-nb -"),
        ("a.gsm", "sox in.wav -r 8000 -t gsm -"),
        ("gsm.wav", "sox in.wav -r 8000 -e gsm-full-rate gsm.wav"),
        ("a.flac", "ffmpeg -i in.wav -f flac -"),
        ("mp3.wav", "ffmpeg -i in.wav -c:a libmp3lame mp3.wav"),
        ("g722.wav", "ffmpeg -i in.wav -c:a g722 g722.wav"),
        ("alaw.wav", "ffmpeg -i in.wav -c:a pcm_alaw -f wav -"),
    ],
)
def test_telephone_codecs_and_piped_files_keep_their_length_and_clock(studio, name, command):
    studio.sound("in.wav", studio.chirp(3, 16000, 5) * (np.arange(48000) // 16000 != 1))
    path = studio.convert(name, command)
    assert probe(path).sound_duration == pytest.approx(3, abs=0.15)
    assert read_sound(path).recorded == pytest.approx(3, abs=0.15)
    part = read_sound(path, start=1.5, end=2.5)
    assert np.argmax(np.abs(part.with_silence()) > 0.15) / part.rate == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("options", ["-rf64 always -f wav", "-c:a mp3 -f wav", "-c:a g722 -f wav", "-f w64", "-f au"])
def test_a_cut_is_noticed_wherever_the_header_states_a_size(studio, options):
    studio.sound("in.wav", studio.chirp(4, 16000))
    name = f"a.{options.split()[-1]}"
    piped = studio.convert(f"piped-{name}", f"ffmpeg -i in.wav {options} -")  # which cannot state its size
    path = studio.convert(name, f"ffmpeg -i in.wav {options} {name}")
    for whole in [path] if "rf64" in options else [path, piped]:  # no decoder reads a piped RF64 file
        assert read_sound(whole).recorded == pytest.approx(4, abs=0.15)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert len(read_sound(path, start=0.5, end=1).samples) == 8000
    with pytest.raises(UnusableMedia, match="cut short"):
        read_sound(path)


def test_the_default_sound_track_is_read(studio):
    studio.sound("room.wav", rate=8000), studio.sound("voice.wav", rate=32000)
    flags = "-map 0 -map 1 -disposition:a:0 0 -disposition:a:1 default"
    path = studio.convert("a.mkv", f"ffmpeg -i room.wav -i voice.wav {flags} -c:a flac a.mkv")
    assert read_sound(path).rate == probe(path).rate == 32000


@given(
    st.lists(st.sampled_from([0, 170, 8000]), min_size=3, max_size=3),
    st.sampled_from([0.0, 0.2]),
    st.sampled_from([0.0, 0.2]),
    st.sampled_from([0, 1]),
)
def test_padding_mutes_and_offsets_leave_no_trace(tmp_path_factory, pads, under_sound, under_all, dither):
    random, studio = np.random.default_rng(0), Studio(tmp_path_factory.mktemp("padded"))
    voice = random.choice([-1, 1], 8000) * random.uniform(0.01, 0.1, 8000)
    lead, inner, trail = (dither * random.integers(-1, 2, length) / 32768 for length in pads)
    padded = np.r_[lead, voice[:3000] + under_sound, inner, voice[3000:] + under_sound, trail] + under_all
    path, clean = studio.sound("a.wav", padded, subtype="FLOAT"), studio.sound("b.wav", voice, subtype="FLOAT")
    for rate in (None, 7200):
        sound = read_sound(path, rate=rate)
        np.testing.assert_allclose(sound.samples, read_sound(clean, rate=rate).samples, atol=1e-6)
        assert sound.clock(np.array([0.1, 0.2])) == pytest.approx([0.1, 0.2] + np.cumsum(pads[:2]) / 16000)
    played = read_sound(path).with_silence()
    assert np.array_equal(played != 0, np.abs(padded - under_all)[: len(played)] > 0.001)


def test_a_very_quiet_recording_is_not_silence(studio):
    faint = np.random.default_rng(0).normal(0, 1e-6, 8000)
    assert len(read_sound(studio.sound("a.wav", faint, subtype="FLOAT")).samples) == 8000


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0)])
def test_dead_or_inverted_channels_lose_nothing(studio, gains):
    clean = studio.chirp(1, 16000)
    path = studio.sound("a.wav", np.outer(clean, gains), subtype="FLOAT")
    assert np.array_equal(read_sound(path).samples, clean - clean.mean())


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
    with pytest.raises(UnusableMedia, match=f"^a.wav .*{cause}"):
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
