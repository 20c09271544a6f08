"""What a system is, in a line of plain words that is made from its parts."""

from typing import Any

from sklearn.svm import SVC

from avlab.features.appearance import DCT, DWT, Brightness
from avlab.features.contours import LipKinetics, LipModulation, LipShape
from avlab.features.pretrained import FaceEmbedding, VoiceEmbedding
from avlab.features.robust import Motion, RootCepstra, Texture
from avlab.features.voice import LPCC, MFCC, PLP
from avlab.fusion.projection import LDA
from avlab.fusion.streams import Fusion
from avlab.models.artmap import ARTMAPClassifier, FuzzyARTMAP
from avlab.models.cosine import CentredCosine
from avlab.models.gmm import GMMUBM, Supervector
from avlab.models.hmm import HMM
from avlab.models.mlp import MLP, MLPRegressor
from avlab.models.rbf import RBF
from avlab.models.scoring import all_parts, features_of, streams_read
from avlab.models.wrappers import Augmented, FrameVote, PerText
from avlab.systems.pretrained import Supplement

FEATURES = {
    VoiceEmbedding: "the voice's pretrained embedding",
    FaceEmbedding: "the face's pretrained embedding",
    MFCC: "the voice's mel cepstra",
    PLP: "the voice's PLP cepstra",
    LPCC: "the voice's LPC cepstra",
    RootCepstra: "the voice's root cepstra",
    DCT: "the {region}'s DCT coefficients",
    DWT: "the {region}'s wavelet approximation",
    Brightness: "the {region}'s brightness alone",
    Texture: "the {region}'s texture",
    Motion: "the mouth's motion",
    LipShape: "the lips' shape",
    LipModulation: "the spectrum of the lips' motion",
    LipKinetics: "the lips' mechanics",
}
METHODS = {
    CentredCosine: "by centred, normalised cosines",
    LDA: "through LDA",
    Supervector: "as supervectors",
    MLP: "by a multilayer perceptron",
    RBF: "by a radial basis function network",
    SVC: "by a support vector machine",
    ARTMAPClassifier: "by a fuzzy ARTMAP",
    GMMUBM: "by adapted Gaussian mixtures",
    HMM: "by hidden Markov models",
    MLPRegressor: "by how well each speaker's perceptron predicts lips from sound",
    FuzzyARTMAP: "by how well each speaker's fuzzy ARTMAP predicts lips from sound",
    FrameVote: "frame by frame",
    PerText: "for each text",
    Augmented: "trained also on degraded copies",
}


def describe(system: Any) -> str:
    """The features that a system reads, and how it judges them.

    >>> describe(avlab.system("mfcc-mlp"))
    "The voice's mel cepstra, by a multilayer perceptron, for each text"
    """
    streams = [stream for _, stream in system.streams] if isinstance(system, Fusion) else [system]
    streams = [stream for stream in streams if not isinstance(stream, Supplement)] or streams
    parts = [part for stream in streams for part in all_parts(stream)]
    features = [
        FEATURES.get(type(part), type(part).__name__).format_map(vars(part))
        for stream in streams
        for part in features_of(stream)
    ]
    *others, last = dict.fromkeys(features or [type(system).__name__])
    words = [" and ".join(filter(None, [", ".join(others), last]))]
    words += [method for kind, method in METHODS.items() if any(isinstance(part, kind) for part in parts)]
    line = ", ".join(words + ["with the streams' scores joined"] * (len(streams) > 1))
    return line[0].upper() + line[1:]


def modality(system: Any) -> str:
    """One of "voice", "lips" or "both"; or "baseline" for a system that sees only brightness."""
    if {type(part) for part in features_of(system)} == {Brightness}:
        return "baseline"
    return {("sound",): "voice", ("picture",): "lips"}.get(streams_read(system), "both")  # type: ignore[arg-type]
