"""Parameter files. A report's own repeats its run with no help from the cache, and gives away no folder's name."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from avlab import cache
from avlab.errors import AvlabError
from avlab.notebook.parameters import is_file

OPTIONS = ("grid", "only", "notebooks")
DIGEST = re.compile("folder-[0-9a-f]{8}")
HEADER = "# Paths start from this file. Where a folder's name is withheld, its digest stands in its place.\n"


class Request(NamedTuple):
    """What a report is asked for: parameters, lists of them to compare, and which notebooks of which folder."""

    values: dict[str, Any]
    grid: dict[str, list[Any]]
    only: list[str]
    notebooks: Path | None


def read(path: Path) -> Request:
    """The request in a YAML file. The files that it names are found from its own folder."""
    try:
        values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}  # all text, so that 010 is not octal
    except (OSError, yaml.YAMLError) as error:
        raise AvlabError(f"The parameters file {path} cannot be read: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict) or not isinstance(values.get("grid", {}), dict):
        raise AvlabError(f"{path} must hold lines such as `seed: 1`, and may hold a `grid:` of lists.")
    token = values.pop("run") if re.fullmatch("[0-9a-f]{12}", str(values.get("run"))) else ""

    def located(name: str, file: Any) -> Any:
        if not (is_file(name, file) or isinstance(file, str) and DIGEST.search(file)):
            return file
        found, place = _found(path.parent, file), cache.key("location", token, file)
        # Version 0.1.0 gave a distant file's bare name, and left its place in the cache.
        return cache.lookup([place]).get(place, str(found)) if token and not found.exists() else str(found)

    grid, only, notebooks = values.pop("grid", {}), values.pop("only", []), values.pop("notebooks", "")
    return Request(
        {name: located(name, value) for name, value in values.items()},
        {
            name: [located(name, item) for item in (items if isinstance(items, list) else [items])]
            for name, items in grid.items()
        },
        only.replace(",", " ").split() if isinstance(only, str) else list(map(str, only)),
        _found(path.parent, str(notebooks)) if notebooks else None,
    )


def text(request: Request, folder: Path) -> str:
    """The request as the text of a file in ``folder``. Whether to embed media is asked anew at each run."""

    def route(path: Path, file_name: str = "") -> str:
        plain = path.parts if request.values.get("embed_media") else ("..", path.anchor)
        return Path(*(part if part in plain else _digest(part) for part in path.parts), file_name).as_posix()

    def near(path: Path) -> Path:
        return Path(os.path.relpath(path, folder)) if path.drive == folder.drive else path

    def saved(name: str, value: Any) -> Any:
        if not isinstance(value, str) or not (file := Path(value)).is_absolute():
            return value
        if is_file(name, value):
            return route(near(file.parent), file.name)
        return route(file.parent, file.name) if file.exists() else value  # a path in a parameter of the user's own

    values = {
        name: saved(name, value) for name, value in request.values.items() if name not in (*OPTIONS, "embed_media")
    }
    grid = {name: [saved(name, item) for item in items] for name, items in request.grid.items()}
    options = zip(OPTIONS, (grid, request.only, request.notebooks and route(near(request.notebooks))), strict=True)
    values |= {name: option for name, option in options if option}
    style = None if any(isinstance(value, list | dict) for value in values.values()) else False  # a line for each name
    return HEADER + yaml.safe_dump(values, allow_unicode=True, default_flow_style=style, sort_keys=False)


def _found(place: Path, route: str) -> Path:
    """Follow a path from a folder, knowing each folder on the way by its name or by its digest."""
    for part in Path(route.replace("\\", "/")).expanduser().parts:
        children = place.iterdir() if place.is_dir() and DIGEST.fullmatch(part) else ()
        place = next((child for child in children if _digest(child.name) == part), place / part)
    return place


def _digest(name: str) -> str:
    return f"folder-{hashlib.sha256(os.fsencode(unicodedata.normalize('NFC', name))).hexdigest()[:8]}"
