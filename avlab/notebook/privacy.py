"""Keep faces and voices out of a notebook that runs unwatched, and so may be passed on.

Nothing can tell a face from a chart, so every picture, sound and video is withheld unless it is marked public.
"""

import re
from typing import Any

from IPython import get_ipython

from avlab.parallel import headless
from avlab.tables import PUBLIC, RECORD

TEXT = ("text/plain", "text/html", "text/markdown", "text/latex", "application/json", RECORD)
EMBEDDED = re.compile(r"\bdata:[\w.+-]*/?[\w.+=;-]*;base64,|\bdata:(image|audio|video)/", re.IGNORECASE)
MARKUP = re.compile(r"<(img|image|svg|audio|video|canvas|iframe|object|embed|script)\b", re.IGNORECASE)
WITHHELD = "Withheld, as it may show a face or a voice{}. --embed-media includes it, as does marking it public."

_withholding = False


def protect(show_media: bool) -> None:
    """Make this kernel withhold every picture, sound and video that is not marked public, if nobody watches it.

    It holds for whatever code runs afterwards, until the kernel ends. In JupyterLab it does nothing.

    Parameters
    ----------
    show_media : bool
        True leaves the kernel as it is.

    Examples
    --------
    >>> protect(show_media=False)
    >>> withholding()  # this is no unwatched notebook
    False
    """
    global _withholding
    if show_media or _withholding or not headless():
        return
    _withholding = True
    kernel = get_ipython().kernel
    send = kernel.session.send
    # A runner that hears of any widget state saves that in place of the state that the notebook was saved with.
    send(kernel.iopub_socket, "comm_msg", {"comm_id": "", "data": {"state": {}}}, kernel.get_parent())

    # Every output leaves through this one method, from any thread. IPython's own hooks miss widgets and threads.
    def send_public(stream: Any, message: Any, content: Any = None, *arguments: Any, **options: Any) -> Any:
        kind, body = (message, content) if isinstance(message, str) else (message["msg_type"], message["content"])
        if kind in ("comm_open", "comm_msg", "comm_close"):  # a widget's state, which may hold its picture
            return None
        is_output = kind in ("display_data", "update_display_data", "execute_result")
        if is_output and not body["metadata"].get(PUBLIC) and holds_media(body["data"]):
            body.update(data=notice(body["data"].get(RECORD, {}).get("caption", "")), metadata={})
        return send(stream, message, content, *arguments, **options)

    kernel.session.send = send_public


def withholding() -> bool:
    """Whether :func:`protect` is at work in this kernel."""
    return _withholding


def holds_media(data: dict[str, Any]) -> bool:
    """Whether an output, given by MIME type, is anything more than text and tables.

    >>> holds_media({"text/html": "<b>87 %</b>"}), holds_media({"text/markdown": "![](face.png)"})
    (False, True)
    """
    markdown = data.get("text/markdown", "")
    return bool(
        data.keys() - TEXT
        or EMBEDDED.search(str(data))
        or MARKUP.search(data.get("text/html", "") + markdown)
        or "![" in markdown
    )


def notice(caption: str = "") -> dict[str, Any]:
    """The output that stands in place of a withheld one.

    >>> notice("A mouth. It is open.")["text/plain"]
    'Withheld, as it may show a face or a voice: A mouth. --embed-media includes it, as does marking it public.'
    """
    text = WITHHELD.format(caption and f": {caption.partition('. ')[0].rstrip('.')}")
    return {"text/plain": text, RECORD: {"kind": "withheld", "text": text}}
