"""Say whether two clips show the same person, with nobody enrolled."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from avlab.errors import AvlabError
from avlab.features.pretrained import LEAST_SPEECH, SpeechAmount
from avlab.recognition.recordings import Recordings, as_rows, names, require
from avlab.systems.pretrained import GRADES, pretrained

SURE = math.log(10)  # ten to one, either way


@dataclass(repr=False)
class Match:
    """Whether two clips show the same person.

    Attributes
    ----------
    verdict : {"same", "different", "unsure"}
        Unsure unless the odds are ten to one, and no stream is as sure of the opposite.
    score : float
        The natural-log likelihood ratio of one person against two.
    streams : dict of str to float
        Each stream's part of the score.
    """

    verdict: str
    score: float
    streams: dict[str, float]

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON."""
        return asdict(self)

    def __repr__(self) -> str:
        evidence = ", ".join(f"{name} {ratio:+.1f}" for name, ratio in self.streams.items())
        return f"{self.verdict} (log-likelihood ratio {self.score:+.1f}: {evidence})"


def match(first: Recordings, second: Recordings, *, model: str | None = None) -> Match:
    """Compare two clips by voice, by face or by both, as far as both have them.

    Two clips cannot show what a shared microphone adds to their likeness. Where more people were recorded in the same
    way, :func:`identify` allows for that, and is the surer.

    Parameters
    ----------
    first, second : path, list of paths, or DataFrame
        One clip each: a file, a sound file and a picture, or one row with a span.
    model : str, optional
        Another voice network. See :class:`VoiceEmbedding`.

    Returns
    -------
    Match

    Examples
    --------
    >>> if avlab.VoiceEmbedding().on_disk():
    ...     assert list(match(*corpus["audio"][:2]).streams) == ["voice"]
    """
    sides = [as_rows(first), as_rows(second)]
    if any(len(side) != 1 for side in sides):
        raise AvlabError("Each side of a match is one clip: a file, a sound file with a picture, or one row.")
    rows = pd.concat(sides, ignore_index=True)
    rows["analysis_rate"] = rows["analysis_rate"].min()  # or the wider band would count as a difference
    system = pretrained(list(GRADES), model=model)
    require(system, rows)
    streams = system.pair_evidence(rows, np.array([0]), np.array([1])).iloc[0].dropna()
    if streams.empty:
        one, other = (" + ".join(names(row)) for row in rows.itertuples())
        raise AvlabError(f"Of {one} and {other}, one has only a voice and one only a face. Give two of one kind.")
    if "voice" in streams and (SpeechAmount().transform(rows) < LEAST_SPEECH).any():
        streams["voice"] = 0
    score = float(streams.sum())
    sure = abs(score) >= SURE and (streams * np.sign(score) > -SURE).all()
    return Match("unsure" if not sure else "same" if score > 0 else "different", score, streams.to_dict())
