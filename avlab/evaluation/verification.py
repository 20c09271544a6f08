"""Verification: accept or reject a claimed identity, at a threshold fixed without the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab import cache
from avlab.corpus.splits import FEWEST_ROWS
from avlab.errors import AvlabError, NotTestable
from avlab.evaluation import detection as measures
from avlab.evaluation.comparison import condition, prepare, title, under
from avlab.evaluation.display import Shown
from avlab.evaluation.impersonation import forgeries, rate_table
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.result import Result
from avlab.evaluation.screening import screen
from avlab.fusion.calibration import Calibration
from avlab.models.scoring import usable
from avlab.systems.pretrained import Pretrained

UNKNOWN_TEXT = "(unknown)"
NORMALISATIONS = {
    "none": lambda scores, cohort, truth: scores,
    "z": measures.z_norm,
    "t": lambda scores, cohort, truth: measures.t_norm(scores),
    "s": measures.s_norm,
}


@dataclass(repr=False, eq=False)
class Verification(Shown):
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
        decided = replace(result, scores=margins)
        unknown = decided.impostor(enrolled=False)
        return {
            "equal error rate": result.eer,
            "minimum detection cost": measures.minimum_detection_cost(result.genuine, result.impostor()),
            "Cllr": measures.cllr(result.genuine, result.impostor()),
            "minimum Cllr": measures.minimum_cllr(result.genuine, result.impostor()),
            "false rejects": float(np.mean(decided.genuine < 0)),
            "false accepts, enrolled": float(np.mean(decided.impostor(enrolled=True) >= 0)),
            "false accepts, never enrolled": float(np.mean(unknown >= 0)) if len(unknown) else np.nan,
        }

    def record(self) -> dict[str, Any]:
        return self.result.record()

    def percent(self) -> pd.DataFrame:
        summary = self.summary()
        costs = {name: f"{summary.pop(name):.3f}" for name in ("minimum detection cost", "Cllr", "minimum Cllr")}
        rates = {f"{name} (%)": 100 * rate for name, rate in summary.items()}
        return pd.DataFrame([{"system": self.result.system, **rates, **costs}])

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
    groups: str | None = None,
    impostors: Sequence[str] | None = None,
    normalisation: str = "none",
    false_accept_rate: float | None = None,
    impersonation: bool = False,
    degradation: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Verification:
    """Let every test row claim to be every enrolled speaker, and decide at a threshold fixed without the test rows.

    The normalisation, the calibration and the threshold all come from held-out training rows. With one clip a
    speaker there are none, and only the ``pretrained`` systems, which come calibrated, can be verified.

    Parameters
    ----------
    system, corpus, split, groups, seed
        As in :func:`evaluate`.
    impostors : list of str, optional
        Speakers who are tested, and withheld from all fitting. By default they are a fifth, drawn by the seed.
    normalisation : str
        none, z (each speaker's scores), t (each row's) or s (the mean of both).
    false_accept_rate : float, optional
        The fraction that the threshold aims at. By default it aims at equal errors.
    impersonation : bool
        Also try forgeries: the target's voice with another's lips or with a still picture, and a dubbed video.
    degradation : dict, optional
        Settings of :class:`Degradation` for the test rows.

    Returns
    -------
    Verification

    Examples
    --------
    >>> checked = verify("mfcc-rbf", corpus, "half", impostors=["S05"])
    >>> list(checked.result.scores), checked.summary()["equal error rate"] < 0.5
    (['S01', 'S02', 'S03', 'S04'], True)
    """
    if normalisation not in NORMALISATIONS:
        raise AvlabError(f"There is no normalisation {normalisation!r}. Use {', '.join(NORMALISATIONS)}.")
    if impostors is None:
        everyone = natsorted(corpus["speaker"].astype(str).unique())
        impostors = sorted(np.random.default_rng(seed).permutation(everyone)[: (len(everyone) + 1) // 5].tolist())
    (estimator,) = prepare({"": system}, seed).values()
    protocol = Protocol(corpus, split, groups=groups, impostors=impostors)
    heard = under(degradation, protocol.corpus, seed)
    (screened,) = screen([estimator], protocol, [heard] if degradation else [])
    if isinstance(screened, NotTestable):
        raise screened
    estimator = screened.fair(estimator)
    tests = [{"true claim": heard.iloc[test]} for _, test in protocol.folds]
    for test in tests if impersonation else ():
        test |= forgeries(test["true claim"][usable(estimator, test["true claim"])], seed=seed)
    kinds = [kind for kind in tests[0] if all(kind in test for test in tests)]
    rounds = [(train, [test[kind] for kind in kinds]) for (train, _), test in zip(protocol.folds, tests, strict=True)]
    results, thresholds = protocol.run_one(estimator, rounds, title(system)), []
    for fold, (train, _) in enumerate(protocol.folds):
        try:
            held_out = development_scores(estimator, protocol, train)
        except NotTestable:
            if not isinstance(estimator, Pretrained) or normalisation != "none":
                raise
            thresholds.append(estimator.threshold(false_accept_rate))  # its scores come calibrated
            continue
        cohort, truth = held_out.scores.to_numpy(copy=True), held_out.truth

        def normalise(raw: np.ndarray, cohort: np.ndarray = cohort, truth: np.ndarray = truth) -> np.ndarray:
            return np.where(np.isnan(raw), np.nan, NORMALISATIONS[normalisation](raw, cohort, truth))

        held_out.scores[:] = normalise(cohort)
        calibration = Calibration().fit(held_out.genuine, held_out.impostor())
        share = protocol.development_share(train)
        threshold = fixed_threshold(held_out.genuine, held_out.impostor(), share, false_accept_rate)
        thresholds.append(float(calibration.transform(threshold)))
        for result in results:
            rows = result.tested["fold"].to_numpy() == fold
            result.scores[rows] = calibration.transform(normalise(result.scores.to_numpy()[rows]))
    accepted = [
        each.rows[["speaker"]].assign(claim=kind, accepted=each.genuine >= np.take(thresholds, each.rows["fold"]))
        for kind, each in zip(kinds, results, strict=True)
    ]
    label = f"{next(iter(condition(**degradation or {})))}, with impostors withheld"
    result = replace(results[0], condition=label, degradation={**(degradation or {})}, seed=seed)
    result.notes, result.clue = screened.notes, screened.clue
    table = rate_table(pd.concat(accepted)) if impersonation else None
    return Verification(result, np.array(thresholds), list(impostors), table)


def fixed_threshold(
    genuine: np.ndarray, impostor: np.ndarray, share: float, false_accept_rate: float | None = None
) -> float:
    """The threshold for a system, from the development scores of one that had only a ``share`` of its training rows.

    More takes raise the genuine scores, and leave the impostors' much as they are. So the point of equal errors in
    development is too lax. Errors fall about in proportion to the takes, and the aim for false accepts falls with them.
    """
    if false_accept_rate is not None:
        return measures.threshold_at(genuine, impostor, false_accept_rate)
    aim = share * measures.equal_error_rate(genuine, impostor)
    return max(measures.threshold_at(genuine, impostor), measures.threshold_at(genuine, impostor, aim))


def development_scores(system: Any, protocol: Protocol, train: np.ndarray, *, text_known: bool = True) -> Result:
    """Held-out scores of training rows. Each fold also withholds other speakers, who stand in for unknown ones.

    Where the text is known, a fusion keeps the rule that all the training rows give it. A rule of the fold's own would
    be on another scale, as with one take left it can only learn from models that hold out whole texts.
    """
    speakers, folds = natsorted(set(protocol.labels[train])), []
    for number, (inside, outside) in enumerate(protocol.development_folds(train)):
        fewer = inside[~pd.Index(protocol.labels[inside]).isin(speakers[number::5])]
        folds.append((fewer if len(fewer) >= FEWEST_ROWS and len(set(protocol.labels[fewer])) > 1 else inside, outside))
    if not text_known:
        return protocol.run_one(system, protocol.rounds(folds, [protocol.corpus.assign(text=UNKNOWN_TEXT)]))[0]
    return protocol.run_one(system, protocol.rounds(folds), rule_rows=protocol.corpus.iloc[protocol.ordered(train)])[0]
