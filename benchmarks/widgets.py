"""Each slider in JupyterLab in Chromium: the median time from a key press until the new picture is painted."""

from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import browser
from benchmarks.processes import DATA
from benchmarks.timing import Row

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


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder, browser.lab(Path(folder)) as lab:
        for corpus, numbers in CORPORA.items():
            manifest, name = corpus and str(DATA / f"{corpus}.csv"), corpus or "demo"
            if corpus and not Path(manifest).exists():
                continue
            if corpus != "arabic-commands":
                page = lab.run("01", manifest=manifest)
                for work, widget, control in (
                    ("player, another speaker", ".avlab-player", "select"),
                    ("cropper, another speaker", ".avlab-cropper", "select"),
                    (
                        "cropper, a typed box",
                        ".avlab-cropper",
                        ".widget-vbox .widget-vbox .widget-hbox + .widget-hbox input",
                    ),
                ):
                    times = [lab.nudge(page.locator(widget), control=control) for _ in range(5)]
                    yield Row(f"{work}, {name}", median(times), target=0.2)
                lab.close()
            for number in numbers.split() or SLIDERS:
                page = lab.run(number, manifest=manifest)
                for place, work in enumerate(SLIDERS[number]):
                    explorer = page.locator(".avlab-explorer").nth(place)
                    explorer.scroll_into_view_if_needed()
                    times = [lab.nudge(explorer, f"Arrow{way}") for way in ("Right", "Right", "Left", "Left") * 2]
                    yield Row(f"{work} slider, {name}", median(times), target=1 if work in REFITS else 0.2)
                lab.close()
