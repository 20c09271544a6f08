import numpy as np
import pandas as pd
import pytest

from avlab.corpus.manifest import load_corpus, write_manifest
from avlab.corpus.scan import scan
from avlab.errors import AvlabError, BadRows
from avlab.io import pauses


def scanned(studio, names, pattern):
    for name in names.split():
        studio.text(name, "")
    corpus, unmatched = scan(studio.folder, pattern)
    rows = [",".join(map(str, row)).replace(f"{studio.folder.as_posix()}/", "") for row in corpus.to_numpy()]
    return " ".join(rows), unmatched


@pytest.mark.parametrize(
    ("pattern", "names", "rows", "unmatched"),
    [
        (
            "{speaker}_{take}.wav",
            "007_10.WAV 007_02.wav x.wav ._007_1.wav",
            "007,2,007_02.wav, 007,10,007_10.WAV,",
            ["x.wav"],
        ),
        ("{speaker}_{take}.wav", "a_1.wav a_1.mp4 a_1.txt", "a,1,a_1.wav,a_1.mp4", ["a_1.txt"]),
        ("{speaker}.*", "a.flac a.wav a.jpg a.mp4", "a,1,a.flac,a.mp4", ["a.jpg", "a.wav"]),
        ("{speaker}/*", "a/c10.mov a/c9.mov a/c9.wav", "a,1,a/c9.wav,a/c9.mov a,2,,a/c10.mov", []),
        ("{speaker}/{speaker}{take:d}.png", "a/a1.png a/b1.png", "a,1,,a/a1.png", ["a/b1.png"]),
        ("{speaker}.*.wav", "a.1.wav a.2.wav", "a,1,a.1.wav, a,2,a.2.wav,", []),
        (["s/{speaker}-{take}.wav", "v/{take}{speaker}"], "s/a-01.wav v/1a.avi", "a,1,s/a-01.wav,v/1a.avi", []),
        ("grid", "s1/bbaf2n.mpg s1/Thumbs.db", "s1,bbaf2n,1,,s1/bbaf2n.mpg", ["s1/Thumbs.db"]),
        ("grid", "a/s1/video/mpg_6000/b.mpg mpg_6000/c.mpg", "s1,b,1,,a/s1/video/mpg_6000/b.mpg", ["mpg_6000/c.mpg"]),
        ("'{speaker}_\u00e9.wav'", "a_e\u0301.wav", "a,1,a_e\u0301.wav,", []),
        ("librispeech", "t/6/70/6-70-0003.flac t/6/70/6-70.txt", "6,1,70,t/6/70/6-70-0003.flac,", ["t/6/70/6-70.txt"]),
        (
            "voxceleb",
            "aac/id01/-z_I/00001.m4a mp4/id01/-z_I/00001.mp4 aac/id01/-z_I/00002.m4a aac/id01/b/00001.wav",
            "id01,1,-z_I,aac/id01/-z_I/00001.m4a,mp4/id01/-z_I/00001.mp4 id01,2,-z_I,aac/id01/-z_I/00002.m4a, "
            "id01,3,b,aac/id01/b/00001.wav,",
            [],
        ),
        (
            "lombard-grid",
            "l/front/s2_l_bbim3a.mov l/front/s2_p_a1_WRONG_b2.mov l/side/s2_l_bbim3a.mov",
            "s2,b2,1,,l/front/s2_p_a1_WRONG_b2.mov,p s2,bbim3a,1,,l/front/s2_l_bbim3a.mov,l",
            ["l/side/s2_l_bbim3a.mov"],
        ),
        (
            "vidtimit",
            "f0/audio/sa1.wav f0/video/sa1/001 f0/video/sa1/002 f0/video/head/001",
            "f0,sa1,1,f0/audio/sa1.wav,f0/video/sa1",
            ["f0/video/head/001"],
        ),
    ],
)
def test_patterns_and_presets(studio, pattern, names, rows, unmatched):
    assert scanned(studio, names, pattern) == (rows, unmatched)


def test_linked_folders_are_followed_once(studio):
    studio.text("store/1.wav", "")
    studio.path("corpus/a").symlink_to(studio.folder / "store")
    studio.path("store/back").symlink_to(studio.folder / "corpus")
    assert len(scan(studio.folder / "corpus", "**/{speaker}/{take}.wav").corpus) == 1


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("gird", "nor a preset"),
        ("{speaker}/{take}.wav", "for example, a.wav"),
        ("{speaker}_{}.wav", "cannot stand"),
        ("{speaker.wav", "cannot stand"),
        ("{speaker:(}.wav", "malformed"),
        (["{speaker}.wav", "{speaker}{take}.mp4"], "same columns"),
    ],
)
def test_bad_patterns(studio, pattern, cause):
    with pytest.raises(AvlabError, match=cause):
        scanned(studio, "a.wav", pattern)


@pytest.mark.parametrize("name", ["avletters", "arabic-commands"])
def test_presets_rebuild_the_real_manifests(data, tmp_path, name):
    made = load_corpus(write_manifest(scan(data / name, name).corpus, tmp_path / "a.csv"))
    pair = (corpus.sort_values("audio", ignore_index=True) for corpus in (made, load_corpus(data / f"{name}.csv")))
    pd.testing.assert_frame_equal(*pair)


@pytest.mark.parametrize(("name", "noise"), [("a.wav", 0.0), ("a.wav", 0.01), ("a.mp3", 0.002)])
def test_split_on_silence(studio, monkeypatch, name, noise):
    monkeypatch.setattr(pauses, "CHUNK", 2.0)
    samples = np.random.default_rng(0).normal(0, noise, 8 * 8000)
    for start, seconds, gain in [(0.5, 0.5, 1), (1.8, 0.2, 1), (2.1, 0.2, 1), (4, 0.02, 1), (6.5, 0.5, 0.3)]:
        samples[round(start * 8000) :][: round(seconds * 8000)] += gain * studio.chirp(seconds, 8000)
    studio.sound(name, samples, 8000)
    corpus, _ = scan(studio.folder, "{speaker}", split_on_silence=True)
    assert corpus["take"].tolist() == [1, 2, 3]
    assert np.abs(corpus[["start", "end"]].to_numpy() - [[0.36, 1.14], [1.66, 2.44], [6.36, 7.14]]).max() < 0.05


def test_recordings_without_speech_are_reported(studio):
    studio.sound("a.wav", np.zeros(8000))
    studio.sound("b.wav", np.random.default_rng(0).normal(0, 0.1, 32000))
    studio.video("c.mp4", sound=None)
    with pytest.raises(BadRows, match="(?s)a.wav has no speech.*b.wav has no speech.*c.mp4 has no sound track"):
        scan(studio.folder, "{speaker}", split_on_silence=True)
