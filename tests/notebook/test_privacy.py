import base64
import io

import nbformat
import numpy as np
import papermill
from PIL import Image

from avlab.tables import RECORD

Image.fromarray(np.random.default_rng(0).integers(0, 255, (20, 20), np.uint8)).save(file := io.BytesIO(), "png")
FACE = base64.b64encode(file.getvalue()).decode()
SET_UP = f"""
import base64, threading, ipywidgets, numpy as np, pandas as pd, matplotlib.pyplot as plt
from IPython.display import *
from avlab.notebook.outputs import show
face = base64.b64decode({FACE[::-1]!r}[::-1])
address = "data:image/png;base64," + base64.b64encode(face).decode()
"""
PERSONAL = [
    "plt.imshow(np.eye(3));",
    "show(plt.figure(), 'A face.')",
    "Image(face)",
    "display(Audio(np.sin(np.arange(800)), rate=8000))",
    "show(Audio(np.sin(np.arange(800)), rate=8000), 'A voice.')",
    "Video(face, embed=True, mimetype='video/mp4')",
    'SVG(\'<svg xmlns="http://www.w3.org/2000/svg"><circle r="4"/></svg>\')',
    "HTML(f'<IMG src=\"{address}\">')",
    "HTML(f'<p style=\"background: url({address})\">')",
    "Markdown(f'![]({address})')",
    "ipywidgets.Image(value=face)",
    "ipywidgets.HTML(f'<img src=\"{address}\">')",
    "display('soon', display_id=True).update(Image(face))",
    "thread = threading.Thread(target=display, args=[Image(face)]); thread.start(); thread.join()",
]
HARMLESS = {
    "show(plt.figure(), 'A chart.', public=True)": "image/png",
    "Markdown('**Bold** words')": "text/markdown",
    "pd.DataFrame({'speaker': ['<img src=x>']})": "text/html",
    "show(pd.DataFrame({'speaker': ['<img src=x>']}), 'A table.')": RECORD,
}


def revealing_notebook(first_cell=""):
    """A notebook that tries each way of showing a face, and that was saved with one in a widget."""
    cells = [nbformat.v4.new_code_cell(code) for code in (SET_UP + first_cell, *PERSONAL, *HARMLESS)]
    saved = {"application/vnd.jupyter.widget-state+json": {"state": {"old": {"buffers": [{"data": FACE}]}}}}
    return nbformat.v4.new_notebook(cells=cells, metadata={"widgets": saved})


def assert_private(notebook):
    outputs = {cell.source: cell.get("outputs") for cell in notebook.cells}
    for code in PERSONAL:
        assert [output.data[RECORD]["kind"] for output in outputs[code]] == ["withheld"], code
    for code, kind in HARMLESS.items():
        assert kind in outputs[code][0].data and "Withheld" not in str(outputs[code]), code
    assert FACE[40:80] not in nbformat.writes(notebook)


def test_plain_papermill_withholds_what_any_cell_shows(tmp_path):
    notebook = revealing_notebook("from avlab.notebook.privacy import protect; protect(False); protect(True)")
    nbformat.write(notebook, tmp_path / "in.ipynb")
    assert_private(papermill.execute_notebook(tmp_path / "in.ipynb", None, kernel_name="python3", progress_bar=False))
