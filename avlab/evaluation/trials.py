"""Verification of people never seen: do these two recordings show one person? See notebook 11."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import normalize

from avlab import cache
from avlab.corpus.manifest import complete
from avlab.errors import AvlabError, Leak
from avlab.evaluation import detection
from avlab.evaluation.comparison import prepare, title
from avlab.evaluation.display import Shown
from avlab.evaluation.pairs import Pairs, draw_trials, read_trials
from avlab.evaluation.resampling import detection_figures
from avlab.evaluation.scores import networks
from avlab.evaluation.screening import without_streams
from avlab.frames import as_vectors
from avlab.fusion.calibration import Calibration
from avlab.fusion.streams import Fusion
from avlab.io.files import File
from avlab.models.cosine import pair_cosines
from avlab.models.scoring import stateless, streams_read, usable
from avlab.systems.descriptions import modality

UNCALIBRATED = "With no training speakers, the scores are plain cosines, so only the minimum Cllr means anything."


@dataclass(repr=False, eq=False)
class TrialResult(Shown):
    """The score of each pair, and the measures of the field. ``avlab.plots.det([result])`` draws its DET curve.

    Attributes
    ----------
    scores : DataFrame
        A row for each pair: the names of its ``enrol`` and ``test`` recordings, ``genuine`` and ``score``.
    prior : float
        The share of genuine pairs that the detection cost expects.

    Examples
    --------
    >>> scores = pd.DataFrame({"enrol": "a", "test": ["b", "c"], "genuine": [True, False], "score": [2.0, -2.0]})
    >>> TrialResult("mine", scores).eer
    0.0
    """

    system: str
    scores: pd.DataFrame
    prior: float = 0.01
    modality: str = "both"
    networks: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def genuine(self) -> np.ndarray:
        """The scores of the pairs of one person; minus infinity where there is none, which counts as a rejection."""
        return np.fmax(self.scores["score"][self.scores["genuine"]].to_numpy(), -np.inf)

    def impostor(self) -> np.ndarray:
        """The scores of the pairs of two people."""
        return np.fmax(self.scores["score"][~self.scores["genuine"]].to_numpy(), -np.inf)

    @property
    def eer(self) -> float:
        return detection.equal_error_rate(self.genuine, self.impostor())

    @property
    def min_dcf(self) -> float:
        return detection.minimum_detection_cost(self.genuine, self.impostor(), prior=self.prior)

    @property
    def cllr(self) -> float:
        return detection.cllr(self.genuine, self.impostor())

    @cached_property
    def intervals(self) -> dict[str, float]:
        """The EER and the minimum cost with their 95 % intervals. Clips that genuine pairs link are one person."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        clips, names = pd.factorize(np.concatenate([self.scores["enrol"], self.scores["test"]]))
        links = clips.reshape(2, -1)[:, self.scores["genuine"]]
        graph = coo_array((np.ones(links.shape[1]), tuple(links)), (len(names), len(names)))
        first, second = connected_components(graph, directed=False)[1][clips.reshape(2, -1)]
        return detection_figures(self.scores.assign(first=first, second=second), self.prior)

    def summary(self) -> dict[str, Any]:
        """The headline figures, with rates as fractions."""
        counts = {"n_trials": len(self.scores), "n_genuine": len(self.genuine)}
        costs = {
            "prior": self.prior,
            "cllr": self.cllr,
            "min_cllr": detection.minimum_cllr(self.genuine, self.impostor()),
        }
        return {
            "system": self.system,
            **counts,
            **self.intervals,
            **costs,
            "networks": self.networks,
            "notes": self.notes,
        }

    def record(self) -> dict[str, Any]:
        return {"kind": "trials", "rows": [self.summary()]}

    def percent(self) -> pd.DataFrame:
        figures = self.summary()
        rates = {"EER (%)": "eer", "from (%)": "eer_low", "to (%)": "eer_high"}
        costs = {f"minDCF at {self.prior:g}": "min_dcf", "Cllr": "cllr", "minimum Cllr": "min_cllr"}
        row = {"system": self.system, "pairs": figures["n_trials"]} | {
            name: 100 * figures[rates[name]] for name in rates
        }
        return pd.DataFrame([row | {name: f"{figures[costs[name]]:.3f}" for name in costs}])

    def __repr__(self) -> str:
        return "\n".join([self.percent().round(2).iloc[0].to_string(), *self.notes])

    def to_kaldi(self) -> str:
        """A line of ``enrol test score`` for each pair, as Kaldi's and WeSpeaker's tools read them."""
        table = self.scores[["enrol", "test", "score"]]
        return table.to_csv(sep=" ", header=False, index=False, na_rep="-inf", float_format="%.6g", lineterminator="\n")


@cache.session()
def trials(
    pairs: File | Pairs,
    system: Any = "pretrained",
    *,
    root: File = ".",
    training: pd.DataFrame | None = None,
    prior: float = 0.01,
    keep_going: bool = False,
    seed: int = 0,
    name: str = "",
) -> TrialResult:
    """Score pairs of recordings of people whom the system has never seen. Each recording is embedded once.

    In a list, no pair changes another's score. Two files of different sampling rates are compared at the lower one,
    for which the other is embedded again. A pipeline that was fitted on ``training`` keeps to the rate of that.

    Parameters
    ----------
    pairs : path or Pairs
        A trial list in VoxCeleb's form (``1 a.wav b.wav``) or Kaldi's (``a b target``), or :func:`draw_trials`'s pairs.
    system : str or transformer
        One of the ``pretrained`` systems, or any pipeline that makes a vector of each row. Vectors are compared by
        their cosine.
    root : path
        The folder of the list's recordings. A ``wav.scp`` there gives the files of Kaldi's names.
    training : DataFrame, optional
        Rows of other people. They fit a pipeline, centre its vectors, and calibrate the cosines as log-likelihood
        ratios. Drawn pairs bring their own.
    prior : float
        The share of genuine pairs that the detection cost expects.
    keep_going : bool
        Reject the pairs of an unusable recording, and do not stop for it.
    seed : int
        Seeds every part of the system that has no seed.
    name : str, optional
        What to call the system in tables and figures.

    Returns
    -------
    TrialResult

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> supervectors = make_pipeline(avlab.RootCepstra(), avlab.Supervector(8))
    >>> result = trials(avlab.draw_trials(corpus), supervectors)
    >>> list(result.scores), result.eer < 0.5
    (['enrol', 'test', 'genuine', 'score'], True)
    """
    detection.minimum_detection_cost([1], [0], prior=prior)  # refuses a wrong prior before any work
    (estimator,) = prepare({"": system}, seed).values()
    if not hasattr(estimator, "pair_scores") and not hasattr(estimator, "transform"):
        raise AvlabError(f"{title(system)} knows enrolled speakers only. Use pretrained, or a pipeline of features.")
    pairs = pairs if isinstance(pairs, Pairs) else read_trials(pairs, root)
    if len(set(pairs.genuine)) < 2:
        raise AvlabError("The list needs pairs of both kinds: of one person, and of two.")
    training, notes = pairs.training if training is None else training, []
    if training is not None and (seen := set(training["speaker"]) & set(pairs.rows.get("speaker", ()))):
        raise Leak(f"{', '.join(sorted(seen))} would be both trained on and tested. Train on other people.")
    rows = pairs.rows.drop(columns="speaker", errors="ignore")
    rows = rows.assign(_keep_going=True) if keep_going else rows
    if hasattr(estimator, "pair_scores"):
        scores = pairs._replace(rows=rows).scored(estimator.pair_scores)
        if isinstance(estimator, Fusion) and (rows["visual"] == "").all():  # name only what had a say
            seeing = [stream for stream, each in estimator.streams if "picture" in streams_read(each)]
            estimator = without_streams(estimator, seeing)
    else:
        scores = _vector_scores(estimator, pairs._replace(rows=rows, training=training), seed)
        notes += [UNCALIBRATED] * (training is None)
    if unscored := np.isnan(scores).sum():
        notes.append(f"{unscored} pairs could not be scored, and count as rejected.")
    if "speaker" in pairs.rows and (pairs.rows["session"] == "").all():
        notes.append("No sessions are named, so a genuine pair may share one, which flatters the rates.")
    table = {"enrol": rows.index[pairs.first], "test": rows.index[pairs.second], "genuine": pairs.genuine}
    table["score"] = scores
    return TrialResult(
        name or title(system), pd.DataFrame(table), prior, modality(estimator), networks(estimator), notes
    )


def _vector_scores(pipeline: Any, pairs: Pairs, seed: int) -> np.ndarray:
    if pairs.training is None:
        if not stateless(pipeline):
            raise AvlabError("This pipeline learns from rows. Give `training`: rows of people who are in no pair.")
        return pairs.scored(partial(_cosines, pipeline, 0.0))
    training = complete(pairs.training)
    training = training[usable(pipeline, training)]
    centre = as_vectors(pipeline.fit_transform(training.drop(columns="speaker"), training["speaker"])).mean(axis=0)
    known = draw_trials(training, training["speaker"].astype(str).unique().tolist(), seed=seed)
    cosines = _cosines(pipeline, centre, known.rows, known.first, known.second)
    calibration = Calibration().fit(cosines[known.genuine], cosines[~known.genuine])
    rows = pairs.rows.assign(analysis_rate=training["analysis_rate"].min())  # what was learnt holds at no other
    return calibration.transform(_cosines(pipeline, centre, rows, pairs.first, pairs.second))


def _cosines(pipeline: Any, centre: Any, rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if not (kept := usable(pipeline, rows)).any():
        return np.full(len(first), np.nan)
    found = normalize(as_vectors(pipeline.transform(rows[kept].drop(columns="speaker", errors="ignore"))) - centre)
    vectors = np.full((len(kept), found.shape[1]), np.nan, np.float32)
    vectors[kept] = found
    return pair_cosines(vectors, first, second).astype(float)
