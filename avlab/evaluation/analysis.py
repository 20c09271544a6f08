"""Why a system fails, and for whom. Notebook 12 shows each of these."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab.errors import AvlabError, NotTestable
from avlab.evaluation.detection import error_rates, threshold_at
from avlab.evaluation.resampling import detection_figures, resampled
from avlab.features.robust import PictureQuality, SoundQuality
from avlab.frames import as_vectors
from avlab.models.scoring import best_column, seeded, usable

if TYPE_CHECKING:
    from avlab.evaluation.result import Result

QUALITIES = {"voice": {"sound": SoundQuality()}, "lips": {"picture": PictureQuality()}}


def check_column(rows: pd.DataFrame, column: str) -> None:
    if column not in rows:
        names = (str(name) for name in rows if not str(name).startswith("_"))
        raise AvlabError(f"There is no column {column!r}. The corpus has: {', '.join(names)}.")


def claims(result: "Result") -> pd.DataFrame:
    """The trials that count, each with its test ``row``, and with people as numbers."""
    table, people = result.trials(), pd.Index(sorted({*result.tested["speaker"], *result.scores}))
    table["row"] = np.arange(len(result.tested)).repeat(result.scores.shape[1])
    table["first"], table["second"] = people.get_indexer(table["claimed"]), people.get_indexer(table["speaker"])
    enrolled = result.tested["enrolled"].to_numpy()[table["row"]]
    return table[(table["genuine"] & enrolled) | table["score"].notna()]


def detection_by(
    result: "Result", column: str, same_group: bool, threshold: float | None, prior: float
) -> pd.DataFrame:
    """See ``Result.detection_by``."""
    check_column(result.tested, column)
    trials = claims(result)
    table: dict[Any, dict[str, float]] = {}
    trials["group"] = result.tested[column].to_numpy()[trials["row"]]
    if same_group:
        everyone = result.corpus if column in result.corpus else result.tested
        members = pd.MultiIndex.from_frame(everyone[["speaker"]].assign(group=everyone[column]))
        trials = trials[pd.MultiIndex.from_frame(trials[["claimed", "group"]]).isin(members)]
    threshold = threshold_at(*_sides(trials)) if threshold is None else threshold
    for group, some in trials.groupby("group", dropna=False):
        genuine, impostor = _sides(some)
        table[group] = {"n_genuine": len(genuine), "n_impostor": len(impostor)}
        if len(genuine) and len(impostor):
            rates = zip(
                ("false_accept_rate", "false_reject_rate"), error_rates(genuine, impostor, threshold), strict=True
            )
            table[group] |= detection_figures(some, prior) | dict(rates)
    figures = [f"{name}{end}" for name in ("eer", "min_dcf") for end in ("", "_low", "_high")]
    columns = ["n_genuine", "n_impostor", *figures, "false_accept_rate", "false_reject_rate"]
    order = natsorted(table)
    return pd.DataFrame([table[group] for group in order], pd.Index(order, name=column), columns).assign(
        threshold=threshold
    )


def _sides(trials: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return trials["score"][trials["genuine"]], trials["score"][~trials["genuine"]]


def eer_difference(one: "Result", other: "Result") -> tuple[float, float, float]:
    """See ``Result.eer_against``. Both results meet the same draws of people."""
    people = len({*one.tested["speaker"], *one.scores})
    differences = resampled(claims(one), people=people)[:, 0] - resampled(claims(other), people=people)[:, 0]
    difference, (low, high) = one.eer - other.eer, np.nanpercentile(differences, [2.5, 97.5])
    one_row = 1 / one.n_test  # so that a single differing row proves nothing
    return difference, float(min(low, difference - one_row)), float(max(high, difference + one_row))


def mistakes(result: "Result", count: int | None) -> pd.DataFrame:
    """See ``Result.mistakes``. Rows that could not be scored come last."""
    scores, truth = result.scores.to_numpy(), result.truth
    best, rows = best_column(scores), np.arange(len(scores))
    margins = scores[rows, best] - scores[rows, truth]
    wrong = np.flatnonzero((truth >= 0) & (best != truth))
    wrong = wrong[np.argsort(-margins[wrong], kind="stable")]
    wrong = wrong[~result.tested.index[wrong].duplicated()][:count]
    tested = result.tested.iloc[wrong]
    table = tested[["speaker"]].assign(
        predicted=np.array([*result.scores, None], dtype=object)[best[wrong]], margin=margins[wrong]
    )
    table["rival"] = [_rival(result, row, name) for row, name in zip(wrong, table["predicted"], strict=True)]
    for stream, evidence in result.evidence.items():
        table[f"{stream} evidence"] = evidence.to_numpy()[wrong, truth[wrong]] - evidence.to_numpy()[wrong, best[wrong]]
    for name, measure in (QUALITIES.get(result.modality) or QUALITIES["voice"] | QUALITIES["lips"]).items():
        if (kept := usable(measure, tested.assign(_keep_going=True), optional=True)).any():
            table[f"{name} quality"] = pd.Series(measure.transform(tested[kept])[:, 0], tested.index[kept])
    return table.join(tested[["text", "take", "session", "audio", "visual", "start", "end"]])


def _rival(result: "Result", row: int, speaker: str | None) -> Any:
    """The line of the speaker's clip that scored most like this row, or else of their first."""
    scores = np.nan_to_num(result.scores.to_numpy())
    if len(theirs := np.flatnonzero(result.tested["speaker"] == speaker)):
        return result.tested.index[theirs[np.linalg.norm(scores[theirs] - scores[row], axis=1).argmin()]]
    return next(iter(result.corpus.index[result.corpus["speaker"] == speaker]), None)


def speaker_map(features: Any, corpus: pd.DataFrame, *, projection: Any = None, seed: int = 0) -> pd.DataFrame:
    """Place each clip on a plane, near the clips that resemble it. It is for looking, and tests nothing.

    Parameters
    ----------
    features : transformer
        Makes one vector of each row, such as ``VoiceEmbedding()``. It is fitted on these rows, without their speakers.
    corpus : DataFrame
        The clips. Those that lack the features are left out.
    projection : transformer, optional
        From unit vectors to two numbers, such as ``PCA(2)``. By default it is t-SNE.
    seed : int
        Seeds both.

    Returns
    -------
    DataFrame
        The rows, with ``x``, ``y`` and ``rival``: the line of the nearest clip by another speaker.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> points = speaker_map(make_pipeline(avlab.MFCC(), avlab.Statistics()), corpus)
    >>> bool((corpus.loc[points["rival"], "speaker"].to_numpy() != points["speaker"]).all())
    True
    """
    from sklearn.manifold import TSNE

    rows, vectors = centred_vectors(features, corpus, seed)
    speakers, nearest = rows["speaker"].factorize()[0], []
    for block in np.array_split(np.arange(len(rows)), len(rows) // 1000 + 1):
        nearest += np.where(speakers[block, None] == speakers, -np.inf, vectors[block] @ vectors.T).argmax(1).tolist()
    if projection is None:
        projection = TSNE(perplexity=min(30, (len(rows) - 1) / 3), max_iter=400, random_state=seed)
    x, y = projection.fit_transform(vectors).T[:2]
    return rows.assign(x=x, y=y, rival=rows.index[nearest])


def centred_vectors(features: Any, corpus: pd.DataFrame, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that have these features, and their vectors: less what all share, and of unit length."""
    from sklearn.preprocessing import normalize

    rows = corpus[usable(features, corpus)]
    if rows["speaker"].nunique() < 2 or len(rows) < 3:
        raise NotTestable("This needs at least three clips, of at least two speakers.")
    vectors = as_vectors(seeded(features, seed).fit_transform(rows.drop(columns="speaker")))
    return rows, normalize(vectors - vectors.mean(axis=0))
