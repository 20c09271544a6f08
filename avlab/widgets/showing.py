"""Put a widget in a cell, so that the saved notebook keeps its picture."""

import io
from base64 import b64encode
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from IPython.display import display
from ipywidgets import DOMWidget
from PIL import Image

from avlab.errors import AvlabError
from avlab.tables import NO_MATHEMATICS

FOLDER = Path(__file__).parent


def present(widget: DOMWidget, caption: str, still: str, picture: bytes | None = None) -> None:
    """Display a widget above its caption, with what stands in for it once its kernel has gone.

    Viewers that know no widgets show the PNG ``picture``, which is in the widget's own output. JupyterLab prefers
    even a dead widget to that, so a second output holds the HTML ``still``, and ``widgets.css`` swaps the two.
    """
    bundle = widget.add_class("avlab-widget").add_class(NO_MATHEMATICS.split()[-1])._repr_mimebundle_()
    data = (bundle[0] if isinstance(bundle, tuple) else bundle) | {"text/plain": caption}
    display(data | ({"image/png": picture} if picture else {}), raw=True)
    style = f"<style>{(FOLDER / 'widgets.css').read_text(encoding='utf-8')}</style>"
    still = f"<div>Run the cell for its controls. {still}</div>"
    still += f"<img src='{data_url(picture)}' alt='{escape(caption)}'>" if picture else ""
    hidden = f"<div class='avlab-still' style='display:none'>{still}</div>"
    display({"text/html": f"{style}{hidden}<p><i>{message(caption)}</i></p>", "text/plain": ""}, raw=True)


def message(text: object) -> str:
    """HTML in which text stays text. An exception is shown in the colour of errors."""
    kind = "avlab-error" if isinstance(text, Exception) else ""
    if kind and not isinstance(text, AvlabError):
        text = f"{type(text).__name__}: {text}"
    return f"<span class='avlab-message {kind} {NO_MATHEMATICS}'>{escape(str(text))}</span>"


def encode(image: np.ndarray, kind: str = "png", **options: Any) -> bytes:
    """An array of pixels as a picture file, packed for speed."""
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind, compress_level=1, **options)
    return file.getvalue()


def data_url(content: bytes, kind: str = "png") -> str:
    """A picture file as an address that holds the picture itself."""
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
