"""The demo as a corpus: where its manifest lives, and how well its speakers' known mechanics can be recovered."""

import os
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from avlab.datasets.demo.face import true_contours
from avlab.datasets.demo.files import demo_manifest, write_demo_manifest
from avlab.datasets.demo.script import true_mechanics
from avlab.lips.dynamics import fit_kinetics


def demo_location() -> Path:
    """The checkout's ``data_manifest.csv`` or, for an installed package, one written to the user's data folder."""
    tracked = Path(__file__).parents[2] / "data_manifest.csv"
    if tracked.exists():
        return tracked
    from platformdirs import user_data_dir

    path = Path(os.environ.get("AVLAB_CACHE") or user_data_dir("avlab")) / tracked.name
    return path if path.exists() else write_demo_manifest(path)


def kinetic_recovery(
    *,
    frame_rates: Sequence[float] = (15, 25, 50),
    noises: Sequence[float] = (0, 0.1, 0.3, 1),
    speakers: int = 10,
    texts: int = 6,
    seed: int = 0,
) -> pd.DataFrame:
    """Fit the true contours of each speaker's first takes, at each frame rate and with each tracking noise.

    A noise is the deviation, in pixels, added to each coordinate; a demo mouth is about 58 pixels wide. There is a
    row for each ``fps``, ``noise``, ``speaker``, ``text`` and ``parameter`` (damping or stiffness). It holds the
    ``true`` value, the ``estimate`` (the median over the 40 points) and its relative ``error``.
    """
    rng, rows = np.random.default_rng(seed), []
    for fps, (speaker, text) in product(frame_rates, demo_manifest(speakers, texts, 1)[["speaker", "text"]].to_numpy()):
        times, contours = true_contours(speaker, text, 1, fps)
        for noise in noises:
            fit = fit_kinetics(contours - contours[0] + rng.normal(0, noise, contours.shape), times)
            for name, true in zip(("damping", "stiffness"), true_mechanics(speaker), strict=True):
                rows.append((fps, noise, speaker, text, name, true, np.median(getattr(fit, name))))
    table = pd.DataFrame(rows, columns=["fps", "noise", "speaker", "text", "parameter", "true", "estimate"])
    return table.assign(error=(table["estimate"] / table["true"] - 1).abs())
