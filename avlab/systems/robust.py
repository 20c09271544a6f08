"""The strongest system that avlab builds from its own parts. Notebook 10 takes it apart."""

from collections.abc import Sequence
from typing import Any

from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

from avlab.errors import AvlabError
from avlab.features.robust import Motion, PictureQuality, RootCepstra, SoundQuality, Texture
from avlab.fusion.quality import QualityRule
from avlab.fusion.streams import Fusion
from avlab.models.gmm import Supervector
from avlab.models.kernel import CosineRidge
from avlab.models.wrappers import Augmented

STREAMS = ("voice", "mouth", "motion", "face")
NOISES: list[dict[str, Any]] = [
    {"snr": 20, "noise": "coloured"},
    {"snr": 10, "noise": "babble"},
    {"snr": 5, "noise": "white"},
    {"snr": 0, "noise": "coloured"},
]
PICTURES: list[dict[str, Any]] = [{"blur": 0.015}, {"light": 0.3, "grain": 6}]
# Only the rule sees these, so that it learns what a failing stream looks like.
WORSE: list[dict[str, Any]] = [{"blur": 0.1}, {"light": 0.1, "grain": 12}]


def robust(streams: Sequence[str] = STREAMS, *, augment: bool = True, quality: bool = True) -> Fusion:
    """A recogniser that survives noise and poor pictures, and needs no download. Notebook 10 takes it apart.

    Each stream has its own system, and a :class:`QualityRule` joins them. A stream that a row lacks is left out.

    Parameters
    ----------
    streams : list of str
        One or more of voice, mouth, motion and face.
    augment : bool
        Train the streams, and the rule, also on degraded copies of the training rows.
    quality : bool
        Weigh the streams by how clear each utterance's sound and picture are. Without it, their weights are fixed.

    Returns
    -------
    Fusion
        Not yet fitted.

    Examples
    --------
    >>> [name for name, _ in robust(["voice", "mouth"]).streams]
    ['voice', 'mouth']
    """
    names = chosen_streams(streams, STREAMS)
    systems = {
        "voice": _by_ear(),
        "mouth": _by_sight(Texture("mouth")),
        "motion": _by_sight(Motion()),
        "face": _by_sight(Texture("face")),
    }
    measures = {
        "voice": SoundQuality(),
        "mouth": PictureQuality("mouth"),
        "motion": PictureQuality("mouth"),
        "face": PictureQuality("face"),
    }
    return Fusion(
        [(name, systems[name] if augment else systems[name].estimator) for name in names],
        QualityRule(),
        adaptive=True,
        quality={name: measures[name] for name in names} if quality else None,
        # In the order of the training copies, whose cached features these then share.
        copies=[sound | picture for sound, picture in zip(NOISES, PICTURES + WORSE, strict=True)] if augment else [],
    )


def chosen_streams(streams: Sequence[str], known: Sequence[str]) -> list[str]:
    """The names that were asked for, each once. One name may stand alone."""
    names = [streams] if isinstance(streams, str) else list(dict.fromkeys(streams))
    if not names or set(names) - set(known):
        raise AvlabError(f"The streams are one or more of {', '.join(known)}; not {streams!r}.")
    return names


def _by_ear() -> Augmented:
    """Two views: the harmonics outlast noise but move with the pitch, and the smooth envelope does neither."""
    views = {"harmonics": RootCepstra(), "envelope": RootCepstra(19, filters=24, power=0.05, share=0.8)}
    both = FeatureUnion([(name, make_pipeline(view, Supervector(40))) for name, view in views.items()])
    return Augmented(make_pipeline(both, CosineRidge()), NOISES, max_samples=60)


def _by_sight(feature: Any) -> Augmented:
    """On centred vectors of unit length, one strength of ridge suits every feature."""
    linear = make_pipeline(feature, StandardScaler(with_std=False), Normalizer(), RidgeClassifier(alpha=0.3))
    return Augmented(linear, PICTURES, max_samples=25)
