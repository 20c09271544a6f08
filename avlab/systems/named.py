"""Systems by name: features joined by +, a hyphen, and a classifier, as in ``mfcc+dct-mlp``."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from avlab.errors import AvlabError
from avlab.features.appearance import DCT, DWT, Brightness
from avlab.features.contours import LipKinetics, LipModulation, LipShape
from avlab.features.sequence import Align, Deltas, EachFrame, MiddleFrame, Statistics, Stretch
from avlab.features.voice import LPCC, MFCC, PLP
from avlab.fusion.projection import LDA
from avlab.fusion.rules import RULES
from avlab.fusion.streams import Fusion
from avlab.models.artmap import ARTMAPClassifier, FuzzyARTMAP
from avlab.models.gmm import GMMUBM
from avlab.models.hmm import HMM
from avlab.models.mlp import MLP, MLPRegressor
from avlab.models.predictive import Predictive
from avlab.models.rbf import RBF
from avlab.models.scoring import all_parts
from avlab.models.wrappers import FrameVote, PerText
from avlab.systems.pretrained import pretrained
from avlab.systems.robust import robust

Maker = Callable[..., Any]

SOUND: dict[str, Maker] = {"mfcc": MFCC, "plp": PLP, "lpcc": LPCC, "rasta": partial(PLP, rasta=True)}
PICTURE: dict[str, Maker] = {"dct": DCT, "dwt": DWT, "face": partial(DCT, region="face"), "brightness": Brightness}
CONTOUR: dict[str, Maker] = {
    "shape": lambda: make_pipeline(LipShape(), Deltas(width=3), Statistics()),
    "modulation": LipModulation,
    "kinetic": LipKinetics,
    "contour": lambda: make_union(CONTOUR["shape"](), LipModulation(), LipKinetics()),
}
# The steps after the scaler, for one vector an utterance.
ON_VECTORS: dict[str, Callable[[], list[Any]]] = {
    "mlp": lambda: [MLP()],
    "rbf": lambda: [RBF()],
    "svm": lambda: [SVC(C=10)],
    "artmap": lambda: [ARTMAPClassifier()],
    "pca": lambda: [PCA(0.95, svd_solver="full"), RBF()],
    "lda": lambda: [PCA(0.999, svd_solver="full"), LDA(solver="eigen", shrinkage=0.5), RBF()],
}
ON_FRAMES: dict[str, Maker] = {"vote": lambda: FrameVote(MLP(epochs=100)), "gmm": GMMUBM, "hmm": HMM}


def sound_and_lips(sound: Any = None, lips: Any = None, *, offset: float = 0.0) -> Any:
    """A pipeline from corpus rows to frames of sound and of moving lips, on one clock.

    Parameters
    ----------
    sound, lips : transformer, optional
        Frame features. By default they are MFCCs with their deltas, and the mouth's DCT.
    offset : float
        Seconds by which the sound is delayed.

    Examples
    --------
    >>> sound_and_lips().transform(corpus.head(3)).shape
    (3, 2)
    """
    if sound is None:  # frames as long as a picture's, and the loudness too, since it follows the mouth's opening
        sound = make_pipeline(MFCC(12, c0=True, frame_ms=40, hop_ms=20, trim=False), Deltas())
    return make_pipeline(make_union(sound, DCT(drop=1, moving=True) if lips is None else lips), Align(offset))


WHOLE: dict[str, Maker] = {
    "discriminative-mlp": lambda: make_pipeline(sound_and_lips(), EachFrame(StandardScaler()), ON_FRAMES["vote"]()),
    "predictive-mlp": lambda: make_pipeline(sound_and_lips(), Predictive(MLPRegressor(epochs=30))),
    "predictive-artmap": lambda: make_pipeline(sound_and_lips(), Predictive(FuzzyARTMAP(winners=10))),
    "robust": robust,
    "robust-audio": lambda: robust(("voice",)),
    "robust-visual": lambda: robust(("mouth", "motion", "face")),
}

# These download their networks, so they are not among ``SYSTEMS``, which any corpus can run offline.
PRETRAINED: dict[str, Maker] = {
    "pretrained": pretrained,
    "pretrained-audio": lambda: pretrained(("voice", "cepstra")),
    "pretrained-visual": lambda: pretrained(("face", "lips")),
}

# One name for each part, and the papers' own combinations. Any other combination has a name too.
SYSTEMS = [
    *("mfcc-mlp", "mfcc-rbf", "plp-mlp", "plp-rbf", "lpcc-rbf", "rasta-rbf"),
    *("mfcc-svm", "mfcc-artmap", "mfcc-vote", "mfcc-gmm", "mfcc-hmm"),
    *("dct-mlp", "dct-rbf", "dwt-mlp", "dwt-rbf", "face-rbf", "brightness-rbf"),
    *("shape-svm", "modulation-svm", "kinetic-svm", "contour-svm"),
    *(f"mfcc+dct-{classifier}" for classifier in ("mlp", "rbf", "pca", "lda", *RULES)),
    *WHOLE,
]


def system(name: str, **settings: Any) -> Any:
    """A new, unfitted system: a scikit-learn classifier of corpus rows.

    Parameters
    ----------
    name : str
        Features joined by +, a hyphen and a classifier, as in ``mfcc+dct-mlp``; or a whole name, such as ``robust``.
    **settings
        Changes to its parts, as in :func:`configure`.

    Examples
    --------
    >>> system("mfcc-mlp", hidden=45).estimator[-1]
    MLP(hidden=45)
    """
    if name in (whole := WHOLE | PRETRAINED):
        return configure(whole[name](), **settings)
    joined, _, classifier = name.partition("-")
    features = joined.split("+")
    known = SOUND | PICTURE | CONTOUR
    if not known.keys() >= set(features) or classifier not in ON_VECTORS | ON_FRAMES | RULES:
        raise AvlabError(
            f"There is no system {name!r}. Join features ({', '.join(known)}) with +, then add - and a classifier "
            f"({', '.join(ON_VECTORS | ON_FRAMES | RULES)}), as in mfcc+dct-mlp; or use {', '.join(whole)}."
        )
    if classifier in RULES:
        built = Fusion([(feature, system(f"{feature}-rbf")) for feature in features], classifier)
    elif classifier in ON_FRAMES:
        built = _on_frames(features, classifier)
    else:
        built = make_pipeline(_joined([vector(each) for each in features]), StandardScaler(), *ON_VECTORS[classifier]())
        # Contour statistics say little of the text, so all of a speaker's takes train one model.
        built = built if CONTOUR.keys() >= set(features) else PerText(built)
    return configure(built, **settings)


def vector(feature: str) -> Any:
    """The steps from corpus rows to one vector an utterance, as the papers have them."""
    if feature in SOUND:
        return make_pipeline(SOUND[feature](), Stretch())
    return make_pipeline(PICTURE[feature](frames=1), MiddleFrame()) if feature in PICTURE else CONTOUR[feature]()


def _on_frames(features: list[str], classifier: str) -> Any:
    makers = SOUND | PICTURE | {"shape": LipShape}
    if not makers.keys() >= set(features) or (len(features) > 1 and classifier != "vote"):
        raise AvlabError(f"{classifier} takes frames of one of {', '.join(makers)}. Only vote joins several.")
    steps = [_joined([makers[each]() for each in features]), *([Align()] if len(features) > 1 else [])]
    if classifier == "hmm":  # its states follow one text from start to end
        return PerText(make_pipeline(*steps, HMM()))
    return make_pipeline(*steps, EachFrame(StandardScaler()), ON_FRAMES[classifier]())


def _joined(parts: list[Any]) -> Any:
    return make_union(*parts) if len(parts) > 1 else parts[0]


def configure(estimator: Any, **settings: Any) -> Any:
    """A copy of a system, with settings changed at any depth.

    Parameters
    ----------
    estimator : estimator
        It is left as it is.
    **settings
        ``hidden=45`` finds the one kind of part that has it. ``dct__coefficients=60`` names the kind, as
        ``make_pipeline`` would. A whole scikit-learn path works too.

    Examples
    --------
    >>> configure(system("mfcc+dct-mlp"), dct__coefficients=60).estimator[0].transformer_list[1][1][0].coefficients
    60
    """
    estimator = clone(estimator)
    for name, value in settings.items():
        if "__" in name and name in estimator.get_params():
            estimator.set_params(**{name: value})
            continue
        kind, _, setting = name.rpartition("__")
        having = [part for part in all_parts(estimator) if setting in part.get_params(deep=False)]
        having = [part for part in having if kind in ("", type(part).__name__.lower())]
        kinds = sorted({f"{type(part).__name__.lower()}__{setting}" for part in having})
        if len(kinds) != 1:
            raise AvlabError(f"Say {' or '.join(kinds)}." if kinds else f"No part of this system has a setting {name}.")
        for part in having:
            part.set_params(**{setting: value})
    return estimator
