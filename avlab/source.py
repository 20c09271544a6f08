"""Which code is running, so that the cache never mixes the values of two versions of the package."""

import os
import sys

PACKAGE = os.path.dirname(__file__)  # noqa: PTH120 - pathlib would double the time of `import avlab`


def state() -> dict[str, tuple[int, int]]:
    """The size and the date of each of the package's source files."""
    files = (folder + os.sep + name for folder, _, names in os.walk(PACKAGE) for name in names if name.endswith(".py"))
    return {file: (status.st_size, status.st_mtime_ns) for file in files for status in [os.stat(file)]}  # noqa: PTH116


def edits() -> list[tuple]:
    """What was edited since the package was imported, and which reload of it is in use. Usually nothing.

    After an edit, as under ``%autoreload``, the files no longer tell what code is running.
    """
    changed = dict(state().items() - AT_IMPORT.items())
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("avlab")] if changed else []
    reloads = [id(module.__spec__) for module in modules if module.__file__ in changed]
    return [(PROCESS, file, status, reloads) for file, status in sorted(changed.items())]


AT_IMPORT, PROCESS = state(), os.urandom(16)
