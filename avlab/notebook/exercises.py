"""Check a student's function against known answers, and give a hint that fits the mistake."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml


@cache
def exercises() -> dict[str, Any]:
    """For each exercise: ``cases`` of arguments and right answer, a ``hint``, and likely ``mistakes`` on the first."""
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))


def check(name: str, answer: Callable[..., Any]) -> str:
    """What to tell a student who gave this function. One that still returns ``...`` is not yet attempted."""
    exercise = exercises()[name]
    for number, (*arguments, wanted) in enumerate(exercise["cases"]):
        call = f"{getattr(answer, '__name__', 'answer')}({', '.join(map(repr, arguments))})"
        try:
            given = answer(*(np.array(each) if isinstance(each, list) else each for each in arguments))
        except Exception as error:  # whatever the student's code raises
            return f"Not yet: {call} raised {type(error).__name__}: {error}\nHint: {exercise['hint']}"
        if given is None:
            return f"Not yet: {call} returned nothing. End the function with `return`, and not with `print`."
        if given is ...:
            return f"Your turn: make {call} return {wanted}."
        if not _close(given, wanted):
            fitting = (hint for wrong, hint in exercise.get("mistakes", []) if not number and _close(given, wrong))
            return f"Not yet: {call} gave {given}, and should give {wanted}.\nHint: {next(fitting, exercise['hint'])}"
    return f"Correct. {exercise['moral']}"


def _close(given: Any, wanted: Any) -> bool:
    try:
        return np.shape(given) == np.shape(wanted) and bool(np.allclose(given, wanted, rtol=1e-3, atol=1e-3))
    except (TypeError, ValueError):
        return False
