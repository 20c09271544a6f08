"""Verification: accept or reject a claimed identity, at a threshold fixed without the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab import cache
from avlab.corpus.degradation import degrade
from avlab.corpus.splits import FEWEST_ROWS
from avlab.errors import AvlabError
from avlab.evaluation import detection as measures
from avlab.evaluation.comparison import prepare
from avlab.evaluation.impersonation import forgeries, rate_table
from avlab.evaluation.protocol import Protocol, modality
from avlab.evaluation.result import Result
from avlab.fusion.calibration import Calibration
from avlab.models.enrolment import score_all
from avlab.models.scoring import usable

UNKNOWN_TEXT = "(unknown)"
NORMALISATIONS = {
    "none": lambda scores, cohort, truth: scores,
    "z": measures.z_norm,
    "t": lambda scores, cohort, truth: measures.t_norm(scores),
    "s": measures.s_norm,
}


@dataclass(repr=False, eq=False)
class Verification:
    """``result`` holds calibrated log-likelihood ratios, and ``thresholds`` each fold's threshold on that scale.

    ``impersonation`` gives the share of true claims, and of each forgery, that was accepted, if that was asked for.
    """

    result: Result
    thresholds: np.ndarray
    impostors: list[str]
    impersonation: pd.DataFrame | None = None

    def summary(self) -> dict[str, float]:
        """Measures over all thresholds, then the error rates at the fixed one. Rates are fractions."""
        result = self.result
        margins = result.scores.sub(self.thresholds[result.tested["fold"]], axis=0)
        decided = Result(result.system, result.split, result.tested, margins)
        strangers = decided.impostor(enrolled=False)
        return {
            "equal error rate": result.eer,
            "minimum detection cost": measures.minimum_detection_cost(result.genuine, result.impostor()),
            "Cllr": measures.cllr(result.genuine, result.impostor()),
            "minimum Cllr": measures.minimum_cllr(result.genuine, result.impostor()),
            "false rejects": float(np.mean(decided.genuine < 0)),
            "false accepts, enrolled": float(np.mean(decided.impostor(enrolled=True) >= 0)),
            "false accepts, never enrolled": float(np.mean(strangers >= 0)) if len(strangers) else np.nan,
        }

    def __repr__(self) -> str:
        return "\n".join(
            [*(f"{name:<31}{value:.4f}" for name, value in self.summary().items()), *self.result.all_notes]
        )


@cache.session()
def verify(
    system: Any,
    corpus: pd.DataFrame,
    split: Any = None,
    *,
    impostors: Sequence[str] | None = None,
    normalisation: str = "none",
    false_accept_rate: float | None = None,
    impersonation: bool = False,
    degradation: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Verification:
    """Test every claim of every test row, by enrolled speakers and by ``impostors`` who are withheld from all fitting.

    By default a fifth of the speakers, drawn by the seed, are impostors. The ``normalisation`` (none, z, t or s), the
    calibration and the threshold come from held-out training rows. The threshold aims at ``false_accept_rate``, or else
    at equal errors. ``impersonation`` also tries the forgeries of :func:`forgeries`.
    """
    if normalisation not in NORMALISATIONS:
        raise AvlabError(f"There is no normalisation {normalisation!r}. Use {', '.join(NORMALISATIONS)}.")
    if impostors is None:
        everyone = natsorted(corpus["speaker"].astype(str).unique())
        impostors = sorted(np.random.default_rng(seed).permutation(everyone)[: (len(everyone) + 1) // 5].tolist())
    (estimator,) = prepare({"": system}, seed).values()
    protocol = Protocol(corpus, split, impostors=impostors)
    heard = degrade(protocol.corpus, seed=seed, **degradation) if degradation else protocol.corpus
    notes = protocol.check(estimator, [heard] if degradation else [])
    tests = [{"true claim": heard.iloc[test]} for _, test in protocol.folds]
    for test in tests if impersonation else ():
        test |= forgeries(test["true claim"][usable(estimator, test["true claim"])], seed=seed)
    jobs = [
        (protocol.enrol(estimator, train), [*test.values()])
        for (train, _), test in zip(protocol.folds, tests, strict=True)
    ]
    ratios, thresholds, accepted = [], [], []
    for (train, _), test, (scores, _) in zip(protocol.folds, tests, score_all(jobs, protocol.speakers), strict=True):
        held_out = development_scores(estimator, protocol, train)
        cohort, truth = held_out.scores.to_numpy(copy=True), held_out.truth

        def normalise(raw: np.ndarray, cohort: np.ndarray = cohort, truth: np.ndarray = truth) -> np.ndarray:
            return np.where(np.isnan(raw), np.nan, NORMALISATIONS[normalisation](raw, cohort, truth))

        held_out.scores[:] = normalise(cohort)
        calibration = Calibration().fit(held_out.genuine, held_out.impostor())
        threshold = calibration.transform(
            measures.threshold_at(held_out.genuine, held_out.impostor(), false_accept_rate)
        )
        calibrated = [calibration.transform(normalise(each)) for each in scores]
        ratios.append(calibrated[0])
        thresholds.append(threshold)
        for (claim, rows), each in zip(test.items(), calibrated, strict=True):
            target = pd.Index(protocol.speakers).get_indexer(rows["speaker"])
            outcome = {
                "claim": claim,
                "speaker": rows["speaker"],
                "accepted": each[np.arange(len(rows)), target] >= threshold,
            }
            accepted.append(pd.DataFrame(outcome)[rows["speaker"].isin(set(protocol.labels[train])).to_numpy()])
    name = system if isinstance(system, str) else type(system).__name__
    result = protocol.result(ratios, system=name, seed=seed, notes=notes, modality=modality(estimator))
    return Verification(
        result, np.array(thresholds), list(impostors), rate_table(pd.concat(accepted)) if impersonation else None
    )


def development_scores(system: Any, protocol: Protocol, train: np.ndarray, *, text_known: bool = True) -> Result:
    """Held-out scores of training rows. Each fold also withholds other speakers, who stand in for strangers."""
    speakers, folds = natsorted(set(protocol.labels[train])), []
    for number, (inside, outside) in enumerate(protocol.development_folds(train)):
        fewer = inside[~pd.Index(protocol.labels[inside]).isin(speakers[number::5])]
        folds.append((fewer if len(fewer) >= FEWEST_ROWS and len(set(protocol.labels[fewer])) > 1 else inside, outside))
    rows = protocol.corpus if text_known else protocol.corpus.assign(text=UNKNOWN_TEXT)
    jobs = [(protocol.enrol(system, inside), [rows.iloc[outside]]) for inside, outside in folds]
    return protocol.result([scores for (scores,), _ in score_all(jobs, protocol.speakers)], folds, system="rehearsal")
