"""Name the speaker of a new clip, or answer that it is nobody enrolled."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from avlab import tables
from avlab.corpus.manifest import BOX, analysis_rate, complete
from avlab.errors import AvlabError, BadRows, NotTestable, UnusableMedia
from avlab.evaluation.comparison import prepare
from avlab.evaluation.detection import threshold_at
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.verification import UNKNOWN_TEXT, development_scores
from avlab.fusion.calibration import Calibration
from avlab.io import media
from avlab.models.enrolment import Enrolment
from avlab.models.scoring import usable


@dataclass(repr=False, eq=False)
class Identification:
    """``ranking`` has a row for each enrolled speaker, the likeliest first.

    Its ``score`` is the log-likelihood ratio of that speaker against a stranger, and its other columns are each
    stream's evidence, on a like scale. ``speaker`` is None when the best score is below ``threshold``.
    """

    files: list[str]
    ranking: pd.DataFrame
    threshold: float

    @property
    def speaker(self) -> str | None:
        return self.ranking.index[0] if self.ranking["score"].iloc[0] >= self.threshold else None

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON."""
        rows = self.ranking.astype(object).where(np.isfinite(self.ranking), None)
        ranking = [
            {"speaker": name, "score": row["score"], "streams": dict(row.drop("score"))}
            for name, row in rows.iterrows()
        ]
        answer = {"speaker": self.speaker or "unknown", "known": self.speaker is not None, "threshold": self.threshold}
        return {"files": self.files, **answer, "ranking": ranking}

    def _headline(self) -> str:
        best = f"best score {self.ranking['score'].iloc[0]:.2f}, threshold {self.threshold:.2f}"
        return f"{' + '.join(self.files)}: {self.speaker or 'unknown'} ({best})"

    def __repr__(self) -> str:
        return f"{self._headline()}\n{self.ranking.head().round(2).to_string()}"

    def _repr_html_(self) -> str:
        table = tables.to_html(self.ranking.head().reset_index(), 2)
        return f"<p class='{tables.NO_MATHEMATICS}'><b>{escape(self._headline())}</b></p>{table}"


class _Everything:
    """The split in which every row trains."""

    def split(self, X: pd.DataFrame, y: Any = None) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(np.arange(len(X)), np.arange(len(X)))]


class Identifier:
    """Enrols every row of a corpus, once, for any number of clips.

    The threshold is where false accepts equal false rejects, in rehearsals on the corpus in which some speakers play
    strangers. A clip with sound alone, or a picture alone, is judged by rehearsals with just that.
    """

    def __init__(self, corpus: pd.DataFrame, system: Any = "robust", *, seed: int = 0) -> None:
        self.corpus = complete(corpus)
        (self.system,) = prepare({"": system}, seed).values()
        self._enrolled: dict[tuple, tuple[Enrolment, Calibration, float]] = {}

    def identify(self, files: str | Path | Sequence[str | Path], *, view: str | None = None) -> list[Identification]:
        """An answer for each clip. A sound and a picture are one clip if they share a name, or are the only files.

        Pictures are taken to be framed as most enrolled ones are, box included, unless ``view`` says otherwise.
        """
        paths = [Path(file).expanduser().absolute() for file in ([files] if isinstance(files, str | Path) else files)]
        return [self._identify(sound, picture, view) for sound, picture in _pairs(paths)]

    def _identify(self, sound: Path | None, picture: Path | None, view: str | None) -> Identification:
        names = [path.name for path in dict.fromkeys((sound, picture)) if path]
        if (self.corpus["visual"] == "").all():  # nobody is enrolled by sight, so no face need be found
            sound, picture = sound or picture, None
        row = complete(
            pd.DataFrame({"audio": [str(sound or "")], "visual": [str(picture or "")], **self._framing(picture, view)})
        )
        rate = min(self.corpus["analysis_rate"].min(), analysis_rate(row))
        row = row.assign(analysis_rate=rate, text=UNKNOWN_TEXT)
        try:
            usable(self.system, row)
        except (BadRows, NotTestable) as error:
            raise AvlabError(str(error).replace("row 0:", f"{names[0]}:")) from None
        streams = getattr(self.system, "streams", [])
        present = tuple(name for name, stream in streams if usable(stream, row, optional=True).all())
        enrolment, calibration, threshold = self._enrol(present, int(rate))
        speakers = list(np.unique(enrolment.labels))
        ranking = pd.DataFrame(
            {"score": calibration.transform(enrolment.scores(row, speakers)[0])}, pd.Index(speakers, name="speaker")
        )
        if ranking["score"].isna().all():
            raise AvlabError(f"{names[0]} has no stream in common with the enrolled recordings.")
        for name, scores in zip(present, enrolment.model.stream_evidence(row)[0] if present else (), strict=True):
            if not np.isnan(scores).all():
                ranking[name] = pd.Series(scores, enrolment.model.classes_)
        return Identification(names, ranking.sort_values("score", ascending=False), threshold)

    def _enrol(self, present: tuple[str, ...], rate: int) -> tuple[Enrolment, Calibration, float]:
        if (present, rate) not in self._enrolled:
            system = self.system
            if present:
                kept = [stream for stream in system.streams if stream[0] in present]
                quality = {name: measure for name, measure in (system.quality or {}).items() if name in present}
                system = clone(system).set_params(streams=kept, quality=quality or None)
            usable(self.system, self.corpus.assign(analysis_rate=rate))
            # Rows that are sound as a whole may still lack the streams that this clip has.
            protocol = Protocol(self.corpus.assign(analysis_rate=rate, _keep_going=True), _Everything())
            everything = protocol.folds[0][0]
            held_out = development_scores(system, protocol, everything, text_known=False)
            scores = held_out.scores.to_numpy()
            strangers = (
                np.fmax.reduce(scores[held_out.truth < 0], axis=1)
                if (held_out.truth < 0).any()
                else held_out.impostor()
            )
            calibration = Calibration().fit(held_out.genuine, strangers)
            threshold = float(calibration.transform(threshold_at(held_out.genuine, strangers)))
            self._enrolled[present, rate] = protocol.enrol(system, everything), calibration, threshold
        return self._enrolled[present, rate]

    def _framing(self, picture: Path | None, view: str | None) -> dict[str, Any]:
        """The usual view of the enrolled pictures, and their usual box if this picture has their size."""
        seen = self.corpus[self.corpus["visual"] != ""]
        if view or not picture or seen.empty:
            return {"view": view or ""}
        framing = {"view": seen["view"].mode().iloc[0]}
        boxed = seen.dropna(subset=BOX)
        if 2 * len(boxed) > len(seen) and _size(picture) == next(filter(None, map(_size, boxed["visual"])), None):
            framing |= boxed[BOX].median().round().to_dict()
        return framing


def identify(
    corpus: pd.DataFrame, files: Any, *, system: Any = "robust", view: str | None = None, seed: int = 0
) -> list[Identification]:
    """Enrol the corpus, and identify the speaker of each clip. See :class:`Identifier`."""
    return Identifier(corpus, system, seed=seed).identify(files, view=view)


def _size(picture: str | Path) -> tuple[int | None, int | None] | None:
    try:
        found = media.probe(picture)
    except UnusableMedia:  # reported, or excused, when the rows are enrolled
        return None
    return found.width, found.height


def _pairs(paths: list[Path]) -> list[tuple[Path | None, Path | None]]:
    """The file with the sound, and the file with the picture, of each clip."""
    probes = {path: media.probe(path) for path in paths}
    for path, found in probes.items():
        if not (found.width or found.rate or media.kind(path) == "precomputed"):
            raise UnusableMedia(f"{path.name} holds neither sound nor pictures.")
    sounds = [path for path, found in probes.items() if not found.width]
    mute = [path for path, found in probes.items() if found.width and not found.rate]
    if len(probes) == 2 and len(sounds) == len(mute) == 1:
        return [(sounds[0], mute[0])]
    namesakes = defaultdict(list)
    for path in probes:
        namesakes[path.with_suffix("")].append(path)
    pairs: list[tuple[Path | None, Path | None]] = []
    for group in namesakes.values():
        if len(group) == 2 and (group[0] in sounds) != (group[1] in sounds):
            pairs.append((group[0], group[1]) if group[0] in sounds else (group[1], group[0]))
        else:
            pairs += [(path, None) if path in sounds else (None, path) for path in group]
    return pairs
