"""Under papermill, each widget leaves a picture or a note, and no face or voice unless that is allowed."""

import nbformat
import papermill

CELLS = [
    "widgets.player(corpus); widgets.cropper(corpus)",
    "privacy.protect(False)\n"
    "widgets.explore(lambda ax, n: ax.plot([0, n]), n=ipywidgets.IntSlider(3), panels=1, public=True)",
    "widgets.player(corpus); widgets.cropper(corpus); widgets.contour_player(avlab.clips(corpus)[0])",
    "widgets.uploader(print)",
]


def test_an_unwatched_notebook_holds_pictures_and_no_widgets(small_manifest, tmp_path):
    start = f"""import avlab, ipywidgets; from avlab import widgets; from avlab.notebook import privacy
corpus = avlab.load_corpus({str(small_manifest)!r})"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in (start, *CELLS)])
    nbformat.write(notebook, tmp_path / "in.ipynb")
    done = papermill.execute_notebook(tmp_path / "in.ipynb", None, kernel_name="python3", language="python")
    allowed, slider, withheld, uploader = (str([each.get("data") for each in cell.outputs]) for cell in done.cells[1:])
    assert "image/png" in slider and "Drawn with n = 3." in slider
    assert "image/png" not in withheld and "<audio" not in withheld and "Withheld" in withheld
    assert "In JupyterLab" in uploader
    assert allowed.count("image/png") == 2 and "<audio" in allowed
    assert "widget-view" not in str(done.cells)
