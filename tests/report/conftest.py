import nbformat
import pytest

from avlab.report import running


@pytest.fixture
def own_notebooks(tmp_path):
    """Writes notebooks, each from its cells or their code, and gives the options that run them."""
    folder = tmp_path / "mes carnets"
    folder.mkdir()

    def write(parameters='manifest = ""\nseed = 0', metadata=None, **notebooks):
        for name, cells in notebooks.items():
            head = nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})
            cells = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
            kernel = {"kernelspec": {"name": "some-other-kernel", "display_name": "Other", "language": "python"}}
            notebook = nbformat.v4.new_notebook(cells=[head, *cells], metadata=kernel | (metadata or {}))
            nbformat.write(notebook, folder / f"{name}.ipynb")
        return ["--notebooks", str(folder)]

    return write


@pytest.fixture
def ran(monkeypatch):
    """Starts no kernel, and lists the notebooks that would have run."""
    names = []

    def execute(notebooks, **_):
        for path in notebooks:
            names.append(path.stem)
            yield path, ""

    monkeypatch.setattr(running, "execute", execute)
    return names
