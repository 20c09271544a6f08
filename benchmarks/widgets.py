"""Each widget in JupyterLab in Chromium: the median time from a key press until the new picture is painted."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import browser, video
from benchmarks.processes import DATA
from benchmarks.timing import Row

INSTANT, REFIT = 0.2, 1  # seconds
SLIDERS = {
    "02": ["hidden units"],
    "03": ["reconstruction"],
    "04": ["wavelet level"],
    "05": ["noise"],
    "06": ["contour player", "damping"],
    "07": ["vigilance"],
    "08": ["weight"],
    "09": ["threshold"],
}
REFITS = ("hidden units", "vigilance")
CORPORA = {"": "", "avletters": "02 03 04 06 08 09", "arabic-commands": "02 05 09", "grid": "03 06"}
STEPS = ("ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft") * 2


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, browser.lab(Path(folder)) as lab:
        yield from on_video(lab, "GRID", DATA / "grid.csv")
        yield from on_video(
            lab, "3 s at 1080p", video.corpus(video.Camera(1920, 1080), speakers=3, clips=12, seconds=3)
        )
        yield from sliders(lab)


def on_video(lab: browser.Lab, name: str, manifest: Path) -> Iterator[Row]:
    """The widgets that show faces, with an empty cache."""
    with TemporaryDirectory() as cache:
        lab.new("video.ipynb")
        lab.cell(f"%env AVLAB_CACHE={cache}")
        lab.cell(f"import avlab; corpus = avlab.load_corpus({str(manifest)!r})")
        cropper = lab.cell("avlab.widgets.cropper(corpus)").locator(".avlab-cropper")
        times = [lab.nudge(cropper, place=1, control="select") for _ in range(3)]
        yield Row(f"cropper, a clip not yet read, {name}", median(times), target=INSTANT)
        times = [lab.nudge(cropper, place=2, control="input") for _ in range(5)]
        yield Row(f"cropper, a typed box, {name}", median(times), target=INSTANT)
        for which in ("not yet read", "read before"):
            player = lab.cell("avlab.widgets.player(corpus)").locator(".avlab-explorer")
            times = [lab.nudge(player, place=1, control="select") for _ in range(3)]
            yield Row(f"player, a clip {which}, {name}", median(times), target=INSTANT)
        player = lab.cell("avlab.widgets.contour_player(avlab.clips(corpus)[1])").locator(".avlab-explorer")
        yield Row(f"contour player, {name}", median(lab.nudge(player, key) for key in STEPS), target=INSTANT)
        lab.close()


def sliders(lab: browser.Lab) -> Iterator[Row]:
    for corpus, numbers in CORPORA.items():
        manifest = corpus and str(DATA / f"{corpus}.csv")
        for number in numbers.split() or SLIDERS:
            page = lab.run(number, manifest=manifest)
            for place, work in enumerate(SLIDERS[number]):
                explorer = page.locator(".avlab-explorer").nth(place)
                explorer.scroll_into_view_if_needed()
                seconds = median(lab.nudge(explorer, key) for key in STEPS)
                yield Row(f"{work} slider, {corpus or 'demo'}", seconds, target=REFIT if work in REFITS else INSTANT)
            lab.close()
