"""Decide what a report will run, and refuse all that can be refused before a kernel starts."""

import platform
import sys
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from avlab import __version__, cache
from avlab.corpus.boxes import working_copy
from avlab.corpus.check import check
from avlab.corpus.demo import demo_location
from avlab.corpus.duplicates import content_digests
from avlab.corpus.manifest import LABELS, NUMBERS, load_corpus, sound_files, where
from avlab.corpus.splits import splitter
from avlab.datasets.demo.files import PATH
from avlab.errors import AvlabError, BadRows, NotTestable
from avlab.evaluation.leaks import check_folds
from avlab.evaluation.protocol import Protocol
from avlab.io.files import stamp
from avlab.notebook import parameters
from avlab.report import parameter_file, personal, running
from avlab.report.folder import Folder
from avlab.report.pages import Chapter
from avlab.report.parameter_file import Request

LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "librosa", "pywavelets", "av", "matplotlib", "papermill")
VERSIONS = {"Python": platform.python_version(), "avlab": __version__} | {name: version(name) for name in LIBRARIES}
STREAMS = ("sound", "picture")
MAX_RUNS = 200


class Run:
    """The ``notebooks`` with one set of ``given`` parameters, whose files in the report start with ``prefix``.

    ``values`` adds the defaults on which the notebooks agree. ``kept`` holds the chapters that need not run again.
    """

    def __init__(self, notebooks: list[Path], given: dict[str, Any], prefix: str = "") -> None:
        self.notebooks, self.given, self.prefix = notebooks, given, prefix
        self.defaults = {path: parameters.defaults(path) for path in notebooks}
        self.values: dict[str, Any] = parameters.SHARED | self._agreed() | given
        manifest = self.values["manifest"]
        if manifest and not Path(manifest).exists():
            raise AvlabError(f"The manifest {manifest} was not found. Give its place with --manifest.")
        self.corpus = load_corpus(manifest or demo_location())
        if (corrected := working_copy(self.corpus)) and corrected.exists():  # as a Lesson does
            self.corpus = load_corpus(corrected)
        self.split = splitter(self.values["split"], self.corpus).name
        self.media = sorted({*self.corpus["audio"], *self.corpus["visual"]} - {""})
        self.show_media = self.values["embed_media"] or all(map(PATH.search, self.media))
        files = [self.corpus.attrs["manifest"], *self.media, self.values["noise"]]
        self._state = cache.key("corpus", [(file, stamp(file)) for file in files])
        declared = (running.load(path, {}).metadata.get("avlab", {}).get("streams", STREAMS) for path in notebooks)
        used = {stream for streams in declared for stream in streams}
        if not used <= set(STREAMS):
            raise AvlabError('The streams in a notebook\'s metadata are a list of "sound", "picture" or both.')
        self.streams = tuple(stream for stream in STREAMS if stream in used)
        self.kept: dict[Path, Chapter] = {}
        self.problems: list[str] = []
        named = [value for name, value in self.values.items() if parameters.is_file(name, value)]
        own = [path for path in notebooks[:1] if path.parent != parameters.notebook_folder().resolve()]
        self._paths = personal.Paths([*named, *own], self.media)

    def without_folders(self, value: Any) -> Any:
        """Text, or a notebook, as the report may show it."""
        return value if self.values["embed_media"] else self._paths.cut(value)

    def _agreed(self) -> dict[str, Any]:
        found: dict[str, list[Any]] = {}
        for path, own in self.defaults.items():
            for name, value in own.items():
                if name not in (*self.given, "embed_media"):  # a notebook cannot ask for its own media to be shown
                    file = parameters.is_file(name, value)
                    found.setdefault(name, []).append(parameters.located(value, path.parent) if file else value)
        if len(set(map(str, found.get("manifest", ())))) > 1:
            raise AvlabError("The notebooks name different manifests. Choose one for the report with --manifest.")
        agreed = {name: each[0] for name, each in found.items() if each.count(each[0]) == len(each)}
        parameters.check({name: value for name, value in agreed.items() if value is not ...})
        return {name: value for name, value in agreed.items() if parameters.is_plain(value)}

    def saved(self) -> dict[str, Any]:
        """The values that repeat the run. A default on which the notebooks differ is left to each."""
        taken = {name for own in self.defaults.values() for name in own}
        return {
            name: self.values[name] for name in self.values if name not in taken or name in self._agreed() | self.given
        }

    def injected(self, notebook: Path) -> dict[str, Any]:
        """The parameters to set in a notebook."""
        values = {"embed_media": self.values["embed_media"]} | self.given
        return {name: value for name, value in values.items() if name in self.defaults[notebook]}

    def stamp(self, notebook: Path) -> str:
        """A digest of all that a notebook's chapter depends on."""
        code = cache.code_version("")
        values = sorted((self.defaults[notebook] | self.injected(notebook)).items())
        return cache.key(
            "chapter", notebook.read_bytes(), values, self.values["embed_media"], self._state, VERSIONS, code
        )

    def keep(self, folder: Folder, notebook: Path) -> None:
        """Keep a notebook's chapter in the folder, unless this run would make it otherwise or it is not all there."""
        chapter = Chapter(**earlier) if (earlier := folder.chapters.get(self.prefix + notebook.stem)) else None
        files = [self.prefix + name for name in chapter.files] if chapter else []
        if chapter and chapter.stamp == self.stamp(notebook) and all((folder.path / name).exists() for name in files):
            self.kept[notebook] = chapter
            folder.kept.update(files)
        else:
            print(
                f"{self.prefix}{notebook.stem} runs too, as its chapter in the folder does not match this run.",
                file=sys.stderr,
            )

    def check(self) -> None:
        """Raise for bad rows, for a split that leaks, and for one that was asked for and tests nothing."""
        name = cache.key("checked corpus", cache.code_version("io", "lips", "corpus"), self._state, self.streams)
        if not cache.lookup([name]):
            findings = check(self.corpus.attrs["manifest"], streams=self.streams)
            self.problems = [
                f"{where(self.corpus, each.line)}: {each.message}" for each in findings if each.level == "problem"
            ]
            cache.store({} if self.problems else {name: True})
        if self.problems and not self.values["keep_going"]:
            raise BadRows(self.problems)
        with suppress(*[NotTestable] * (not self.values["split"])):  # the notebooks say what they skip, and why
            protocol = Protocol(self.corpus, self.values["split"] or None)
            check_folds(protocol.corpus, protocol.folds, self.streams)

    def fingerprint(self) -> str:
        """A digest of the labels, spans, boxes and the media that the run reads, wherever the files lie."""
        files = {"sound": sound_files(self.corpus), "picture": self.corpus["visual"]}
        content = [content_digests(files[stream].tolist()) for stream in self.streams]
        return cache.key("corpus", self.corpus[[*LABELS, "view", *NUMBERS]].to_numpy().tolist(), content)[-16:]


def plan(request: Request, folder: Folder) -> list[Run]:
    """A run for each combination in the grid. With ``only``, the folder's other chapters stay in the report."""
    source = (request.notebooks or parameters.notebook_folder()).resolve()
    every, asked = parameters.find_notebooks(source), parameters.find_notebooks(source, request.only)
    others = {chapter["name"] for chapter in folder.chapters.values() if request.only} - {path.stem for path in asked}
    if lacking := others - {path.stem for path in every}:
        raise AvlabError(
            f"{folder.path} holds chapters from other notebooks ({', '.join(sorted(lacking))}), which --only can "
            "neither keep nor delete. Give the same --notebooks as before, or choose another --out."
        )
    chosen = [path for path in every if path in asked or path.stem in others]
    known = {name: value for path in [*every, *chosen] for name, value in parameters.defaults(path).items()}
    combinations = [dict(zip(request.grid, values, strict=True)) for values in product(*request.grid.values())]
    if not 0 < len(combinations) <= MAX_RUNS:
        raise AvlabError(f"The grid has {len(combinations)} combinations. It needs from 1 to {MAX_RUNS}.")
    values = request.values
    if others and (saved := folder.path / "parameters.yaml").exists() and not folder.edited(saved.name):
        # A parameter that only the other chapters take stays as it was.
        theirs = known.keys() - parameters.SHARED - {name for path in asked for name in parameters.defaults(path)}
        values = {name: value for name, value in parameter_file.read(saved).values.items() if name in theirs} | values
    settings = [parameters.checked(values | each, known | parameters.SHARED) for each in combinations]
    runs = [Run(chosen, given, f"run-{number:02}/" * bool(request.grid)) for number, given in enumerate(settings, 1)]
    for run, path in product(runs, chosen):
        if path not in asked:
            run.keep(folder, path)
    front = ["index.html", "results.csv", "parameters.yaml"]
    for run in runs:
        pages = [path.stem + suffix for path in chosen if path not in run.kept for suffix in (".html", ".ipynb")]
        front += [run.prefix + name for name in (*front[:3], *pages)]
    folder.refuse_loss(front)
    for run in runs:
        run.check()
    return runs
