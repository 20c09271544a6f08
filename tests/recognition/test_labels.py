import numpy as np
import pytest

import avlab


@pytest.fixture(scope="module", params=["librispeech", "virtual-people"])
def real(request, data):
    corpus = avlab.load_corpus(data / f"{request.param}.csv")
    return corpus[corpus["text"].isin(["", "one", "two"])]


@pytest.mark.parametrize("seed", range(3))
def test_three_wrong_labels_are_found_with_their_true_speakers(real, seed):
    random, wrong = np.random.default_rng(seed), real.copy()
    planted = random.choice(real.index, 3, replace=False)
    for line in planted:
        wrong.loc[line, "speaker"] = random.choice(sorted(set(real["speaker"]) - {real.loc[line, "speaker"]}))
    found = avlab.check_labels(wrong)
    assert found.loc[planted, "seems_to_be"].tolist() == real.loc[planted, "speaker"].tolist() and len(found) <= 6


def test_one_person_under_two_names_is_found(real):
    name = real["speaker"].iloc[0]
    later = real.index[real["speaker"] == name][-5:]
    found = avlab.check_labels(real.assign(speaker=real["speaker"].mask(real.index.isin(later), "twin")))
    assert found.query("kind == 'name'")[["speaker", "seems_to_be"]].to_numpy().tolist() == [["twin", name]]


def test_a_reader_from_outside_is_nobody_in_the_corpus(data):
    corpus = avlab.load_corpus(data / "librispeech.csv")
    corpus.loc[5, "audio"] = str(data / "librispeech-others" / "103-1240-0000.flac")
    assert avlab.check_labels(corpus).loc[5, "seems_to_be"] == ""
