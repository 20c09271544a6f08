import json
import re
from pathlib import Path

import numpy as np
import pytest

from avlab.notebook.exercises import check, exercises
from avlab.notebook.parameters import notebook_folder

NOTEBOOKS = {path.stem: json.loads(path.read_bytes())["cells"] for path in sorted(notebook_folder().glob("*.ipynb"))}
SOLUTIONS = {"np": np}
for block in re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/solutions.md").read_text(), re.S):
    exec(block, SOLUTIONS)
ASKED = dict(
    re.findall(
        r'lesson\.exercise\("(.+?)", (\w+)\)',
        "\n".join("".join(c["source"]) for cells in NOTEBOOKS.values() for c in cells),
    )
)


def test_every_exercise_is_asked_once():
    assert sorted(ASKED) == sorted(exercises())


@pytest.mark.parametrize("name", ASKED)
def test_the_worked_solution_passes_and_wrong_answers_get_hints(name):
    solution, exercise = SOLUTIONS[ASKED[name]], exercises()[name]
    assert check(name, solution).startswith("Correct")
    assert check(name, lambda *_: ...).startswith("Your turn")
    for wrong in (
        lambda *given: solution(*given) + 1,
        lambda *_: exercise["cases"][0][-1],
        lambda: 0,
        lambda *_: "x",
        3,
    ):
        assert check(name, wrong).startswith("Not yet")
    for value, hint in exercise["mistakes"]:
        assert check(name, lambda *_, value=value: value).endswith(hint)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_has_the_shape_of_a_lesson(name):
    cells = NOTEBOOKS[name]
    text, code = (
        "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == kind) for kind in ("markdown", "code")
    )
    assert all(part in text for part in ("You will learn to", "$$", "## Exercises", "## References"))
    assert "lesson.play" in code and "lesson.finding(" in code and code.count("lesson.exercise(") in (2, 3)
    assert not any(cell.get("outputs") for cell in cells)
