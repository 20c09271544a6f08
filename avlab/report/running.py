"""Execute notebooks with papermill, a few at once, in kernels of this interpreter.

A kernel ends with this process, however that ends: ipykernel watches its parent.
"""

import os
import re
import sys
import threading
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbformat import NotebookNode
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import NotebookExecutionManager
from papermill.execute import remove_error_markers
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook
from tqdm import tqdm

from avlab.parallel import cores, shared_settings

MAX_KERNELS = 4  # each holds the libraries, about 400 MB
HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)
SET_UP = """
import os, sys
os.chdir({folder!r})
if "matplotlib" in sys.modules:
    sys.modules["matplotlib"].rcdefaults()
from avlab.notebook.privacy import protect
protect({show_media})
get_ipython().reset()
import gc
gc.collect()
gc.freeze()  # the libraries stay, so the collector need not search them again
gc.set_threshold(2000, 10, 500)
del gc
"""


class ThisInterpreter(AsyncKernelManager):
    """Whatever kernel a notebook names, it gets the Python in which avlab is installed."""

    arguments = ["-f", "{connection_file}", "--log-level=CRITICAL", "--HistoryManager.enabled=False"]
    kernel_spec = KernelSpec(argv=[sys.executable, "-m", "ipykernel_launcher", *arguments], language="python")


def load(path: Path, values: dict[str, Any]) -> NotebookNode:
    """A notebook with these parameters, less what an earlier run or JupyterLab left in it."""
    notebook = remove_error_markers(load_notebook_node(str(path)))
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.tags]
    notebook.metadata.pop("widgets", None)
    notebook.metadata.papermill = {}
    inject(notebook, values)
    return notebook


def inject(notebook: NotebookNode, values: dict[str, Any]) -> None:
    """Give a notebook a cell that sets these parameters, in place of any that it had."""
    if values:
        notebook.update(parameterize_notebook(notebook, values, kernel_name="python3", language="python"))


def headings(cells: list[NotebookNode]) -> list[str]:
    """The headings in these cells' text."""
    return HEADING.findall("\n".join(cell.source for cell in cells if cell.cell_type == "markdown"))


def step(notebook: NotebookNode, index: int) -> str:
    """The heading under which a cell stands."""
    return ["", *headings(notebook.cells[: index + 1])][-1]


def execute(notebooks: dict[Path, NotebookNode], *, show_media: bool, reuse: bool) -> Generator[tuple[Path, str]]:
    """Fill in the notebooks' outputs, and yield each one's path as it ends, with its failure or "".

    With ``reuse``, a kernel is reset and given the next notebook, which saves importing the libraries again.
    Closing the generator kills the kernels.
    """
    return _Kernels(notebooks, show_media, reuse).run_all()


class _Kernels:
    def __init__(self, notebooks: dict[Path, NotebookNode], show_media: bool, reuse: bool) -> None:
        self.notebooks, self.show_media, self.reuse = notebooks, show_media, reuse
        self.count = max(1, min(cores(), MAX_KERNELS, len(notebooks)))
        self._waiting, self._steps = set(notebooks), dict[Path, str]()
        self._managers: list[ThisInterpreter] = []
        self._thread, self._stopped = threading.local(), threading.Event()

    def run_all(self) -> Generator[tuple[Path, str]]:
        cells = sum(len(notebook.cells) for notebook in self.notebooks.values())
        look = "{percentage:3.0f}%|{bar:10}| {elapsed} {desc}"
        self._bar = tqdm(total=cells, bar_format=look, leave=False, dynamic_ncols=True, disable=None)
        with self._bar, ThreadPoolExecutor(self.count) as pool:
            try:
                # Starting the slow notebooks first keeps the cores busy to the end.
                order = sorted(self.notebooks, key=lambda path: _effort(self.notebooks[path]), reverse=True)
                pending = {pool.submit(self._run, path) for path in order}
                while pending:
                    done, pending = wait(pending, 0.5, FIRST_COMPLETED)
                    self._bar.set_description_str(" | ".join(list(self._steps.values())))
                    for path, failure in (future.result() for future in done):
                        tqdm.write(f"{path.stem}: {'failed' if failure else 'done'}", sys.stderr)
                        yield path, failure
            finally:
                self._stopped.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for manager in self._managers:
                    if provisioner := manager.provisioner:
                        with suppress(OSError):  # it has just ended by itself
                            run_sync(provisioner.kill)()

    def _run(self, path: Path) -> tuple[Path, str]:
        """Execute a notebook as far as it goes, and say what went wrong ("" if nothing did)."""
        self._waiting.discard(path)
        notebook, failure = self.notebooks[path], ""

        def begin(cell: NotebookNode, cell_index: int) -> None:
            if self._stopped.is_set():
                raise KeyboardInterrupt
            number = path.stem.partition("_")[0]
            self._steps[path] = f"{number} {step(notebook, cell_index).removeprefix(number).lstrip(' ·')}"
            self._bar.update()

        record = NotebookExecutionManager(notebook, progress_bar=False, autosave_cell_every=0)
        manager, channels = getattr(self._thread, "kernel", None) or (ThisInterpreter(), None)
        self._managers.append(manager)
        client = PapermillNotebookClient(
            record, manager, on_cell_start=begin, coalesce_streams=True, record_timing=False
        )
        client.kc = channels
        record.notebook_start()
        lost = True
        try:
            self._set_up(client, path.parent)
            client.execute()
            failure, lost = _failure(notebook), False
        except RuntimeError as error:  # the kernel died, as when memory runs out
            begun = sum(
                cell.cell_type == "code" and bool(cell.metadata.papermill.start_time) for cell in notebook.cells
            )
            failure = f"lost its kernel ({error}) in cell [{begun}]"
        finally:
            record.notebook_complete()
            self._steps.pop(path, None)
            keep = self.reuse and self._waiting and not (lost or failure)
            self._thread.kernel = (client.km, client.kc) if keep else None
            if client.km and not keep:
                client._cleanup_kernel()
        return path, failure

    def _set_up(self, client: PapermillNotebookClient, folder: Path) -> None:
        """Start the client's kernel if it is new, and make it empty and private before the first cell runs."""
        settings = {"AVLAB_JOBS": str(cores() // self.count), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        with client.setup_kernel(env=os.environ | shared_settings() | settings | {"AVLAB_EXPORT": "1"}):
            code = SET_UP.format(folder=str(folder), show_media=self.show_media)
            reply = client.wait_for_reply(client.kc.execute(code, silent=True))["content"]
        if reply["status"] != "ok":
            raise RuntimeError(reply.get("evalue"))


def _effort(notebook: NotebookNode) -> float:
    """Roughly its seconds on the demo, if its metadata tell."""
    effort = notebook.metadata.get("avlab", {}).get("effort")
    return effort if isinstance(effort, int | float) else 0


def _failure(notebook: NotebookNode) -> str:
    for cell in notebook.cells:
        for error in (output for output in cell.get("outputs", ()) if output.output_type == "error"):
            if (
                not (error.ename == "SystemExit" and error.evalue in ("", "0"))
                and "raises-exception" not in cell.metadata.tags
            ):
                first_line = cell.source.strip().partition("\n")[0]
                return f"failed in cell [{cell.execution_count}], `{first_line}`: {error.ename}: {error.evalue}"
    return ""
