import json

import numpy as np
import pytest
import soundfile

import avlab


def test_real_speakers_are_named_and_strangers_are_unknown(data):
    corpus = avlab.load_corpus(data / "arabic-commands.csv")
    known = corpus["speaker"].isin(corpus["speaker"].unique()[:10])
    identifier = avlab.Identifier(corpus[known & (corpus["take"] <= 5)])
    new = corpus[corpus["take"] > 5].iloc[::7]
    answers = np.array([answer.speaker for answer in identifier.identify(new["audio"].tolist())])
    assert (answers == new["speaker"])[known].mean() > 0.85
    assert np.mean([answer is None for answer in answers[~known[new.index]]]) > 0.6


def test_each_stream_that_a_clip_has_gives_its_evidence(small):
    new, identifier = small.iloc[-1], avlab.Identifier(small[small["take"] < 6])
    (both,) = identifier.identify([new["visual"], new["audio"]])
    (heard,), (seen,) = identifier.identify(new["audio"]), identifier.identify(new["visual"])
    assert [answer.ranking.index[0] for answer in (both, heard, seen)] == ["S05"] * 3
    assert list(heard.ranking) == ["score", "voice"] and "voice" not in seen.ranking
    assert list(both.ranking) == ["score", "voice", *list(seen.ranking)[1:]]
    assert json.loads(json.dumps(both.summary(), allow_nan=False))["speaker"] == "S05"


def test_a_narrower_band_is_matched_by_the_enrolment(small, tmp_path):
    import soxr

    samples, rate = soundfile.read(small["audio"].iloc[-1])
    soundfile.write(tmp_path / "phone.wav", soxr.resample(samples, rate, 8000), 8000)
    (answer,) = avlab.identify(small[small["take"] < 6], tmp_path / "phone.wav", system="mfcc-gmm")
    assert answer.ranking.index[0] == "S05"


def test_an_unusable_clip_is_refused_by_name(small, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(8000), 22050)
    for name, cause in (("quiet.wav", "silen"), ("absent.wav", "not found")):
        with pytest.raises(avlab.AvlabError, match=f"{name}.*{cause}"):
            avlab.identify(small, tmp_path / name)


def test_enrolment_tolerates_rows_without_the_clips_stream(small):
    enrolled = small[small["take"] < 6].assign(_keep_going=True)
    enrolled.loc[2, "visual"] += ".absent.mp4"
    enrolled.loc[enrolled["speaker"] == "S02", "visual"] = ""
    (answer,) = avlab.identify(enrolled, small["visual"].iloc[-1])
    assert answer.speaker == "S05" and np.isnan(answer.ranking.loc["S02", "score"])
