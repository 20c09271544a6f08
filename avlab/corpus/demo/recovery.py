"""How well the kinetic model recovers the demo speakers' known mechanics. Notebook 06 plots it."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from avlab.corpus.demo.face import true_contours
from avlab.corpus.demo.files import demo_manifest
from avlab.corpus.demo.script import true_mechanics
from avlab.lips.dynamics import fit_kinetics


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
