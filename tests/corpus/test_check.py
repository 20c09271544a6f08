import shutil

import numpy as np

from avlab.corpus.check import check
from avlab.errors import AvlabError


def assert_findings(path, wanted):
    findings = check(path)
    assert [finding[:2] for finding in findings] == [each[:2] for each in wanted]
    for finding, (_, _, cause) in zip(findings, wanted, strict=True):
        assert cause in finding.message
        assert str(path.parent) not in finding.message


def test_sound_findings(studio):
    noise = np.random.default_rng(0).normal(0, 0.1, 16000)
    shutil.copy(studio.sound("good.wav"), studio.path("copy.wav"))
    studio.sound("loud.wav", noise / np.abs(noise).max())
    studio.sound("flat.wav", (noise * 10).clip(-0.7, 0.7))
    studio.sound("silent.wav", noise * 0)
    studio.sound("short.wav", noise[:100])
    studio.sound("phone.wav", noise, 8000)
    rows = [f"a,{name}.wav" for name in ("good", "loud", "flat", "silent", "short", "gone", "phone", "loud")]
    rows += ["b,copy.wav", ",good.wav"]
    wanted = [
        (4, "note", "clipped"),
        (5, "problem", "digital silence"),
        (6, "note", "under one frame"),
        (7, "problem", "not found"),
        (8, "note", "analysed at 7200 Hz"),
        (9, "note", "line 3 use the same part of loud.wav"),
        (10, "problem", "line 2, under speaker a, use copies of one recording, copy.wav and good.wav"),
        (10, "note", "speaker b has few takes"),
        (11, "problem", "speaker is empty"),
    ]
    assert_findings(studio.text("a.csv", "\n".join(["speaker,audio", *rows])), wanted)


def test_picture_findings(studio, data):
    for number in range(3):
        studio.video(f"{number}.mp4", frames=25 + number)
    studio.video("mute.mp4", sound=None, frames=24)
    studio.sound("long.wav", studio.chirp(2, 48000), 48000)
    rows = ["a,,0.mp4,face", "a,,1.mp4,,40,0,30,30", "a,long.wav,2.mp4,mouth", "a,,mute.mp4,mouth"]
    wanted = [
        (2, "problem", "0.mp4: No face"),
        (3, "problem", "outside the 64 × 48 picture"),
        (4, "note", "sound lasts 2.00 s and the picture 1.08 s"),
        (5, "problem", "no sound track"),
    ]
    header = "speaker,audio,visual,view,roi_x,roi_y,roi_w,roi_h"
    assert_findings(studio.text("a.csv", "\n".join([header, *rows])), wanted)


def test_missing_face_models_are_reported_once(studio, monkeypatch):
    def offline():
        raise AvlabError("The face models could not be downloaded.")

    monkeypatch.setattr("avlab.io.face_models.face_networks", offline)
    rows = [f"a,{studio.video(f'{number}.mp4', frames=5 + number).name}" for number in range(3)]
    assert_findings(studio.text("a.csv", "\n".join(["speaker,visual", *rows])), [(2, "problem", "face models")])


def test_a_silent_film_cut_between_speakers_is_fine(studio):
    studio.video("a.mp4", sound=None, frames=30)
    rows = [f"{'ab'[n % 2]},a.mp4,mouth,{n / 5},{(n + 1) / 5}" for n in range(6)]
    assert check(studio.text("a.csv", "\n".join(["speaker,visual,view,start,end", *rows]))) == []


def test_real_loud_speech_is_not_called_clipped(data):
    assert check(data / "arabic-commands.csv") == []


def test_only_the_streams_asked_for_are_read(studio):
    rows = [f"a,{studio.sound(f'{n}.wav', studio.chirp(1, 16000, 2 * n)).name},gone.png,mouth" for n in range(3)]
    path = studio.text("a.csv", "\n".join(["speaker,audio,visual,view", *rows]))
    assert check(path, streams=["sound"]) == []
    assert [finding.line for finding in check(path, streams=["picture"])] == [2, 3, 4]


def test_no_message_names_a_folder(studio):
    names = ["a.wav", "a.png", "a.npy", "a.mat", "a.mp4", "a.mfcc"]
    rows = [f"a,{studio.text(f'Hélène Dupré/{name}', 'no media').name},{name},mouth" for name in names]
    findings = check(studio.text("Hélène Dupré/a.csv", "\n".join(["speaker,audio,visual,view", *rows, "a,gone.wav"])))
    assert {finding.line for finding in findings} == set(range(2, 9))
    assert [finding for finding in findings if "Dupr" in finding.message or "/" in finding.message] == []
