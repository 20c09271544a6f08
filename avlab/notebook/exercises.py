"""Check a student's function against known answers, and give a hint that fits the mistake."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


def check(
    answer: Callable[..., Any],
    cases: Sequence[tuple[Any, Any]],
    *,
    hint: str = "",
    mistakes: Sequence[tuple[Any, str]] = (),
    moral: str = "",
) -> str:
    """What to tell a student who gave this function. Nothing that the function does makes this raise.

    Parameters
    ----------
    answer : callable
        The student's function. One that still returns ``...`` is not yet attempted.
    cases : list of (arguments, right answer)
        The arguments are a tuple, or a single value. A list among them is passed as a NumPy array.
        Numbers must agree to about three digits, and anything else exactly.
    hint : str
        What a wrong answer is told.
    mistakes : list of (wrong answer, hint)
        Likely wrong answers to the first case, each with a hint of its own.
    moral : str
        What the right answer is told.

    Examples
    --------
    >>> check(lambda x: 2 * x, [(1, 2), (3, 6)], moral="Twice is double.")
    'Correct. Twice is double.'
    """
    for number, (arguments, wanted) in enumerate(cases):
        arguments = arguments if isinstance(arguments, tuple) else (arguments,)
        call = f"{getattr(answer, '__name__', 'answer')}({', '.join(map(repr, arguments))})"
        try:
            given = answer(*(np.array(each) if isinstance(each, list) else each for each in arguments))
        except Exception as error:  # whatever the student's code raises
            return _not_yet(f"{call} raised {type(error).__name__}: {error}", hint)
        if given is None:
            return _not_yet(f"{call} returned nothing.", "End the function with `return`, and not with `print`.")
        if given is ...:
            return f"Your turn: make {call} return {wanted}."
        if not _agree(given, wanted):
            fitting = (advice for wrong, advice in mistakes if not number and _agree(given, wrong))
            return _not_yet(f"{call} gave {given}, and should give {wanted}.", next(fitting, hint))
    return f"Correct. {moral}".strip()


def _not_yet(problem: str, hint: str) -> str:
    return f"Not yet: {problem}" + (f"\nHint: {hint}" if hint else "")


def _agree(given: Any, wanted: Any) -> bool:
    try:
        if np.asarray(wanted).dtype.kind not in "iuf":
            return np.array_equal(given, wanted)
        return np.shape(given) == np.shape(wanted) and bool(np.allclose(given, wanted, rtol=1e-3, atol=1e-3))
    except (TypeError, ValueError):
        return False
