"""Recognition from one clip a speaker, by pretrained networks. Notebook 11 takes it apart.

One clip leaves nothing to hold out, so nothing is calibrated on the corpus. ``CentredCosine`` puts the scores of any
corpus on one scale, and a fixed line, which depends on each clip's quality, makes them log-likelihood ratios.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from avlab.corpus.manifest import complete
from avlab.errors import AvlabError
from avlab.features.pretrained import FaceEmbedding, SpeechAmount, VoiceEmbedding
from avlab.features.robust import PictureQuality
from avlab.fusion.streams import Fusion, RuleFold
from avlab.io import media
from avlab.models.classifier import SpeakerClassifier
from avlab.models.cosine import CentredCosine
from avlab.models.scoring import score, train, usable
from avlab.systems.robust import chosen_streams, robust

STREAMS = ("voice", "face", "cepstra", "lips")
# For each measure of a stream's quality, values at even steps from a grade of 0 to one of 1. The worst measure counts.
GRADES: dict[str, list[tuple[float, ...]]] = {
    "voice": [(0.5, 0.9, 1.5, 2.5), (0.01, 0.05, 0.2, 1)],  # seconds of speech, and of speech clear of noise
    "face": [(10, 30), (15, 28)],  # decibels of detail, and of freedom from grain
}
SLOPES, MIDPOINTS = (1.5, 2.5), (1.2, 2.4)  # of the line from score to ratio, at grades of 0 and 1
SAY = 0.5  # of robust's streams, which are calibrated on the enrolled sessions and so are too sure on others
FEWEST_CLIPS = 5  # of a speaker, for the cepstra to add anything


def pretrained(streams: Sequence[str] = STREAMS, *, model: str | None = None) -> "Pretrained":
    """A recogniser that works from one clip a speaker, on another day. It downloads the networks that it needs.

    Its scores are log-likelihood ratios, of each speaker against somebody else. A stream that a row lacks, or that a
    speaker was enrolled without, counts neither for nor against.

    Parameters
    ----------
    streams : list of str
        One or more of these:

        - voice: :class:`VoiceEmbedding`.
        - face: :class:`FaceEmbedding`.
        - cepstra: the voice stream of :func:`robust`. It helps with short or noisy clips, given five clips a speaker.
        - lips: the mouth and motion streams of :func:`robust`, for rows that show only the mouth or have a mouth box.
    model : str, optional
        Another voice network. See :class:`VoiceEmbedding`.

    Returns
    -------
    Pretrained
        Not yet fitted.

    Examples
    --------
    >>> [name for name, _ in pretrained(["voice", "face"]).streams]
    ['voice', 'face']
    """
    names = chosen_streams(streams, STREAMS)
    systems = {
        "voice": make_pipeline(VoiceEmbedding(model), CentredCosine()),
        "face": make_pipeline(FaceEmbedding(), CentredCosine(0.565, 0.047, 0.106)),
        "cepstra": Supplement(robust(["voice"]), FEWEST_CLIPS),
        "lips": Supplement(robust(["mouth", "motion"])),
    }
    measures = {"voice": SpeechAmount(), "face": PictureQuality("face")}
    return Pretrained([(name, systems[name]) for name in names], {k: v for k, v in measures.items() if k in names})


def grade(stream: str, measures: np.ndarray) -> np.ndarray:
    """From 0 to 1, how good each row's "voice" or "face" is, by rows × measures of its quality; NaN if unknown."""
    grades = [
        np.interp(values, steps, np.linspace(0, 1, len(steps)))
        for values, steps in zip(np.transpose(measures), GRADES[stream], strict=False)
    ]
    return np.min(grades, axis=0)


def log_ratios(scores: np.ndarray, grades: np.ndarray) -> np.ndarray:
    """Natural-log likelihood ratios for scores of ``CentredCosine``. An unknown grade is taken as middling.

    A poor clip says less either way, and a lower score speaks for it.

    >>> log_ratios(np.array([2.4, 2.4]), np.array([1, 0])).round(1).tolist()
    [0.0, 1.8]
    """
    slope, midpoint = (np.interp(np.nan_to_num(grades, nan=0.5), (0, 1), ends) for ends in (SLOPES, MIDPOINTS))
    return slope * (scores - midpoint)


def added(evidence: np.ndarray) -> np.ndarray:
    """The sum over rows × streams × speakers of log-likelihood ratios, or NaN where there is none.

    Having been enrolled with a stream must be no clue in itself. So where some speakers lack one, whatever it says
    for two speakers at once is taken from all who have it.

    >>> added(np.array([[[1, 1, 1], [9, -5, np.nan]], [[1, 1, 1], [9, 9, np.nan]]])).tolist()
    [[10.0, -4.0, 1.0], [1.0, 1.0, 1.0]]
    """
    absent = np.isnan(evidence)
    runner_up = np.sort(np.nan_to_num(evidence), axis=2)[..., -2:][..., :1]
    shared = runner_up.clip(0) * absent.any(axis=2, keepdims=True)
    return np.where(absent.all(axis=1), np.nan, np.nansum(evidence - shared, axis=1))


class Pretrained(Fusion):
    """A fusion that adds up its streams' log-likelihood ratios, and holds nothing out. :func:`pretrained` makes one."""

    adaptive = calibrated = True

    def __init__(
        self,
        streams: Sequence[tuple[str, Any]],
        quality: Mapping[str, Any] | None = None,
        random_state: int | None = None,
    ) -> None:
        self.streams = streams
        self.quality = quality
        self.random_state = random_state

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        """Enrol the rows. One speaker is enough."""
        self.fit_rule(X, y)
        self.named_streams_ = {}
        for name, system in self.seeded_streams().items():
            kept = usable(system, X, optional=True)
            self.named_streams_[name] = system.fit(X[kept], np.asarray(y)[kept]) if kept.any() else None
        return self

    def rule_folds(self, X: pd.DataFrame, y: Any) -> list[RuleFold]:
        return []

    def fit_rule(self, X: pd.DataFrame, y: Any, folds: Sequence[RuleFold] = (), held_out: Any = ()) -> Self:
        """The rule is fixed, so this only notes the speakers."""
        self.classes_ = np.unique(y)
        return self

    def fuse(self, X: pd.DataFrame, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        quality, names = self.stream_quality(X, scores), [name for name, _ in self.streams]
        grades = {name: grade(name, quality[:, index])[:, None] for index, name in enumerate(names) if name in GRADES}
        evidence = SAY * scores
        for index, name in enumerate(names):
            if name in grades:
                evidence[:, index] = log_ratios(scores[:, index], grades[name])
            elif name == "cepstra":  # on a long, clear clip the network needs no help
                evidence[:, index] *= 1 - np.nan_to_num(grades.get("voice", 0))
        return added(evidence), evidence

    def pair_evidence(self, rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
        """Whether pairs of rows show one person. It needs no fitting, and no pair's answer depends on another's.

        Parameters
        ----------
        rows : DataFrame
            Each is embedded once.
        first, second : ndarray of int, shape (pairs,)
            Positions in the rows.

        Returns
        -------
        DataFrame
            Pairs × networks' streams: log-likelihood ratios at the poorer row's quality, or NaN if either lacks it.
        """
        evidence = pd.DataFrame(index=range(len(first)))
        for name, (embedding, cosine) in ((name, system) for name, system in self.streams if name in GRADES):
            evidence[name], kept = np.nan, usable(embedding, rows, optional=True)
            if len(both := np.flatnonzero(kept[first] & kept[second])):
                one, other = (np.cumsum(kept)[side[both]] - 1 for side in (first, second))
                alone = Pretrained([(name, embedding)], self.quality)
                grades = grade(name, alone.stream_quality(rows[kept], np.zeros((kept.sum(), 1, 1)))[:, 0])
                scores = cosine.pair_scores(embedding.transform(rows[kept]), one, other)
                evidence.loc[both, name] = log_ratios(scores, np.fmin(grades[one], grades[other]))
        return evidence

    def pair_scores(self, rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Each pair's log-likelihood ratio: the sum of its :meth:`pair_evidence`, or NaN if there is none."""
        return self.pair_evidence(rows, first, second).sum(axis=1, min_count=1).to_numpy()

    def threshold(self, false_accept_rate: float | None = None) -> float:
        """The least score at which to accept a claim: for about equal errors, or to keep within a false accept rate.

        The second is a rule of thumb. Calibrated ratios of impostors pass log(1 / rate) far less often than the rate.
        """
        if false_accept_rate is None:
            return 0.0
        if not 0 <= false_accept_rate <= 1:
            raise AvlabError(f"false_accept_rate is a fraction from 0 to 1, not {false_accept_rate}.")
        return math.log(0.1 / false_accept_rate) if false_accept_rate else math.inf


class Supplement(SpeakerClassifier):
    """A system that has a say only where the networks need help.

    It is trained only if most speakers have ``min_clips`` rows, and it sees no picture that is left to the face mesh.
    """

    alters_rows = True

    def __init__(self, estimator: Any, min_clips: int = 1) -> None:
        self.estimator = estimator
        self.min_clips = min_clips

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        enough = np.median(counts) >= self.min_clips and usable(self, X, optional=True).any()
        self.estimator_ = train(self.estimator, _mouths(X), y, optional=True) if enough else None
        return self

    def speaker_scores(self, X: pd.DataFrame) -> np.ndarray:
        return score(self.estimator_, _mouths(X), list(self.classes_), optional=True)

    def usable(self, X: pd.DataFrame, *, optional: bool = False) -> np.ndarray:
        return usable(self.estimator, _mouths(X), optional=optional)


def _mouths(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows without their pictures of whole faces. The sound of those stays."""
    rows = complete(rows)
    kinds = rows["visual"].map(media.kind)
    whole = (rows["view"] == "face") & rows["roi_x"].isna() & (kinds != "precomputed")
    heard = rows["audio"].mask(whole & (rows["audio"] == ""), rows["visual"])
    return rows.assign(audio=heard, visual=rows["visual"].mask(whole, ""))
