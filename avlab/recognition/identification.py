"""Name the speaker of a new clip, or answer that it is nobody enrolled."""

import math
from dataclasses import dataclass
from html import escape
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab import cache, tables
from avlab.corpus.manifest import BOX, analysis_rate, sound_rates
from avlab.errors import AvlabError, NotTestable, UnusableMedia
from avlab.evaluation.comparison import prepare
from avlab.evaluation.protocol import Predefined, Protocol
from avlab.evaluation.verification import UNKNOWN_TEXT, development_scores, fixed_threshold
from avlab.fusion.calibration import Calibration
from avlab.fusion.streams import Fusion
from avlab.io import face_models, media
from avlab.lips.faces import every_face
from avlab.models.scoring import score, streams_read, train, usable
from avlab.recognition.enrolment import TELEPHONE, Enrolment, fit_enrolled, speakers_rows
from avlab.recognition.recordings import Recordings, as_rows, names, require
from avlab.systems.pretrained import Pretrained

UNKNOWN = "unknown"


@dataclass(repr=False, eq=False)
class Identification:
    """Who speaks in one clip.

    Attributes
    ----------
    files : list of str
    ranking : DataFrame
        A row for each enrolled speaker, the likeliest first. Its ``score`` is the log-likelihood ratio of that speaker
        against somebody else, and its other columns are each stream's evidence, on a like scale.
    threshold : float or None
        The least score that names a speaker. None means that the system had too few clips to set one, and that the
        scores only rank.
    """

    files: list[str]
    ranking: pd.DataFrame
    threshold: float | None

    @property
    def known(self) -> bool | None:
        """Whether the speaker is enrolled, or None if there is no threshold to tell by."""
        return None if self.threshold is None else bool(self.ranking["score"].iloc[0] >= self.threshold)

    @property
    def speaker(self) -> str | None:
        """The likeliest speaker, or None if the best score is below the threshold."""
        return None if self.known is False else self.ranking.index[0]

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON."""
        rows = self.ranking.astype(object).where(np.isfinite(self.ranking), None).to_dict("index")
        ranking = [{"speaker": name, "score": row.pop("score"), "streams": row} for name, row in rows.items()]
        answer = {"speaker": self.speaker or UNKNOWN, "known": self.known, "threshold": self.threshold}
        return {"files": self.files, **answer, "ranking": ranking}

    def _headline(self) -> str:
        grounds = (
            "only the likeliest: this system has no threshold with so few clips, so it may be nobody enrolled"
            if self.threshold is None
            else f"best score {self.ranking['score'].iloc[0]:.2f}, threshold {self.threshold:.2f}"
        )
        return f"{' + '.join(self.files)}: {self.speaker or UNKNOWN} ({grounds})"

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self.ranking.head().round(2).to_string()}"

    def _repr_html_(self) -> str:
        table = tables.to_html(self.ranking.head().reset_index(), 2)
        return f"<p class='{tables.NO_MATHEMATICS}'><b>{escape(self._headline())}</b></p>{table}"


class Judge(NamedTuple):
    """A fitted ``model``, the ``calibration`` of its scores if they need one, and the ``threshold`` if there is one."""

    model: Any
    calibration: Calibration | None
    threshold: float | None


class Identifier:
    """Enrols people once, for any number of clips. :func:`identify` describes the parameters.

    The ``pretrained`` systems bring their own threshold. Any other gets one from held-out rows of the corpus, among
    which some speakers play unknown ones. A clip with only sound, or only a picture, is judged by rows with just that.

    Examples
    --------
    >>> identifier = Identifier(corpus, "mfcc-gmm")
    >>> identifier.identify(corpus["audio"].iloc[-1])[0].ranking.index[0]
    'S05'
    """

    def __init__(self, corpus: pd.DataFrame | Enrolment, system: Any = None, *, seed: int = 0) -> None:
        self._judges: dict[tuple, Judge] = {}
        self._saved = corpus if isinstance(corpus, Enrolment) else None
        if isinstance(corpus, Enrolment):
            if system not in (None, corpus.system):
                raise AvlabError(f"The enrolment is for {corpus.system}. Name no system, or enrol again.")
            self.corpus, self.system, self.rate = as_rows([]), corpus.fitted(), corpus.analysis_rate
        else:
            self.corpus = speakers_rows(corpus)
            (self.system,) = prepare({"": default_system(self.corpus) if system is None else system}, seed).values()
            self.rate = int(self.corpus["analysis_rate"].min())

    @cache.session()
    def identify(self, files: Recordings, *, view: str | None = None) -> list[Identification]:
        """An answer for each clip. See :func:`identify`."""
        rows = as_rows(files).assign(text=UNKNOWN_TEXT)
        titles = list(map(names, rows.itertuples()))
        rows = self._framed(rows, view, stated=isinstance(files, pd.DataFrame) and "view" in files)
        rows["analysis_rate"] = [self.rate_for(rows.loc[[row]]) for row in rows.index]
        require(self.system, rows)
        refitted = isinstance(self.system, Fusion) and not isinstance(self.system, Pretrained)
        streams = self.system.streams if refitted else []
        kinds = [rows["analysis_rate"], *(usable(stream, rows, optional=True) for _, stream in streams)]
        answers = {}
        for (rate, *has), group in rows.groupby(kinds):
            judge = self.judge(tuple(name for (name, _), there in zip(streams, has, strict=True) if there), rate)
            for row, ranking in zip(group.index, _rankings(judge, group), strict=True):
                if "score" not in ranking:
                    raise UnusableMedia(f"{titles[row][0]} has no stream in common with the enrolled recordings.")
                answers[row] = Identification(titles[row], ranking.sort_values("score", ascending=False), judge[-1])
        return [answers[row] for row in rows.index]

    def rate_for(self, clip: pd.DataFrame) -> int:
        """The sampling rate, in Hz, at which one row is compared, so that a wider band is not taken for a difference.

        The networks know two, as a saved enrolment does: that of the enrolled sound, and the telephone's.
        """
        held = analysis_rate(clip)
        if isinstance(self.system, Pretrained):
            held = TELEPHONE if held <= TELEPHONE else self.rate
        return min(self.rate, held)

    def judge(self, streams: tuple[str, ...], rate: int) -> Judge:
        """The system as fitted for clips that have only these streams of a fusion, and sound of this rate (Hz)."""
        if (streams, rate) not in self._judges:
            saved = self._saved and _ready(self._saved.fitted(narrowband=rate < self.rate))
            self._judges[streams, rate] = saved or self._trained(streams, rate)
        return self._judges[streams, rate]

    def _trained(self, streams: tuple[str, ...], rate: int) -> Judge:
        rows, system = self.corpus.assign(analysis_rate=rate), clone(self.system)
        usable(system, rows)
        rows = rows.assign(_keep_going=True)  # rows that are sound as a whole may lack the streams that this clip has
        if isinstance(system, Pretrained):
            return _ready(fit_enrolled(system, rows))
        if streams:
            quality = {name: measure for name, measure in (system.quality or {}).items() if name in streams}
            system.set_params(streams=[each for each in system.streams if each[0] in streams], quality=quality)
        return _developed(system, rows)

    def _framed(self, rows: pd.DataFrame, view: str | None, *, stated: bool) -> pd.DataFrame:
        """The rows, with pictures framed as most enrolled ones are, unless the user has said how."""
        seen, rows = self.corpus[self.corpus["visual"] != ""], rows.assign(view=view or rows["view"])
        by_sight = "picture" in streams_read(self.system) and (self.corpus.empty or not seen.empty)
        boxed = seen.dropna(subset=BOX)
        for row in rows[rows["visual"] != ""].itertuples():
            if by_sight and (view or stated or seen.empty or pd.notna(row.roi_x)):
                continue
            usual = by_sight and seen["view"].mode().iloc[0]
            if usual == "face" or usual == "mouth" and not _shows_more_than(row.visual, seen["visual"]):
                rows.loc[row.Index, "view"] = usual
                if 2 * len(boxed) > len(seen) and _size(row.visual) == _size(_first(boxed["visual"])):
                    rows.loc[row.Index, BOX] = boxed[BOX].median().round()
            elif row.audio or media.probe(row.visual).rate:  # there is nothing to compare the picture with
                rows.loc[row.Index, ["audio", "visual"]] = row.audio or row.visual, ""
            elif usual:
                raise UnusableMedia(
                    f"{Path(row.visual).name} shows a whole face, and the enrolled pictures show only the mouth. "
                    "Crop it as they are, or give the sound too."
                )
            else:
                raise UnusableMedia(f"{Path(row.visual).name} has no sound, and people are enrolled by voice alone.")
        return rows


def identify(
    corpus: pd.DataFrame | Enrolment, files: Recordings, *, system: Any = None, view: str | None = None, seed: int = 0
) -> list[Identification]:
    """Name the speaker of each clip, or answer that it is nobody enrolled.

    Parameters
    ----------
    corpus : DataFrame or Enrolment
        The known people: rows to enrol now, or what :func:`enrol` or ``Enrolment.load`` gave.
    files : path, list of paths, or DataFrame
        A sound and a picture are one clip if they share a name, or are the only files. A DataFrame has a row for each
        clip, with audio or visual, and perhaps start and end in seconds.
    system : str or estimator, optional
        By default ``pretrained`` if the corpus has waveforms or whole faces, and otherwise ``robust``.
    view : {"face", "mouth"}, optional
        What the pictures show. By default they are taken to be framed as most enrolled ones are, box included.
    seed : int

    Returns
    -------
    list of Identification

    Examples
    --------
    >>> [answer.speaker for answer in identify(corpus, corpus.tail(1), system="mfcc-gmm")]
    ['S05']
    """
    return Identifier(corpus, system, seed=seed).identify(files, view=view)


def default_system(corpus: pd.DataFrame) -> str:
    """``pretrained`` if its networks have a waveform or a whole face to work on, and otherwise ``robust``."""
    faces = corpus["visual"][(corpus["view"] == "face") & (corpus["visual"] != "")]
    return "pretrained" if any(sound_rates(corpus)) or set(map(media.kind, faces)) - {"precomputed"} else "robust"


def _ready(model: Pretrained) -> Judge:
    """Each enrolled person is one more chance of a lookalike. So the odds must be three to one against all of those."""
    return Judge(model, None, math.log(3 * (len(model.classes_) + 1)))


def _developed(system: Any, rows: pd.DataFrame) -> Judge:
    """The fitted system, with the calibration and the threshold that held-out rows give, if any can be held out."""
    if rows["speaker"].nunique() < 2:
        raise AvlabError("This system tells enrolled speakers apart, so it needs two. Use --system pretrained for one.")
    protocol = Protocol(rows, Predefined([(np.arange(len(rows)),) * 2]))  # type: ignore[list-item]
    everything = protocol.ordered(protocol.folds[0][0])
    if (model := train(system, rows.iloc[everything], protocol.labels[everything])) is None:
        raise UnusableMedia("The clip has no stream that two enrolled speakers have.")
    try:
        held_out = development_scores(system, protocol, everything, text_known=False)
        unknown = held_out.scores.to_numpy()[held_out.truth < 0]
        impostor = np.fmax.reduce(unknown, axis=1) if len(unknown) else held_out.impostor()
        calibration = Calibration().fit(held_out.genuine, impostor)
    except NotTestable:
        return Judge(model, None, None)
    share = protocol.development_share(everything)
    return Judge(model, calibration, float(calibration.transform(fixed_threshold(held_out.genuine, impostor, share))))


def _rankings(judge: Judge, rows: pd.DataFrame) -> list[pd.DataFrame]:
    """For each row, speakers × the score and each stream's evidence, without the columns that are empty."""
    model, calibration, _ = judge
    speakers, streams = pd.Index(model.classes_, name="speaker"), {}
    if isinstance(model, Fusion):
        scores, evidence = model.fuse(rows, model.stream_scores(rows))
        streams = dict(zip(model.named_streams_, evidence.swapaxes(0, 1), strict=True))
    else:
        scores = score(model, rows, list(speakers))
    columns = {"score": calibration.transform(scores) if calibration else scores, **streams}
    values = np.stack(list(columns.values()), axis=2)
    return [pd.DataFrame(each, speakers, list(columns)).dropna(axis=1, how="all") for each in values]


def _shows_more_than(picture: str, mouths: pd.Series) -> bool:
    """Whether a face is found in the picture, and none in the enrolled pictures of mouths.

    A picture of their very size is not worth a download of the face mesh.
    """

    def has_face(path: str) -> bool:
        framed = media.kind(path) not in ("mat", "precomputed")
        return framed and bool(every_face(islice(media.read_frames(path, end=1, colour=True), 1)))

    alike = _size(picture) == _size(mouth := _first(mouths))
    if alike and not all(file.on_disk() for file in face_models.MODELS):
        return False
    return has_face(picture) and not (alike and has_face(mouth))


def _first(pictures: pd.Series) -> str:
    """The first that can be read."""
    return next(filter(_size, pictures), "")


def _size(picture: str | Path) -> tuple[int | None, int | None] | None:
    try:
        found = media.probe(picture)
    except UnusableMedia:  # reported, or excused, when the rows are enrolled
        return None
    return found.width, found.height
