import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from avlab import AvlabError, NotTestable, Split
from avlab.corpus.splits import default_split, inner_folds


def rows(speakers="AB", texts="xyz", takes=range(1, 6), sessions=("",)):
    names = ["speaker", "text", "session", "take"]
    return pd.MultiIndex.from_product([list(speakers), list(texts), sessions, takes], names=names).to_frame(index=False)


def sides(split, table, column):
    return [tuple(sorted(set(table[column].iloc[side])) for side in fold) for fold in split.split(table)]


def test_each_split_divides_as_the_manual_says():
    table = rows().sample(frac=1, random_state=0)
    assert sides(Split("half"), table, "take") == [([1, 2, 3], [4, 5])]
    assert sides(Split("first:1"), table, "take") == [([1], [2, 3, 4, 5])]
    assert sides(Split("half", max_takes=2), table, "take") == [([1, 2], [4, 5])]
    assert [test for _, test in sides(Split("take"), table, "take")] == [[1], [2], [3], [4], [5]]
    assert [test for _, test in sides(Split("text"), rows(texts="abcd"), "text")] == [["a", "d"], ["b"], ["c"]]
    assert sides(Split("session"), rows(sessions=["s9", "s10"]), "session") == [(["s10"], ["s9"]), (["s9"], ["s10"])]


def test_takes_go_in_natural_order_and_earlier_sessions_first():
    assert sides(Split("first:2"), rows(takes=["t10", "t2", "t1"]), "take") == [(["t1", "t2"], ["t10"])]
    assert sides(Split("half"), rows(takes=[1, 2], sessions=[2, 1]), "session") == [([1], [2])]


def test_speakers_with_their_own_dates_share_folds():
    table = pd.concat([rows("A", sessions=["may", "nov"]), rows("B", sessions=["apr", "oct"])])
    assert [test for _, test in sides(Split("session"), table, "session")] == [["apr", "may"], ["nov", "oct"]]


def test_a_column_holds_a_published_protocol():
    table = rows(takes=[1, 2, 3]).assign(Part=lambda t: t["take"].map({1: "Train", 2: "dev", 3: "test "}))
    assert sides(Split("column:part"), table, "take") == [([1], [3])]
    with pytest.raises(AvlabError, match="holds 'tset'"):
        list(Split("column:part").split(table.replace("dev", "tset")))


def test_the_default_follows_the_corpus():
    tables = rows(sessions=[1, 2]), rows(takes=[1, 2, 3]), rows(takes=[1, 2, 3, 4]), rows(takes=[1])
    assert [default_split(table) for table in tables] == ["session", "take", "half", "text"]


@pytest.mark.parametrize("name", ["halve", "first:0", "first:x", "column:", "take:2"])
def test_a_wrong_name_is_refused(name):
    with pytest.raises(AvlabError, match="no split"):
        Split(name)


@pytest.mark.parametrize("name", ["session", "first:5"])
def test_an_empty_side_is_refused(name):
    with pytest.raises(NotTestable, match="too few"):
        list(Split(name).split(rows()))


@given(st.integers(2, 9), st.integers(1, 4), st.randoms())
def test_inner_folds_test_each_row_once_and_never_part_a_session_or_take(takes, sessions, random):
    table = rows(takes=range(takes), sessions=range(sessions)).sample(frac=1, random_state=random.randrange(99))
    folds, whole = inner_folds(table, table["speaker"]), table["session" if sessions > 1 else "take"].to_numpy()
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(table)))
    assert all(len(train) and not set(whole[train]) & set(whole[test]) for train, test in folds)


@given(st.integers(2, 6), st.integers(2, 7), st.sampled_from([None, "half", "take"]), st.randoms())
def test_free_text_leaves_no_speaker_out(speakers, clips, name, random):
    texts = [f"prompt {number}" for number in range(speakers * clips)]
    random.shuffle(texts)
    table = pd.DataFrame({"speaker": list("ABCDEF"[:speakers]) * clips, "text": texts})
    folds = sides(Split(name or default_split(table)), table, "speaker")
    assert {each for train, test in folds for each in set(train) & set(test)} == set(table["speaker"])
