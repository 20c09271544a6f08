import json
import os
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import avlab
from avlab import cache
from avlab.cli import main

FIRST_VERSION = Path(__file__).with_name("enrolment-1.json")


def test_a_file_of_the_first_version_opens_and_scores():
    known = avlab.Enrolment.load(FIRST_VERSION)
    assert known.speakers == ["speaker 1", "speaker 2", "speaker 10"]
    model = replace(known, networks={"face": known.networks["face"]}).fitted()
    assert model.named_streams_["face"][-1].predict([[0.8, -0.5]]).tolist() == ["speaker 10"]


def test_another_networks_numbers_are_refused(data, readers):
    known = avlab.Enrolment.load(FIRST_VERSION)
    for attempt in (known.fitted, lambda: known.add(readers[0])):
        with pytest.raises(avlab.AvlabError, match="made-up.onnx.*campplus-for-tests.onnx"):
            attempt()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "newer avlab"),
        ("avlab enrolment", "something else", "no enrolment"),
        ('"system": "pretrained"', '"system": "robust"', "damaged"),
        ("[0.6, 0.8]", "[0.6]", "damaged"),
        ("[0.6, 0.8]", "[0.6, NaN]", "damaged"),
        ('"clips": 2', '"clips": "two"', "damaged"),
        ('"people": {', '"people": [', "damaged"),
    ],
)
def test_a_changed_file_is_refused_by_name(tmp_path, old, new, cause):
    (tmp_path / "known.json").write_text(FIRST_VERSION.read_text().replace(old, new))
    with pytest.raises(avlab.AvlabError, match=f"known.json.*{cause}"):
        avlab.Enrolment.load(tmp_path / "known.json")


@pytest.mark.parametrize("content", [b"", b"[]", b"speaker,audio\n", pickle.dumps({"format": "avlab enrolment"})])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(avlab.AvlabError, match="other is no enrolment"):
        avlab.Enrolment.load(tmp_path / "other")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(file, _):
        file.write_text("{")
        raise OSError(28, "No space left on device")

    path = shutil.copy(FIRST_VERSION, tmp_path)
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(avlab.AvlabError, match="No space"):
        avlab.Enrolment.load(path).remove("speaker 1").save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [FIRST_VERSION.read_bytes()]


def test_adding_and_removing_give_what_enrolling_afresh_does(readers):
    known, new = readers[0][:3], readers[1][:2]
    rows = avlab.enrol(known[:1]).add(known[1:]).add(new).remove(known["speaker"].iloc[1])
    afresh = avlab.enrol(known.drop(known.index[1]).combine_first(new))
    assert rows.speakers == afresh.speakers and rows.people["61"]["voice"]["clips"] == 3
    for name in afresh.speakers:
        np.testing.assert_allclose(rows.people[name]["voice"]["mean"], afresh.people[name]["voice"]["mean"], atol=1e-7)


def test_the_commands_need_neither_the_recordings_nor_the_cache(readers, tmp_path, capsys, monkeypatch):
    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    monkeypatch.setenv("AVLAB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "clips").mkdir()
    for name, file in zip(("Hélène D", "b"), readers[0]["audio"], strict=False):
        shutil.copy(file, tmp_path / "clips" / f"{name}.flac")
        (tmp_path / f"{name}.csv").write_text(f"speaker,audio\n{name},clips/{name}.flac\n", encoding="utf-8")
    saved, clip = tmp_path / "known.json", readers[1]["audio"].iloc[0]
    assert run("enrol", tmp_path / "Hélène D.csv", "-o", saved)[0] == 0
    direct = json.loads(run("identify", "--enrol", tmp_path / "Hélène D.csv", clip, "--json")[1])[0]
    kept = json.loads(run("identify", "--model", saved, clip, "--json")[1])[0]
    assert kept["ranking"][0]["score"] == pytest.approx(direct["ranking"][0]["score"], abs=1e-4)
    assert "--add" in run("enrol", tmp_path / "b.csv", "-o", saved)[2]
    assert "2 enrolled" in run("enrol", tmp_path / "b.csv", "-o", saved, "--add")[1]
    assert os.name == "nt" or saved.stat().st_mode & 0o777 == 0o600
    assert str(tmp_path) not in saved.read_text()
    shutil.rmtree(tmp_path / "clips")
    cache.clear()
    assert json.loads(run("identify", "--model", saved, clip, "--json")[1])[0]["speaker"] == "Hélène D"
    assert "Nobody is enrolled as c" in run("enrol", "-o", saved, "--remove", "c")[2]
    assert run("enrol", "-o", saved, "--remove", "He\u0301le\u0300ne D")[0] == 0
    assert "gone.json cannot be read" in run("identify", "--model", tmp_path / "gone.json", clip)[2]
    assert json.loads(run("identify", "--model", saved, clip, "--json")[1])[0]["speaker"] == "unknown"
    assert "joblib" in run("enrol", tmp_path / "b.csv", "-o", tmp_path / "other", "--system", "robust")[2]


def test_one_among_a_thousand_is_named(readers):
    known = avlab.enrol(readers[0][:1])
    made_up = np.random.default_rng(0).normal(size=(999, 192))
    crowd = {f"n{number}": {"voice": {"clips": 1, "mean": mean}} for number, mean in enumerate(made_up.tolist())}
    (answer,) = avlab.identify(replace(known, people=known.people | crowd), readers[1]["audio"].iloc[0])
    assert answer.speaker == "61" and len(answer.ranking) == 1000


def test_a_telephone_clip_is_compared_with_the_enrolled_voice_in_its_own_band(readers, tmp_path):
    known, phone = readers[0][:1], tmp_path / "phone.wav"
    soundfile.write(phone, soxr.resample(soundfile.read(readers[1]["audio"].iloc[0])[0], 16000, 8000), 8000)
    avlab.enrol(known).save(tmp_path / "known.json")
    matched = avlab.match(known["audio"].iloc[0], phone).score
    for people in (known, avlab.Enrolment.load(tmp_path / "known.json")):
        (answer,) = avlab.identify(people, phone)
        assert answer.speaker == "61" and answer.ranking["score"].iloc[0] == pytest.approx(matched, abs=0.5)
        assert set(avlab.timeline(people, phone)["speaker"]) == {"61"}


def test_steady_noise_is_not_enrolled_as_a_voice(readers, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", np.random.default_rng(0).normal(0, 0.05, 32000), 16000)
    known = readers[0][:2].assign(audio=[str(tmp_path / "hiss.wav"), readers[0]["audio"].iloc[1]])
    for attempt in (avlab.enrol, lambda rows: avlab.identify(rows, tmp_path / "hiss.wav")):
        with pytest.raises(avlab.AvlabError, match="No speech stands out .* of 61\\."):
            attempt(known)
