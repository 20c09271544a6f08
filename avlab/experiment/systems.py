"""Systems by name: features joined by +, a hyphen, and a classifier, as in ``mfcc+dct-mlp``."""

from collections.abc import Callable
from typing import Any

from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from avlab.errors import AvlabError
from avlab.features.appearance import DCT, DWT, Brightness
from avlab.features.sequence import MiddleFrame, Stretch
from avlab.features.voice import LPCC, MFCC, PLP
from avlab.models.mlp import MLP
from avlab.models.rbf import RBF
from avlab.models.scoring import all_parts
from avlab.models.wrappers import PerText

VECTORS = {
    "mfcc": lambda: make_pipeline(MFCC(), Stretch()),
    "plp": lambda: make_pipeline(PLP(), Stretch()),
    "dct": lambda: make_pipeline(DCT(frames=1), MiddleFrame()),
    "dwt": lambda: make_pipeline(DWT(frames=1), MiddleFrame()),
    "brightness": lambda: make_pipeline(Brightness(frames=1), MiddleFrame()),
}


def system(name):
    features, _, classifier = name.partition("-")
    parts = [VECTORS[f]() for f in features.split("+")]
    return PerText(
        make_pipeline(
            parts[0] if len(parts) == 1 else make_union(*parts),
            StandardScaler(),
            {"mlp": MLP, "rbf": RBF}[classifier](),
        )
    )
