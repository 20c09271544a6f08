"""Identify the speaker of an uploaded clip."""

import re
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from anywidget import AnyWidget

from avlab.errors import AvlabError, UnusableMedia
from avlab.notebook import outputs
from avlab.parallel import headless
from avlab.widgets.showing import FOLDER, message, present

ADVICE = "Upload a video of one person speaking to the camera, a sound file, or a sound file with a photograph."
CAPTION = "Who is it? Choose a video, a sound file, or a sound file and a photograph. The files are not kept."


def uploader(identify: Callable[[list[Path]], list[Any]], *, caption: str = CAPTION) -> None:
    """Show a button that takes a clip of up to 2 GB from the browser, and names its speaker.

    The files are deleted as soon as there is an answer, and neither they nor the answer are saved with the notebook.

    Parameters
    ----------
    identify : callable
        Takes the files' paths and returns answers that can show themselves as HTML, as ``Identifier.identify`` does.
    caption : str
        The words under the widget.

    Examples
    --------
    >>> avlab.widgets.uploader(avlab.Identifier(corpus).identify)  # doctest: +SKIP
    """
    if headless():
        outputs.say("note", "In JupyterLab, a button here takes your own clip.")
    else:
        present(Uploader(identify), caption, "")


class Uploader(AnyWidget):
    """Receives files piece by piece, because Jupyter silently drops a message of over 10 MiB.

    The browser sends "start", a "piece" at a time, and "finish". It waits for the reply to each.
    """

    _esm = FOLDER / "uploading.js"

    def __init__(self, identify: Callable[[list[Path]], list[Any]]) -> None:
        super().__init__()
        self.identify = identify
        self.files: list[Path] = []
        self.on_msg(self._receive)

    def _receive(self, _: Any, request: dict[str, Any], buffers: list[memoryview]) -> None:
        answer = None
        try:
            if request["step"] == "start":
                self.folder = TemporaryDirectory(prefix="avlab-upload-")  # any unfinished one is deleted with it
                self.files = [Path(self.folder.name, Path(name).name) for name in request["names"]]
            elif request["step"] == "piece":
                with self.files[request["file"]].open("ab") as file:
                    file.writelines(buffers)
            else:
                answer = "".join(found._repr_html_() for found in self.identify(self.files))
        except UnusableMedia as error:
            answer = message(AvlabError(f"{self._cause(error)} {ADVICE}"))
        except Exception as error:  # JupyterLab would hide it, and the browser would wait for ever
            answer = message(error)
        if answer is not None and self.files:
            self.folder.cleanup()
        self.send({"id": request["id"], "answer": answer})

    def _cause(self, error: UnusableMedia) -> str:
        """A message's first sentence. The rest is advice about a manifest, which an upload does not have."""
        names = "|".join(re.escape(file.name) for file in self.files)  # a full stop in a name ends no sentence
        return re.match(rf"(?s)(?>{names}|.)*?(\.(?=\s)|$)", str(error))[0]  # type: ignore[index]
