"""Execute one notebook with papermill, in a kernel of this interpreter."""

import json
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager

from avlab.parallel import shared_folders

COLOUR_CODES = re.compile(r"\x1b\[[\d;]*m")
# Folders that start at the root, a drive or the home folder, but not a web address, a fraction or a phoneme, /a/.
ANY_FOLDER = re.compile(r"""(?<![\w./:<…)\]-])(?:~|[A-Za-z]:)?(?:[/\\][^/\\\s'"<>]+){2,}[/\\](?=[^/\\\s])""")


def execute(notebook: Path, parameters: dict[str, Any], *, jobs: int) -> tuple[Any, str]:
    """The executed notebook, as far as it got, and what went wrong ("" if nothing did)."""
    settings = shared_folders()
    settings |= {"AVLAB_JOBS": str(jobs), "AVLAB_EXPORT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=CRITICAL"]

    class ThisInterpreter(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=[*command, "--HistoryManager.enabled=False"], env=settings, language="python")

    with TemporaryDirectory() as folder:
        output, failure = Path(folder, notebook.name), ""
        try:
            papermill.execute_notebook(
                str(notebook),
                str(output),
                parameters,
                kernel_name="python3",
                language="python",
                progress_bar=False,
                request_save_on_cell_execute=False,
                autosave_cell_every=0,
                kernel_manager_class=ThisInterpreter,
                resources={"metadata": {"path": str(notebook.parent)}},
            )
        except papermill.PapermillExecutionError as error:
            first_line = error.source.strip().partition("\n")[0]
            failure = f"failed in cell [{error.exec_count}], `{first_line}`: {error.ename}: {error.evalue}"
        except RuntimeError as error:  # the kernel died, as when memory runs out
            failure = f"lost its kernel ({error})"
        executed = nbformat.read(output if output.exists() else notebook, as_version=4)
    if failure.startswith("lost"):
        begun = [cell for cell in executed.cells if cell.metadata.get("papermill", {}).get("start_time")]
        failure += f" in cell [{sum(cell.cell_type == 'code' for cell in begun)}]"
    return executed, failure


def without_paths(text: str, folders: list[str]) -> str:
    """The text with every absolute folder cut to an ellipsis. ``folders`` are known ones, whose names may hold spaces.

    >>> without_paths("see /home/ann/my study/a.csv, /usr/lib/b.py and 1/2/3 or /a/", ["/home/ann/my study"])
    'see …/a.csv, …/b.py and 1/2/3 or /a/'
    """
    for folder in sorted((each for each in folders if Path(each).is_absolute() and Path(each).name), key=len)[::-1]:
        folder += os.sep * (len(Path(folder).parts) < 3)  # alone, a folder such as /a could be a phoneme
        for spelling in (folder, json.dumps(folder)[1:-1]):  # the second is how papermill writes a parameter
            text = text.replace(spelling, "…" + "/" * folder.endswith(os.sep))
    return ANY_FOLDER.sub("…/", COLOUR_CODES.sub("", text))


def remove_paths(notebook: Any, folders: list[str]) -> None:
    """Take absolute paths out of a notebook's injected parameters, text outputs and metadata."""

    def cleaned(value: Any) -> Any:
        if isinstance(value, str):
            return value if "base64," in value else without_paths(value, folders)
        if isinstance(value, list):
            return [cleaned(item) for item in value]
        if isinstance(value, dict):
            kept = ("svg", "tex")
            return {
                key: item if key in kept or key.startswith("image/") else cleaned(item) for key, item in value.items()
            }
        return value

    notebook.metadata["papermill"] = cleaned(notebook.metadata.get("papermill", {}))
    for cell in notebook.cells:
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.source = cleaned(cell.source)
        if cell.cell_type == "code":
            cell.outputs = nbformat.from_dict(cleaned(cell.outputs))
