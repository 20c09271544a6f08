"""Who speaks when in a long recording, which is read a minute at a time."""

import math
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab.corpus.sheet import replace_file
from avlab.dsp.filter_bank import FRAME_MS, HOP_MS, clear_share, speech_frames
from avlab.dsp.spectrum import frame_times
from avlab.errors import AvlabError, UnusableMedia
from avlab.io import media
from avlab.io.embedding_networks import embed_faces
from avlab.io.files import File
from avlab.io.sound import read_channels
from avlab.lips.faces import QUIET, SeenFace, every_face, lip_activity
from avlab.lips.normalise import steady
from avlab.parallel import cores
from avlab.recognition.enrolment import Enrolment
from avlab.recognition.identification import UNKNOWN, Identifier
from avlab.recognition.recordings import as_rows
from avlab.systems.pretrained import Pretrained, added, grade, log_ratios

CHUNK, MARGIN = 60, 1  # seconds of the recording in memory, and more on each side for the windows at the edges
STEPS = 10  # decisions a second
WINDOW, HOP, SHORTEST = 150, 50, 20  # frames of 10 ms: in one embedding, between two, and in anything but a click
PAUSE = 0.3  # seconds; a shorter silence is part of the speech
CHANGE = 7.0  # the cost of a change of speaker, in summed log-likelihood ratios of the steps
DOUBT = 2  # steps left unlabelled on each side of a change with no pause, which the windows cannot place better
LENIENCE = math.log(6)  # on the threshold for one clip, as a turn is judged by several windows
SYNCHRONY = 0.3  # the least correlation of the lips' opening with the loudness, for a face to be the one that speaks


def timeline(corpus: pd.DataFrame | Enrolment, recording: File, *, system: Any = None) -> pd.DataFrame:
    """Label the speech in a recording of any length with the enrolled speakers, and with "unknown".

    The voice is judged in windows of 1.5 s. In a video, a face whose lips move with the sound adds its evidence, and no
    other face does. Where the speaker changes with no pause, 0.2 s on each side is left unlabelled. Overlapping
    speech gets one name, and unknown people are not told apart.

    Parameters
    ----------
    corpus : DataFrame or Enrolment
        The known people, as for :func:`identify`.
    recording : path
        A sound file, or a video with sound.
    system : {"pretrained", "pretrained-audio"}, optional

    Returns
    -------
    DataFrame
        A row for each turn, with its ``start`` and ``end`` in seconds and its ``speaker``. Silence has no row.

    Examples
    --------
    >>> if avlab.VoiceEmbedding().on_disk():
    ...     turns = timeline(corpus[::18], corpus["audio"].iloc[0], system="pretrained-audio")
    ...     assert list(turns) == ["start", "end", "speaker"]
    """
    identifier, rows = Identifier(corpus, system), as_rows(recording)
    (row,), rate = rows.itertuples(), identifier.rate_for(rows)
    model, _, threshold = (
        identifier.judge((), rate) if isinstance(identifier.system, Pretrained) else (None, None, None)
    )
    if not (threshold and model.named_streams_.get("voice")):
        raise AvlabError("A timeline needs people enrolled by voice, with the system pretrained or pretrained-audio.")
    if UNKNOWN in (speakers := model.classes_.tolist()):
        raise AvlabError(f"A timeline keeps the name {UNKNOWN!r} for those who are not enrolled. Rename that speaker.")
    path = row.audio or row.visual
    if not (found := media.probe(path)).rate:
        raise UnusableMedia(f"{Path(path).name} has no sound track, so there is no speech to label.")
    edges = [*range(0, max(int(found.sound_duration or 0) - 2 * MARGIN, 1), CHUNK), math.inf]
    seen = bool(row.visual and model.named_streams_.get("face"))
    chunks = (_steps(model, path, *span, rate, threshold, seen) for span in pairwise(edges))
    steps, labels = best_path(chain.from_iterable(chunks))
    return _turns(steps, labels, [*speakers, UNKNOWN])


def write_rttm(turns: pd.DataFrame, path: File, recording: File) -> None:
    """Save a :func:`timeline` in NIST's RTTM format, whole or not at all, in place of any file that is there.

    RTTM has no quoting, so a space in a name becomes an underscore.

    Parameters
    ----------
    turns : DataFrame
        With ``start`` and ``end`` in seconds, and ``speaker``.
    path : path
    recording : path
        Its name, less the suffix, identifies the recording in each line.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_rttm(pd.DataFrame({"start": [1], "end": [3], "speaker": "A B"}), f"{folder}/a.rttm", "talk.wav")
    ...     Path(folder, "a.rttm").read_text().strip()
    'SPEAKER talk 1 1.000 2.000 <NA> <NA> A_B <NA> <NA>'
    """
    words = {name: re.sub(r'[\s"]', "_", name) for name in {*turns["speaker"], Path(recording).stem}}
    if len({words[name] for name in turns["speaker"]}) < turns["speaker"].nunique():
        raise AvlabError(
            "Two speakers' names differ only in spaces and underscores, which RTTM cannot show. Rename one."
        )
    lines = (
        f"SPEAKER {words[Path(recording).stem]} 1 {start:.3f} {end - start:.3f} <NA> <NA> {words[name]} <NA> <NA>\n"
        for start, end, name in turns[["start", "end", "speaker"]].to_numpy()
    )
    replace_file(Path(path).expanduser(), "".join(lines).encode())


def best_path(scored: Iterable[tuple[int, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Viterbi's algorithm: for (step, scores) pairs, the steps and the labels with the most score less ``CHANGE``s.

    >>> best_path(enumerate(np.array([[20, 0], [0, 5], [20, 0], [0, 20]])))[1].tolist()
    [0, 0, 0, 1]
    """
    totals, steps, trail = np.zeros(1), [], []
    for step, scores in scored:
        steps.append(step)
        trail.append((totals >= totals.max() - CHANGE, totals.argmax()))
        totals = np.maximum(totals, totals.max() - CHANGE) + scores
    labels = [totals.argmax()] * bool(steps)
    for stayed, leader in trail[:0:-1]:
        labels.append(labels[-1] if stayed[labels[-1]] else leader)
    return np.array(steps), np.array(labels[::-1])


def _turns(steps: np.ndarray, labels: np.ndarray, speakers: list[str]) -> pd.DataFrame:
    """Runs of steps with one label and no long pause."""
    abrupt = np.flatnonzero((np.diff(labels) != 0) & (np.diff(steps) == 1)) + 1
    sure = ~np.isin(steps, np.add.outer(steps[abrupt], np.arange(-DOUBT, DOUBT)))
    steps, labels = steps[sure], labels[sure]
    ends = np.flatnonzero((np.diff(labels) != 0) | (np.diff(steps) > PAUSE * STEPS + 1)) + 1
    runs = filter(len, np.split(np.arange(len(steps)), ends))
    turns = [(steps[run[0]] / STEPS, (steps[run[-1]] + 1) / STEPS, speakers[labels[run[0]]]) for run in runs]
    return pd.DataFrame(turns, columns=["start", "end", "speaker"])


def _steps(
    model: Pretrained, path: str, start: float, end: float, rate: int, threshold: float, seen: bool
) -> Iterator[tuple[int, np.ndarray]]:
    """Each step of a chunk that holds speech, with a score for each speaker and, last, for somebody unknown."""
    first, last = max(start - MARGIN, 0), end + MARGIN
    try:
        sound = media.read_sound(path, start=first, end=last, rate=rate)
    except UnusableMedia:
        if np.isfinite(read_channels(path, first, last)[0]).all():  # it is only silent
            return
        raise
    embedding, cosine = model.named_streams_["voice"]
    bank = embedding.filter_bank(sound.samples, rate)
    times, clear = sound.clock(frame_times(len(bank), 1000, FRAME_MS, HOP_MS)), clear_share(bank)
    if not (windows := _windows(bank, times)):
        return
    with ThreadPoolExecutor(cores()) as threads:
        vectors = list(threads.map(embedding.embed, (bank[window] for window in windows)))
    amounts = np.array([(len(window), clear[window].sum()) for window in windows]) * HOP_MS / 1000
    evidence, speakers = np.full((len(windows), 2, len(model.classes_)), np.nan), pd.Index(model.classes_)
    ratios = log_ratios(cosine.speaker_scores(vectors), grade("voice", amounts)[:, None])
    evidence[:, 0, speakers.get_indexer(cosine.classes_)] = ratios
    if seen:
        cosine = model.named_streams_["face"][-1]
        faces = []
        with suppress(UnusableMedia):  # the pictures may end before the sound does
            faces = every_face(media.read_frames(path, start=first, end=last, colour=True))
        for each, window in zip(evidence, windows, strict=True):
            if len(pictures := speaking_face(faces, times[window], bank[window].mean(axis=1))):
                ratios = log_ratios(cosine.speaker_scores(embed_faces(pictures).mean(axis=0)[None]), np.array(np.nan))
                # A listener's lips may keep time by chance, so a face must not outweigh a clear voice.
                each[1, speakers.get_indexer(cosine.classes_)] = ratios[0].clip(-threshold, threshold)
    scores = np.c_[np.nan_to_num(added(evidence), nan=-threshold), np.full(len(windows), threshold - LENIENCE)]
    weights = np.zeros((int(times[-1] * STEPS) + 1, len(windows)))
    for column, window in enumerate(windows):  # a window says most about its middle
        weights[(times[window] * STEPS).astype(int), column] = np.hanning(len(window) + 2)[1:-1]
    for step in np.flatnonzero(weights.any(axis=1)):
        if start <= first + step / STEPS < end:
            yield int(first * STEPS + step), weights[step] @ scores / weights[step].sum()


def _windows(bank: np.ndarray, times: np.ndarray) -> list[np.ndarray]:
    """The frames of each window. Windows overlap, hold only speech, and never cross a pause."""
    from scipy.ndimage import maximum_filter1d

    # Noise can be the loudest thing in a minute, but only speech rises and falls within a second.
    clear = np.concatenate([clear_share(second) for second in np.array_split(bank, len(bank) * HOP_MS // 1000 + 1)])
    speech = np.flatnonzero(speech_frames(bank) & maximum_filter1d(clear > 0.03, 2 * SHORTEST))
    windows = []
    for run in np.split(speech, np.flatnonzero(np.diff(times[speech]) > PAUSE) + 1):
        if len(run) >= SHORTEST:
            spare = max(len(run) - WINDOW, 0)
            windows += [run[place:][:WINDOW] for place in np.linspace(0, spare, math.ceil(spare / HOP) + 1, dtype=int)]
    return windows


def speaking_face(faces: list[SeenFace], times: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """The pictures, during some times, of the face whose lips move most with the loudness; none if no face's do."""

    def syllables(values: np.ndarray) -> np.ndarray:
        return steady(values, times, seconds=0.03) - steady(values, times, seconds=0.15)

    best, pictures = SYNCHRONY, np.empty(0)
    for face in faces:
        during, shown = ((times[0] <= each) & (each <= times[-1]) for each in (face.times, face.picture_times))
        if during.sum() > 5 and lip_activity(face.opening[during], face.times[during]).mean() > QUIET:
            opening = np.interp(times, face.times, face.opening)
            if (synchrony := np.corrcoef(syllables(opening), syllables(loudness))[0, 1]) > best:
                best, pictures = synchrony, face.pictures[shown]
    return pictures
