"""A digest of what an estimator would compute: its parameters and its code, a user's own code included."""

import dis
import inspect
import sys
import sysconfig
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import joblib

from avlab.cache import key

INSTALLED = tuple(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib"))
BOOKKEEPING = ("_n_features_out", "_parent_callback_ctx")  # these change no result; a Pipeline sets the second


def fingerprint(thing: Any) -> str:
    """Equal for equal attributes and code. The package's own code is left to ``cache.code_version``."""
    return key("fingerprint", _describe(thing, set()))


def _describe(thing: Any, seen: set[int]) -> Any:
    if thing is None or isinstance(thing, str | int | float | bytes | Path):
        return thing
    if isinstance(thing, list | tuple):
        return [_describe(item, seen) for item in thing]
    if isinstance(thing, set | frozenset):
        return sorted(repr(_describe(item, seen)) for item in thing)
    if isinstance(thing, dict):
        return [(_describe(name, seen), _describe(value, seen)) for name, value in thing.items()]
    if isinstance(thing, CodeType):
        return thing.co_code, thing.co_names, _describe(thing.co_consts, seen)
    if isinstance(thing, partial):
        return _describe([thing.func, thing.args, thing.keywords], seen)
    if isinstance(thing, type | FunctionType | ModuleType):
        return _describe_code(thing, seen)
    if hasattr(thing, "__wrapped__"):  # such as a function under lru_cache
        return _describe(thing.__wrapped__, seen)
    if inspect.ismethod(thing):
        return _describe([thing.__func__, thing.__self__], seen)
    if hasattr(thing, "get_params"):
        if any(name.endswith("_") for name in vars(thing)):  # a fitted model that a user's function calls
            return _describe(type(thing), seen), _content(thing)
        settings = {name: value for name, value in vars(thing).items() if name not in BOOKKEEPING}
        return _describe([type(thing), dict(sorted(settings.items()))], seen)
    return _describe(type(thing), seen), _content(thing)


def _describe_code(code: Any, seen: set[int]) -> Any:
    """Installed code goes by its name and version. A user's code goes by its text and by all that it refers to."""
    module = code.__name__ if isinstance(code, ModuleType) else code.__module__
    name = module, getattr(code, "__qualname__", "")
    closure = [cell.cell_contents for cell in getattr(code, "__closure__", None) or ()] if callable(code) else []
    if id(code) in seen:
        return name
    seen.add(id(code))
    if (release := _release(module)) is not None:
        return name, release, _describe(closure, seen) if isinstance(code, FunctionType) else None
    if isinstance(code, FunctionType):
        used = dict(_references(code.__code__, code.__globals__))
        return _describe([code.__code__, code.__defaults__, code.__kwdefaults__, closure, used], seen)
    members = {
        word: getattr(member, "fget", getattr(member, "__func__", member))
        for word, member in vars(code).items()
        if (inspect.isroutine(member) or not word.startswith(("__", "_abc_"))) and not word.endswith("_request")
    }
    return name, _describe([getattr(code, "__bases__", ()), members], seen)


def _references(code: CodeType, names: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The global values that some code may use, and the modules that it imports for itself."""
    yield from ((word, names[word]) for word in code.co_names if word in names)
    for module in (step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"):
        with suppress(ImportError, ValueError):
            yield f"import {module}", import_module(module)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _references(inner, names)


@cache
def _release(module: str) -> str | None:
    """The version of the installed package that holds a module, or None for a user's own module or notebook."""
    top = str(module).partition(".")[0]
    package = sys.modules.get(top)
    file = Path(getattr(package, "__file__", None) or ".")
    if top == "avlab" or top in sys.stdlib_module_names:
        return ""
    installed = "site-packages" in file.parts or any(map(file.is_relative_to, INSTALLED))
    return str(getattr(package, "__version__", "")) if installed and top != "__main__" else None


def _content(thing: Any) -> str:
    try:
        return joblib.hash(thing)
    except Exception:  # what cannot be hashed is never taken from the cache
        return uuid.uuid4().hex
