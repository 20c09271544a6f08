from pathlib import Path

import nbformat
import numpy as np
import pytest

from avlab import AvlabError
from avlab.notebook import parameters

NOTEBOOKS = [parameters.defaults(path) for path in parameters.find_notebooks(parameters.notebook_folder())]
KNOWN = {name: value for each in NOTEBOOKS for name, value in each.items()}
OWN = {"gain": 1, "name": "a", "cutoff": None, "sizes": [], "pair": (1, 2), "loud": False, "steps": ..., "by": {}}


def test_a_parameter_has_one_default_in_all_notebooks_and_passes_its_own_check():
    assert all(KNOWN[name] == value for each in NOTEBOOKS for name, value in each.items())
    assert parameters.checked(KNOWN, KNOWN) == KNOWN


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("hidden", "010", 10),
        ("snrs", "[10, -2.5]", [10, -2.5]),
        ("snrs", "0", [0]),
        ("snr", "None", None),
        ("snr", "-5", -5),
        ("keep_going", "False", False),
        ("wavelets", "haar,db2", ["haar", "db2"]),
        ("wavelets", "['haar', \"db2\"]", ["haar", "db2"]),
        ("grain", "2.5", 2.5),
        ("gain", "0.5", 0.5),
        ("name", "007", "007"),
        ("cutoff", "high", "high"),
        ("sizes", "1,2", [1, 2]),
        ("pair", "3 4", [3, 4]),
        ("loud", "yes", True),
        ("steps", "[1, 2]", [1, 2]),
        ("by", {"a": "1"}, {"a": 1}),
    ],
)
def test_text_becomes_the_type_of_the_default(name, text, value):
    assert parameters.checked({name: text}, KNOWN | OWN) == {name: value}


@pytest.mark.parametrize(("name", "text"), [("gain", "much"), ("loud", "1"), ("pair", "a,b"), ("hidden", "none")])
def test_text_of_another_type_is_refused(name, text):
    with pytest.raises(AvlabError, match=f"The parameter {name} takes"):
        parameters.checked({name: text}, KNOWN | OWN)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"level": 0}, "level is from 1 to 6"),
        ({"level": 2.0}, "level takes a whole number"),
        ({"snr": "10"}, "snr takes a number"),
        ({"wavelets": "db4"}, "wavelets takes a list"),
        ({"levels": []}, "one or more"),
        ({"embed_media": "false"}, "True or False"),
        ({"seed": True}, "whole number"),
    ],
)
def test_a_kernel_refuses_what_a_report_would(values, cause):
    with pytest.raises(AvlabError, match=cause):
        parameters.check(values)


def test_a_kernel_takes_what_python_users_write():
    values = {"manifest": Path("a.csv"), "snrs": np.arange(3), "levels": range(1, 3), "hidden": np.int64(5), "mine": id}
    assert parameters.check(values) is None


def test_a_parameters_cell_may_hold_any_python(tmp_path):
    code = "import math\ngain: float = 2\nturn = 2 * math.pi\nnames = ['a']"
    cell = nbformat.v4.new_code_cell(code, metadata={"tags": ["parameters"]})
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "a.ipynb")
    assert parameters.defaults(tmp_path / "a.ipynb") == {"gain": 2, "turn": ..., "names": ["a"]}
