from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, strategies as st
from PIL import Image

from avlab.corpus.duplicates import Overlap, overlaps, recordings, two_speakers
from avlab.corpus.manifest import complete


def voice(seed, seconds=1.0):
    return np.random.default_rng(seed).integers(-9000, 9000, round(16000 * seconds)).astype(np.int16)


def rows(column, *cells, **others):
    """Each cell is a file, or a file with its start and end."""
    table = pd.DataFrame([cell if isinstance(cell, tuple) else (cell, None, None) for cell in cells])
    return complete(table.set_axis([column, "start", "end"], axis=1).assign(analysis_rate=16000, **others))


def groups(corpus, stream="sound"):
    return sorted(overlap.rows for overlap in overlaps(corpus, [stream]))


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("b.flac", "sox a.wav b.flac"),
        ("b.aiff", "sox a.wav -b 24 -c 2 b.aiff"),
        ("b.m4a", "ffmpeg -i a.wav -c:a alac b.m4a"),
        ("b.wav", "sox a.wav b.wav pad 0.3 2"),
        ("b.wav", "sox a.wav b.wav trim 0.05 0.9"),
    ],
)
def test_a_lossless_copy_of_sound_is_found(studio, name, command):
    first = studio.sound("a.wav", np.r_[voice(0, 0.5), np.int16(20000), voice(1, 0.5)])
    corpus = rows("audio", first, studio.sound("other.wav", voice(2)), studio.convert(name, command))
    assert overlaps(corpus) == [Overlap("sound", (0, 2))]


def test_shared_silence_or_a_shared_beep_makes_no_copy(studio):
    beep, quiet = (studio.chirp(0.5, 16000) * 60000).astype(np.int16), np.zeros(16000 * 20, np.int16)
    files = [studio.sound(f"{n}.wav", np.r_[quiet, beep, quiet, voice(n), quiet]) for n in range(2)]
    files += [studio.sound(f"silent{n}.wav", quiet) for n in range(2)]
    assert groups(rows("audio", *files)) == []


@pytest.mark.parametrize("name", ["b.mkv", "b.mov", "b.ts"])
def test_a_remuxed_video_is_found_with_its_spans(studio, name):
    studio.sound("a.wav", voice(0, 2))
    studio.video("mute.mp4", sound=None, frames=50)
    first = studio.convert("a.mp4", "ffmpeg -i mute.mp4 -i a.wav -c:v copy a.mp4")
    copy = studio.convert(name, f"ffmpeg -i a.mp4 -c copy {name}")
    corpus = rows("visual", (first, 0, 0.6), (copy, 0.4, 1), (copy, 1.2, 1.8))
    assert overlaps(corpus) == [Overlap("sound", (0, 1)), Overlap("picture", (0, 1))]
    assert recordings(corpus, "picture").tolist() == recordings(corpus, "sound").tolist() == [0, 0, 0]


def test_videos_that_only_begin_alike_differ(studio):
    files = [studio.video(f"{n}.mkv", "ffv1", None, frames=[0, 1, 2 + n]) for n in range(2)]
    assert groups(rows("visual", *files), "picture") == []


def test_a_span_saved_as_its_own_file_overlaps_that_span_alone(studio):
    whole = np.r_[voice(0), voice(1) * 2, voice(2)]
    long, part = studio.sound("long.wav", whole), studio.sound("part.flac", whole[16000:32000])
    assert groups(rows("audio", (long, 0, 1), (long, 1, 2), (long, 2, 3), part)) == [(1, 3)]


def test_stills_and_features_are_compared_as_decoded(studio):
    for name, number in [("a.png", 1), ("b.bmp", 1), ("c.png", 2)]:
        Image.fromarray(studio.picture(number)).convert("RGB" if name == "b.bmp" else "L").save(studio.path(name))
    stills = rows("visual", *((studio.path(name), n, n + 1) for n, name in enumerate(["a.png", "b.bmp", "c.png"])))
    assert overlaps(stills) == [Overlap("picture", (0, 1))]
    for name, number, dots in [("d.bmp", 1, 72), ("e.bmp", 2, 72), ("f.bmp", 1, 300)]:
        Image.fromarray(studio.picture(number)).save(studio.path(name), dpi=(dots, dots))
    assert groups(rows("visual", *sorted(studio.folder.glob("[def].bmp"))), "picture") == [(0, 2)]
    for kind in "fd":
        np.save(studio.path(f"{kind}.npy"), np.arange(12, dtype=kind).reshape(4, 3))
    assert groups(rows("audio", studio.path("f.npy"), studio.path("d.npy"))) == [(0, 1)]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 6), st.integers(1, 3)), min_size=1, max_size=8))
def test_the_groups_are_exactly_the_spans_that_overlap(spans):
    corpus = rows("audio", *((f"{name}.wav", start, start + length) for name, start, length in spans))
    pairs = combinations(enumerate(spans), 2)
    wanted = {(i, j) for (i, a), (j, b) in pairs if a[0] == b[0] and a[1] < b[1] + b[2] and b[1] < a[1] + a[2]}
    assert {pair for group in groups(corpus) for pair in combinations(group, 2)} == wanted


def test_two_people_may_share_a_picture_with_a_box_each():
    corpus = rows("visual", *["class.png"] * 3, speaker=list("abc"), roi_x=[0, 90, 0], roi_y=0, roi_w=9, roi_h=9)
    assert [line for line, _ in two_speakers(corpus, overlaps(corpus))] == [2]


def test_a_recording_with_no_samples_matches_nothing(small, tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 16000, "PCM_16")
    soundfile.write(tmp_path / "void.wav", np.zeros(0), 16000, "PCM_16")
    assert overlaps(small.head(2).assign(audio=[str(tmp_path / name) for name in ("empty.wav", "void.wav")])) == []
