import sys

import pandas as pd
import pytest

import avlab
from avlab.fingerprint import fingerprint

NOTEBOOK = """
import numpy as np
import avlab
from sklearn.preprocessing import FunctionTransformer
from sklearn.pipeline import make_pipeline
SCALE = 2
TABLE = np.array([1, 2])
def helper(x):
    return x + 10
class Mine(avlab.Feature):
    POWER = 3
    def __init__(self, shift=4):
        self.shift = shift
    def extract(self, clip):
        return np.array([helper(n) * SCALE * TABLE[0] ** self.POWER + 5 for n in range(3)])
def maker(factor):
    return lambda x: x * factor
system = make_pipeline(Mine(), FunctionTransformer(maker(7)))
"""


def run(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    return fingerprint(names["system"])


def test_the_same_code_run_again_has_the_same_fingerprint():
    assert run(NOTEBOOK) == run("# a comment\n" + NOTEBOOK)


@pytest.mark.parametrize(
    "change", ["SCALE = 2>SCALE = 1", "[1, 2]>[3, 2]", "x + 10>x - 10", "= 3>= 2", "=4>=5", "+ 5>+ 6", "(7)>(8)"]
)
def test_any_change_to_a_users_code_changes_it(change):
    assert run(NOTEBOOK) != run(NOTEBOOK.replace(*change.split(">")))


def test_settings_count_at_any_depth():
    systems = [avlab.system("mfcc+dct-mlp", **each) for each in ({}, {"hidden": 31}, {"drop": 1}, {"filters": 21})]
    assert len(set(map(fingerprint, systems))) == 4


def test_a_change_deep_in_a_long_table_counts():
    tables = [pd.DataFrame({"score": [0] * 500 + [value] + [0] * 500}) for value in (1, 2)]
    assert len({fingerprint(avlab.ImportedScores(table)) for table in tables}) == 2


@pytest.mark.parametrize("use", ["from mine import helper\ndef system(): helper()", "def system():\n import mine"])
def test_a_change_in_a_users_own_module_counts(tmp_path, monkeypatch, use):
    prints = set()
    for value in (1, 222):
        (tmp_path / "mine.py").write_text(f"import functools\n@functools.cache\ndef helper(): return {value}")
        monkeypatch.syspath_prepend(tmp_path)
        prints.add(run(use))
        del sys.modules["mine"]
    assert len(prints) == 2
