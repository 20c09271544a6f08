import itertools

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given, strategies
from hypothesis.extra.numpy import arrays
from pyannote.core import Segment
from pyannote.database.util import load_rttm

import avlab
from avlab.cli import main
from avlab.recognition import timelines
from benchmarks.pretrained_results import agreement, by_stills, conversation, side_by_side


def test_a_conversation_is_labelled_across_chunks(readers, tmp_path, monkeypatch):
    known, new = readers[0][:5], readers[1]
    people = readers[0]["speaker"][:6]
    truth = conversation(new[new["speaker"].isin(people)], list(people[:5]), tmp_path / "talk.wav", turns=14)
    monkeypatch.setattr(timelines, "CHUNK", 15)
    turns = avlab.timeline(known, tmp_path / "talk.wav")
    right, labelled, errors, total = agreement(truth, turns, tmp_path)
    assert right / labelled > 0.85 and labelled / total > 0.7 and errors / total < 0.3
    assert "unknown" in set(turns["speaker"]) and (turns["start"][1:] >= turns["end"].shift()[1:]).all()


def test_silence_and_noise_are_unlabelled_and_names_stay_one_word(readers, tmp_path, monkeypatch, capsys):
    speech, hiss = soundfile.read(readers[1]["audio"].iloc[0])[0], np.random.default_rng(0).normal(0, 0.003, 12 * 16000)
    soundfile.write(tmp_path / "my talk.wav", np.r_[np.zeros(12 * 16000), speech, hiss, speech], 16000)
    avlab.enrol(readers[0][:1].assign(speaker="Anne Marie")).save(tmp_path / "known")
    monkeypatch.setattr(timelines, "CHUNK", 5)
    command = ["identify", "--model", tmp_path / "known", tmp_path / "my talk.wav", "--timeline", tmp_path / "a.rttm"]
    assert main(list(map(str, command))) == 0
    found, length = load_rttm(tmp_path / "a.rttm")["my_talk"], len(speech) / 16000
    spoken = sum(found.crop(Segment(t, t + length)).get_timeline().duration() for t in (12, 24 + length))
    assert found.argmax() == "Anne_Marie" and 1.3 * length < spoken > found.get_timeline().duration() - 0.8
    assert main(list(map(str, command))) == 1 and "already exists" in capsys.readouterr().err
    soundfile.write(tmp_path / "quiet.wav", np.zeros(16000), 16000)
    assert avlab.timeline(readers[0][:1], tmp_path / "quiet.wav").empty


def test_the_face_that_speaks_adds_evidence_and_a_listeners_does_not(data, readers, tmp_path):
    videos = sorted((data / "grid").glob("*.mpg"))[:2]
    known = by_stills(videos, tmp_path, readers[0][:1])
    truth = side_by_side(videos, tmp_path / "row.mkv", listeners_move=False)
    right, labelled, *_ = agreement(truth, avlab.timeline(known, tmp_path / "row.mkv"), tmp_path)
    assert right / labelled > 0.9
    first_only = avlab.timeline(known.drop(1), tmp_path / "row.mkv")
    assert set(first_only["speaker"][first_only["end"] > 3]) == {"unknown"}


def test_what_cannot_be_labelled_is_refused(data, readers, tmp_path):
    known, clip = readers[0][:2], readers[1]["audio"].iloc[0]
    with pytest.raises(avlab.AvlabError, match="pretrained or pretrained-audio"):
        avlab.timeline(known, clip, system="robust")
    with pytest.raises(avlab.AvlabError, match="1.pgm has no sound"):
        avlab.timeline(known, data / "orl-faces" / "s1" / "1.pgm")
    with pytest.raises(avlab.AvlabError, match="Rename"):
        avlab.write_rttm(pd.DataFrame({"start": 0, "end": 1, "speaker": ["a b", "a_b"]}), tmp_path / "a.rttm", clip)


@given(arrays(float, (5, 3), elements=strategies.integers(-10, 10)))
def test_the_best_path_beats_every_other(scores):
    def worth(labels):
        return scores[range(5), labels].sum() - timelines.CHANGE * np.count_nonzero(np.diff(labels))

    assert worth(timelines.best_path(enumerate(scores))[1]) == max(map(worth, itertools.product(range(3), repeat=5)))
