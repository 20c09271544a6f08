import json

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import avlab
from avlab.recognition.identification import default_system
from benchmarks.pretrained_results import through_one_channel


def test_real_speakers_are_named_and_others_are_unknown(data):
    corpus = avlab.load_corpus(data / "arabic-commands.csv")
    known = corpus["speaker"].isin(corpus["speaker"].unique()[:10])
    identifier = avlab.Identifier(corpus[known & (corpus["take"] <= 5)], "robust")
    new = corpus[corpus["take"] > 5].iloc[::7]
    answers = np.array([answer.speaker for answer in identifier.identify(new["audio"].tolist())])
    assert (answers == new["speaker"])[known].mean() > 0.85
    assert np.mean([answer is None for answer in answers[~known[new.index]]]) > 0.6


def test_each_stream_that_a_clip_has_gives_its_evidence(small):
    new, identifier = small.iloc[-1], avlab.Identifier(small[small["take"] < 6], avlab.robust(augment=False))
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
    (answer,) = avlab.identify(small, tmp_path / "phone.wav", system="mfcc-gmm")
    assert answer.ranking.index[0] == "S05"


def test_an_unusable_clip_is_refused_by_name(small, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(8000), 22050)
    for name, cause in (("quiet.wav", "silen"), ("absent.wav", "not found")):
        with pytest.raises(avlab.UnusableMedia, match=f"{name}.*{cause}"):
            avlab.identify(small, tmp_path / name, system="robust")


def test_enrolment_tolerates_rows_without_the_clips_stream(small):
    enrolled = small[small["take"] < 6].assign(_keep_going=True)
    enrolled.loc[2, "visual"] += ".absent.mp4"
    enrolled.loc[enrolled["speaker"] == "S02", "visual"] = ""
    (answer,) = avlab.identify(enrolled, small["visual"].iloc[-1], system=avlab.robust(augment=False))
    assert answer.speaker == "S05" and np.isnan(answer.ranking.loc["S02", "score"])


@pytest.mark.parametrize("shared_channel", [False, True])
def test_one_clip_names_readers_and_leaves_others_unknown(data, readers, tmp_path, shared_channel):
    others = pd.DataFrame({"audio": sorted(map(str, (data / "librispeech-others").iterdir()))[::4]})
    tables = [readers[0], readers[1][::7], others]
    if shared_channel:
        tables = [rows.assign(audio=through_one_channel(rows["audio"], tmp_path)) for rows in tables]
    known, new, others = tables
    identifier = avlab.Identifier(known)
    assert np.mean([answer.speaker for answer in identifier.identify(new)] == new["speaker"]) > 0.7
    assert np.mean([answer.known for answer in identifier.identify(others)]) < 0.15


def test_spans_of_one_file_are_answered_in_order(readers, tmp_path):
    new = readers[1].groupby("speaker").head(1)[:2]
    parts = [soundfile.read(file)[0][:48000] for file in new["audio"]]
    soundfile.write(tmp_path / "both.wav", np.concatenate(parts), 16000)
    spans = pd.DataFrame({"audio": tmp_path / "both.wav", "start": [3, 0], "end": [np.nan, 3]}, index=[7, 7])
    answers = avlab.identify(readers[0], spans)
    assert [answer.speaker for answer in answers] == new["speaker"].tolist()[::-1]
    assert answers[1].files == ["both.wav from 0 s to 3 s"]
    with pytest.raises(avlab.AvlabError, match="end is not after start"):
        avlab.identify(readers[0], spans.assign(end=1))


def test_the_default_suits_what_the_corpus_has(data, small):
    letters = avlab.load_corpus(data / "avletters.csv")
    assert [default_system(rows) for rows in (small, small.assign(audio="", view="face"), letters)] == [
        "pretrained"
    ] * 2 + ["robust"]


def test_robust_with_one_clip_ranks_and_says_that_it_has_no_threshold(small):
    (answer,) = avlab.identify(small.groupby("speaker").head(1), small["audio"].iloc[-1], system="robust")
    assert len(answer.ranking) == 5 and "no threshold" in repr(answer)
    assert answer.summary()["threshold"] is None and answer.summary()["known"] is None


def test_a_whole_face_is_not_taken_for_a_mouth(data, readers, tmp_path):
    rows = []
    for person, take in np.ndindex(3, 4):
        still = Image.open(data / "orl-faces" / f"s{person + 1}" / f"{take + 1}.pgm")
        still.crop((22, 72, 70, 104)).save(tmp_path / f"{person}-{take}.png")
        rows.append((person, take, tmp_path / f"{person}-{take}.png", "mouth", readers[0]["audio"].iloc[person]))
    corpus = pd.DataFrame(rows, columns=["speaker", "take", "visual", "view", "audio"])
    identifier, photograph = avlab.Identifier(corpus), data / "orl-faces" / "s9" / "1.pgm"
    assert identifier.identify(tmp_path / "2-0.png")[0].ranking.index[0] == "2"
    with pytest.raises(avlab.UnusableMedia, match="1.pgm shows a whole face"):
        identifier.identify(photograph)
    assert list(identifier.identify([photograph, corpus["audio"].iloc[0]])[0].ranking) == ["score", "voice"]


def test_a_picture_with_no_face_is_refused_for_that(data, readers, tmp_path):
    Image.linear_gradient("L").save(tmp_path / "wall.png")
    known = readers[0][:1].assign(visual=str(data / "orl-faces" / "s1" / "1.pgm"))
    with pytest.raises(avlab.UnusableMedia, match="^wall.png shows no face"):
        avlab.identify(known, tmp_path / "wall.png")
    with pytest.raises(avlab.UnusableMedia, match="^wall.png has no sound.*enrolled by voice alone"):
        avlab.identify(avlab.enrol(readers[0][:1]), tmp_path / "wall.png")
    with pytest.raises(avlab.UnusableMedia, match="^gone.wav was not found. Check its name"):
        avlab.identify(known, tmp_path / "gone.wav")
