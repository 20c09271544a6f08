"""Identify the speaker of an uploaded clip."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from avlab.errors import AvlabError
from avlab.widgets.explorer import message


def uploader(identify: Callable[[list[Path]], list[Any]]) -> Any:
    """A button that takes a video, or a sound file and a picture, and shows the answer. The files are not kept."""
    import ipywidgets

    button = ipywidgets.FileUpload(multiple=True, description="Upload a clip", layout={"width": "200px"})
    answer = ipywidgets.HTML().add_class("jp-RenderedHTMLCommon")  # the look of a table in an output

    def update(_: Any) -> None:
        if not button.value:
            return
        answer.value = message("Identifying. The first clip also enrols the speakers, which takes longer.")
        with TemporaryDirectory() as folder:
            files = [Path(folder, Path(upload.name).name) for upload in button.value]
            for file, upload in zip(files, button.value, strict=True):
                file.write_bytes(upload.content)
            try:
                answer.value = "".join(found._repr_html_() for found in identify(files))
            except AvlabError as error:
                answer.value = message(error, error=True)
        button.value = ()  # or a saved widget state would hold the recording

    button.observe(update, "value")
    return ipywidgets.VBox([button, answer]).add_class("avlab-uploader")
