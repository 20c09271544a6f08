import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline

import avlab
from avlab.cli import main
from avlab.evaluation.pairs import read_trials

PLAIN = make_pipeline(avlab.MFCC(), avlab.Statistics())


@pytest.fixture
def root(small, tmp_path):
    for name, line in {"a/1": 2, "a/2": 3, "b/my 1": 20}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(small.loc[line, "audio"], tmp_path / f"{name}.wav")
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        '1 a/1.wav a/2.wav\n0 a/1.wav "b/my 1.wav"\n',
        '\ufeff1\ta\\1.m4a\ta\\2.m4a\r\n\r\n0\ta\\1.m4a\t"b\\my 1.m4a" \r\n',
        'a/1 a/2 target\na/1 "b/my 1" nontarget',
        "1 a/2 target\n1 utt nontarget\n",
    ],
)
def test_each_form_of_list_gives_the_cosines(small, root, text):
    (root / "list").write_bytes(text.encode())
    (root / "wav.scp").write_text('1 a/1.wav\nutt "b/my 1.wav"\n')
    result = avlab.trials(root / "list", PLAIN, root=root)
    assert result.scores["genuine"].tolist() == [True, False] and "plain cosines" in result.notes[0]
    assert result.scores["score"].tolist() == pytest.approx(
        cosine_similarity(PLAIN.transform(small.loc[[2, 3, 20]]))[0, 1:], abs=1e-5
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 a/1.wav a/2.wav\n\n2 a/1.wav a/2.wav", "line 3 is no trial"),
        ("a/1.wav a/2.wav", "line 1 is no trial"),
        ("1 a/1.wav a/2.wav\n0 a/1.wav b/my 1.wav", "line 2 has over 3 words"),
        ("1 a/1.wav a/2.wav\n0 a/1.wav c/1.wav", "line 2: there is no c/1.wav"),
        ("\n", "empty"),
    ],
)
def test_a_bad_list_is_refused_by_line(root, text, cause):
    (root / "list").write_text(text)
    with pytest.raises(avlab.AvlabError, match=cause):
        read_trials(root / "list", root)


@pytest.mark.parametrize("learns", [False, True])
def test_a_narrow_or_missing_sound_changes_no_other_pairs_score(small, root, learns):
    samples, rate = soundfile.read(root / "a/1.wav")
    soundfile.write(root / "phone.wav", soxr.resample(samples, rate, 8000), 8000)
    (root / "broken.wav").touch()
    (root / "few").write_text('1 a/1.wav a/2.wav\n0 a/1.wav "b/my 1.wav"\n')
    (root / "more").write_text((root / "few").read_text() + "1 a/1.wav phone.wav\n0 broken.wav a/2.wav\n")
    options = {"root": root, "keep_going": True, "training": small[small["speaker"] > "S02"] if learns else None}
    few, more = (avlab.trials(root / name, PLAIN, **options).scores["score"].tolist() for name in ("few", "more"))
    assert more[:2] == pytest.approx(few) and np.isnan(more[3])
    assert learns or more[2] == pytest.approx(1, abs=1e-4)


def test_drawn_pairs_cross_sessions_and_keep_their_people_out_of_fitting(small):
    pairs = avlab.draw_trials(small, max_pairs=100)
    first, second = (pairs.rows.iloc[side].reset_index() for side in (pairs.first, pairs.second))
    assert ((first["speaker"] == second["speaker"]) == pairs.genuine).all() and len(first) == 200
    assert (first["session"] != second["session"])[pairs.genuine].all()
    assert not set(pairs.rows["speaker"]) & set(pairs.training["speaker"])
    learning = make_pipeline(PLAIN, PCA(5))
    all_pairs = avlab.trials(pairs, learning).scores
    fewer = pairs._replace(first=pairs.first[90:110], second=pairs.second[90:110], genuine=pairs.genuine[90:110])
    assert avlab.trials(fewer, learning).scores["score"].tolist() == pytest.approx(all_pairs["score"][90:110].tolist())
    with pytest.raises(avlab.Leak, match="both trained on and tested"):
        avlab.trials(pairs, learning, training=small)
    with pytest.raises(avlab.AvlabError, match="Give `training`"):
        avlab.trials(pairs._replace(training=None), learning)
    with pytest.raises(avlab.AvlabError, match="enrolled speakers only"):
        avlab.trials(pairs, "mfcc-mlp")


def test_librispeechs_list_from_the_command_line(data, tmp_path, capsys):
    arguments = [data / "librispeech-trials.txt", "--root", data / "librispeech", "--scores", tmp_path / "scores"]
    assert main(["trials", *map(str, arguments), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (
        found["n_trials"] == 5682
        and found["eer_low"] <= found["eer"] <= found["eer_high"] < 0.02
        and found["eer"] < 0.005
    )
    assert found["min_cllr"] <= found["cllr"] < 0.2 and list(found["networks"]) == ["campplus-for-tests.onnx"]
    saved, listed = (pd.read_csv(file, sep=" ", header=None) for file in (tmp_path / "scores", arguments[0]))
    assert np.array_equal(saved[[0, 1]], listed[[1, 2]]) and saved[2][listed[0] == 1].median() > 0
