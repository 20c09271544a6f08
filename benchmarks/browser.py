"""Drive `avlab lab` in Chromium, for the widget tests and for timing the widgets."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from playwright.sync_api import Locator, Page, sync_playwright

LAPTOP: Any = {"width": 1366, "height": 768}
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false"},
}
# Milliseconds from a step of a slider, a number or a list until the widget's new picture is painted.
TIMED_STEP = """(box, [selector, place, key]) => new Promise(resolve => {
    const input = box.querySelectorAll(selector)[place], started = performance.now();
    const done = () => requestAnimationFrame(() => resolve(performance.now() - started));
    box.querySelector('img').addEventListener('load', done, {once: true});
    setTimeout(() => resolve(null), 30000);
    if (input.tagName === 'DIV') {
        for (const kind of ['keydown', 'keyup']) input.dispatchEvent(new KeyboardEvent(kind, {key, bubbles: true}));
    } else {
        if (input.stepDown) input.stepDown(); else input.selectedIndex += 1;
        input.dispatchEvent(new Event('change', {bubbles: true}));
    }
})"""
ADD_CELL = """source => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.model.sharedModel.addCell({cell_type: 'code', source, metadata: {trusted: true}});
    return notebook.activeCellIndex = notebook.widgets.length - 1;
}"""


def chromium() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


class Lab:
    """A browser page on a running JupyterLab."""

    def __init__(self, page: Page, address: str, folder: Path) -> None:
        self.page, self.address, self.folder = page, address, folder

    def run(self, number: str, **parameters: Any) -> Page:
        """Open a notebook with these parameters, run all its cells, and wait for the last."""
        (path,) = self.folder.glob(f"{number}*.ipynb")
        notebook = json.loads(path.read_bytes())
        (cell,) = (cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", ()))
        cell["source"] = "".join(cell["source"]) + "".join(
            f"\n{name} = {value!r}" for name, value in parameters.items()
        )
        path.write_text(json.dumps(notebook), encoding="utf-8")
        self.open(path.name)
        self.command("notebook:run-all-cells")
        return self.page

    def new(self, name: str) -> None:
        """Open an empty notebook."""
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(nbformat.v4.new_notebook(metadata=kernel), self.folder / name)
        self.open(name)

    def open(self, name: str) -> None:
        """Open a notebook as it was saved, and wait for its kernel."""
        self.page.goto(self.address.replace("/lab?", f"/lab/tree/{name}?reset&"))
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )

    def command(self, name: str) -> None:
        """Run one of JupyterLab's commands to its end."""
        self.page.evaluate("name => jupyterapp.commands.execute(name).then(() => null)", name)

    def cell(self, source: str) -> Locator:
        """Add a cell at the end and run it, and return its outputs."""
        place = self.page.evaluate(ADD_CELL, textwrap.dedent(source).strip())
        self.command("notebook:run-cell")
        return self.page.locator(".jp-Notebook .jp-Cell").nth(place).locator(".jp-Cell-outputArea")

    def close(self) -> None:
        """Stop the notebook's kernel."""
        self.page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")

    def nudge(self, explorer: Locator, key: str = "ArrowRight", place: int = 0, control: str = ".noUi-handle") -> float:
        """Move a control one step, and return the seconds until its picture has changed."""
        milliseconds = explorer.evaluate(TIMED_STEP, [control, place, key])
        assert milliseconds is not None, f"The picture did not change: {explorer.inner_text()}"
        return milliseconds / 1000

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        """Drag the mouse between two points of the window."""
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=5)
        self.page.mouse.up()


@contextmanager
def lab(folder: Path) -> Iterator[Lab]:
    """Start `avlab lab` on the loopback address, with its notebooks and all of Jupyter's own files in ``folder``."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port, token = probe.getsockname()[1], secrets.token_hex()
    for name, values in SETTINGS.items():
        file = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    places = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "spaces",
        "JUPYTER_RUNTIME_DIR": "run",
        "JUPYTER_DATA_DIR": "data",  # which notebooks are trusted
    }
    environment = os.environ | {name: str(folder / place) for name, place in places.items()} | {"JUPYTER_TOKEN": token}
    options = f"--no-browser --allow-root --expose-app-in-browser --ip=127.0.0.1 --port={port}"
    options += " --LabApp.extension_manager=readonly"
    command = [sys.executable, "-m", "avlab", "lab", str(folder / "notebooks"), *options.split()]
    with (folder / "server.log").open("w") as log, subprocess.Popen(command, env=environment, stderr=log) as server:
        try:
            deadline = time.monotonic() + 120
            while not list((folder / "run").glob("*-open.html")):
                assert server.poll() is None and time.monotonic() < deadline, (folder / "server.log").read_text()
                time.sleep(0.2)
            time.sleep(1)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium(), args=OFFLINE).new_page(viewport=LAPTOP)
                page.set_default_timeout(120_000)
                page.on("dialog", lambda dialog: dialog.accept())
                yield Lab(page, f"http://127.0.0.1:{port}/lab?token={token}", folder / "notebooks")
        finally:
            server.terminate()
