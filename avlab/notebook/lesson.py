"""What only a notebook needs: its checked settings, what its corpus has, and what it says to the report."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from avlab.corpus.boxes import working_copy
from avlab.corpus.clip import Clip, clips
from avlab.corpus.demo import demo_location
from avlab.corpus.manifest import load_corpus, where
from avlab.corpus.splits import splitter
from avlab.datasets.demo import is_demo
from avlab.datasets.demo.files import PATH
from avlab.dsp.trajectories import speech_span
from avlab.errors import AvlabError, MissingStream, NotTestable, UnusableMedia
from avlab.evaluation.comparison import Comparison, condition
from avlab.evaluation.protocol import Protocol
from avlab.features.contours import contours
from avlab.notebook import exercises, outputs, parameters, privacy
from avlab.notebook.claims import Evidence
from avlab.plots import use_style

SYNTHETIC = "This corpus is synthetic. Its rates show that the code runs, and say nothing about real speakers."
LONGEST_TEXT = 3.0  # seconds of speech; in any more, 20 frames miss whole syllables
WORDS = {
    "sound": "a waveform",
    "picture": "pictures",
    "lips": "lip contours",
    "face": "the whole face",
    "motion": "lip motion",
}
MAX_TRIED = 60  # rows that are read in search of an example


def _face(clip: Clip) -> None:
    if clip.box:  # a box is the way that needs no face model
        raise MissingStream("the row has a mouth box, so the whole face is not looked for.")
    clip.pictures("face", frames=1)


OF_A_CLIP: dict[str, Callable[[Clip], Any]] = {
    "sound": Clip.sound,
    "picture": lambda clip: clip.pictures(frames=1),
    "face": _face,
    "lips": Clip.track,
    "motion": contours,
}


class Lesson:
    """Check a notebook's parameters, load its corpus, and say what that is.

    Parameters
    ----------
    manifest : str or Path
        A CSV manifest. Empty is the synthetic demo.
    split : str
        The name of a :class:`~avlab.Split`. Empty suits the corpus.
    seed : int
    snr : float or None
        The signal-to-noise ratio of ``condition``, in dB.
    noise : str
        "white", "coloured", "babble" or a sound file.
    keep_going : bool
        Count unusable rows as errors, and do not stop for them.
    embed_media : bool
        Keep faces and voices in a notebook that nobody watches, as when papermill runs it.
    **others
        The notebook's other parameters by name, so that they are checked too.

    Attributes
    ----------
    corpus : pandas.DataFrame
        What :func:`~avlab.load_corpus` gives.
    split : Split
    condition : dict
        The test rows' condition, to pass to :func:`~avlab.compare` as ``conditions``.

    Examples
    --------
    >>> lesson = avlab.Lesson(corpus.attrs["manifest"], snr=10)  # doctest: +ELLIPSIS
    s...csv: 90 utterances of 5 speakers. Split: session. Test rows: white noise at 10 dB. ...
    >>> lesson.has("sound", "motion"), lesson.has("face", quiet=True)
    (True, False)
    >>> lesson.example("picture", speakers=2)["speaker"].tolist()
    ['S01', 'S02']
    >>> lesson.exercise(abs, cases=[(-2, 2)])
    Correct.
    """

    def __init__(
        self,
        manifest: str | Path = "",
        split: str = "",
        seed: int = 0,
        snr: float | None = None,
        noise: str = "white",
        keep_going: bool = False,
        embed_media: bool = False,
        **others: Any,
    ) -> None:
        settings = {"split": split, "seed": seed, "snr": snr, "noise": noise}
        parameters.check(settings | {"keep_going": keep_going, "embed_media": embed_media} | others)
        self.corpus = load_corpus(manifest or demo_location(), keep_going=keep_going)
        if (corrected := working_copy(self.corpus)) and corrected.exists():
            self.corpus = load_corpus(corrected, keep_going=keep_going)
        self.split, self.condition = splitter(split, self.corpus), condition(snr, noise)
        self._said: set[str] = set()
        self._lacking: dict[Any, str] = {}
        files = [file for name in ("audio", "visual") for file in self.corpus[name] if file]
        privacy.protect(embed_media or all(map(PATH.search, files)))
        use_style()
        synthetic = is_demo(self.corpus)
        outputs.STAMP = "synthetic corpus" if synthetic else ""
        counts = f"{len(self.corpus)} utterances of {self.corpus['speaker'].nunique()} speakers"
        words = f"{Path(self.corpus.attrs['manifest']).name}: {counts}. Split: {self.split.name}."
        words += f" Test rows: {next(iter(self.condition))}. Seed: {seed}. Brackets hold 95 % intervals."
        outputs.say("note", f"{words} {SYNTHETIC}" if synthetic else words)

    def has(self, *needs: Any, quiet: bool = False) -> bool:
        """Whether the corpus has all these. If not, the page says what is lacking: once, and not if ``quiet``.

        Parameters
        ----------
        *needs : str or Feature
            What :meth:`example` takes, or one of these:

            - "test rows": the split can be made;
            - "spare takes": training rows can be held out, as choosing a setting needs;
            - "fixed texts": short texts that recur in training and test, as a vector of stretched frames needs.
        """
        lacking = next((need for need in needs if self._why_not(need)), None)
        if lacking is None or quiet:
            return lacking is None
        if lacking != "fixed texts":
            self.skip(f"the parts that need {_in_words(lacking)}", self._why_not(lacking))
        elif self.has("test rows") and self._is_news(self._why_not(lacking)):
            outputs.say("caution", f"No verdict rests on the paper's voice systems. {self._why_not(lacking)}")
        return False

    def skip(self, what: str, reason: object) -> None:
        """Say that ``what`` is left out for a ``reason``, unless the page has already given that reason."""
        if self._is_news(str(reason)):
            outputs.say("skipped", f"Skipped: {what}. {reason}")

    def example(self, *needs: Any, speakers: int = 1) -> pd.DataFrame:
        """The first row that has all these, from each of the first ``speakers`` who have one.

        Parameters
        ----------
        *needs : str or Feature
            "sound" (a waveform), "picture", a whole "face", "lips" that can be followed, lip "motion",
            or any feature, such as ``avlab.MFCC()``.

        Raises
        ------
        NotTestable
            If there is no such row.
        """
        unknown = [need for need in needs if need not in OF_A_CLIP and not hasattr(need, "extract")]
        if unknown:
            raise AvlabError(f"A row cannot have {unknown[0]!r}. Ask for a feature, or one of {', '.join(OF_A_CLIP)}.")
        tests = [OF_A_CLIP.get(need) or need.extract for need in needs]
        kinds = self.corpus.groupby(["speaker", self.corpus["audio"] == "", self.corpus["visual"] == ""])
        rows, found, problems = kinds.head(3), dict[str, int](), list[str]()
        for place, (speaker, clip) in enumerate(zip(rows["speaker"], clips(rows), strict=True)):
            if speaker not in found and len(found) < speakers and len(problems) < MAX_TRIED:
                try:
                    for test in tests:
                        test(clip)
                    found[speaker] = place
                except UnusableMedia as error:
                    problems.append(f"{where(rows, rows.index[place])}: {error}")
        if not found:
            raise NotTestable(problems[0])
        return rows.iloc[list(found.values())]

    def show(self, thing: Any, caption: str, *, public: bool = False, digits: int = 1) -> None:
        """Show a figure, a table, a result or a sound under a caption. The report also exports it.

        Parameters
        ----------
        thing : matplotlib.figure.Figure, pandas.DataFrame, a result, or IPython.display.Audio
            A comparison also lists the systems that it skipped, unless the page has already given their reason.
        caption : str
        public : bool
            That a figure or a sound holds no face or voice. Otherwise a report on real people withholds it.
        digits : int
            Decimals of a table's numbers.
        """
        if isinstance(thing, Comparison):
            news = set(filter(self._is_news, dict.fromkeys(thing.skipped.values())))
            thing = Comparison(thing.results, {name: why for name, why in thing.skipped.items() if why in news})
            if not thing and not news:
                return
        outputs.show(thing, caption, public=public, digits=digits)

    def finding(self, sentence: str, *evidence: Evidence, topic: str | None = None) -> None:
        """State a result of this run, as a sentence that stands alone. The report's front page lists it.

        With a ``topic`` of "fusion" or "noise", the front page also opens with it. It answers whether fusion helps
        by the ``evidence`` behind the sentence: that a fusion beats its better stream.
        """
        outputs.say("finding", sentence, topic=topic, verdicts=[each.verdict for each in evidence])

    def claim(self, statement: str, evidence: Evidence, *needs: Any, source: str = "", in_source: str = "") -> None:
        """Judge a claim by this run's evidence. The report's front page lists the verdict.

        Parameters
        ----------
        statement : str
        evidence : Evidence
            From a function of :mod:`avlab.notebook.claims`, or of your own making.
        *needs : str or Feature
            What the claim's method needs, as for :meth:`has`. Without it, the verdict is "not testable here".
        source, in_source : str
            Who makes the claim, and what they report.
        """
        if evidence.testable or not evidence.words:
            evidence = next((Evidence(reason) for reason in map(self._why_not, needs) if reason), evidence)
        text = f"Claim: {statement}. Verdict: {evidence.verdict}."
        if evidence.testable:
            text += f" Evidence: {evidence.words}."
        elif self._is_news(evidence.words):
            text += f" {evidence.words}"
        record = {"source": source, "in_source": in_source, "verdict": evidence.verdict, "words": evidence.words}
        outputs.say("claim", text, claim=statement, **record)

    def exercise(self, answer: Callable[..., Any], cases: list[tuple[Any, Any]], **advice: Any) -> None:
        """Check a student's function, and never raise. See :func:`avlab.notebook.exercises.check` for the arguments."""
        outputs.say("exercise", exercises.check(answer, cases, **advice))

    def _is_news(self, reason: str) -> bool:
        """Whether the page has yet to give this reason, in short or in full. From now on, it has."""
        known = any(reason in said or said in reason for said in self._said)
        self._said.add(reason)
        return not known

    def _why_not(self, need: Any) -> str:
        """The reason why the corpus lacks this, or "" if it has it."""
        of_the_split = {"test rows": self._folds, "spare takes": self._spare_takes, "fixed texts": self._fixed_texts}
        if need not in self._lacking:
            try:
                of_the_split.get(need, lambda: self.example(need))()
                self._lacking[need] = ""
            except NotTestable as reason:
                self._lacking[need] = str(reason)
        return self._lacking[need]

    def _folds(self) -> Any:
        return Protocol(self.corpus, self.split).folds

    def _spare_takes(self) -> None:
        protocol = Protocol(self.corpus, self.split)
        for train, _ in protocol.folds:
            protocol.development_folds(train)

    def _fixed_texts(self) -> None:
        method = "Stretching an utterance to 20 frames suits only a short text that recurs"
        trained, tested = (self.corpus["text"].iloc[side] for side in self._folds()[0])
        if tested.isin(set(trained) - {""}).mean() < 0.5:
            raise NotTestable(f"{method}; here the text column shows no such repeats between training and test rows.")
        if not self._why_not("sound"):
            sounds = (clip.sound() for clip in clips(self.example("sound", speakers=5)))
            seconds = np.median([np.ptp(speech_span(sound.samples, sound.rate)) / sound.rate for sound in sounds])
            if seconds > LONGEST_TEXT:
                raise NotTestable(f"{method}; here an utterance lasts about {seconds:.0f} s.")


def _in_words(need: Any) -> str:
    if isinstance(need, str):
        return WORDS.get(need, need)
    return WORDS["motion"] if getattr(need, "moving", False) else "pictures" if "picture" in need.streams else "sound"
