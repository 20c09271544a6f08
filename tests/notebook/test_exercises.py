import re
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest

from avlab.notebook.exercises import check

ROOT = Path(__file__).parents[2]
SOLUTIONS = {"np": np}
for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/solutions.md").read_text("utf-8"), re.S):
    exec(block, SOLUTIONS)
ASKED = {}  # each exercise's open function, cases and advice, as its notebook gives them
for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
    names = {"lesson": SimpleNamespace(exercise=lambda answer, **rest: ASKED.update({answer.__name__: (answer, rest)}))}
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "code" and "exercise" in cell.metadata.get("tags", ()):
            exec(cell.source, names)


def test_every_solution_has_its_exercise():
    assert set(ASKED) == set(SOLUTIONS) - {"np", "__builtins__"}


@pytest.mark.parametrize("name", ASKED)
def test_the_worked_solution_passes_and_wrong_answers_get_hints(name):
    (unanswered, exercise), solution = ASKED[name], SOLUTIONS[name]
    assert check(solution, **exercise) == f"Correct. {exercise['moral']}"
    assert check(unanswered, **exercise).startswith("Your turn")
    first = exercise["cases"][0][1]
    for wrong in (lambda *given: solution(*given) + 1, lambda *_: first, lambda: 0, lambda *_: "x", print, 3):
        assert check(wrong, **exercise).startswith("Not yet")
    for value, hint in exercise["mistakes"]:
        assert check(lambda *_, value=value: value, **exercise).endswith(hint)


@pytest.mark.parametrize("right", ["voiced", True, ["a", "b"]])
def test_an_answer_need_not_be_a_number(right):
    assert check(lambda _: right, [(1, right)]) == "Correct."
    assert check(lambda _: "other", [(1, right)]).startswith("Not yet")
