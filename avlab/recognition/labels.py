"""Find the rows that seem to be somebody else, and the names that seem to be one person. See notebook 12."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from avlab import cache
from avlab.corpus.manifest import complete
from avlab.errors import NotTestable
from avlab.evaluation.analysis import centred_vectors
from avlab.features.pretrained import FaceEmbedding, VoiceEmbedding
from avlab.features.robust import RootCepstra, Texture
from avlab.features.sequence import Statistics
from avlab.models.scoring import usable

COLUMNS = ["line", "kind", "speaker", "seems_to_be", "message"]


@cache.session()
def check_labels(corpus: pd.DataFrame, features: Any = None) -> pd.DataFrame:
    """Compare each clip with each speaker's other clips, and list the labels that do not fit.

    A score counts as a match if it lies nearer to the usual score of a clip against its own speaker than to the usual
    best score against another. A row is listed if it matches another speaker and not its own, or if it fits its own
    no better than one impostor in twenty does. Two names are listed if the clips of each match the other.

    Parameters
    ----------
    corpus : DataFrame
        From :func:`load_corpus`. Unusable rows are passed over.
    features : transformer or list of them, optional
        Each makes one vector of a row. By default they are the pretrained voice and face embeddings or, where the
        corpus has neither waveforms nor faces, cepstra and the mouth's texture.

    Returns
    -------
    DataFrame
        By manifest line: the ``kind`` ("row" or "name"), the ``speaker``, whom it ``seems_to_be`` ("" for nobody in
        the corpus) and a ``message``. These are suspicions: listen before you change a label.

    Examples
    --------
    >>> rows = corpus.assign(speaker=corpus["speaker"].mask(corpus.index == 2, "S04"))
    >>> check_labels(rows, avlab.Texture()).loc[2, "seems_to_be"]
    'S01'
    """
    corpus = complete(corpus).astype({"speaker": str}).assign(_keep_going=True)
    truth, speakers = corpus["speaker"].factorize(sort=True)
    scores = _scores(corpus, truth, _present(corpus, features))
    own = scores[np.arange(len(truth)), truth]
    others = np.where(truth[:, None] == np.arange(len(speakers)), np.nan, scores)
    rivals, best = np.nan_to_num(others, nan=-np.inf).argmax(axis=1), np.fmax.reduce(others, axis=1)
    if np.isnan(own).all():
        raise NotTestable("Checking labels needs two clips of some speakers, to learn how alike those are.")
    usual = np.nanmedian(own)
    match, deviation = (usual + np.nanmedian(best)) / 2, 1.48 * np.nanmedian(abs(own - usual))
    ordinary = min(np.nanpercentile(others, 95), usual - 3 * deviation)  # weak features must not accuse every row
    likeness, found = pd.DataFrame(others).groupby(truth).median().to_numpy(), []
    twins = np.minimum(likeness, likeness.T) > match
    for one, other in zip(*np.nonzero(np.tril(twins)), strict=True):
        message = f"speakers {speakers[one]} and {speakers[other]} seem to be one person."
        found.append((corpus.index[truth == one][0], "name", speakers[one], speakers[other], message))
    for row in np.flatnonzero((own < match) & ((best > match) | (own < ordinary)) & ~twins[truth, rivals]):
        name, rival = speakers[truth[row]], speakers[rivals[row]] if best[row] > match else ""
        message = f"this row is labelled {name}, but seems to be {rival or 'somebody who is not in the corpus'}."
        found.append((corpus.index[row], "row", name, rival, message))
    return pd.DataFrame(found, columns=COLUMNS).set_index("line").sort_index()


def _present(corpus: pd.DataFrame, features: Any) -> list[Any]:
    """Those of the features, or of the first set of default ones, that at least two speakers have."""
    defaults = [VoiceEmbedding(), FaceEmbedding()], [make_pipeline(RootCepstra(), Statistics()), Texture()]
    for choice in defaults if features is None else [features if isinstance(features, list) else [features]]:
        if present := [each for each in choice if corpus["speaker"][usable(each, corpus, optional=True)].nunique() > 1]:
            return present
    raise NotTestable("Checking labels needs usable recordings of at least two speakers.")


def _scores(corpus: pd.DataFrame, truth: np.ndarray, features: list[Any]) -> np.ndarray:
    """Rows × speakers: the cosine with the sum of each speaker's other rows, averaged over the streams."""
    streams = np.full((len(features), len(corpus), truth.max() + 1), np.nan)
    for stream, each in zip(streams, features, strict=True):
        rows, vectors = centred_vectors(each, corpus.reset_index(drop=True))
        labels, sums = truth[rows.index], np.zeros((stream.shape[1], vectors.shape[1]))
        np.add.at(sums, labels, vectors)
        counts = np.bincount(labels, minlength=len(sums))
        stream[rows.index] = np.where(counts > 0, vectors @ normalize(sums).T, np.nan)
        without_itself = np.vecdot(vectors, normalize(sums[labels] - vectors))
        stream[rows.index, labels] = np.where(counts[labels] > 1, without_itself, np.nan)
    return np.ma.masked_invalid(streams).mean(axis=0).filled(np.nan)
