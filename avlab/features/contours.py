"""Features of the normalised lip contours (Chibelushi, Mason and Deravi, section 2.2). Notebook 06 explains them."""

import numpy as np

from avlab.corpus.clip import Clip
from avlab.features.appearance import require_motion
from avlab.features.extraction import Feature
from avlab.frames import Frames
from avlab.lips.dynamics import cepstral_features, kinetic_features
from avlab.lips.shape import lip_shape


class LipShape(Feature):
    """The size and shape of the lips' inner and outer margins in each frame, free of the head's position.

    Each frame gives the 15 measures of ``avlab.lips.shape.SHAPE_NAMES``, in widths of the mouth box.

    Parameters
    ----------
    moving : bool
        Refuse stills, for a system that needs motion.

    Examples
    --------
    >>> avlab.LipShape().transform(corpus.head(1))[0, 0].shape
    (16, 15)
    """

    streams = ("picture",)

    def __init__(self, *, moving: bool = False) -> None:
        self.moving = moving

    def extract(self, clip: Clip) -> Frames:
        points, times = contours(clip, moving=self.moving)
        return Frames(lip_shape(points), times)


class LipModulation(Feature):
    """The cepstrum of the lips' motion, which describes its transfer function: one vector for each row.

    Parameters
    ----------
    keep : int
        How many of the lowest cepstral coefficients to keep, for each measure of the lips.

    Examples
    --------
    >>> avlab.LipModulation().transform(corpus.head(2)).ndim
    2
    """

    streams = ("picture",)

    def __init__(self, keep: int = 4) -> None:
        self.keep = keep

    def extract(self, clip: Clip) -> np.ndarray:
        return cepstral_features(*contours(clip), keep=self.keep)


class LipKinetics(Feature):
    """The lips as masses on springs: damping, stiffness and force, each per unit mass, at points round the margins.

    Each row gives one vector. It needs video.

    Examples
    --------
    >>> avlab.LipKinetics().transform(corpus.head(2)).ndim
    2
    """

    streams = ("picture",)

    def extract(self, clip: Clip) -> np.ndarray:
        return kinetic_features(*contours(clip))


def contours(clip: Clip, *, moving: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """The normalised contours, frames × 40 × (x, y), and the times of the frames in which the lips are seen."""
    track = clip.track()
    if moving:
        require_motion(clip, int(track.seen.sum()))
    return track.normalised()[track.seen], track.times[track.seen]
