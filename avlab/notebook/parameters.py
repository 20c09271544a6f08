"""The notebooks' parameters. papermill only warns about a wrong one, so they are checked before any kernel starts."""

import ast
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import numpy as np

from avlab.corpus.degradation import MADE_NOISES, Degradation
from avlab.corpus.splits import Split
from avlab.errors import AvlabError
from avlab.evaluation.verification import NORMALISATIONS
from avlab.systems.named import system

FILES = ("manifest", "noise")
SHARED: dict[str, Any] = {
    "manifest": "",
    "split": "",
    "seed": 0,
    "snr": None,
    "noise": "white",
    "keep_going": False,
    "embed_media": False,
}
# The parameters of avlab's own notebooks. A range with whole ends takes whole numbers. Any other name needs no entry.
RANGES = {
    "seed": (0, 2**32 - 1), "snr": (-60.0, 200.0), "hidden": (1, 2000), "takes": (1, 1000), "coefficients": (1, 14400),
    "drop": (0, 1000), "level": (1, 6), "light": (0.0, 100.0), "blur": (0.0, 0.25), "grain": (0.0, 255.0),
    "offset": (-5.0, 5.0), "false_accept_rate": (0.0, 1.0), "frame_rate": (5.0, 500.0), "tracking_noise": (0.0, 100.0),
    "clips": (1, 1000), "duration": (0.05, 600.0), "side": (8, 1000),
}  # fmt: skip
LISTS = {
    "snrs": "snr", "hidden_grid": "hidden", "takes_grid": "takes", "coefficient_grid": "coefficients",
    "drop_grid": "drop", "levels": "level", "wavelets": "wavelet", "offsets": "offset", "frame_rates": "frame_rate",
    "tracking_noises": "tracking_noise", "verified": "system", "leaderboard": "system", "clips_grid": "clips",
    "durations": "duration", "picture_size": "side",
}  # fmt: skip
OPTIONAL = ("snr", "false_accept_rate")
SINGLE = (
    *SHARED, *OPTIONAL, "hidden", "coefficients", "level", "wavelet", "light", "blur", "grain", "normalisation",
    "analysed",
)  # fmt: skip
WORDS = {"true": True, "yes": True, "false": False, "no": False, "none": None, "null": None, "~": None, "": None}


def notebook_folder() -> Path:
    """The notebooks: inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parents[1]
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"


def find_notebooks(folder: Path, only: Sequence[str] = ()) -> list[Path]:
    """The folder's notebooks, or those whose names are, or else start with, one of ``only``."""
    found, chosen = sorted(folder.glob("*.ipynb")), set()
    for start in only or [""]:
        number = start.zfill(2) if start.isdecimal() else start
        matches = [path for path in found if path.stem == start] or [
            path for path in found if path.name.startswith(number)
        ]
        if not matches:
            raise AvlabError(f"{folder} has no notebook {start}. It has: {', '.join(p.stem for p in found) or 'none'}.")
        chosen.update(matches)
    return sorted(chosen)


def defaults(notebook: Path) -> dict[str, Any]:
    """The names and values in a notebook's parameters cell. A value that must be computed is given as ``...``."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
        lines = ast.parse(code).body
    except (ValueError, SyntaxError, KeyError, TypeError):
        raise AvlabError(f"{notebook.name} must be a notebook whose parameters cell holds plain Python.") from None
    values: dict[str, Any] = {}
    for line in lines:
        match line:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value:
                values[name] = ...
                with suppress(ValueError):
                    values[name] = ast.literal_eval(value)
    return values


def check(values: Mapping[str, Any]) -> None:
    """Refuse a parameter of the wrong type or outside its range, in a kernel as in a report.

    Parameters
    ----------
    values : mapping
        Values by name, such as a notebook's ``globals()``. Names that avlab's notebooks do not use are passed over.

    Examples
    --------
    >>> check({"level": 0, "my_own": "anything"})
    Traceback (most recent call last):
    avlab.errors.AvlabError: The parameter level is from 1 to 6, not 0.
    """
    for name, value in values.items():
        if name in LISTS:
            if not isinstance(value, list | tuple | range | np.ndarray) or not len(value):
                raise AvlabError(f"The parameter {name} takes a list of one or more values, in [ ], not {value!r}.")
            for item in value:
                _check_one(name, LISTS[name], item)
        elif name in SINGLE and not (name in OPTIONAL and value is None):
            _check_one(name, name, value)


def _check_one(name: str, meaning: str, value: Any) -> None:
    if meaning in RANGES:
        low, high = RANGES[meaning]
        _require(name, value, Integral if isinstance(low, int) else Real)
        if not low <= value <= high:
            raise AvlabError(f"The parameter {name} is from {low:.10g} to {high:.10g}, not {value}.")
    elif isinstance(SHARED.get(meaning), bool):
        _require(name, value, bool)
    elif not (meaning == "split" and (value is None or hasattr(value, "get_n_splits"))):
        _require(name, os.fspath(value) if isinstance(value, Path) else value, str)
        checks: dict[str, Callable[[Any], Any]] = {
            "split": lambda name: name and Split(name),
            "noise": lambda noise: Degradation(noise=os.path.expanduser(noise)),  # noqa: PTH111
            "normalisation": lambda name: _one_of(name, list(NORMALISATIONS)),
            "wavelet": _wavelet,
            "system": lambda name: name == "all" or system(name),
            "analysed": system,
        }
        checks.get(meaning, str)(value)


def _require(name: str, value: Any, kind: type) -> None:
    if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
        wanted = {bool: "True or False", Integral: "a whole number", Real: "a number", str: "one piece of text"}[kind]
        raise AvlabError(f"The parameter {name} takes {wanted}, not {value!r}.")


def checked(given: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """Values from a command line or a file, in the types of the ``known`` defaults. Files become absolute paths.

    >>> checked({"snrs": "10,0", "gain": "0.5"}, {"snrs": [20], "gain": 1})
    {'snrs': [10, 0], 'gain': 0.5}
    """
    for name in (name for name in given if name not in known):
        advice = "".join(f" Did you mean {close}?" for close in get_close_matches(str(name), known, 1))
        raise AvlabError(f"There is no parameter {name!r}.{advice} The notebooks take: {', '.join(known)}.")
    values = {name: _converted(name, value, known[name]) for name, value in given.items()}
    check(values)
    return {name: located(value) if is_file(name, value) else value for name, value in values.items()}


def _converted(name: str, given: Any, default: Any) -> Any:
    """Text as a value like the default. Where the default gives no lead, whatever the text looks like."""
    if isinstance(default, list | tuple):
        items = re.findall(r"""[^][(),\s'"]+""", given) if isinstance(given, str) else given
        like = default[0] if len({type(item) for item in default}) == 1 else None
        return [_converted(name, item, like) for item in (items if isinstance(items, list | tuple) else [items])]
    if isinstance(given, str) and not isinstance(default, str):
        for read in (int, float, lambda text: WORDS[text.lower()], ast.literal_eval):
            with suppress(ValueError, KeyError, SyntaxError):
                given = read(given)
                break
    elif isinstance(given, dict):
        given = {key: _converted(name, item, None) for key, item in given.items()}
    if name not in (*SINGLE, *LISTS) and given is not None and isinstance(default, int | float):
        _require(name, given, bool if isinstance(default, bool) else Real)
    return given


def _wavelet(name: str) -> None:
    import pywt

    _one_of(name, pywt.wavelist(kind="discrete"))


def _one_of(value: str, options: list[str]) -> None:
    if value not in options:
        raise AvlabError(f"{value!r} is not one of {', '.join(get_close_matches(value, options, 8, 0))}.")


def is_file(name: str, value: Any) -> bool:
    """Whether a parameter's value names a file."""
    return name in FILES and isinstance(value, str) and value not in ("", *MADE_NOISES * (name == "noise"))


def located(file: str, folder: Path = Path()) -> str:
    """The absolute path of a file that is named from this folder."""
    path = folder / Path(file).expanduser()
    return str(path.parent.resolve() / path.name)


def is_plain(value: Any) -> bool:
    """Whether a value comes back the same from a parameters file."""
    return all(isinstance(item, str | int | float | None) for item in (value if isinstance(value, list) else [value]))
