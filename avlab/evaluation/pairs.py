"""Pairs of recordings to compare: read from a trial list, or drawn from a corpus."""

import glob
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab.corpus.bandwidth import stated_rates
from avlab.corpus.duplicates import recordings
from avlab.corpus.manifest import HIGHEST_RATE, complete
from avlab.corpus.splits import standard_order
from avlab.errors import AvlabError, BadRows, NotTestable
from avlab.io import media
from avlab.io.files import KINDS, File

VOXCELEB, KALDI = {"1": True, "0": False}, {"target": True, "nontarget": False}
MAX_LIST_BYTES = 10**9


class Pairs(NamedTuple):
    """``first`` and ``second`` are positions in ``rows``, whose index names each recording once.

    ``genuine`` says which pairs are of one person. ``training`` holds rows of other people, if there are any.
    """

    rows: pd.DataFrame
    first: np.ndarray
    second: np.ndarray
    genuine: np.ndarray
    training: pd.DataFrame | None = None

    def scored(self, score: Callable[[pd.DataFrame, np.ndarray, np.ndarray], np.ndarray]) -> np.ndarray:
        """``score(rows, first, second)``, with each pair at the lower ``analysis_rate`` of its own two rows.

        A wider band then does not count as a difference, and a narrow file changes no other pair's score.
        """
        sides, scores = np.array([self.first, self.second]), np.empty(len(self.first))
        rates = self.rows["analysis_rate"].to_numpy()[sides].min(axis=0)
        for rate in np.unique(rates):
            used, places = np.unique(sides[:, rates == rate], return_inverse=True)
            scores[rates == rate] = score(self.rows.iloc[used].assign(analysis_rate=rate), *places.reshape(2, -1))
        return scores


def read_trials(path: File, root: File) -> Pairs:
    """Read a list in VoxCeleb's form, ``1 a.wav b.wav``, or in Kaldi's, ``a b target``.

    A name is an entry of ``root/wav.scp``, or else a path under ``root``, whose suffix may be absent or another.
    """
    path, root = Path(path).expanduser(), Path(root).expanduser().absolute()
    table = _words(path, 3)
    voxceleb = table[0].iloc[0] in VOXCELEB and table[2].iloc[0].lower() not in KALDI
    genuine = table[0].map(VOXCELEB) if voxceleb else table[2].str.lower().map(KALDI)
    if len(wrong := table.index[genuine.isna() | (table[2] == "")]):
        advice = (
            "Write `1 a.wav b.wav` or `0 ...`, as VoxCeleb does; or `a b target` or `... nontarget`, as Kaldi does."
        )
        raise AvlabError(f"{path.name} line {wrong[0]} is no trial. {advice}")
    places, names = pd.factorize(table[[1, 2] if voxceleb else [0, 1]].to_numpy().ravel())
    listed = dict(_words(root / "wav.scp", 2).to_numpy()) if (root / "wav.scp").is_file() else {}
    files = [_find(root / listed.get(name, name).replace("\\", "/")) for name in names]
    if absent := [number for number, file in enumerate(files) if not file]:
        lines = table.index[np.unique(places, return_index=True)[1] // 2]
        raise BadRows([f"{path.name} line {lines[n]}: there is no {names[n]} under {root.name}." for n in absent[:20]])
    heard = np.array([media.kind(file) in ("sound", "precomputed") for file in files])
    rows = pd.DataFrame({"audio": np.where(heard, files, ""), "visual": np.where(heard, "", files)}, names)
    rows["analysis_rate"] = [min(rate or HIGHEST_RATE, HIGHEST_RATE) for rate in stated_rates(files)]
    return Pairs(complete(rows), places[0::2], places[1::2], genuine.to_numpy(dtype=bool))


def _words(path: Path, count: int) -> pd.DataFrame:
    """The words of each line that has any, by line number. A name with spaces stands in quotation marks."""
    try:
        if path.stat().st_size > MAX_LIST_BYTES:
            raise AvlabError(f"{path.name} is past the limit of {MAX_LIST_BYTES // 10**6} MB for a list.")
        options = {"dtype": str, "keep_default_na": False, "skip_blank_lines": False, "encoding": "utf-8-sig"}
        table = pd.read_csv(path, sep=r"\s+", header=None, names=range(count + 1), **options).fillna("")
    except UnicodeDecodeError:
        raise AvlabError(f"{path.name} is not UTF-8 text. Save it as that.") from None
    except (OSError, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise AvlabError(f"{path.name} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if not isinstance(table.index, pd.RangeIndex) or (table[count] != "").any():
        line = int((table[count] != "").to_numpy().argmax()) + 1
        raise AvlabError(f"{path.name} line {line} has over {count} words. Quote a name with spaces; give no command.")
    table = table.set_axis(table.index + 1).drop(columns=count)
    if (table[0] == "").all():
        raise AvlabError(f"{path.name} is empty.")
    return table[table[0] != ""]


def _find(file: Path) -> str:
    if file.is_file():
        return str(file)
    stem = file.stem if file.suffix[1:].lower() in KINDS else file.name
    found = [str(each) for each in file.parent.glob(f"{glob.escape(stem)}.*") if each.suffix[1:].lower() in KINDS]
    return min(found, key=lambda each: (media.kind(each) != "sound", each), default="")


def draw_trials(
    corpus: pd.DataFrame, tested: Sequence[str] | None = None, *, max_pairs: int = 100_000, seed: int = 0
) -> Pairs:
    """Pairs of clips by people whom no fitting will see. Two clips of one person never share a session or a recording.

    Parameters
    ----------
    corpus : DataFrame
        From :func:`load_corpus`.
    tested : list of str, optional
        The speakers of the pairs; by default half of them, drawn by the seed. The others' rows become ``training``.
    max_pairs : int
        The most pairs of each kind, genuine and impostor.
    seed : int
        Draws the speakers and the pairs.

    Returns
    -------
    Pairs
        For :func:`trials`.

    Examples
    --------
    >>> pairs = draw_trials(corpus, ["S01", "S02"])
    >>> int(pairs.genuine.sum()), len(pairs.genuine), pairs.training["speaker"].nunique()
    (216, 540, 3)
    """
    corpus, random = complete(corpus).astype({"speaker": str}), np.random.default_rng(seed)
    corpus, everyone = corpus.iloc[standard_order(corpus)], natsorted(corpus["speaker"].unique())
    tested = random.permutation(everyone)[len(everyone) // 2 :].tolist() if tested is None else tested
    if unknown := set(tested) - set(everyone):
        raise AvlabError(f"The corpus has no speaker {', '.join(map(str, unknown))}.")
    chosen = corpus["speaker"].isin(tested)
    rows, speakers = corpus[chosen], corpus["speaker"][chosen].factorize()[0]
    own = [group[_some_pairs(len(group), 4 * max_pairs // len(tested) + 1, random)] for group in _groups(speakers)]
    same, others = np.hstack([np.empty((2, 0), int), *own]), _some_pairs(len(rows), 2 * max_pairs, random)
    sessions = np.where(rows["session"] == "", -1, rows["session"].factorize()[0])
    for labels in (sessions, recordings(rows, "sound"), recordings(rows, "picture")):
        same = same[:, (labels[same[0]] != labels[same[1]]) | (labels[same[0]] < 0)]
    kinds = same, others[:, speakers[others[0]] != speakers[others[1]]]
    if not all(kind.size for kind in kinds):
        raise NotTestable("Pairs need two tested speakers, and one with recordings from two sessions.")
    same, others = (kind[:, np.sort(random.permutation(kind.shape[1])[:max_pairs])] for kind in kinds)
    first, second = np.hstack([same, others])
    return Pairs(rows, first, second, np.arange(len(first)) < same.shape[1], None if chosen.all() else corpus[~chosen])


def _groups(labels: np.ndarray) -> list[np.ndarray]:
    return list(pd.Series(labels).groupby(labels).indices.values())


def _some_pairs(count: int, most: int, random: np.random.Generator) -> np.ndarray:
    """2 × pairs of different numbers below ``count``: all of them, or about ``most``."""
    if count * (count - 1) // 2 <= most:
        return np.array(np.triu_indices(count, 1))
    pairs = np.unique(np.sort(random.integers(count, size=(2, most)), axis=0), axis=1)
    return pairs[:, pairs[0] != pairs[1]]
