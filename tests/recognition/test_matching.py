import json

import numpy as np
import pytest
import soundfile

import avlab
from avlab.cli import main


def test_voices_and_faces_are_matched_with_each_streams_evidence(data, readers, capsys):
    (own, other), new = readers[0]["audio"][:2], readers[1]["audio"].iloc[0]
    face, again, another = (data / "orl-faces" / name for name in ("s1/1.pgm", "s1/3.pgm", "s3/1.pgm"))
    assert [avlab.match(new, each).verdict for each in (own, other)] == ["same", "different"]
    assert [avlab.match(face, each).verdict for each in (again, another)] == ["same", "different"]
    mixed = avlab.match([new, face], [own, another])
    assert mixed.verdict == "unsure" and mixed.streams["voice"] > 0 > mixed.streams["face"]
    assert main(["match", own, new, "--json"]) == 0
    answer = json.loads(capsys.readouterr().out)
    assert answer == {"verdict": "same", "score": answer["score"], "streams": {"voice": answer["score"]}}
    assert answer["score"] == pytest.approx(avlab.match(new, own).score)
    with pytest.raises(avlab.AvlabError, match="only a voice"):
        avlab.match(own, face)


def test_noises_and_scraps_of_speech_leave_it_unsure(readers, tmp_path):
    speech = soundfile.read(readers[0]["audio"].iloc[0])[0]
    noises = np.random.default_rng(0).normal(0, 0.05, (2, 32000))
    for first, second in (noises, (speech[16000:19200], speech[32000:35200])):
        soundfile.write(tmp_path / "a.wav", first, 16000)
        soundfile.write(tmp_path / "b.wav", second, 16000)
        assert avlab.match(tmp_path / "a.wav", tmp_path / "b.wav").verdict == "unsure"
