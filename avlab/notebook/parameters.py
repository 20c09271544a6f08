"""The notebooks' parameters. papermill only warns about a wrong one, so they are checked before any kernel starts."""

import ast
import json
import math
import os
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from avlab import cache
from avlab.corpus.degradation import MADE_NOISES, Degradation
from avlab.corpus.splits import Split
from avlab.errors import AvlabError
from avlab.evaluation.verification import NORMALISATIONS
from avlab.systems.named import system

FILES = ("manifest", "noise")
RANGES = {
    "seed": (0, 2**32 - 1), "snr": (-60, 200), "snrs": (-60, 200), "hidden": (1, 2000), "hidden_grid": (1, 2000),
    "takes_grid": (1, 1000), "coefficients": (1, 4800), "coefficient_grid": (1, 4800), "drop_grid": (0, 1000),
    "levels": (1, 6), "level": (1, 6), "light": (0, 100), "blur": (0, 0.25), "grain": (0, 255), "offsets": (-5, 5),
    "false_accept_rate": (0, 1), "frame_rates": (5, 500), "tracking_noises": (0, 100),
}  # fmt: skip


def notebook_folder() -> Path:
    """The notebooks: inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parents[1]
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"


def find_notebooks(folder: Path, only: Sequence[str] = ()) -> list[Path]:
    """The folder's notebooks, or those whose names start with one of ``only``."""
    found = sorted(folder.glob("*.ipynb"))
    starts = tuple(start.zfill(2) for start in only)
    for start in starts or [""]:
        if not any(path.name.startswith(start) for path in found):
            raise AvlabError(f"{folder} has no notebook {start}. It has: {', '.join(p.stem for p in found) or 'none'}.")
    return [path for path in found if path.name.startswith(starts or "")]


def defaults(notebook: Path) -> dict[str, Any]:
    """The names and values in a notebook's parameters cell."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
        return {line.targets[0].id: ast.literal_eval(line.value) for line in ast.parse(code).body}  # type: ignore[attr-defined]
    except (ValueError, SyntaxError, AttributeError, KeyError):
        raise AvlabError(
            f"{notebook.name} must be a notebook whose parameters cell holds plain `name = value` lines."
        ) from None


def checked(given: dict[str, Any], known: dict[str, Any]) -> dict[str, Any]:
    """The given values, as text or otherwise, in the types of the ``known`` defaults. Files become absolute paths."""
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name not in known:
            advice = [f"Did you mean {close}?" for close in get_close_matches(str(name), known, 1)]
            raise AvlabError(
                f"There is no parameter {name!r}. {''.join(advice)} The notebooks take: {', '.join(known)}."
            )
        if isinstance(known[name], list):
            items = value.strip("[]() ").replace(",", " ").split() if isinstance(value, str) else value
            if not items:
                raise AvlabError(f"The parameter {name} needs at least one value, as in {known[name]}.")
            kind = (
                float
                if any(isinstance(item, float) for item in known[name]) or name == "snrs"
                else type(known[name][0])
            )
            values[name] = [_value(name, item, kind) for item in (items if isinstance(items, list) else [items])]
        elif known[name] is None and str(value).lower() in ("none", "null", "", "~"):
            values[name] = None
        else:
            values[name] = _value(name, value, float if known[name] is None else type(known[name]))
    return values | {name: str(Path(values[name]).expanduser().absolute()) for name in FILES if _is_file(values, name)}


def _value(name: str, given: Any, kind: type) -> Any:
    truth = {"true": True, "yes": True, "false": False, "no": False}
    try:
        if isinstance(given, list | dict):
            raise ValueError
        value = truth[str(given).lower()] if kind is bool else kind(str(given))
    except (ValueError, KeyError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number"}.get(kind, "one piece of text")
        raise AvlabError(f"The parameter {name} takes {wanted}, not {given!r}.") from None
    low, high = RANGES.get(name, (-math.inf, math.inf))
    if kind in (int, float) and not low <= value <= high:
        raise AvlabError(f"The parameter {name} is from {low} to {high}, not {value}.")
    checks: dict[str, Callable[[Any], Any]] = {
        "split": lambda name: name and Split(name),
        "noise": lambda noise: Degradation(noise=os.path.expanduser(noise)),  # noqa: PTH111
        "normalisation": lambda name: _one_of(name, list(NORMALISATIONS)),
        **dict.fromkeys(("wavelet", "wavelets"), _wavelet),
        **dict.fromkeys(("verified", "leaderboard"), lambda name: name == "all" or system(name)),
    }
    if name in checks:
        checks[name](value)
    return value


def _wavelet(name: str) -> None:
    import pywt

    _one_of(name, pywt.wavelist(kind="discrete"))


def _one_of(value: str, options: list[str]) -> None:
    if value not in options:
        raise AvlabError(f"{value!r} is not one of {', '.join(get_close_matches(value, options, 8, 0))}.")


def _is_file(values: dict[str, Any], name: str) -> bool:
    return bool(values.get(name)) and not (name == "noise" and values[name] in MADE_NOISES)


def read_file(path: Path) -> dict[str, Any]:
    """The parameters in a YAML file. The files that it names are found from its own folder."""
    try:
        values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}  # all text, so that 010 is not octal
    except (OSError, yaml.YAMLError) as error:
        raise AvlabError(f"The parameters file {path} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict) or not isinstance(values.get("grid", {}), dict):
        raise AvlabError(f"{path} must hold lines such as `seed: 1`, and may hold a `grid:` of lists.")
    token = str(values.pop("run", ""))

    def located(name: str, file: Any) -> Any:
        if name not in FILES or not isinstance(file, str) or not _is_file({name: file}, name):
            return file
        beside = path.parent / Path(file.replace("\\", "/")).expanduser()
        place = cache.key("location", token, file)
        remembered = cache.lookup([place]) if token and not beside.exists() else {}
        return remembered.get(place, str(beside))

    grid = {
        name: [located(name, item) for item in items] if isinstance(items, list) else [items]
        for name, items in values.pop("grid", {}).items()
    }
    return {name: located(name, value) for name, value in values.items()} | ({"grid": grid} if grid else {})


def as_file(values: dict[str, Any], folder: Path) -> str:
    """The text of a parameters file in ``folder`` that repeats a run, and gives away no absolute path.

    A file that is near the report is named by a relative path. Any other goes by its bare name, and this machine's
    cache remembers where it lies.
    """
    saved = {name: value for name, value in values.items() if name != "embed_media"}
    token = cache.key("run", values)[-12:]
    for name in (name for name in FILES if _is_file(values, name)):
        file = Path(values[name]).resolve()
        shared = next((up for up in [folder.resolve(), *folder.resolve().parents][:3] if file.is_relative_to(up)), None)
        if shared and not Path.home().parent.is_relative_to(shared):
            saved[name] = Path(os.path.relpath(file, folder.resolve())).as_posix()
        else:
            saved |= {name: file.name, "run": token}
            cache.store({cache.key("location", token, file.name): str(file)})
    return yaml.safe_dump(saved, allow_unicode=True, default_flow_style=None, sort_keys=False)
