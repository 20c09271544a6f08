"""Forged claims, put together from real recordings, and the synchrony check that needs no enrolment."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab.corpus.clip import clips
from avlab.corpus.degradation import degrade
from avlab.corpus.manifest import BOX, complete, sound_files
from avlab.corpus.splits import standard_order
from avlab.errors import NotTestable
from avlab.evaluation.detection import threshold_at
from avlab.evaluation.metrics import accuracy_interval
from avlab.models.scoring import usable

DUBBED = "own lips, own voice from another utterance"


def forgeries(rows: pd.DataFrame, *, seed: int = 0) -> dict[str, pd.DataFrame]:
    """Three forged copies of the rows, each still naming its target as the speaker. No file is written.

    The target's voice goes with another's lips (saying the same text, where possible) and with the target's own still
    picture; and the target's lips go with the target's voice from another utterance (of another text, where possible).
    The last two are made of video only: of a still picture, they would be true claims.
    """
    rows = rows[rows["visual"] != ""]
    if rows["speaker"].nunique() < 2:
        raise NotTestable("Impersonation needs pictures of at least two speakers.")
    order, moving = standard_order(rows), np.array([not clip.is_still for clip in clips(rows)])
    random = np.random.default_rng(seed)
    speakers, texts = (rows[name].factorize()[0] for name in ("speaker", "text"))
    spans = rows[["start", "end"]].astype(object).where(rows[["start", "end"]].notna(), None)
    rows = rows.assign(
        audio=sound_files(rows),
        _sound_span=list(spans.itertuples(index=False, name=None)),
    )

    def borrow(columns: list[str], *, own: bool) -> pd.DataFrame:
        lenders = np.full(len(rows), -1)
        for row in order:
            allowed = ((speakers == speakers[row]) == own) & (np.arange(len(rows)) != row)
            preferred = allowed & ((texts == texts[row]) != own)
            if allowed.any():
                lenders[row] = random.choice(order[(preferred if preferred.any() else allowed)[order]])
        return rows.assign(**{name: rows[name].to_numpy()[lenders] for name in columns})[lenders >= 0]

    forged = {
        "own voice, another's lips": borrow(["visual", "view", "start", "end", *BOX], own=False),
        "own voice, own still picture": degrade(rows[moving], still=True),
        DUBBED: borrow(["audio", "_sound_span"], own=True)[lambda forged: forged.index.isin(rows.index[moving])],
    }
    return {kind: some for kind, some in forged.items() if len(some)}


def synchrony_check(scorer: Any, corpus: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """How often a synchrony scorer accepts true claims and forgeries, from people whom it has never seen.

    A third of the speakers fit the scorer, a third fix its threshold, and a third are tested; then the parts rotate.

    Parameters
    ----------
    scorer : estimator
        Has ``score_samples`` for corpus rows, which is higher where sound and lips belong together.
    corpus : DataFrame
        Video with sound, of at least three speakers with two utterances each.
    seed : int
        Draws the recordings that the forgeries borrow.

    Returns
    -------
    DataFrame
        For each kind of claim: the number of ``trials``, and the fraction ``accepted`` with its 95 % interval.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> table = synchrony_check(make_pipeline(avlab.sound_and_lips(), avlab.Synchrony()), corpus)
    >>> float(table.loc["own voice, own still picture", "accepted"])
    0.0
    """
    corpus = complete(corpus[usable(scorer, corpus)])
    corpus = corpus.iloc[standard_order(corpus)]
    if corpus["speaker"].nunique() < 3:
        raise NotTestable("The synchrony check needs at least three speakers.")
    third = {speaker: place % 3 for place, speaker in enumerate(sorted(set(corpus["speaker"])))}
    claims, outcomes = {"true claim": corpus, **forgeries(corpus, seed=seed)}, []
    if DUBBED not in claims or claims[DUBBED]["speaker"].map(third).nunique() < 3:
        raise NotTestable("The synchrony check needs two utterances of each speaker.")
    for turn in range(3):
        fitting, fixing, tested = (
            {claim: rows[rows["speaker"].map(third) == (turn + part) % 3] for claim, rows in claims.items()}
            for part in range(3)
        )
        fitted = clone(scorer).fit(fitting["true claim"].drop(columns="speaker"))

        def scores(rows: pd.DataFrame, fitted: Any = fitted) -> np.ndarray:
            kept, values = usable(fitted, rows), np.full(len(rows), -np.inf)
            values[kept] = fitted.score_samples(rows[kept].drop(columns="speaker")) if kept.any() else []
            return values

        threshold = threshold_at(scores(fixing["true claim"]), scores(fixing[DUBBED]))
        for claim, rows in tested.items():
            accepted = scores(rows) >= threshold
            outcomes.append(pd.DataFrame({"claim": claim, "speaker": rows["speaker"], "accepted": accepted}))
    return rate_table(pd.concat(outcomes))


def rate_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    """For each kind of claim: the number of trials, and the share accepted with its 95 % interval."""
    rates = {
        claim: (len(rows), rows["accepted"].mean(), *accuracy_interval(rows["accepted"], rows["speaker"]))
        for claim, rows in outcomes.groupby("claim", sort=False)
    }
    return pd.DataFrame.from_dict(rates, "index", columns=["trials", "accepted", "low", "high"]).rename_axis("claim")
