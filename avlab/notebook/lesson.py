"""One notebook's corpus and settings, so that its cells need not repeat them."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display

from avlab import plots
from avlab.corpus.boxes import save_boxes
from avlab.corpus.clip import Clip, clips
from avlab.corpus.demo import demo_location
from avlab.corpus.manifest import load_corpus, where
from avlab.corpus.splits import Fold, Split, splitter, take_order
from avlab.datasets.demo import is_demo
from avlab.datasets.demo.files import PATH
from avlab.errors import AvlabError, MissingStream, NotTestable, UnusableMedia
from avlab.evaluation.comparison import Comparison, Conditions, compare, condition
from avlab.evaluation.protocol import Protocol
from avlab.evaluation.result import Result
from avlab.evaluation.sweeps import Sweep, sweep
from avlab.evaluation.verification import Verification, verify
from avlab.features.appearance import require_motion
from avlab.models.scoring import usable
from avlab.notebook.page import RECORD, Page
from avlab.parallel import headless
from avlab.widgets import cropper, recordings, upload

SYNTHETIC = "This corpus is synthetic. Its rates show that the code runs, and say nothing about real speakers."
WORKING_COPY = "data_manifest.local.csv"


class Lesson(Page):
    """Loads the corpus (the demo, if ``manifest`` is empty) and says what it is.

    ``snr`` and ``noise`` degrade the test rows of every comparison that names no conditions of its own.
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
    ) -> None:
        if not isinstance(embed_media, bool) or not isinstance(
            keep_going, bool
        ):  # the text "false" would count as true
            raise AvlabError("keep_going and embed_media are True or False.")
        self.corpus = load_corpus(manifest or demo_location(), keep_going=keep_going)
        self.split, self.seed, self.noise = splitter(split, self.corpus), seed, noise
        self.condition = condition(snr, noise)
        self.synthetic = is_demo(self.corpus)
        wholly_synthetic = all(PATH.search(file) for name in ("audio", "visual") for file in self.corpus[name] if file)
        super().__init__(show_media=embed_media or wholly_synthetic, stamp="synthetic corpus" * self.synthetic)
        self._noted: set[str] = set()
        counts = f"{len(self.corpus)} utterances of {self.corpus['speaker'].nunique()} speakers"
        name = Path(self.corpus.attrs["manifest"]).name
        words = f"{name}: {counts}. Split: {self.split.name}. Test rows: {next(iter(self.condition))}. Seed: {seed}."
        self.say("note", f"{words} Brackets hold 95 % intervals. {SYNTHETIC * self.synthetic}".strip())

    @cached_property
    def protocol(self) -> Protocol:
        """The folds of the split."""
        return Protocol(self.corpus, self.split)

    @property
    def texts(self) -> list[str]:
        """The texts, starting with those that the first fold tests."""
        tested = [text for _, test in self._folds[:1] for text in self.corpus["text"].iloc[test]]
        return list(dict.fromkeys([*tested, *self.corpus["text"]]))

    @property
    def folds(self) -> list[int]:
        """The folds' numbers, from 1."""
        return list(range(1, max(len(self._folds), 1) + 1))

    @property
    def training_takes(self) -> int:
        """The most training takes of a text that a speaker has in the first fold."""
        return int(take_order(self.corpus.iloc[self.protocol.folds[0][0]])[1].max())

    @property
    def _folds(self) -> list[Fold]:
        try:
            return self.protocol.folds
        except NotTestable:
            return []

    def has(self, need: str) -> bool:
        """Whether there is an :meth:`example` of this."""
        try:
            return bool(self.example(need))
        except NotTestable:
            return False

    def degradations(self, *, snr: float | None = 5, **picture: float) -> Conditions:
        """The clean condition, one in noise, and one for each picture setting, as far as the corpus allows."""
        conditions = self.noises([snr] if snr is not None and self.has("sound") else [])
        for name, value in picture.items() if self.has("picture") else ():
            conditions |= condition(**{name: value})  # type: ignore[arg-type]
        return conditions

    def first(self, results: dict[str, Result]) -> Result:
        """The first of some results, if there are any."""
        if not results:
            raise NotTestable("None of the systems can be tested on this corpus.")
        return next(iter(results.values()))

    def noises(self, snrs: Iterable[float]) -> dict[str, dict[str, Any]]:
        """The clean condition, then the lesson's noise at each signal-to-noise ratio."""
        return condition() | {name: each for snr in snrs for name, each in condition(snr, self.noise).items()}

    def compare(self, systems: Any, conditions: Conditions | None = None, *, takes: int | None = None) -> Comparison:
        """:func:`avlab.compare` on this corpus, with a note of what is skipped. The report lists every result."""
        split = Split(self.split.name, max_takes=takes)
        found = compare(systems, self.corpus, split, conditions=conditions or self.condition, seed=self.seed)
        for result in found.results.values() if takes else ():
            result.system += f" (takes {takes})"
        self._record(found.results.values(), found.skipped)
        return found

    def sweep(self, system: Any, name: str = "", conditions: Conditions | None = None, **grid: Any) -> Sweep:
        """:func:`avlab.sweep` on this corpus."""
        found = sweep(
            system, self.corpus, self.split, conditions=conditions or self.condition, seed=self.seed, name=name, **grid
        )
        self._record(
            found.results.values(), {name or system: next(iter(found.skipped.values()))} if found.skipped else {}
        )
        return found

    def verify(self, systems: Iterable[str], **options: Any) -> dict[str, Verification]:
        """:func:`avlab.verify` for each named system that this corpus can test."""
        found, skipped = {}, {}
        ((name, degraded),) = self.condition.items()
        for system in systems:
            try:
                found[system] = verify(system, self.corpus, self.split, degradation=degraded, seed=self.seed, **options)
                found[system].result.condition = f"{name}, with impostors withheld"
            except NotTestable as reason:
                skipped[system] = str(reason)
        self._record([each.result for each in found.values()], skipped)
        return found

    def rates(self, comparison: Comparison, caption: str) -> None:
        """Show a comparison as a table."""
        with self.part(caption):
            comparison.require()
            table = comparison.table()
            percent = {"accuracy": "rate (%)", "low": "95 % from", "high": "95 % to", "eer": "EER (%)"}
            labels = ["system", *(["condition"] if len(comparison.conditions) > 1 else []), "n_test", "errors"]
            labels += ["n_unscored"] * bool(table["n_unscored"].any())
            table = pd.concat([table[labels], 100 * table[list(percent)]], axis=1)
            self.table(table.rename(columns=percent | {"n_test": "test rows", "n_unscored": "unscored"}), caption)

    def example(self, need: str = "sound", rows: pd.DataFrame | None = None) -> Clip:
        """The first clip with "sound", a "picture", a whole "face", "lips" that can be followed, or lip "motion"."""
        rows = self.corpus if rows is None else rows
        having = rows if need == "sound" or (rows["visual"] == "").all() else rows[rows["visual"] != ""]
        tests = {
            "sound": Clip.sound,
            "picture": lambda clip: clip.pictures(frames=1),
            "face": _face,
            "lips": Clip.track,
            "motion": lambda clip: require_motion(clip, int(clip.track().seen.sum())),
        }
        reasons = []
        for line, clip in zip(having.index, clips(having.head(20)), strict=False):
            try:
                tests[need](clip)
                return clip
            except UnusableMedia as error:
                reasons.append(f"{where(rows, line)}: {error}")
        raise NotTestable(reasons[0])

    def example_features(self, features: Any) -> Any:
        """What stateless features make of the first row that has them."""
        rows = self.corpus.head(20)
        if not (kept := usable(features, rows)).any():
            raise NotTestable("None of the first rows has these features.")
        return features.transform(rows[kept].head(1))[0]

    def examples(self, need: str, *, most: int = 20) -> dict[str, Clip]:
        """An example from each speaker who has one, for the first ``most`` speakers."""
        found = {}
        for speaker, rows in islice(self.corpus.groupby("speaker", sort=False), most):
            try:
                found[speaker] = self.example(need, rows)
            except NotTestable:
                continue
        return found or {"": self.example(need)}

    def play(self, clip: Clip | None = None, caption: str = "An utterance from the corpus.") -> None:
        """Show a player for a clip's sound, by default the first's."""
        with self.part(caption):
            sound = recordings.audio(clip or self.example("sound"))
            if self.allows_media(caption):
                self._emit({"text/html": self._caption(caption) + sound._repr_html_(), "text/plain": caption})

    def player(self) -> None:
        """Browse the recordings."""
        if not headless():
            display(recordings.player(self.corpus))
            return
        self.play()
        with self.figure("One recording. JupyterLab lets you choose any.", panels=3, personal=True) as axes:
            try:
                recordings.draw_clip(*axes, clip=clips(self.corpus.head(1))[0])
            except UnusableMedia as error:
                raise NotTestable(str(error)) from None

    def cropper(self) -> None:
        """Correct mouth boxes, and save them to the manifest or, for the demo, to a working copy."""
        caption = "The mouth box and the lip contours. JupyterLab lets you drag the box and save it."
        if headless() or (self.corpus["visual"] == "").all():
            with self.figure(caption, personal=True) as ax:
                image, box = cropper.draw_mouth(ax, self.example("picture"))
                plots.lips(image, None, 0, box=box, ax=ax)
        else:
            display(cropper.Cropper(self.corpus, self._save_boxes).widget)

    def uploader(self, identifier: Any) -> None:
        """Identify the speaker of an uploaded clip."""
        if headless():
            self.say("note", "In JupyterLab, a button here takes your own clip.")
        else:
            display(upload.uploader(identifier.identify))

    def _save_boxes(self, rows: pd.DataFrame) -> str:
        manifest = Path(self.corpus.attrs["manifest"])
        tracked = self.synthetic and manifest.name == "data_manifest.csv"
        saved = save_boxes(manifest, rows, target=manifest.with_name(WORKING_COPY) if tracked else None)
        done = "Removed the box of" if rows["roi_x"].isna().all() else "Saved the box for"
        return f"{done} {len(rows)} {'row' if len(rows) == 1 else 'rows'} in {saved}." + tracked * (
            " To use this working copy in other notebooks, set their manifest to it."
        )

    def _record(self, results: Iterable[Result], skipped: dict[Any, str]) -> None:
        results = list(results)
        display(
            {RECORD: {"kind": "results", "rows": [result.summary() for result in results]}, "text/plain": ""}, raw=True
        )
        for reason in dict.fromkeys(skipped.values()):
            names = ", ".join(str(name) for name in skipped if skipped[name] == reason)
            self.say("skipped", f"Skipped: {names}. {reason}")
        for title in dict.fromkeys(result.condition for result in results if result.n_unscored):
            most = max(result.n_unscored for result in results if result.condition == title)
            self.say(
                "note", f"Test rows that a system could not score, and that count as errors ({title}): up to {most}."
            )
        for note in dict.fromkeys(note for result in results for note in result.notes):
            if note not in self._noted:
                self._noted.add(note)
                self.say("note", note, caution=True)


def _face(clip: Clip) -> None:
    if clip.box:  # a box is the way that needs no face model
        raise MissingStream("the row has a mouth box, so the whole face is not looked for.")
    clip.pictures("face", frames=1)
