"""An enrolment that can be kept: each person's mean embeddings, in a JSON file that only its owner may read."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pandas as pd
from natsort import natsorted

from avlab import cache
from avlab.corpus.manifest import complete
from avlab.corpus.sheet import replace_file
from avlab.errors import AvlabError
from avlab.features.pretrained import LEAST_SPEECH, SpeechAmount
from avlab.io.files import File
from avlab.io.sound import RATES
from avlab.models.scoring import usable
from avlab.systems.pretrained import Pretrained, pretrained

FORMAT, VERSION = "avlab enrolment", 1
STREAMS = {"pretrained": ("voice", "face"), "pretrained-audio": ("voice",), "pretrained-visual": ("face",)}
NARROWBAND, TELEPHONE = "narrowband voice", 8000  # each voice is also kept as it sounds at this rate, in Hz


@dataclass(frozen=True, repr=False)
class Enrolment:
    """People whom :func:`identify` can name, with no need of their recordings. :func:`enrol` makes one.

    ``add`` and ``remove`` return a new enrolment, and only ``save`` changes a file.

    Attributes
    ----------
    system : str
        pretrained, pretrained-audio or pretrained-visual.
    analysis_rate : int
        The sampling rate, in Hz, that sound is brought to.
    networks : dict
        For each stream, the name and the SHA-256 sum of the network that made its numbers.
    people : dict
        For each name and stream, the number of ``clips`` and the ``mean`` of their unit vectors. The stream
        "narrowband voice" is the voice at 8 kHz, with which telephone clips are compared.
    model : str, optional
        Where the voice network is on this machine. It is not saved. See :class:`VoiceEmbedding`.

    Examples
    --------
    >>> person = {"voice": {"clips": 1, "mean": [0.6, 0.8]}}
    >>> Enrolment("pretrained", 16000, {}, {"Ann": person, "Bo": person}).remove("Ann")
    1 enrolled for pretrained: 1 by voice, 0 by face
    """

    system: str
    analysis_rate: int
    networks: dict[str, dict[str, str]]
    people: dict[str, dict[str, dict[str, Any]]]
    model: str | None = None

    @property
    def speakers(self) -> list[str]:
        """The names, in natural order."""
        return natsorted(self.people)

    @cache.session()
    def add(self, corpus: pd.DataFrame) -> Self:
        """With the speakers of these rows too. The clips of a name that is enrolled already join the earlier ones."""
        rows = speakers_rows(corpus).assign(analysis_rate=self.analysis_rate)
        system = self._checked(STREAMS[self.system])
        usable(system, rows)
        networks, people = dict(self.networks), {name: dict(streams) for name, streams in self.people.items()}
        trained = {stream: steps for stream, steps in fit_enrolled(system, rows).named_streams_.items() if steps}
        narrow = rows.assign(analysis_rate=TELEPHONE, _keep_going=True)
        if "voice" in trained and self.analysis_rate > TELEPHONE:
            trained[NARROWBAND] = (
                pretrained("voice", model=self.model).fit(narrow, rows["speaker"]).named_streams_["voice"]
            )
        for stream, (embedding, cosine) in trained.items():
            networks[stream] = embedding.networks()
            for name, clips, mean in zip(cosine.classes_, cosine.counts_.tolist(), cosine.means_, strict=True):
                old = people.setdefault(str(name), {}).get(stream, {"clips": 0, "mean": mean})
                both = np.average([old["mean"], mean], axis=0, weights=[old["clips"], clips])
                people[name][stream] = {"clips": old["clips"] + clips, "mean": both.round(8).tolist()}
        if lacking := natsorted(set(rows["speaker"]) - set(people)):
            raise AvlabError(f"{', '.join(lacking)} cannot be enrolled, with no usable clip. Mend or remove the rows.")
        return replace(self, networks=networks, people=people)

    def remove(self, *speakers: str) -> Self:
        """Without these people. No number of theirs remains."""
        names = [name if name in self.people else normalize("NFC", name) for name in speakers]  # as a manifest has them
        if absent := [name for name in names if name not in self.people]:
            raise AvlabError(f"Nobody is enrolled as {', '.join(absent)}. The names are: {', '.join(self.speakers)}.")
        return replace(self, people={name: streams for name, streams in self.people.items() if name not in names})

    def fitted(self, *, narrowband: bool = False) -> Pretrained:
        """The fitted system that these numbers stand for, or the one for ``narrowband`` clips."""
        if not self.people:
            raise AvlabError("Nobody is enrolled. Add somebody with `avlab enrol --add`.")
        system = self._checked([stream for stream in self.networks if stream != NARROWBAND and self._means(stream)])
        system.classes_, system.named_streams_ = np.unique(list(self.people)), system.seeded_streams()
        for stream, steps in system.named_streams_.items():
            means = self._means(stream) | (self._means(NARROWBAND) if narrowband and stream == "voice" else {})
            steps[-1].fit(list(means.values()), list(means))
        return system

    def save(self, path: File) -> None:
        """Write the file, whole or not at all, in place of any that is there. Only its owner may read it."""
        content = {"format": FORMAT, "version": VERSION, **vars(self)}
        del content["model"]
        replace_file(Path(path).expanduser(), json.dumps(content, allow_nan=False).encode(), private=True)

    @classmethod
    def load(cls, path: File, *, model: str | None = None) -> Self:
        """Read a file that ``save`` or ``avlab enrol`` wrote. It holds only text and numbers, so nothing in it runs."""
        path = Path(path).expanduser()
        try:
            content = json.loads(path.read_bytes())
            version = content.pop("format") == FORMAT and content.pop("version")
            newer = version > VERSION
            if version == VERSION:
                return cls(**content, model=model)._validated()
        except OSError as error:
            raise AvlabError(f"{path.name} cannot be read: {error.strerror}. `avlab enrol` makes one.") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            newer = False
        cause = "is from a newer avlab. Upgrade avlab" if newer else "is no enrolment, or is damaged. Run `avlab enrol`"
        raise AvlabError(f"{path.name} {cause}.")

    def __repr__(self) -> str:
        streams = ", ".join(f"{len(self._means(stream))} by {stream}" for stream in STREAMS[self.system])
        return f"{len(self.people)} enrolled for {self.system}: {streams}"

    def _means(self, stream: str) -> dict[str, list[float]]:
        return {name: streams[stream]["mean"] for name, streams in self.people.items() if stream in streams}

    def _validated(self) -> Self:
        sound = self.analysis_rate in RATES and set(self.networks) <= {*STREAMS[self.system], NARROWBAND}
        sound &= all(len(network.values()) == 1 for network in self.networks.values())
        for streams in self.people.values():
            sound &= set() < set(streams) <= set(self.networks) and all(each["clips"] > 0 for each in streams.values())
        for means in filter(None, map(self._means, self.networks)):
            sound &= np.isfinite(values := np.array(list(means.values()), float)).all() and values.ndim == 2
        if not sound:
            raise ValueError
        return self

    def _checked(self, streams: Any) -> Pretrained:
        """The unfitted system, if it has the networks that made the numbers. Another's vectors would mean nothing."""
        system = pretrained(streams, model=self.model)
        for stream, (embedding, _) in system.streams:
            ((ours, digest),) = embedding.networks().items()
            for theirs, wanted in self.networks.get(stream, {}).items():
                if wanted != digest:
                    raise AvlabError(
                        f"The enrolment was made with the {stream} network {theirs} (SHA-256 {wanted:.12}…), and this "
                        f"is {ours} ({digest:.12}…). Set AVLAB_VOICE_MODEL as it was then, or enrol again."
                    )
        return system


def enrol(corpus: pd.DataFrame, system: str = "pretrained", *, model: str | None = None) -> Enrolment:
    """Enrol every speaker of a corpus, by the pretrained networks. One clip of each is enough.

    Parameters
    ----------
    corpus : DataFrame
        From :func:`load_corpus`, or with at least a speaker column and an audio or a visual one.
    system : {"pretrained", "pretrained-audio", "pretrained-visual"}
        Only the networks' streams are kept: the voice and the face.
    model : str, optional
        Another voice network. See :class:`VoiceEmbedding`.

    Returns
    -------
    Enrolment

    Examples
    --------
    >>> if avlab.VoiceEmbedding().on_disk():
    ...     known = enrol(corpus.groupby("speaker").head(1), "pretrained-audio")
    ...     assert known.remove("S01", "S02").speakers == ["S03", "S04", "S05"]
    """
    if system not in STREAMS:
        raise AvlabError(
            f"Only {', '.join(STREAMS)} can be saved as an enrolment; not {system}. "
            "Use `avlab identify --enrol`, or save the fitted system with joblib."
        )
    return Enrolment(system, int(speakers_rows(corpus)["analysis_rate"].min()), {}, {}, model).add(corpus)


def fit_enrolled(system: Pretrained, rows: pd.DataFrame) -> Pretrained:
    """Fit the system, and refuse a voice that is only steady noise: any other noise would be taken for that person."""
    if system.fit(rows, rows["speaker"]).named_streams_.get("voice"):
        heard = rows[usable(SpeechAmount(), rows, optional=True)]
        clear = pd.Series(SpeechAmount().transform(heard)[:, 1]).groupby(heard["speaker"].to_numpy()).sum()
        if mute := natsorted(clear.index[clear < LEAST_SPEECH[1]]):
            raise AvlabError(
                f"No speech stands out from the noise in the clips of {', '.join(mute)}. "
                "Record them again, or enrol faces alone with --system pretrained-visual."
            )
    return system


def speakers_rows(corpus: pd.DataFrame) -> pd.DataFrame:
    """The corpus with all its columns, and names as text."""
    if not isinstance(corpus, pd.DataFrame) or "speaker" not in corpus or corpus.empty:
        raise AvlabError("The corpus is a DataFrame of rows with a speaker column. Get one from avlab.load_corpus.")
    return complete(corpus).astype({"speaker": str})
