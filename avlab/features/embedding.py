"""Embeddings from another system, such as ECAPA or ArcFace, as one more stream."""

from pathlib import Path

import numpy as np
import pandas as pd

from avlab.corpus.clip import Clip
from avlab.errors import AvlabError, MissingStream
from avlab.features.extraction import Feature


class Embedding(Feature):
    """Another program's embedding of each row, from a ``.npy`` file, at unit length. Of several, it takes the mean.

    Parameters
    ----------
    column : str
        The manifest's column of paths, which are relative to the manifest.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     np.save(f"{folder}/a.npy", [0.0, 2.0])
    ...     Embedding("ecapa").transform(corpus.head(1).assign(ecapa=f"{folder}/a.npy")).tolist()
    [[0.0, 1.0]]
    """

    streams = ("sound", "picture")

    def __init__(self, column: str = "embedding") -> None:
        self.column = column

    def sources(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows with the embedding as their only file, so that it is read, cached and checked as any other is."""
        if self.column not in rows:
            raise AvlabError(f"The manifest has no column {self.column!r} naming each row's .npy file.")
        folder = Path(rows.attrs.get("manifest", "manifest")).parent
        files = [str(folder / name.replace("\\", "/")) if name else "" for name in rows[self.column].fillna("")]
        return rows.assign(audio=files, visual=files, start=np.nan, end=np.nan)

    def extract(self, clip: Clip) -> np.ndarray:
        if clip.degradation.of_picture() or (vectors := clip.precomputed("sound")) is None:
            raise MissingStream(f"the {self.column} column names no .npy file that fits this recording.")
        mean = np.asarray(vectors).mean(axis=0)
        return mean / (np.linalg.norm(mean) or 1)
